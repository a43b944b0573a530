"""Which columns hold categories, and which labels are levels of their own."""

import re
import unicodedata
from collections.abc import Collection, Hashable
from typing import Literal

import pandas as pd
from pandas.api import types

from hpsearch.text.wording import listed

MAX_DESIGNED_LEVELS = 12
_ISO_DATE = r"\d{4}-\d\d-\d\d([T ]\d\d:[\d:.+Z-]+)?"
_WORD = re.compile(r"[^\W\d_]{2}[a-z]{2}|[A-Z]{4}|(?i:^(yes|no|on|off|low)$)")
_DELIBERATE_CASE = re.compile(r"[a-z][A-Z]|[A-Z]{2}[a-z]")


def column_type(column: pd.Series) -> Literal["number", "date", "category"]:
    """Tell what a column holds. Numbers and dates that are stored as text are still numbers and dates."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return "category"
    if column.dtype.kind in "biufcm":
        return "number"
    inferred = types.infer_dtype(column)
    if inferred in ("datetime64", "datetime", "date", "period"):
        return "date"
    distinct = pd.Series(column.dropna().unique(), dtype=object)
    if _prevail(pd.to_numeric(distinct, errors="coerce").notna()):
        return "number"
    return "date" if inferred == "string" and _prevail(distinct.str.fullmatch(_ISO_DATE)) else "category"


def is_category(column: pd.Series) -> bool:
    return column_type(column) == "category"


def is_balanced(count: int, others: Collection[int]) -> bool:
    """Tell whether a value is repeated as often as each of the column's other levels, to within a tenth."""
    return count > 1 and len(others) > 0 and all(abs(other - count) <= count // 10 for other in others)


def is_as_common(count: int, others: Collection[int]) -> bool:
    """Tell whether a value is about as common as the few other levels, which are all repeated."""
    if not 0 < len(others) <= MAX_DESIGNED_LEVELS or min(others) < 2:
        return is_balanced(count, others)
    return is_balanced(count, others) or count >= max(3, sum(others) / len(others) / 2)


def plain_spelling(label: Hashable) -> str:
    """Return what all spellings of a label share. Short ones keep their case: Co is not CO."""
    text = _normalized(label)
    return text.casefold().rstrip(".") if _WORD.search(text) else text


def merge_spellings(column: pd.Series, notes: list[str]) -> pd.Series:
    """Give the typing slips in a column of categories their label's usual spelling."""
    counts = column.value_counts()
    spellings: dict[str, list[Hashable]] = {}
    for label in counts.index[counts > 0]:
        spellings.setdefault(plain_spelling(label), []).append(label)
    slips: dict[Hashable, Hashable] = {}
    deliberate = {
        str(label).casefold(): label for label in counts.index if _DELIBERATE_CASE.search(str(label))
    }
    for usual, *others in spellings.values():
        # Whoever writes AaBb beside AABB means every difference in case, however rare it is.
        case_matters = deliberate.get(str(usual).casefold(), usual) != usual
        for label in others:
            is_rare = counts.loc[label] == 1 < counts.loc[usual] or 3 * counts.loc[label] < counts.loc[usual]
            if _normalized(label) == _normalized(usual) or (is_rare and not case_matters):
                slips[label] = usual
            else:
                notes.append(f"In {column.name!r}, {label!r} and {usual!r} count as different categories.")
    if not slips:
        return column
    notes.append(f"In {column.name!r}, counted {listed(slips, lambda slip: f'{slip!r} as {slips[slip]!r}')}.")
    return column.map(lambda label: slips.get(label, label)).astype(column.dtype)


def _normalized(label: Hashable) -> str:
    return " ".join(unicodedata.normalize("NFKC", str(label)).split())


def _prevail(matches: pd.Series) -> bool:
    """A stray word among many numbers does not make them categories; it is refused later, by name."""
    return bool(matches.all() or (matches.sum() > 5 and matches.mean() > 0.8))
