"""Noise as a kernel, so that it can be multiplied by others."""

from hpsearch.gp.kernels.base import Constant
from hpsearch.gp.parameters import Array, Parameter


class White(Constant):
    """`level` between a row and itself, else 0. In a product it gives noise that varies with the inputs."""

    default = Parameter("white", start=0.01, low=1e-10, high=1e4, median=0.01, spread=2.5)

    def pattern(self, rows: Array, columns: Array, same_points: bool) -> Array:
        return ((rows == columns[:, None]) & same_points).T.astype(float)
