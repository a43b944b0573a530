"""These functions write numbers and names as people read them."""

import math
import numbers
from collections.abc import Iterable

import pandas as pd

from hpsearch.text.wording import listed

MISSING = "\N{EN DASH}"


def number(value: float, digits: int = 3) -> str:
    """Write `digits` significant figures, or all the whole ones; an exponent only for the very large and
    small.
    """
    if pd.isna(value):
        return MISSING
    if math.isinf(value):
        return "∞" if value > 0 else "-∞"
    if value == 0:
        return "0"
    mantissa, exponent = f"{value:.{digits - 1}e}".split("e")
    if -5 < int(exponent) < 9:
        return f"{value:,.{max(digits - 1 - int(exponent), 0)}f}"
    return f"{mantissa}e{int(exponent)}"


def compact(value: float, digits: int = 4) -> str:
    """Write a `number` without trailing zeros, for values that are exact rather than estimated."""
    mantissa, mark, exponent = number(value, digits).partition("e")
    return (mantissa.rstrip("0").rstrip(".") if "." in mantissa else mantissa) + mark + exponent


def cell(value: object, digits: int = 4) -> str:
    """Write any value of a user's table."""
    if pd.isna(value):
        return MISSING
    if isinstance(value, pd.Timestamp):
        return f"{value:%Y-%m-%d}" if value == value.normalize() else f"{value:%Y-%m-%d %H:%M}"
    if isinstance(value, numbers.Real) and not isinstance(value, bool):
        return compact(float(value), digits)
    return str(value)


def span(low: object, high: object, digits: int = 4) -> str:
    """Write 'low to high', with more than `digits` figures if it takes more to tell them apart."""
    digits = next((d for d in range(digits, 12) if cell(low, d - 1) != cell(high, d - 1)), digits)
    return " to ".join(dict.fromkeys([cell(low, digits), cell(high, digits)]))


def percent(share: float) -> str:
    """Write a share, which is never rounded to none or all."""
    if pd.isna(share):
        return MISSING
    if 0 < share < 0.01:
        return "<1%"
    return ">99%" if 0.995 <= share < 1 else f"{share:.0%}"


def duration(seconds: float) -> str:
    if pd.isna(seconds):
        return MISSING
    for limit, size, unit in ((0.9995, 1e-3, "ms"), (120, 1, "s"), (7200, 60, "min")):
        if seconds < limit:
            return f"{compact(seconds / size, 2)} {unit}"
    return f"{compact(seconds / 3600, 2)} h"


def listing(names: Iterable[object], most: int = 6) -> str:
    """List names without quotes, in at most `most` parts, of which 'and 4 more' is one."""
    names = list(names)
    return listed(names, str, most - 1 if len(names) > most else most)
