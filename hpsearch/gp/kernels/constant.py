"""Kernels that ignore the inputs' values. Their levels are relative to the signal variance."""

import numpy as np

from hpsearch.gp.kernels.base import Kernel, Pullback, Tiles, pullback_of
from hpsearch.gp.kernels.inputs import Inputs
from hpsearch.gp.kernels.settings import Setting, configured
from hpsearch.gp.problem import Array, Parameter


class Constant(Kernel):
    """`level` for every pair of points: an offset in a sum, an amplitude in a product."""

    has_amplitude = True
    default = Parameter("constant", start=1.0, low=1e-6, high=1e6, spread=2.5)

    def __init__(self, level: Setting = None) -> None:
        self.level = level

    def prepare(self, inputs: Inputs) -> list[Parameter]:
        return [configured(self.default, self.level)]

    def names_its_columns(self) -> bool:
        return True

    def pattern(self, rows: Array, columns: Array, same_points: bool) -> Array:
        return np.ones((len(rows), len(columns)), order="F")

    def tiles(self, values: Array, A: Array, B: Array | None) -> Tiles:
        left, right = np.arange(len(A), dtype=float), np.arange(len(A if B is None else B), dtype=float)

        def tile(rows: slice, columns: slice) -> tuple[Array, Pullback]:
            matrix = values[0] * self.pattern(left[rows], right[columns], B is None)
            return matrix, pullback_of(lambda: [matrix])

        return tile

    def diagonal(self, values: Array, X: Array) -> Array:
        return np.full(len(X), values[0])


class White(Constant):
    """`level` between a row and itself, else 0. In a product it gives noise that varies with the inputs."""

    default = Parameter("white", start=0.01, low=1e-10, high=1e4, median=0.01, spread=2.5)

    def pattern(self, rows: Array, columns: Array, same_points: bool) -> Array:
        return ((rows == columns[:, None]) & same_points).T.astype(float)
