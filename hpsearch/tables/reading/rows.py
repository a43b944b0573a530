"""The rows of the table, without the comments, footnotes and repeated headers that lie among them."""

import re
from collections.abc import Iterable, Iterator
from itertools import dropwhile

from hpsearch.errors import InputError
from hpsearch.tables.reading.analyses import blanked
from hpsearch.tables.reading.cells import Record, count_cells, filled
from hpsearch.tables.reading.column_names import looks_like_units
from hpsearch.tables.reading.layout import Layout
from hpsearch.tables.reading.log import ReadLog
from hpsearch.text.wording import counted

_COMMENT = re.compile(r"(?:#|//|% ) *(.*)", re.DOTALL)
_BESIDE = "Ignored what stands beside the table on {}."


class RowFilter:
    """Sorts the records under the header. A row that could have slipped sideways is refused."""

    def __init__(
        self,
        layout: Layout,
        missing: frozenset[str],
        text: set[str],
        log: ReadLog,
        *,
        blanks_are_visible: bool,
    ) -> None:
        self._layout, self._missing, self._log = layout, missing, log
        self._blanks_are_visible = blanks_are_visible
        self._value_columns = [i for i in layout.value_columns if layout.names.get(i) not in text]
        self._headings = [filled(cells) for cells in layout.headings]
        self._unnamed = [position for position in range(layout.width) if position not in layout.names]
        self._labels_have_signs = all(map(_COMMENT.fullmatch, layout.first_cells))
        self._second_header: int | None = None

    def rows(self, records: Iterable[Record]) -> Iterator[Record]:
        """Yield the records that are rows, each with the layout's width."""
        layout = self._layout
        if layout.beside or layout.analysis_line:
            records = self._without_analyses(records)
        width, probe = layout.width, next(iter(self._value_columns), 0)
        header = layout.headings[0] if layout.headings else None
        for line, cells in dropwhile(lambda record: record[0] < layout.first_line, records):
            # Nearly every record passes this cheap test, and needs no other.
            has_number = len(cells) == width and cells[probe].lstrip("-")[:1].isdigit()
            if not has_number or cells[0].startswith(("#", "/")) or cells == header:
                if not self._is_row(line, cells):
                    continue
                cells = self._at_table_width(line, cells)
            if self._second_header:
                raise InputError(
                    f"Line {self._second_header} looks like the header of a second table. Pass --skip "
                    f"{self._second_header}- to end the table there, "
                    f"or --skip {self._second_header} to read on."
                )
            if self._unnamed and any(cells[position].strip() for position in self._unnamed):
                self._log.skip(line, _BESIDE, could_be_row=False)
            yield line, cells

    def _without_analyses(self, records: Iterable[Record]) -> Iterator[Record]:
        """Yield the records without an analysis beside or below. Rows may resume after a blank line."""
        layout, is_analysis, previous = self._layout, False, 0
        for line, cells in records:
            kept = blanked(cells, layout.beside)
            texts = filled(kept)
            if len(texts) < len(filled(cells)) and line >= layout.header_line:
                self._log.skip(line, _BESIDE, could_be_row=False)
            if is_analysis and line > previous + 1 and texts.keys() == layout.names.keys():
                is_analysis = texts not in self._headings and count_cells(kept, self._value_columns).words > 0
            is_analysis = is_analysis or line == layout.analysis_line
            previous = line if texts else previous
            if not is_analysis:
                yield line, kept
            elif texts:
                self._log.skip(line, "Skipped {}: an analysis below the table.")

    def _is_row(self, line: int, cells: list[str]) -> bool:
        texts = filled(cells)
        if not texts or texts == {0: "\x1a"}:  # DOS marked the end of a file so
            return False
        if texts in self._headings:
            self._log.skip(line, "Skipped {}: the header again.", could_be_row=False)
        elif len(cells) == self._layout.width and not texts.keys() & self._layout.names.keys():
            self._log.skip(line, _BESIDE, could_be_row=False)
        elif self._is_comment(cells) or self._is_text(line, cells):
            self._log.skip(line, "Skipped {}: a comment or text without values.")
        else:
            return True
        return False

    def _is_comment(self, cells: list[str]) -> bool:
        """A sign makes a comment of a line that cannot be a row with it, or that is a row without it."""
        if not (comment := _COMMENT.fullmatch(cells[0].strip())):
            return False
        if not max(self._value_columns, default=0) < len(cells) <= self._layout.width:
            return True
        if count_cells(cells, self._value_columns, self._missing).words and not self._labels_have_signs:
            return True
        if cells[0].startswith("# ") and len(filled(cells)) == 1 < len(self._layout.names):
            return True
        counts = self._layout.first_cells
        return bool(comment[1]) and counts[comment[1]] > counts[cells[0].strip()]

    def _is_text(self, line: int, cells: list[str]) -> bool:
        """Tell whether a line has no values, and is not a row whose values are missing either."""
        names, texts = self._layout.names, filled(cells)
        values, words = count_cells(cells, self._value_columns, self._missing)
        if values or len(names) == 1:
            return False
        distinct = set(texts.values())
        if words > 1 and len(distinct) == len(texts) > len(names) / 2 and not looks_like_units(cells):
            self._second_header = self._second_header or line
            return True
        if words:  # "steel, failed, failed" fills every column, as no footnote does
            return len(distinct) == 1 or not texts.keys() >= names.keys()
        longest = max(len(cell.split()) for cell in self._layout.first_cells)
        is_sentence = len(distinct) == 1 and len(cells[0].split()) > max(2, longest)
        return is_sentence or (len(cells) <= max(names) and cells[0].strip() not in self._layout.first_cells)

    def _at_table_width(self, line: int, cells: list[str]) -> list[str]:
        """Only blank cells may be added or lost, and only where no value could have slipped."""
        layout = self._layout
        last_needed = max(layout.value_columns if self._blanks_are_visible else layout.names, default=0)
        could_slip = len(cells) <= last_needed and count_cells(cells).values
        if not could_slip and not filled(cells[layout.width :]):
            return (cells + [""] * layout.width)[: layout.width]
        raise InputError(
            f"Line {line} has {counted(len(cells), 'field')} where the table has {max(layout.names) + 1}. "
            f"Correct the line, or leave it out with --skip {line}. If the file is cut into cells "
            "at the wrong character, pass --separator."
        )
