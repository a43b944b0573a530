"""Numbers such as -999 that instruments and archives write where nothing was measured."""

import re
from collections.abc import Hashable, Iterator

import numpy as np
import pandas as pd

from hpsearch.wording import listed

_ALL_NINES = re.compile(r"-99+(\.9+)?|-9\.99|9999+(\.9+)?|999\.9+|-32768|-32767|9\.9+\d*e\+3[67]")
_ROUND = re.compile(r"-[1-9]00+")
_DOUBTFUL = re.compile(r"-1|-9|-0\.99|999|99\.9+")
_FEWEST_LEVELS = 8
_FAR = 2  # ranges of the other values


def mask_codes(table: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """The table with evident codes made missing. Less evident ones stay, and are pointed out.

    A code lies alone beyond all that was measured. It is evident if it is all nines, or if it is a round
    negative number that stands so in several columns.
    """
    suspects: dict[str, list[Hashable]] = {}
    numbers = table.select_dtypes(["floating", "integer"])
    for name, column in numbers.items():
        for code in _isolated_codes(column.to_numpy(float, na_value=np.nan)):
            suspects.setdefault(code, []).append(name)
    table = table.copy(deep=False)
    for code, names in suspects.items():
        if _ALL_NINES.fullmatch(code) or (_ROUND.fullmatch(code) and len(names) > 1):
            names = [
                name for name, column in numbers.items() if name in names or _ends_in(column, float(code))
            ]
            is_code = table[names] == float(code)
            table[names] = table[names].mask(is_code)
            notes.append(
                f"Took {code} as missing in {listed(names)} ({is_code.sum().sum():,} in all), since it lies "
                f"far from every other value. Pass --missing {code} to confirm this, "
                "or --keep-codes if it was measured."
            )
        else:
            notes.append(
                f"{code} lies apart from every other value in {listed(names)}. "
                f"If it means that nothing was measured, pass --missing {code}."
            )
    return table


def _isolated_codes(values: np.ndarray) -> Iterator[str]:
    values = values[np.isfinite(values)]
    for code in (values.min(), values.max()) if len(values) else ():
        text = f"{code:.12g}"
        if not any(pattern.fullmatch(text) for pattern in (_ALL_NINES, _ROUND, _DOUBTFUL)):
            continue
        rest = np.unique(values[values != code])
        is_classic = _ALL_NINES.fullmatch(text) and abs(code) >= 999
        if len(rest) < (2 if is_classic else _FEWEST_LEVELS):
            continue
        gap, span = np.abs(rest - code).min(), rest[-1] - rest[0]
        is_only_negative = code < 0 <= rest[0] and gap > np.median(np.diff(rest))
        if gap > _FAR * span or (is_only_negative and (is_classic or (values == code).sum() > 1)):
            yield text


def _ends_in(column: pd.Series, code: float) -> bool:
    """Whether the column holds the code, and nothing else on that side of zero."""
    on_that_side = column[column * np.sign(code) > 0]
    return len(on_that_side) > 0 and code < 0 and bool((on_that_side == code).all())
