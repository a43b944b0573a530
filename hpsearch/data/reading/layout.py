"""Where the table sits among titles, units and blank lines, judged from the first records."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

from hpsearch.data.names import count, lines_named
from hpsearch.data.reading.cells import Record, Tally, filled, tally
from hpsearch.data.reading.headers import column_names, looks_like_units, uncommented
from hpsearch.data.reading.numbers import parse_number
from hpsearch.data.reading.options import ReadOptions
from hpsearch.errors import InputError

_PROFILED_ROWS = 60


@dataclass(frozen=True)
class Layout:
    names: dict[int, str]  # by position in a record
    header: Record | None
    first_line: int  # of the data
    width: int  # cells in a usual record
    value_columns: list[int]  # positions that hold numbers or dates
    missing: frozenset[str]  # words that the user declared missing


def find_layout(
    head: list[Record], options: ReadOptions, missing: frozenset[str], notes: list[str]
) -> Layout:
    """The layout of a file whose first records, blank ones left out, are `head`."""
    if not head:
        raise InputError("It is empty.")
    shape = _Shape(head, missing)
    header = shape.header() if options.header is None else _stated_header(head, options.header)
    start = shape.first_row_under(header)
    if start == len(head):
        raise InputError("It has no rows of data.")
    titles = head[: start if header is None else header]
    units = [] if header is None else head[header + 1 : start]
    if titles:
        notes.append(f"Skipped {lines_named([line for line, _ in titles])} above the table.")
    if (
        header is not None
        and options.header is None
        and not shape.is_text(head[header][1])
        and shape.value_columns
    ):
        notes.append(
            f"Took the numbers on line {head[header][0]} as column names. If they are data, pass --header 0."
        )
    if units:
        notes.append(
            f"Skipped {lines_named([line for line, _ in units])} under the header, as units or remarks."
        )
    rows = [cells for _, cells in head[start:] if shape.is_row(cells)] or [head[start][1]]
    width = Counter(map(len, rows)).most_common(1)[0][0]
    used = {position for cells in rows for position in filled(cells[:width])}
    above = None if header is None else head[header]
    if above and not options.names:
        above = above[0], uncommented(above[1], width)
        _refuse_other_width(above, head[start:], rows, used)
    qualifiers = [cells for _, cells in units[:1] + titles[-1:]]
    names = column_names(above and above[1], qualifiers, used, options.names, notes)
    return Layout(names, above, head[start][0], max(width, max(names) + 1), shape.value_columns, missing)


class _Shape:
    """Tells rows of data from rows of text, by which columns hold values further down."""

    def __init__(self, head: list[Record], missing: frozenset[str]) -> None:
        self.head, self.missing = head, missing
        self.rows = [cells for _, cells in head]
        with_values = [cells for cells in self.rows if tally(cells[:50], range(50)).values]
        body = with_values[len(with_values) // 2 :][:_PROFILED_ROWS]
        self.n_used = max((len(filled(cells)) for cells in body or self.rows), default=0)
        columns = [[cells[i] for cells in body if i < len(cells)] for i in range(max(map(len, self.rows)))]
        tallies = [tally(column, range(len(column)), missing) for column in columns]
        self.value_columns = [i for i, found in enumerate(tallies) if found.values >= max(found.words, 1)]
        self.n_used = min(self.n_used, sum(any(found) for found in tallies) or self.n_used)

    def tally(self, cells: list[str]) -> Tally:
        return tally(cells, self.value_columns, self.missing)

    def is_wide(self, cells: list[str]) -> bool:
        """Not a title, which is one cell, or one merged across the table."""
        return len(set(filled(cells).values())) > 1 or len(filled(cells)) == self.n_used == 1

    def is_row(self, cells: list[str]) -> bool:
        return self.tally(cells).values > 0 if self.value_columns else self.is_wide(cells)

    def is_text(self, cells: list[str]) -> bool:
        values, words = self.tally(cells)
        return words >= max(values, 1)

    def header(self) -> int | None:
        """The index of the record that names the columns, if one does."""
        if not self.value_columns:
            return next((i for i, cells in enumerate(self.rows) if self.is_wide(cells)), 0)
        start = self._first_run_of_data()
        texts = [i for i in range(start) if self.is_wide(self.rows[i]) and self.is_text(self.rows[i])]
        numeric = self._numeric_header(texts[-1] + 1 if texts else 0, sure=not texts)
        if numeric is not None:
            return numeric
        if not texts:  # unless all its names are the same, which is refused later
            above = self.rows[start - 1]
            return start - 1 if start and self.is_text(above) and len(filled(above)) == self.n_used else None
        header = texts.pop()
        while texts and self._names_better(texts[-1], header):
            header = texts.pop()
        return header

    def first_row_under(self, header: int | None) -> int:
        start = 0 if header is None else header + 1
        while start < len(self.rows) and self._precedes_data(self.rows[start], header):
            start += 1
        return start

    def _precedes_data(self, cells: list[str], header: int | None) -> bool:
        if header is None:
            return bool(self.value_columns) and (self.is_text(cells) or not self.is_row(cells))
        if all(re.fullmatch(r":?[-=_]+:?", cell) for cell in filled(cells).values()):
            return True  # a ruled line, or a dash for each unit
        return self.is_text(cells) and (not self.is_row(cells) or looks_like_units(cells))

    def _first_run_of_data(self) -> int:
        """Where rows of nothing but values begin. A lone one may be a detail in a title block."""
        clean = [
            self.is_row(cells) and not self.tally(cells).words for cells in self.rows[: _PROFILED_ROWS * 4]
        ]
        full = [2 * len(filled(cells)) > self.n_used for cells in self.rows]
        runs = (i for i, is_clean in enumerate(clean) if is_clean and full[i] and all(clean[i : i + 3]))
        first_row = (i for i, cells in enumerate(self.rows) if self.is_row(cells) and not self.is_text(cells))
        first_run = next(runs, None)
        return next(first_row, len(self.rows) - 1) if first_run is None else first_run

    def _numeric_header(self, first: int, sure: bool) -> int | None:
        """A header of wavelengths or times: numbers in even steps, unlike those of the rows below."""
        wide = [i for i in range(first, len(self.rows))[:_PROFILED_ROWS] if self.is_wide(self.rows[i])]
        if len(wide) < 2:
            return None
        line, cells = self.head[wide[0]]
        words = self.tally(cells).words
        if not (sure or words):
            return None
        if _steps_evenly(cells) and (words or not any(_steps_evenly(self.rows[i]) for i in wide[1:4])):
            return wide[0]
        if words and sure:
            raise InputError(
                f"Line {line} mixes words with numbers, so it could be the header or a row. "
                f"Pass --header {line} if it names the columns, or --header 0 if no line does."
            )
        return None

    def _names_better(self, upper: int, lower: int) -> bool:
        """Whether the upper of two rows of text is the header, with the lower one a remark on it."""
        above, below = filled(self.rows[upper]), filled(self.rows[lower])
        if next(iter(above.values())).endswith(":") or self.is_row(self.rows[upper]):
            return False
        if self.head[lower][0] - self.head[upper][0] > 1 and not self.is_row(self.rows[lower]):
            return False
        if looks_like_units(self.rows[lower]) and len(above) >= len(below):
            return True
        as_distinct = len(set(above.values())) >= len(set(below.values()))
        same_columns = above.keys() >= below.keys() and max(above) < len(self.rows[lower])
        return as_distinct and same_columns and not self.rows[upper][0].startswith("# ")


def _steps_evenly(cells: list[str]) -> bool:
    numbers = [parse_number(cell) for cell in filled(cells).values()]
    values = [min(number.readings.values(), key=abs) for number in numbers if number]
    steps = [second - first for first, second in pairwise(values)]
    if len(steps) < 3:
        return values == [0, 1, 2]
    return min(steps) * max(steps) > 0 and max(steps) - min(steps) <= 0.1 * abs(steps[0])


def _stated_header(head: list[Record], line: int) -> int | None:
    lines = [number for number, _ in head]
    if line and line not in lines:
        raise InputError(f"--header names line {line}, which is blank, skipped or not among the first lines.")
    return lines.index(line) if line else None


def _refuse_other_width(header: Record, body: list[Record], rows: list[list[str]], used: set[int]) -> None:
    """With a name too few or too many, nothing says which columns the others belong to."""
    line, names = header
    n_names, n_fields = max(filled(names), default=0) + 1, max(used) + 1
    if n_fields <= len(names) and n_names <= max(map(len, rows)):
        return
    row_line = next(number for number, cells in body if cells is rows[0])
    raise InputError(
        f"The header on line {line} has {count(n_names, 'name')}, but the rows from line {row_line} on have "
        f"{count(n_fields, 'field')}, so the names cannot be matched to the columns. Correct the header, or "
        f"name all {len(used)} columns with --names A,B,..., or pass --header 0 to have them numbered. "
        f"Line {row_line} reads: {' | '.join(rows[0][:12])[:200]}"
    )
