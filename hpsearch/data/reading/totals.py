"""Rows of totals and averages at the foot of a table, told from measurements by their arithmetic."""

import numpy as np
import pandas as pd

from hpsearch.data.reading.body import SUMMARY_LABEL

_FEWEST_SUMMED = 3
_LONGEST_FOOT = 8


def count_summary_rows(table: pd.DataFrame) -> int:
    """How many of the last rows sum up the others. A label alone is no proof: "max" may be a setting."""
    numbers = table.select_dtypes("number")
    labels = table.select_dtypes(exclude=["number", "datetime"]).tail(_LONGEST_FOOT)
    labelled = [any(SUMMARY_LABEL.fullmatch(str(cell)) for cell in row) for row in labels.to_numpy()[::-1]]
    for size in range([*labelled, False].index(False), 0, -1):
        if any(_sums_up(numbers.iloc[-i], numbers.iloc[:-size], 0.01) for i in range(1, size + 1)):
            return size
    return int(_sums_up(numbers.iloc[-1], numbers.iloc[:-1], None))


def _sums_up(row: pd.Series, above: pd.DataFrame, tolerance: float | None) -> bool:
    """Without a label to allow a tolerance, only an exact sum counts: a design's centre point is a mean."""
    row = row[np.isfinite(row)]
    if len(above) < _FEWEST_SUMMED or row.empty:
        return False
    with np.errstate(all="ignore"):
        sums = above[row.index].sum()
        if tolerance is None:
            return bool(len(above) > 2 * _FEWEST_SUMMED and np.allclose(row, sums, 1e-9, 0) and row.all())
        return any(
            np.isclose(row, total, tolerance, 0).mean() >= 0.5 for total in (sums, above[row.index].mean())
        )
