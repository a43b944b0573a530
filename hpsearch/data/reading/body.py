"""The rows of the table, without the comments, totals and repeated headers that lie among them."""

import re
from collections.abc import Iterable, Iterator

from hpsearch.data.names import lines_named
from hpsearch.data.reading.cells import Record, filled, tally
from hpsearch.data.reading.headers import looks_like_units
from hpsearch.data.reading.layout import Layout
from hpsearch.errors import InputError
from hpsearch.wording import counted

SUMMARY_LABEL = re.compile(
    r"((grand |sub-? ?)?totals?|summe?|gesamt|mean|average|avg|median|std\.? ?(dev)?|sd|min|max|count)[:.]?",
    re.IGNORECASE,
)


class Body:
    """Sorts the records under the header. A row that could have slipped sideways is refused."""

    def __init__(self, layout: Layout, *, blanks_are_visible: bool) -> None:
        self._layout = layout
        self._blanks_are_visible = blanks_are_visible
        self._header = filled(layout.header[1]) if layout.header else {}
        self._unnamed = [position for position in range(layout.width) if position not in layout.names]
        self._second_header: int | None = None
        self._skipped: list[int] = []
        self._beside: list[int] = []

    def rows(self, records: Iterable[Record]) -> Iterator[Record]:
        """The records that are rows, each with the layout's width."""
        width, header = self._layout.width, (self._layout.header or (0, []))[1]
        probe = next(iter(self._layout.value_columns), 0)
        for line, cells in records:
            # Nearly every record passes this cheap test, and needs no other.
            usual = len(cells) == width and cells[probe].lstrip("-")[:1].isdigit() and cells[0][:1] != "#"
            if not usual or cells == header:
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
        skipped = f"Skipped {lines_named(self._skipped)}: text, totals or a repeated header, not data."
        beside = f"Ignored what stands beside the table on {lines_named(self._beside)}."
        return [note for note, lines in ((skipped, self._skipped), (beside, self._beside)) if lines]

    def _is_row(self, line: int, cells: list[str]) -> bool:
        layout = self._layout
        texts = filled(cells)
        if not texts or texts == {0: "\x1a"}:  # DOS marked the end of a file so
            return False
        values, words = tally(cells, layout.value_columns, layout.missing)
        position, first = next(iter(texts.items()))
        among_values = position in layout.value_columns
        is_short = len(cells) <= max(layout.names)
        is_comment = re.match(r"(#|//|% )", first) and position == 0
        if is_comment and (
            is_short or first.startswith("# ") or (among_values and tally([first], [0]).words)
        ):
            is_row = False
        elif values and texts != self._header:
            is_row = not (among_values and SUMMARY_LABEL.fullmatch(first) and first not in layout.missing)
        else:
            is_sentence = len(layout.names) > 1 and len(set(texts.values())) == 1 and len(first.split()) > 2
            is_prose = is_short or is_sentence or (words and len(layout.names) > 1)
            is_row = not (texts == self._header or is_prose)
            if words > 1 and self._could_be_header(cells):
                self._second_header = self._second_header or line
        if not is_row:
            self._skipped.append(line)
        return is_row

    def _could_be_header(self, cells: list[str]) -> bool:
        texts = filled(cells)
        is_distinct = len(set(texts.values())) == len(texts) > len(self._layout.names) / 2
        return is_distinct and texts != self._header and not looks_like_units(cells)

    def _fitted(self, line: int, cells: list[str]) -> list[str]:
        """Only blank cells may be added or lost, and only where no value could have slipped."""
        layout = self._layout
        last_needed = max(layout.value_columns if self._blanks_are_visible else layout.names, default=0)
        if len(cells) > last_needed and not filled(cells[layout.width :]):
            return (cells + [""] * layout.width)[: layout.width]
        raise InputError(
            f"Line {line} has {counted(len(cells), 'field')} where the table has {max(layout.names) + 1}. "
            f"Correct the line, or leave it out with --skip {line}. If the file is cut into cells "
            "at the wrong character, pass --separator."
        )
