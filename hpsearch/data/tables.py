"""Reading a table from a file as people save it: the clean result, or a message naming the cause."""

import shutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import accumulate, chain, islice
from os import PathLike
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any, BinaryIO, NamedTuple

import numpy as np
import pandas as pd

from hpsearch.data.names import Selection, lines_named, select_columns
from hpsearch.data.reading.body import Body
from hpsearch.data.reading.cells import filled
from hpsearch.data.reading.layout import find_layout
from hpsearch.data.reading.notation import Notation
from hpsearch.data.reading.options import ReadOptions
from hpsearch.data.reading.text_files import SPACES, WIDE_GAPS, text_records
from hpsearch.data.reading.totals import count_summary_rows
from hpsearch.data.reading.workbooks import is_workbook, sheet_records
from hpsearch.errors import InputError

FilePath = str | PathLike[str]
_HEAD_RECORDS = 400
_CELLS_PER_CHUNK = 100_000
_ROWS_PER_BATCH = 200  # so few that they are gone before the garbage collector looks at them


def read_table(path: FilePath, *, columns: Selection | None = None, **options: Any) -> pd.DataFrame:
    """Read a CSV, TSV, whitespace-separated, xlsx, xls or ods file, or only the `columns` named.

    Each column comes back as numbers, dates or text. `attrs["notes"]` says what was skipped or
    interpreted. A file that could be read in two ways raises `InputError`, naming the option that settles
    it: `sheet`, `missing`, `separator`, `decimal`, `dates`, `encoding`, `header`, `names`, `skip`, `text`
    or `fill_down`, as described in `ReadOptions`.
    """
    with open_table(path, **options) as file:
        table = file.read(None if columns is None else select_columns(file.names, columns))
    table = table.reset_index(drop=True)
    table.attrs["notes"] = file.notes
    return table


@contextmanager
def open_table(path: FilePath, **options: Any) -> Iterator["TableFile"]:
    """Open a file, or standard input for "-", to be read once. Errors name the file."""
    settings = ReadOptions(**options)
    with ExitStack() as stack:
        stream = (
            sys.stdin.buffer
            if path == "-" or path == Path("-")
            else stack.enter_context(Path(path).expanduser().open("rb"))
        )
        if not stream.seekable():
            pipe, stream = stream, stack.enter_context(TemporaryFile())
            shutil.copyfileobj(pipe, stream)
            stream.seek(0)
        try:
            yield TableFile(stream, settings)
        except InputError as error:
            raise InputError(f"{path}: {error}") from None


class _Batch(NamedTuple):
    lines: np.ndarray
    columns: list[
        str
    ]  # the cells of each, joined by NUL: a string for every cell takes eight times the memory


class TableFile:
    """A table whose column `names` are known and whose rows are still to be read."""

    def __init__(self, stream: BinaryIO, options: ReadOptions) -> None:
        self.notes: list[str] = []
        separator = None
        if is_workbook(stream):
            records = sheet_records(stream, options.sheet, self.notes)
        elif options.sheet is not None:
            raise InputError("It is a text file, which has no sheets. Leave out --sheet.")
        else:
            records, separator = text_records(stream, options, self.notes)
        if spans := options.skipped_spans():
            records = (r for r in records if not any(first <= r[0] <= last for first, last in spans))
        self.notation = Notation(options, separator, self.notes)
        head = list(islice((record for record in records if filled(record[1])), _HEAD_RECORDS))
        self._layout = find_layout(head, options, self.notation.missing_words, self.notes)
        self._records = chain((record for record in head if record[0] >= self._layout.first_line), records)
        self._body = Body(self._layout, blanks_are_visible=separator not in (SPACES, WIDE_GAPS))
        self.names = list(self._layout.names.values())
        self._text = select_columns(self.names, options.text)
        self._above = dict.fromkeys(select_columns(self.names, options.fill_down), "")

    def chunks(self) -> Iterator[pd.DataFrame]:
        """The cells as they were typed, a bounded number at a time, indexed by line."""
        batches = self._batches()
        while chunk := list(islice(batches, _CELLS_PER_CHUNK // (_ROWS_PER_BATCH * len(self.names)) + 1)):
            yield pd.DataFrame(
                {cells.name: cells for cells in self._columns(chunk, self.names)}, dtype=object
            )

    def read(self, columns: Sequence[str] | None = None) -> pd.DataFrame:
        """All rows of these columns as numbers, dates and categories, indexed by line."""
        columns = list(self.names if columns is None else columns)
        if not columns:
            raise InputError("No column was asked for. Name at least one.")
        table = self.notation.convert(self._columns(list(self._batches()), columns), text=self._text)
        if size := count_summary_rows(table):
            self.notes.append(f"Skipped {lines_named(table.index[-size:])}: a summary of the rows above.")
            table = table.iloc[:-size]
        return table

    def _batches(self) -> Iterator[_Batch]:
        rows = self._body.rows(self._records)
        is_empty = True
        while batch := list(islice(rows, _ROWS_PER_BATCH)):
            is_empty = False
            lines, cells = zip(*batch, strict=True)
            yield _Batch(np.array(lines), list(map("\0".join, zip(*cells, strict=True))))
        if is_empty:
            raise InputError("It has no rows of data.")
        self.notes += self._body.notes()

    def _columns(self, batches: list[_Batch], names: Sequence[str]) -> Iterator[pd.Series]:
        lines = pd.Index(np.concatenate([batch.lines for batch in batches]), name="line")
        positions = {name: position for position, name in self._layout.names.items()}
        for name in names:
            cells = "\0".join(batch.columns[positions[name]] for batch in batches).split("\0")
            if name in self._above:
                cells = list(accumulate(cells, _unless_blank, initial=self._above[name]))[1:]
                self._above[name] = cells[-1]
            yield pd.Series(np.fromiter(cells, object, len(cells)), lines, object, name, copy=False)


def _unless_blank(above: str, cell: str) -> str:
    return cell if cell.strip() else above
