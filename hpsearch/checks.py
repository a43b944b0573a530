"""What a numeric option must be, and the error that says so."""

import math
from collections.abc import Callable, Iterable
from numbers import Integral, Real
from typing import Any, NamedTuple

from hpsearch.errors import InputError

MAX_TRIALS = 1_000_000
MAX_RESTARTS = 10_000
MAX_JOBS = 1024
MAX_CELLS = 250_000_000  # of an array that a request would make: 2 GB


class Rule(NamedTuple):
    kind: type
    allowed: Callable[[Any], bool]
    wanted: str
    """These words follow "must be"."""

    def admits(self, value: object) -> bool:
        """Python takes True for the number 1, but nobody means it so."""
        is_of_kind = self.kind is bool if isinstance(value, bool) else isinstance(value, self.kind)
        return is_of_kind and self.allowed(value)

    def require(self, name: str, value: object) -> None:
        if not self.admits(value):
            raise InputError(f"{name} must be {self.wanted}; got {value!r}.")


POSITIVE = Rule(Real, lambda x: 0 < x < math.inf, "a positive number")


def whole(minimum: int, maximum: float = math.inf) -> Rule:
    return Rule(Integral, lambda n: minimum <= n <= maximum, f"a whole number {_range(minimum, maximum)}")


def finite(low: float, high: float = math.inf) -> Rule:
    return Rule(Real, lambda x: low <= x <= high and math.isfinite(x), f"a number {_range(low, high)}")


def require_count(name: str, value: object, minimum: int, maximum: float = math.inf) -> None:
    whole(minimum, maximum).require(name, value)


def require_number(name: str, value: object, low: float, high: float = math.inf) -> None:
    finite(low, high).require(name, value)


def require_level(level: object) -> None:
    if not (isinstance(level, Real) and 0 < float(level) < 1):
        raise InputError(f"level must lie between 0 and 1, such as 0.95; got {level!r}.")


def _range(low: float, high: float) -> str:
    return f"of at least {low:,.15g}" if high == math.inf else f"from {low:,.15g} to {high:,.15g}"


def learned_or_fixed(name: str, setting: Any, other_names: Iterable[str] = ()) -> float | None:
    """Return None for "learn", and else the variance that was given."""
    if isinstance(setting, str) and setting == "learn":
        return None
    if not finite(0).admits(setting):
        raise InputError(
            f"{name} must be {', '.join(map(repr, ['learn', *other_names]))} or a variance of at least 0, "
            f"but got {setting!r}. An error for each row goes to fit(X, y, noise_variance=...)."
        )
    return float(setting)


def limits_of(name: str, given: Any) -> tuple[float, float]:
    """Return a lower and an upper limit, of which either may be given as None."""
    try:
        low, high = (None, None) if given is None else given
        limits = -math.inf if low is None else float(low), math.inf if high is None else float(high)
    except (TypeError, ValueError):
        limits = math.nan, math.nan
    if not limits[0] < limits[1]:
        raise InputError(
            f"{name} takes a lower and a higher limit, as in (0, 100) or (0, None), but got {given!r}."
        )
    return limits
