"""The logarithm and the powers, for positive targets whose scatter grows with their size."""

import numpy as np
from numpy.typing import NDArray

from hpsearch.checks import finite
from hpsearch.gp.parameters import Array
from hpsearch.gp.warps.base import Warp, with_deviations

MAX_EXPONENT = 300.0


class Log(Warp):
    """Model the logarithm of a positive target, whose predictions are then log-normal.

    Attributes
    ----------
    words : str
        Notes call the modelled scale "logarithm".

    Examples
    --------
    >>> import hpsearch
    >>> model = hpsearch.GPRegressor(target_transform=hpsearch.warps.Log())
    >>> model.fit(*hpsearch.problems.example(n=30)).target_transform_
    'log'
    """

    words, needs = "logarithm", "a positive target"

    def forward(self, y: Array) -> Array:
        return np.log(y)

    def inverse(self, z: Array) -> Array:
        return np.exp(np.minimum(z, MAX_EXPONENT))

    def slope(self, y: Array) -> Array:
        return 1 / y

    def admits(self, y: Array) -> NDArray[np.bool_]:
        return y > 0

    def expectation(self, mean: Array, variance: Array) -> Array:
        return self.inverse(mean + variance / 2)

    def deviation(self, mean: Array, variance: Array, expectation: Array) -> Array:
        return expectation * np.sqrt(np.expm1(variance.clip(max=MAX_EXPONENT)))

    def covariance(self, joint: Array, expectation: Array, deviation: Array) -> Array:
        is_moderate = joint.diagonal().max() < MAX_EXPONENT
        return with_deviations(np.expm1(joint) if is_moderate else joint, deviation)


class Power(Warp):
    """Model a power of a positive target. Nothing is predicted below zero.

    Parameters
    ----------
    exponent : float, default 0.5
        The power, from 0.1 to 4.

    Examples
    --------
    >>> import hpsearch
    >>> model = hpsearch.GPRegressor(target_transform=hpsearch.warps.Power(0.25))
    >>> model.fit(*hpsearch.problems.example(n=30)).target_transform_
    Power(exponent=0.25)
    """

    needs = "a positive target"

    def __init__(self, exponent: float = 0.5) -> None:
        finite(0.1, 4).require("exponent", exponent)
        self.exponent = exponent

    @property
    def words(self) -> str:
        return "square root" if self.exponent == 0.5 else f"power {self.exponent:g}"

    def forward(self, y: Array) -> Array:
        return y**self.exponent

    def inverse(self, z: Array) -> Array:
        return np.maximum(z, 0.0) ** (1 / self.exponent)

    def slope(self, y: Array) -> Array:
        return self.exponent * np.maximum(y, 1e-100) ** (self.exponent - 1)

    def admits(self, y: Array) -> NDArray[np.bool_]:
        return y > 0
