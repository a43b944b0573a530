"""Hyperparameters: what each is, how a user sets one, and the weak prior on them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from hpsearch.errors import InputError

Array = NDArray[np.float64]

Role = Literal["length_scale", "component_scale", "noise_ratio", "noise_slope", "signal_variance", "other"]
Domain = Literal["positive", "real", "count", "integer", "choice"]
"""A search moves the logarithm of a positive number or a count, and the position of a choice."""

# Student's t in theta. Near the median it acts as a normal; its tails let plain evidence win, so that
# an irrelevant input is switched off and a noise-free simulator is interpolated.
DEGREES_OF_FREEDOM = 2.0


@dataclass(frozen=True)
class Parameter:
    """A parameter is one number that a search chooses, described in the user's units.

    A part of your own returns these from `prepare`. One is positive, and searched on a logarithmic scale,
    unless `domain` says otherwise.

    Parameters
    ----------
    name : str
        The name in `params_` and in trials.
    start, low, high : float
        Where the search begins, and its bounds. Equal bounds fix the parameter.
    median : float, default 1
        The centre of the weak prior.
    spread : float, default 1
        The width of the prior and of the restarts, on the scale that is searched.
    probes : pair of float, optional
        The first two restarts multiply the start by these, to look for a rough and a smooth function.
    finest : float, optional
        A very short length scale to try, if the rows are dense enough to show such detail.
    suggested : float, optional
        The start that the data suggests, where the user gave another. Restarts are placed around it.
    role : str, default "other"
        What the parameter is, if it is a length scale or a variance that the model must recognise.
    owner : str, optional
        The input or the curve to which a length scale belongs.
    domain : {"positive", "real", "count", "integer", "choice"}, default "positive"
        The kind of value.
    choices : tuple, optional
        The values of a choice.

    Examples
    --------
    >>> import hpsearch
    >>> hpsearch.noise.Parameter("exponent", start=1.0, low=0.1, high=10.0).is_logarithmic
    True
    """

    name: str
    start: float
    low: float
    high: float
    median: float = 1.0
    spread: float = 1.0
    probes: tuple[float, float] = (1.0, 1.0)
    finest: float | None = None
    suggested: float | None = None
    role: Role = "other"
    owner: str = ""
    domain: Domain = "positive"
    choices: tuple[Any, ...] = ()

    @classmethod
    def real(cls, name: str, bound: float, spread: float = 1.0) -> "Parameter":
        """Make a number of either sign, which starts at 0 and is drawn to 0 by the prior.

        Parameters
        ----------
        name : str
            The name in `params_` and in trials.
        bound : float
            The number lies between `-bound` and `bound`.
        spread : float, default 1
            The width of the prior.

        Returns
        -------
        Parameter
            The parameter.

        Examples
        --------
        >>> import hpsearch
        >>> hpsearch.noise.Parameter.real("slope", bound=5.0).low
        -5.0
        """
        return cls(name, 0.0, -bound, bound, 0.0, spread, domain="real")

    @classmethod
    def choice(cls, name: str, choices: Sequence[Any]) -> "Parameter":
        """Make a choice, which starts at the first."""
        return cls(name, 0, 0, len(choices) - 1, domain="choice", choices=tuple(choices))

    @property
    def fixed(self) -> bool:
        return self.low == self.high

    @property
    def is_logarithmic(self) -> bool:
        return self.domain in ("positive", "count")

    def fixed_at(self, value: float | None) -> "Parameter":
        """A `value` of None leaves the parameter as it is."""
        return self if value is None else replace(self, start=value, low=value, high=value)

    def clipped(self, number: float) -> float:
        return min(max(number, self.low), self.high)

    def value_of(self, number: float, relaxed: bool = False) -> Any:
        """Return what a trial shows: clipped, as exp(log(x)) can exceed x and Optuna would refuse it."""
        if self.domain in ("positive", "real") or (relaxed and self.domain == "count"):
            return self.clipped(number)
        whole = round(self.clipped(number))
        return self.choices[whole] if self.domain == "choice" else whole

    def number_of(self, value: Any) -> float:
        """Invert `value_of`. A value that this parameter cannot have gives its start."""
        if self.domain == "choice":
            return self.choices.index(value) if value in self.choices else self.start
        return self.start if value is None or isinstance(value, str) else self.clipped(value)


@dataclass(frozen=True)
class Fixed:
    """Keep a kernel's parameter at a value, and out of the search.

    Parameters
    ----------
    value : float
        The value, in the parameter's own units.

    Examples
    --------
    >>> from hpsearch import kernels
    >>> kernels.RBF(kernels.Fixed(2.0))
    RBF(length_scale=Fixed(value=2.0))
    """

    value: float


@dataclass(frozen=True)
class Bounded:
    """Search a kernel's parameter within limits of your own.

    Parameters
    ----------
    low, high : float
        The limits, in the parameter's own units.
    start : float, optional
        Where the search begins. By default the data suggests it.

    Examples
    --------
    >>> from hpsearch import kernels
    >>> kernels.RBF(kernels.Bounded(1, 10))
    RBF(length_scale=Bounded(low=1, high=10, start=None))
    """

    low: float
    high: float
    start: float | None = None


Setting = float | Fixed | Bounded | None
Settings = Setting | Sequence[Setting]


def configured(default: Parameter, setting: Setting) -> Parameter:
    """Return the parameter that the data suggests, changed as the user asks."""
    if setting is None:
        return default
    if isinstance(setting, Fixed):
        return default.fixed_at(_positive(default.name, setting.value))
    if isinstance(setting, Bounded):
        low, high = _positive(default.name, setting.low), _positive(default.name, setting.high)
        start = min(max(default.start, low), high) if setting.start is None else setting.start
        if not low <= start <= high:
            raise InputError(f"{default.name} needs low <= start <= high, but got {setting}.")
        return replace(default, start=float(start), low=low, high=high)
    start = _positive(default.name, setting)
    low, high = min(default.low, start), max(default.high, start)
    return replace(default, start=start, low=low, high=high, suggested=default.start)


def _positive(name: str, value: object) -> float:
    if not isinstance(value, Real) or not 0 < float(value) < math.inf:
        raise InputError(f"{name} must be a positive, finite number, but got {value!r}.")
    return float(value)


class Prior:
    """This is the weak prior of the `map` objective."""

    def __init__(self, parameters: Sequence[Parameter]) -> None:
        self.centre = np.array([math.log(p.median) if p.is_logarithmic else p.median for p in parameters])
        self._width = DEGREES_OF_FREEDOM * np.array([p.spread for p in parameters]) ** 2

    def penalty(self, theta: Array) -> float:
        """Return minus the log density, measured from its mode."""
        return (DEGREES_OF_FREEDOM + 1) / 2 * float(np.log1p((theta - self.centre) ** 2 / self._width).sum())

    def derivatives(self, theta: Array) -> tuple[Array, Array]:
        """Return the gradient, and the diagonal curvature of the parabola that touches it from above."""
        offset = theta - self.centre
        stiffness = (DEGREES_OF_FREEDOM + 1) / (self._width + offset**2)
        return stiffness * offset, stiffness
