"""What one cell holds: nothing, a value or a word."""

import re
from collections.abc import Iterable, Sequence
from enum import Enum
from functools import lru_cache
from typing import NamedTuple

from hpsearch.data.reading.dates import parse_date, parse_hours
from hpsearch.data.reading.numbers import parse_number

Record = tuple[int, list[str]]  # a line number and that line's cells

# Among words only these mean missing: "None", "Na" and "-" are also an additive, an element and a level.
MISSING_AMONG_WORDS = frozenset({"", "?", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "<NA>"})
_MISSING_AMONG_VALUES = re.compile(
    r"""[-\u2013\u2014?.*/_]* | n[./]?[ ]?[ad]\.? | [+-]?nan | nat | <na> | null | nil | none | \\n
    | missing | unknown | not[ ](available|measured|applicable) | no[ ]data | \(blank\)
    | k\.[ ]?a\. | \#[a-z/0]+[!?]? | \#+ | err:\d+""",
    re.VERBOSE | re.IGNORECASE,
)


class Kind(Enum):
    MISSING = "missing"
    VALUE = "a number, date or time"
    WORD = "anything else"


def means_missing(cell: str) -> bool:
    """Whether a stripped cell is one of the usual ways to mark a gap in a column of values."""
    return bool(_MISSING_AMONG_VALUES.fullmatch(cell))


@lru_cache(maxsize=1 << 14)
def kind_of(cell: str) -> Kind:
    cell = cell.strip()
    if means_missing(cell):
        return Kind.MISSING
    number = parse_number(cell)
    # With letters after it, a number may be a column's name: 850nm, 2theta.
    if (number and number.unit in "%$€£¥") or parse_date(cell) or parse_hours(cell) is not None:
        return Kind.VALUE
    return Kind.WORD


def filled(cells: Sequence[str]) -> dict[int, str]:
    """The cells that are not blank, stripped, by position."""
    return {position: text for position, cell in enumerate(cells) if (text := cell.strip())}


class Tally(NamedTuple):
    values: int
    words: int


def tally(cells: Sequence[str], positions: Iterable[int], missing: frozenset[str] = frozenset()) -> Tally:
    """How many values and words the row holds at these positions, apart from the user's `missing`."""
    kinds = [kind_of(cells[i]) for i in positions if i < len(cells) and cells[i].strip() not in missing]
    return Tally(kinds.count(Kind.VALUE), kinds.count(Kind.WORD))
