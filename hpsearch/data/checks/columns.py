"""Columns that a table holds but a model should not be given."""

import re

import numpy as np
import pandas as pd

from hpsearch.data.names import shell_word, without_unit

_LARGEST_MISSING_SHARE = 1 / 3
_FEW_CATEGORIES = 10
_IDENTIFIER = re.compile(
    r"""(.*[\s_.-])?(id|idx|index|[#]|nr\.?|no\.) | no | n° | (?-i:.*[a-z]I[Dd])
    | (row|run|line|sample|test|trial|case|exp|experiment|obs|record|serial|specimen)
    [\s_.]*(no|num|number|id|[#])?""",
    re.IGNORECASE | re.VERBOSE,
)
_UNNAMED = re.compile(r"column_\d+|Unnamed: \d+")
_TIME = re.compile(
    r"t|(.*[\s_])?(time|second|minute|hour|day|week|month|year|age|cycle|step)s?", re.IGNORECASE
)


def reason_to_leave_out(column: pd.Series, table: pd.DataFrame, *, is_last_input: bool) -> str | None:
    """Why the column, which the user did not ask for by name, is no input. None if it is one."""
    present = column.dropna()
    if present.empty:
        return "it is empty"
    if len(column) - len(present) > _LARGEST_MISSING_SHARE * len(column) and not is_last_input:
        return f"it is missing in {1 - len(present) / len(column):.0%} of the rows{merged_cell_hint(column)}"
    if is_constant(present):
        return f"it is always {str(present.iloc[0])[:40]}"
    if is_category(column):
        n_levels = present.nunique()
        if n_levels == len(present) or n_levels > max(_FEW_CATEGORIES, len(present) / 2):
            return f"it holds names or remarks, {n_levels:,} different ones in {len(present):,} rows"
    elif not is_last_input and _numbers_the_rows(table[column.name].dropna(), table.columns):
        return "it numbers the rows"
    return None


def is_category(column: pd.Series) -> bool:
    return column.dtype.kind not in "biufmM"


def is_constant(column: pd.Series) -> bool:
    return bool((column == column.iloc[0]).all())


def merged_cell_hint(column: pd.Series) -> str:
    """Saved as text, a merged cell leaves its value in the first of its rows and blanks below."""
    present = column.dropna()
    starts_runs = pd.notna(column.iloc[0]) and not (present == present.shift()).any()
    if len(present) < 3 or not starts_runs or len(present) > 0.7 * len(column):
        return ""
    return f" (if merged cells left the blanks, pass --fill-down {shell_word(column.name)})"


def _numbers_the_rows(column: pd.Series, names: pd.Index) -> bool:
    if column.dtype.kind not in "iuf" or len(column) < 3 or not (column % 1 == 0).all():
        return False
    name = str(column.name)
    is_blank_corner = name == names[0] and [n for n in names if _UNNAMED.fullmatch(str(n))] == [name]
    if _IDENTIFIER.fullmatch(name) or is_blank_corner:
        return column.nunique() > 0.9 * len(column)
    if _TIME.fullmatch(name) or without_unit(name) != name:
        return False  # a quantity, which may well have been stepped through 1, 2, 3
    return column.iloc[0] in (0, 1) and bool((np.diff(column) == 1).all())
