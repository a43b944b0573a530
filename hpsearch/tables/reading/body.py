"""The rows of the table, without the comments, footnotes and repeated headers that lie among them."""

import re
from collections.abc import Iterable, Iterator

from hpsearch.errors import InputError
from hpsearch.tables.reading.cells import Record, filled, tally
from hpsearch.tables.reading.headers import looks_like_units
from hpsearch.tables.reading.layout import Layout, blanked
from hpsearch.text.names import lines_named
from hpsearch.text.wording import counted

_COMMENT = re.compile(r"(?:#|//|% ) *(.*)", re.DOTALL)


class Body:
    """Sorts the records under the header. A row that could have slipped sideways is refused."""

    def __init__(
        self, layout: Layout, missing: frozenset[str], text: set[str], *, blanks_are_visible: bool
    ) -> None:
        self._layout, self._missing = layout, missing
        self._blanks_are_visible = blanks_are_visible
        self._value_columns = [i for i in layout.value_columns if layout.names.get(i) not in text]
        self._headings = [filled(cells) for cells in layout.headings]
        self._unnamed = [position for position in range(layout.width) if position not in layout.names]
        self._labels_have_signs = all(map(_COMMENT.fullmatch, layout.first_cells))
        self._second_header: int | None = None
        self._repeats: list[int] = []
        self._beside: list[int] = []
        self._analysis: list[int] = []
        self._text: list[int] = []

    @property
    def n_skipped(self) -> int:
        """The number of lines that were skipped although they stand where rows do."""
        return self._layout.n_doubtful + len(self._text) + len(self._analysis)

    def rows(self, records: Iterable[Record]) -> Iterator[Record]:
        """Yield the records that are rows, each with the layout's width."""
        layout = self._layout
        probe = next(iter(self._value_columns), 0)
        header = layout.headings[0] if layout.headings else None
        for line, cells in self._inside(records) if layout.beside or layout.analysis_line else records:
            if line < layout.first_line:
                continue
            # Nearly every record passes this cheap test, and needs no other.
            is_usual = len(cells) == layout.width and cells[probe].lstrip("-")[:1].isdigit()
            if not is_usual or cells[0][:1] in ("#", "/") or cells == header:
                if not self._is_row(line, cells):
                    continue
                cells = self._fitted(line, cells)
            if self._second_header:
                raise InputError(
                    f"Line {self._second_header} looks like the header of a second table. Pass --skip "
                    f"{self._second_header}- to end the table there, "
                    f"or --skip {self._second_header} to read on."
                )
            if self._unnamed and any(cells[position].strip() for position in self._unnamed):
                self._beside.append(line)
            yield line, cells

    def notes(self) -> list[str]:
        notes = {
            "Skipped {}: a comment or text without values.": self._text,
            "Skipped {}: the header again.": self._repeats,
            "Skipped {}: an analysis below the table.": self._analysis,
            "Ignored what stands beside the table on {}.": sorted(set(self._beside)),
        }
        return [note.format(lines_named(lines)) for note, lines in notes.items() if lines]

    def _inside(self, records: Iterable[Record]) -> Iterator[Record]:
        """Yield the records without an analysis beside or below. Rows may resume after a blank line."""
        layout, is_analysis, previous = self._layout, False, 0
        for line, cells in records:
            kept = blanked(cells, layout.beside)
            texts = filled(kept)
            if len(texts) < len(filled(cells)) and line >= layout.header_line:
                self._beside.append(line)
            if is_analysis and line > previous + 1 and texts.keys() == layout.names.keys():
                is_analysis = texts not in self._headings and tally(kept, self._value_columns).words > 0
            is_analysis = is_analysis or line == layout.analysis_line
            previous = line if texts else previous
            if not is_analysis:
                yield line, kept
            elif texts:
                self._analysis.append(line)

    def _is_row(self, line: int, cells: list[str]) -> bool:
        texts = filled(cells)
        if not texts or texts == {0: "\x1a"}:  # DOS marked the end of a file so
            return False
        if texts in self._headings:
            self._repeats.append(line)
        elif len(cells) == self._layout.width and not texts.keys() & self._layout.names.keys():
            self._beside.append(line)
        elif self._is_comment(cells) or self._is_text(line, cells):
            self._text.append(line)
        else:
            return True
        return False

    def _is_comment(self, cells: list[str]) -> bool:
        """A sign makes a comment of a line that cannot be a row with it, or that is a row without it."""
        if not (comment := _COMMENT.fullmatch(cells[0].strip())):
            return False
        if not max(self._value_columns, default=0) < len(cells) <= self._layout.width:
            return True
        if tally(cells, self._value_columns, self._missing).words and not self._labels_have_signs:
            return True
        if cells[0].startswith("# ") and len(filled(cells)) == 1 < len(self._layout.names):
            return True
        counts = self._layout.first_cells
        return bool(comment[1]) and counts[comment[1]] > counts[cells[0].strip()]

    def _is_text(self, line: int, cells: list[str]) -> bool:
        """Tell whether a line has no values, and is not a row whose values are missing either."""
        names, texts = self._layout.names, filled(cells)
        values, words = tally(cells, self._value_columns, self._missing)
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

    def _fitted(self, line: int, cells: list[str]) -> list[str]:
        """Only blank cells may be added or lost, and only where no value could have slipped."""
        layout = self._layout
        last_needed = max(layout.value_columns if self._blanks_are_visible else layout.names, default=0)
        could_slip = len(cells) <= last_needed and tally(cells).values
        if not could_slip and not filled(cells[layout.width :]):
            return (cells + [""] * layout.width)[: layout.width]
        raise InputError(
            f"Line {line} has {counted(len(cells), 'field')} where the table has {max(layout.names) + 1}. "
            f"Correct the line, or leave it out with --skip {line}. If the file is cut into cells "
            "at the wrong character, pass --separator."
        )
