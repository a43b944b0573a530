"""Checks on an estimator's own options."""

import math
from numbers import Integral, Real

from hpsearch.errors import InputError, unknown_name
from hpsearch.gp import kernels

STATIONARY = {
    "rbf": kernels.RBF,
    "matern12": kernels.Matern12,
    "matern32": kernels.Matern32,
    "matern52": kernels.Matern52,
}


def require_count(name: str, value: object, least: int) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number of at least {least}; got {value!r}.")


def require_number(name: str, value: object, low: float, high: float = math.inf) -> None:
    if not isinstance(value, Real) or not (low <= float(value) <= high and math.isfinite(value)):
        wanted = f"of at least {low:g}" if high == math.inf else f"from {low:g} to {high:g}"
        raise InputError(f"{name} must be a number {wanted}; got {value!r}.")


def stationary_kernel(name: object) -> type[kernels.Stationary]:
    """For the models that lay out the length scales themselves, and take only a kernel's shape."""
    if not isinstance(name, str) or name.lower() not in STATIONARY:
        raise unknown_name("kernel", name, STATIONARY)
    return STATIONARY[name.lower()]
