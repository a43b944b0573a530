"""Numbers such as -999 that instruments and archives write where nothing was measured."""

import re
from collections.abc import Hashable, Iterator

import numpy as np
import pandas as pd

from hpsearch.tables.categories import is_as_common, is_balanced
from hpsearch.tables.checks.columns import numeric_columns
from hpsearch.text.wording import listed

MIN_OTHER_VALUES = 8
MIN_GAP = 2  # in ranges of the other values
MAX_RATIO_TO_NEXT_LEVEL = 20
_ALL_NINES = re.compile(r"-99+(\.9+)?|-9\.99|9999+(\.9+)?|999\.9+|-32768|-32767|9\.9+\d*e\+3[67]")
_ROUND = re.compile(r"-[1-9]00+")
_DOUBTFUL = re.compile(r"-1|-9|-0\.99|999|99\.9+")


def mask_codes(table: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """Return the table with evident codes made missing. Less evident ones stay, and are pointed out.

    A code lies alone beyond all that was measured, and is not a level of a design. It is evident if it is
    all nines, or if it is a round negative number that stands so in several columns.
    """
    numbers = numeric_columns(table)
    columns = dict(zip(numbers, numbers.to_numpy(float, na_value=np.nan).T, strict=True))
    suspects: dict[str, set[Hashable]] = {}
    for name, values in columns.items():
        for text in _isolated_codes(values[np.isfinite(values)]):
            suspects.setdefault(text, set()).add(name)
    masked: dict[Hashable, np.ndarray] = {}
    for text, isolated in suspects.items():
        code = float(text)
        is_evident = _ALL_NINES.fullmatch(text) or (_ROUND.fullmatch(text) and len(isolated) > 1)
        found = [
            n for n, x in columns.items() if n in isolated or (is_evident and _is_only_negative(code, x))
        ]
        names = [name for name in found if is_evident and not _is_designed(code, columns[name])]
        for name in names:
            masked.setdefault(name, columns[name].copy())[columns[name] == code] = np.nan
        if names:
            n_cells = sum(np.sum(columns[name] == code) for name in names)
            notes.append(
                f"Took {text} as missing in {listed(names)} ({n_cells:,} in all), since it lies far from "
                f"every other value. Pass --missing {text} to confirm this, "
                "or --keep-codes if it was measured."
            )
        if kept := sorted(isolated - set(names), key=str):
            notes.append(
                f"{text} lies apart from every other value in {listed(kept)}. "
                f"If it means that nothing was measured, pass --missing {text}."
            )
    if not masked:
        return table
    return pd.concat([table.drop(columns=list(masked)), pd.DataFrame(masked, table.index)], axis=1)[
        table.columns
    ]


def _isolated_codes(values: np.ndarray) -> Iterator[str]:
    for code in (values.min(), values.max()) if len(values) else ():
        text = f"{code:.12g}"
        if not any(pattern.fullmatch(text) for pattern in (_ALL_NINES, _ROUND, _DOUBTFUL)):
            continue
        rest = np.unique(values[values != code])
        is_nines = bool(_ALL_NINES.fullmatch(text))
        is_classic = is_nines and abs(code) >= 999
        if len(rest) < (2 if is_classic else MIN_OTHER_VALUES):
            continue
        gap, span = np.abs(rest - code).min(), rest[-1] - rest[0]
        is_apart_by_sign = code < 0 <= rest[0] and gap > np.median(np.diff(rest))
        if gap > MIN_GAP * span or (is_apart_by_sign and (is_nines or (values == code).sum() > 1)):
            yield text


def _is_only_negative(code: float, values: np.ndarray) -> bool:
    negative = values[values < 0]
    return len(negative) > 0 and bool((negative == code).all())


def _is_designed(code: float, values: np.ndarray) -> bool:
    """Tell whether the code is repeated as the column's other levels are, or continues a series of them."""
    levels, counts = np.unique(values[np.isfinite(values) & (values != code)], return_counts=True)
    count = int(np.sum(values == code))
    if code < 0 or not len(levels):
        return is_balanced(count, counts)
    are_round = all(f"{level:.12g}".endswith(("0", "5", "9")) for level in levels[levels >= 10])
    continues = are_round and code <= MAX_RATIO_TO_NEXT_LEVEL * levels[-1]
    return bool(continues or is_as_common(count, counts))
