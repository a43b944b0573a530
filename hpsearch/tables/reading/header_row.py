"""Telling the header and the rows of data from the text around them."""

import re
from itertools import pairwise, zip_longest

from hpsearch.errors import InputError
from hpsearch.tables.reading.cells import (
    CellCounts,
    Record,
    count_cells,
    count_values,
    filled,
    has_several_texts,
)
from hpsearch.tables.reading.column_names import looks_like_units
from hpsearch.tables.reading.numbers import parse_number
from hpsearch.text.units import split_unit

MAX_PROFILED_ROWS = 60


class HeaderFinder:
    """Judges the first records by which columns hold values in their later half, clear of any title."""

    def __init__(self, head: list[Record], missing: frozenset[str]) -> None:
        self.head, self.missing = head, missing
        self.rows = [cells for _, cells in head]
        with_values = [cells for cells in self.rows if count_values(cells)]
        body = with_values[len(with_values) // 2 :][:MAX_PROFILED_ROWS]
        counts = [count_cells(column, None, missing) for column in zip_longest(*body, fillvalue="")]
        self.value_columns = [i for i, found in enumerate(counts) if found.values >= max(found.words, 1)]
        self.n_used = max(len(filled(cells)) for cells in body or self.rows)

    def count_cells(self, cells: list[str]) -> CellCounts:
        return count_cells(cells, self.value_columns, self.missing)

    def is_wide(self, cells: list[str]) -> bool:
        """Tell a line of the table from a title, which is one cell or one merged across the table."""
        return has_several_texts(cells) or len(filled(cells)) == self.n_used == 1

    def is_row(self, cells: list[str]) -> bool:
        return self.count_cells(cells).values > 0 if self.value_columns else self.is_wide(cells)

    def is_text(self, cells: list[str]) -> bool:
        values, words = self.count_cells(cells)
        return words >= max(values, 1)

    def header(self, line: int | None) -> int | None:
        """Return the index of the record that names the columns, if one does. `line` is --header."""
        if line is None:
            return self._likeliest_header()
        lines = [number for number, _ in self.head]
        if line and line not in lines:
            raise InputError(
                f"--header names line {line}, which is blank, skipped or not among the first lines."
            )
        return lines.index(line) if line else None

    def _likeliest_header(self) -> int | None:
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
        return self.rows.index(self.rows[header])  # an export may repeat it

    def first_row_under(self, header: int | None) -> int:
        start = 0 if header is None else header + 1
        while start < len(self.rows) and self._precedes_data(start, header):
            start += 1
        return start

    def _precedes_data(self, index: int, header: int | None) -> bool:
        cells = self.rows[index]
        # A run that failed has no values either, but its categories are those of other rows.
        labels = {(i, text) for i, text in filled(cells).items() if i not in self.value_columns}
        later = (row for row in self.rows[index + 1 :] if self.is_row(row))
        is_run = self.is_row(cells) or any(labels & filled(row).items() for row in later)
        if header is None:
            return bool(self.value_columns) and (self.is_text(cells) or not is_run)
        if not self.value_columns:  # as when every number has its unit in its cell
            return is_ruled(cells) or all(not split_unit(text)[0] for text in filled(cells).values())
        return is_ruled(cells) or (self.is_text(cells) and (looks_like_units(cells) or not is_run))

    def has_only_values(self, cells: list[str]) -> bool:
        values, words = self.count_cells(cells)
        return values > 0 and words == 0

    def _first_run_of_data(self) -> int:
        """Find where rows of nothing but values begin. A lone one may be a detail in a title block."""
        for i, cells in enumerate(self.rows):
            if self.has_only_values(cells) and 2 * len(filled(cells)) > self.n_used:
                above = self.rows[max(i - 1, 0)]
                is_pair = self.n_used <= 2 and self.count_cells(cells).values < 2  # such as "Samples, 16"
                is_headed = self.is_text(above) and len(filled(above)) >= self.n_used and not is_pair
                if is_headed or all(map(self.has_only_values, self.rows[i : i + 3])):
                    return i
        rows = (i for i, cells in enumerate(self.rows) if self.is_row(cells) and not self.is_text(cells))
        return next(rows, len(self.rows) - 1)

    def _numeric_header(self, first: int, sure: bool) -> int | None:
        """Find a header of wavelengths or times: numbers in even steps, unlike those of the rows below."""
        wide = [i for i in range(first, len(self.rows))[:MAX_PROFILED_ROWS] if self.is_wide(self.rows[i])]
        if len(wide) < 2:
            return None
        line, cells = self.head[wide[0]]
        words = self.count_cells(cells).words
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
        """Tell whether the upper of two rows of text is the header, with the lower one a remark on it."""
        above, below = filled(self.rows[upper]), filled(self.rows[lower])
        if next(iter(above.values())).endswith(":") or self.is_row(self.rows[upper]):
            return False
        if self.head[lower][0] - self.head[upper][0] > 1 and not self.is_row(self.rows[lower]):
            return False
        if looks_like_units(self.rows[lower]) and len(above) >= len(below):
            return True
        as_distinct = len(set(above.values())) >= len(set(below.values()))
        same_columns = above.keys() >= below.keys() and max(above) < len(self.rows[lower])
        return as_distinct and same_columns and not re.match("[#%]( |$)", self.rows[upper][0])


def is_ruled(cells: list[str]) -> bool:
    return all(re.fullmatch(r":?[-=_]+:?", cell) for cell in filled(cells).values())


def _steps_evenly(cells: list[str]) -> bool:
    numbers = [parse_number(cell) for cell in filled(cells).values()]
    values = [number.plainest for number in numbers if number]
    steps = [second - first for first, second in pairwise(values)]
    if len(steps) < 3:
        return values == [0, 1, 2]
    return min(steps) * max(steps) > 0 and max(steps) - min(steps) <= 0.1 * abs(steps[0])
