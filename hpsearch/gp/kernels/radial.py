"""Stationary kernels: each is a profile in the scaled distance r, and its slope."""

import numpy as np

from hpsearch.gp.inputs import ColumnSelection, Inputs
from hpsearch.gp.kernels.stationary import Stationary
from hpsearch.gp.parameters import Setting, Settings, configured
from hpsearch.gp.problem import Array, Parameter

MAX_DECAY = 60.0  # exp(-60) is lost beside 1, and its square is still a normal number


class RBF(Stationary):
    """The Gaussian or squared exponential kernel, `exp(-r^2 / 2)`, suits very smooth functions.

    Here `r` is the distance between two rows, with each column divided by its length scale.

    Parameters
    ----------
    length_scale : float, Fixed, Bounded or a list of them, optional
        Where the search starts, in the columns' own units: one for all columns, or one for each.
    ard : bool, optional
        Whether each column has its own length scale. It has, unless a single value is given.
    columns : str, int or a list of them, optional
        The names or positions of the columns that the kernel sees. By default it sees all numeric ones.
    weights : array of shape (n_columns, n_scales), optional
        They mix the columns' inverse squared length scales from a few shared ones, as KPLS does.

    Examples
    --------
    >>> from hpsearch import GPRegressor, kernels, problems
    >>> kernel = kernels.RBF(columns=["temperature", "time"])
    >>> list(GPRegressor(kernel).fit(*problems.example(n=30)).params_)
    ['length_scale[temperature]', 'length_scale[time]', 'noise_ratio']
    """

    negligible = 2 * MAX_DECAY

    def profile(self, s: Array, *shape: float) -> tuple[Array, ...]:
        s *= -0.5
        k = np.exp(s, out=s)
        return k, k


class Matern12(Stationary):
    """The exponential kernel, `exp(-r)`, suits functions that are continuous but rough.

    Here `r` is the distance between two rows, with each column divided by its length scale.

    Parameters
    ----------
    length_scale : float, Fixed, Bounded or a list of them, optional
        Where the search starts, in the columns' own units: one for all columns, or one for each.
    ard : bool, optional
        Whether each column has its own length scale. It has, unless a single value is given.
    columns : str, int or a list of them, optional
        The names or positions of the columns that the kernel sees. By default it sees all numeric ones.
    weights : array of shape (n_columns, n_scales), optional
        They mix the columns' inverse squared length scales from a few shared ones, as KPLS does.

    Examples
    --------
    >>> from hpsearch import GPRegressor, kernels, problems
    >>> kernel = kernels.Matern12(columns=["temperature", "time"])
    >>> list(GPRegressor(kernel).fit(*problems.example(n=30)).params_)
    ['length_scale[temperature]', 'length_scale[time]', 'noise_ratio']
    """

    negligible = MAX_DECAY**2
    smooth = False

    def profile(self, s: Array, *shape: float) -> tuple[Array, ...]:
        r = np.sqrt(s, out=s)
        k = np.exp(-r)
        return k, k / np.maximum(r, 1e-100)


class Matern32(Stationary):
    """This kernel, `(1 + t) exp(-t)` with `t = sqrt(3) r`, suits functions with one derivative.

    Here `r` is the distance between two rows, with each column divided by its length scale.

    Parameters
    ----------
    length_scale : float, Fixed, Bounded or a list of them, optional
        Where the search starts, in the columns' own units: one for all columns, or one for each.
    ard : bool, optional
        Whether each column has its own length scale. It has, unless a single value is given.
    columns : str, int or a list of them, optional
        The names or positions of the columns that the kernel sees. By default it sees all numeric ones.
    weights : array of shape (n_columns, n_scales), optional
        They mix the columns' inverse squared length scales from a few shared ones, as KPLS does.

    Examples
    --------
    >>> from hpsearch import GPRegressor, kernels, problems
    >>> kernel = kernels.Matern32(columns=["temperature", "time"])
    >>> list(GPRegressor(kernel).fit(*problems.example(n=30)).params_)
    ['length_scale[temperature]', 'length_scale[time]', 'noise_ratio']
    """

    stretch = 3.0
    negligible = MAX_DECAY**2

    def profile(self, s: Array, *shape: float) -> tuple[Array, ...]:
        t = np.sqrt(s, out=s)
        decay = np.exp(-t)
        t += 1
        t *= decay
        return t, decay


class Matern52(Stationary):
    """The default kernel, `(1 + t + t^2 / 3) exp(-t)` with `t = sqrt(5) r`, has two derivatives.

    Here `r` is the distance between two rows, with each column divided by its length scale.

    Parameters
    ----------
    length_scale : float, Fixed, Bounded or a list of them, optional
        Where the search starts, in the columns' own units: one for all columns, or one for each.
    ard : bool, optional
        Whether each column has its own length scale. It has, unless a single value is given.
    columns : str, int or a list of them, optional
        The names or positions of the columns that the kernel sees. By default it sees all numeric ones.
    weights : array of shape (n_columns, n_scales), optional
        They mix the columns' inverse squared length scales from a few shared ones, as KPLS does.

    Examples
    --------
    >>> from hpsearch import GPRegressor, kernels, problems
    >>> kernel = kernels.Matern52(columns=["temperature", "time"])
    >>> list(GPRegressor(kernel).fit(*problems.example(n=30)).params_)
    ['length_scale[temperature]', 'length_scale[time]', 'noise_ratio']
    """

    stretch = 5.0
    negligible = MAX_DECAY**2

    def profile(self, s: Array, *shape: float) -> tuple[Array, ...]:
        t = np.sqrt(s)
        decay = np.subtract(-np.log(3.0), t)
        np.exp(decay, out=decay)  # exp(-t) / 3
        t += 1
        s += 3 * t
        s *= decay
        t *= decay
        return s, t


class RationalQuadratic(Stationary):
    """This kernel, `(1 + r^2 / (2 alpha))^-alpha`, is a mixture of RBF kernels of many length scales.

    Here `r` is the distance between two rows, with each column divided by its length scale.

    Parameters
    ----------
    length_scale : float, Fixed, Bounded or a list of them, optional
        Where the search starts, in the columns' own units: one for all columns, or one for each.
    alpha : float, Fixed or Bounded, optional
        The smaller it is, the more the length scales differ. It starts at 1.
    ard : bool, optional
        Whether each column has its own length scale. It has, unless a single value is given.
    columns : str, int or a list of them, optional
        The names or positions of the columns that the kernel sees. By default it sees all numeric ones.
    weights : array of shape (n_columns, n_scales), optional
        They mix the columns' inverse squared length scales from a few shared ones, as KPLS does.

    Examples
    --------
    >>> from hpsearch import GPRegressor, kernels, problems
    >>> kernel = kernels.RationalQuadratic(ard=False)
    >>> list(GPRegressor(kernel).fit(*problems.example(n=30)).params_)
    ['length_scale', 'alpha', 'noise_ratio']
    """

    negligible = 1e12

    def __init__(
        self,
        length_scale: Settings = None,
        alpha: Setting = None,
        *,
        ard: bool | None = None,
        columns: ColumnSelection = None,
        weights: Array | None = None,
    ) -> None:
        super().__init__(length_scale, ard=ard, columns=columns, weights=weights)
        self.alpha = alpha

    def prepare(self, inputs: Inputs) -> list[Parameter]:
        alpha = Parameter("alpha", start=1.0, low=1e-3, high=1e3, median=1.0, spread=1.5)
        return [*super().prepare(inputs), configured(alpha, self.alpha)]

    def profile(self, s: Array, *shape: float) -> tuple[Array, ...]:
        (alpha,) = shape
        s /= 2 * alpha
        log_k = np.maximum(-alpha * np.log1p(s), -MAX_DECAY)
        k = np.exp(log_k)
        slope = k / (1 + s)
        return k, slope, k * log_k + alpha * s * slope
