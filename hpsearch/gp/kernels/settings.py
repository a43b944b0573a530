"""How a user sets a kernel's parameter: a number to start from, `Fixed` or `Bounded`."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from numbers import Real

from hpsearch.errors import InputError
from hpsearch.gp.problem import Parameter


@dataclass(frozen=True)
class Fixed:
    """Keep a parameter at `value`."""

    value: float


@dataclass(frozen=True)
class Bounded:
    """Search a parameter between `low` and `high`, from `start` if given."""

    low: float
    high: float
    start: float | None = None


Setting = float | Fixed | Bounded | None
Settings = Setting | Sequence[Setting]


def configured(default: Parameter, setting: Setting) -> Parameter:
    """The parameter that the data suggests, changed as the user asks."""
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
