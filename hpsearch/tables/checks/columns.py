"""Columns that a table holds but a model should not be given."""

import re
from collections.abc import Hashable

import numpy as np
import pandas as pd

from hpsearch.tables.categories import is_category
from hpsearch.text.wording import shell_word

MAX_GUESSED_SHARE = 2 / 3
MAX_MISSING_SHARE = 1 / 3
MAX_DISTINCT_SHARE = 0.9
MAX_EXPLAINING_COLUMNS = 30
_ROW = "row|run|line|sample|test|trial|case|exp|experiment|obs|observation|record|serial|specimen|std"
_COUNTER = re.compile(
    rf"""(.*[\s_.-])?id | (?-i:.*[a-z]I[Dd]) | n°
    | (({_ROW})[\s_.-]*)?(no\.?|nr\.?|id|idx|index|[#]) | ({_ROW})[\s_.-]*(num|number|order)""",
    re.IGNORECASE | re.VERBOSE,
)
_ROW_WORD = re.compile(_ROW, re.IGNORECASE)
_NUMBER_OF_SOMETHING = re.compile(r".*[\s_.-](no\.?|nr\.?|idx|index|#)", re.IGNORECASE)
_NAMELESS = re.compile(r"column_\d+|Unnamed: \d+|")


def reason_to_leave_out(column: pd.Series) -> str | None:
    """Return why a column's own values make it no input, or None if they do not."""
    present = column.dropna() if column.hasnans else column
    if present.empty:
        return "it is empty"
    if is_constant(present):
        return f"it is always {str(present.iloc[0])[:40]}"
    if is_category(column) and (n_levels := present.nunique()) > MAX_DISTINCT_SHARE * len(present):
        return f"it holds names or remarks, {n_levels:,} different ones in {len(present):,} rows"
    return None


def too_sparse(column: pd.Series, keep_gaps: bool) -> str | None:
    """Return the reason if using this column would cost too many rows, or take too many guesses."""
    share = column.isna().mean() if column.hasnans else 0
    if not (MAX_GUESSED_SHARE if keep_gaps else MAX_MISSING_SHARE) < share < 1:
        return None
    return f"it is missing in {share:.0%} of the rows{merged_cell_hint(column)}"


def numeric_columns(table: pd.DataFrame) -> pd.DataFrame:
    """Return the columns of plain numbers. NumPy counts durations as integers."""
    return table.select_dtypes(["floating", "integer"], exclude="timedelta")


def is_constant(column: pd.Series) -> bool:
    values = column.to_numpy()
    return bool((values == values[0]).all())


def merged_cell_hint(column: pd.Series) -> str:
    """Saved as text, a merged cell leaves its value in the first of its rows and blanks below."""
    present = column.dropna()
    starts_runs = pd.notna(column.iloc[0]) and not (present == present.shift()).any()
    if len(present) < 3 or not starts_runs or len(present) > 0.7 * len(column):
        return ""
    return f" (if merged cells left the blanks, pass --fill-down {shell_word(column.name)})"


def counters(table: pd.DataFrame, target: Hashable, names: list[Hashable]) -> set[Hashable]:
    """Return the columns that number the rows. Each must count, and be called a counter or be nameless.

    `names` are those of all the user's columns, of which `table` may hold only some.
    """
    nameless = {name for name in names if isinstance(name, int) or _NAMELESS.fullmatch(str(name))}
    found = set()
    for name in table.columns.drop(target):
        # pandas and R write their row labels under a blank in the corner of the header.
        is_called_one = _COUNTER.fullmatch(str(name)) or nameless == {name} == {names[0]}
        is_row_word = _ROW_WORD.fullmatch(str(name))
        if not (
            is_called_one or is_row_word or name in nameless or _NUMBER_OF_SOMETHING.fullmatch(str(name))
        ):
            continue
        values = _whole_numbers(table[name])
        if len(values) < 3:
            continue
        steps = np.diff(values)
        is_distinct = len(np.unique(values)) > MAX_DISTINCT_SHARE * len(values)
        counts_up = np.mean(steps == 1) >= 0.9 or ((steps > 0).all() and np.mean(steps == 1) > 0.5)
        if is_called_one:
            is_counter = is_distinct or np.mean(steps == 1) >= 0.75
        elif is_row_word:  # "run" may be a length, and "test" a score
            is_dense = is_distinct and np.ptp(values) < 2 * len(values)
            is_counter = is_dense or (steps > 0).all() or np.mean(steps == 1) >= 0.75
        else:  # "plot no." counts, but "carbon no." may be swept
            is_counter = counts_up and not _drives_target(table, name, target)
        if is_counter:
            found.add(name)
    return found


def _whole_numbers(column: pd.Series) -> np.ndarray:
    values = column.dropna().to_numpy(float) if column.dtype.kind in "iuf" else np.empty(0)
    return values if (values % 1 == 0).all() else np.empty(0)


def _drives_target(table: pd.DataFrame, name: Hashable, target: Hashable) -> bool:
    """Tell a sweep from a counter: it explains much of what the other columns leave unexplained."""
    others = numeric_columns(table.drop(columns=[name, target]))
    n_others = min(len(table) // 4, MAX_EXPLAINING_COLUMNS)
    rows = pd.concat([table[[target, name]].astype(float), others.iloc[:, :n_others]], axis=1)
    rows = rows[rows.iloc[:, :2].notna().all(axis=1)]
    values = ((rows - rows.mean()) / rows.std()).fillna(0).to_numpy(float)
    y, swept, rest = values[:, 0], values[:, [1]], values[:, 2:]

    def unexplained(*terms: np.ndarray) -> float:
        basis = np.column_stack([np.ones(len(y)), *terms])
        return float(np.sum((y - basis @ np.linalg.lstsq(basis, y)[0]) ** 2))

    n_free = len(y) - rest.shape[1] - 4
    before, after = unexplained(rest), unexplained(rest, swept, swept**2, swept**3)
    # The F ratio of 7 is exceeded by chance about once in a thousand tables.
    return n_free < 3 or before - after > max(0.2 * before, 7 * 3 * after / n_free, 1e-9)
