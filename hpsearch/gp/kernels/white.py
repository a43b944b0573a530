"""Noise as a kernel, so that it can be multiplied by others."""

from hpsearch.gp.kernels.base import Constant
from hpsearch.gp.parameters import Array, Parameter


class White(Constant):
    """This kernel is `level` between a row and itself, and 0 between different rows.

    In a product it gives noise that varies with the inputs. `noise="varying"` is the simpler way to that.

    Parameters
    ----------
    level : float, Fixed or Bounded, optional
        The covariance, as a ratio of the signal variance. It starts at 0.01.

    Examples
    --------
    >>> from hpsearch import GPRegressor, kernels, problems
    >>> kernel = kernels.RBF(ard=False) + kernels.White()
    >>> list(GPRegressor(kernel).fit(*problems.example(n=30)).params_)
    ['length_scale', 'white', 'weight[RBF]', 'noise_ratio']
    """

    default = Parameter("white", start=0.01, low=1e-10, high=1e4, median=0.01, spread=2.5)

    def pattern(self, rows: Array, columns: Array, same_points: bool) -> Array:
        return ((rows == columns[:, None]) & same_points).T.astype(float)
