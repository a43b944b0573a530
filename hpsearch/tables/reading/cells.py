"""What one cell holds: nothing, a value or a word."""

import re
from collections.abc import Iterable, Sequence
from datetime import timedelta
from decimal import Decimal
from enum import Enum
from functools import lru_cache
from typing import NamedTuple

from hpsearch.tables.reading.dates import parse_date, parse_hours
from hpsearch.tables.reading.numbers import parse_number, reads_either_way

Record = tuple[int, list[str]]  # a line number and that line's cells

MAX_SAMPLED_COLUMNS = 50

# Spreadsheets translate their errors, but keep the shape of #DIV/0! and #NAME?.
ERROR = re.compile(r"#[¡¿]?[^\W\d][\w/]* ?[!?]|#\w/\w|#(NV|GETTING_DATA|PUUTTUU|SAKNAS|YOK)|#{3,}|Err:\d+")
_MISSING_AMONG_VALUES = re.compile(
    r"""[-\u2013\u2014?.*/_#]* | n[./]?[ ]?[ad]\.? | [+-]?nan | nat | <na> | null | nil | none | \\n
    | missing | unknown | not[ ](available|measured|applicable) | no[ ]data | \(blank\) | k\.[ ]?a\.""",
    re.VERBOSE | re.IGNORECASE,
)
_PLAIN_NUMBER = re.compile(r"-?[0-9]+(\.[0-9]+)?")


class CellType(Enum):
    MISSING = "missing"
    VALUE = "a number, date or time"
    WORD = "anything else"


def means_missing(cell: str) -> bool:
    """Tell whether a stripped cell is one of the usual ways to mark a gap in a column of values."""
    return bool(_MISSING_AMONG_VALUES.fullmatch(cell) or ERROR.fullmatch(cell))


@lru_cache(maxsize=1 << 14)
def cell_type(cell: str) -> CellType:
    cell = cell.strip()
    if _PLAIN_NUMBER.fullmatch(cell):
        return CellType.VALUE
    if means_missing(cell):
        return CellType.MISSING
    number = parse_number(cell)
    # With letters after it, a number may be a column's name: 850nm, 2theta.
    if (number and number.unit in "%$€£¥") or parse_date(cell) or parse_hours(cell) is not None:
        return CellType.VALUE
    return CellType.WORD


def filled(cells: Sequence[str]) -> dict[int, str]:
    """Return the cells that are not blank, stripped, by position."""
    return {position: text for position, cell in enumerate(cells) if (text := cell.strip())}


class CellCounts(NamedTuple):
    values: int
    words: int


def count_cells(
    cells: Sequence[str], positions: Iterable[int] | None = None, missing: frozenset[str] = frozenset()
) -> CellCounts:
    """Count the values and words at these positions, or at all, apart from the user's `missing`."""
    chosen = cells if positions is None else [cells[i] for i in positions if i < len(cells)]
    kinds = [cell_type(cell) for cell in chosen if cell.strip() not in missing]
    return CellCounts(kinds.count(CellType.VALUE), kinds.count(CellType.WORD))


def count_values(cells: Sequence[str]) -> int:
    """Count the values among the first cells, which are enough to tell a row from a line of text."""
    return count_cells(cells[:MAX_SAMPLED_COLUMNS]).values


def has_several_texts(cells: Sequence[str]) -> bool:
    """A title has one text, even if it was merged across the table."""
    return len(set(filled(cells).values())) > 1


def cell_text(value: object) -> str:
    """Write a value that a workbook or a Parquet file stores as the text that reads back as it."""
    if isinstance(value, float | Decimal):
        text = str(value).removesuffix(".0")
        # A stored number is never in doubt, so its text must not be.
        return text + "0" if reads_either_way(text) else text
    if isinstance(value, timedelta):
        minutes, seconds = divmod(value.total_seconds(), 60)
        return f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:09.6f}"
    return "" if value is None else str(value).replace("\0", "")
