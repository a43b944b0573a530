"""Reading a table from a file as people save it: the clean result, or a message naming the cause.

`TableFile` takes a file through these steps, each of which is a module of `reading`:

1. `text_files`, `workbooks` or `parquet` turn the file into records: a line number and its cells as text.
   Parquet states its columns, and goes straight to step 4.
2. `layout` finds the table in the first records: what stands beside or below it (`analyses`), which line is
   the header (`header_row`), and what the columns are called and measured in (`column_names`).
3. `rows` passes on the rows, without the comments and repeated headers among them.
4. `summaries` finds the rows that are totals or other statistics of those above.
5. `column_types` turns each column into `numbers`, `dates` or categories.

Every skipped line goes to the `log`. docs/tables.md lists each guess with the evidence that it needs.
"""

import shutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import accumulate, chain, compress, islice
from pathlib import Path
from tempfile import TemporaryFile
from typing import BinaryIO

import numpy as np
import pandas as pd

from hpsearch.errors import InputError
from hpsearch.outputs import FilePath
from hpsearch.tables.reading import parquet, workbooks
from hpsearch.tables.reading.cells import Record, filled
from hpsearch.tables.reading.column_names import column_names, column_units
from hpsearch.tables.reading.column_types import ColumnParser, TextColumn
from hpsearch.tables.reading.layout import find_layout
from hpsearch.tables.reading.log import ReadLog
from hpsearch.tables.reading.options import MissingValues, ReadOptions
from hpsearch.tables.reading.rows import RowFilter
from hpsearch.tables.reading.summaries import summary_rows
from hpsearch.tables.reading.text_files import SPACES, WIDE_GAPS, text_records
from hpsearch.text.names import Selection, select_columns
from hpsearch.text.units import Units

MAX_HEAD_RECORDS, MIN_HEAD_RECORDS, MAX_HEAD_CELLS = 400, 12, 100_000
MAX_CELLS_PER_CHUNK = 100_000
MAX_ROWS_PER_BATCH = 200  # so few that they are gone before the garbage collector looks at them
_WITHOUT_NUMBERS = str.maketrans("", "", "0123456789.,+-eE \0")


def read_table(
    path: FilePath,
    *,
    columns: Selection | None = None,
    sheet: str | int | None = None,
    missing: MissingValues = (),
    separator: str | None = None,
    decimal: str | None = None,
    dates: str | None = None,
    encoding: str | None = None,
    header: int | None = None,
    names: Sequence[str] | str = (),
    skip: Sequence[int] | str = (),
    text: Sequence[str] | str = (),
    fill_down: Sequence[str] | str = (),
) -> pd.DataFrame:
    """Read a table from a CSV, TSV, space-separated, xlsx, xls, ods or Parquet file.

    The content decides the format, not the extension. Lines and columns count from 1, as in an editor.

    Parameters
    ----------
    path : str or path
        The file, or "-" for standard input.
    columns : str or list, optional
        The columns to read: names, positions, ranges such as "a:d" or patterns such as "nm_*".
    sheet : str or int, optional
        The sheet's name or number. By default it is the first visible one that holds a table.
    missing : str, number or list, optional
        More values that mean missing, such as -200.
    separator : str, optional
        What separates the cells of a text file: one character, "tab" or "space".
    decimal : {".", ","}, optional
        The decimal mark in numbers such as 1.234 that could be read either way.
    dates : {"dmy", "mdy", "ymd"}, optional
        The order in dates such as 01/02/03.
    encoding : str, optional
        The encoding of a text file that is in neither Unicode nor Windows-1252.
    header : int, optional
        The line that holds the column names, or 0 if none does.
    names : str or list of str, optional
        A name for every column, in place of the file's.
    skip : str or list of int, optional
        The lines to leave out, as numbers or as text such as "7,20-25,90-".
    text : str or list of str, optional
        The columns that hold categories, whatever they look like.
    fill_down : str or list of str, optional
        The columns in which a blank cell means the same as the cell above.

    Returns
    -------
    pandas.DataFrame
        Each column holds numbers, dates or text. `attrs["units"]` has the unit of each column that states
        one, `attrs["notes"]` says what was skipped or interpreted, and `attrs["n_skipped"]` counts the
        skipped lines that stand where rows do.

    Raises
    ------
    InputError
        If the file could be read in two ways. The message names the option that settles it.

    Examples
    --------
    >>> from pathlib import Path
    >>> from hpsearch import read_table
    >>> _ = Path("wear.csv").write_text("Rig 2\\ngap;load (kN)\\n12 mm;1,5\\n14 mm;2,25\\n")
    >>> table = read_table("wear.csv")
    >>> table
       gap  load (kN)
    0   12       1.50
    1   14       2.25
    >>> table.attrs["units"]
    {'gap': 'mm', 'load (kN)': 'kN'}
    """
    with open_table(path, ReadOptions.among(locals())) as file:
        table = file.read(None if columns is None else select_columns(file.names, columns))
    return table.reset_index(drop=True)


@contextmanager
def open_table(path: FilePath, options: ReadOptions) -> Iterator["TableFile"]:
    """Open a file, or standard input for "-", to be read once. Errors name the file."""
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
            yield TableFile(stream, options)
        except InputError as error:
            raise InputError(f"{path}: {error}") from None


class TableFile:
    """A table whose column `names` are known and whose rows are still to be read."""

    def __init__(self, stream: BinaryIO, options: ReadOptions) -> None:
        self._log = ReadLog()
        signature = stream.read(4)
        stream.seek(0)
        self.is_workbook = signature in workbooks.SIGNATURES
        if options.sheet is not None and not self.is_workbook:
            raise InputError("It is not a workbook, so it has no sheets. Leave out --sheet.")
        if signature == parquet.SIGNATURE:
            self._open_parquet(parquet.ParquetTable(stream), options)
        elif self.is_workbook:
            self._open_grid(workbooks.sheet_records(stream, options.sheet, self._log.remarks), None, options)
        else:
            self._open_grid(*text_records(stream, options, self._log.remarks), options)
        self.names = list(self._positions)
        self._above = dict.fromkeys(select_columns(self.names, options.fill_down), "")

    def _open_parquet(self, table: parquet.ParquetTable, options: ReadOptions) -> None:
        self.parser = ColumnParser(options, None)
        names = column_names(table.names, [], set(range(len(table.names))), options.names, self._log.remarks)
        self._positions = {name: position for position, name in names.items()}
        stored = {names[i]: table.units[name] for i, name in enumerate(table.names) if name in table.units}
        self._units = column_units(names, []) | stored
        self._text = {*select_columns(list(names.values()), options.text)}
        self._text |= {*compress(names.values(), table.is_category)}
        self._rows = self._without_skipped(table.records(), options)

    def _open_grid(self, records: Iterator[Record], separator: str | None, options: ReadOptions) -> None:
        self.parser = ColumnParser(options, separator)
        missing = self.parser.missing_words
        records = self._without_skipped(records, options)
        head = _head(records)
        layout = find_layout(head, options, missing, self._log)
        self._positions = {name: position for position, name in layout.names.items()}
        self._units = layout.units
        self._text = {*select_columns(list(self._positions), options.text)}
        is_padded = separator in (SPACES, WIDE_GAPS)
        row_filter = RowFilter(layout, missing, self._text, self._log, blanks_are_visible=not is_padded)
        self._rows = row_filter.rows(chain(head, records))

    @property
    def notes(self) -> list[str]:
        """These sentences say what was skipped or interpreted in the rows read so far."""
        return self._log.notes() + self.parser.notes()

    def unit_of(self, name: str) -> str:
        """Return the unit in the column's cells read so far, else in the units row, else in its name."""
        return self.parser.units.get(name) or self._units.get(name, "")

    def chunks(self) -> Iterator[dict[str, TextColumn]]:
        """Yield the cells as they were typed, a bounded number at a time."""
        batches = self._batches()
        size = MAX_CELLS_PER_CHUNK // (MAX_ROWS_PER_BATCH * len(self.names)) + 1
        while chunk := list(islice(batches, size)):
            yield {column.name: column for column in self._columns(chunk, self.names)}

    def read(self, names: Sequence[str] | None = None) -> pd.DataFrame:
        """Return all rows of these columns as numbers, dates and categories, indexed by line."""
        names = self.names if names is None else names
        if not names:
            raise InputError("No column was asked for. Name at least one.")
        columns = self._columns(list(self._batches()), names)
        first = next(columns)
        values = self.parser.convert(chain([first], columns), text=self._text)
        table = pd.DataFrame(values, first.lines)
        units = {name: self.unit_of(name) for name in names if values[name].dtype.kind in "iuf"}
        table.attrs = {"notes": self.notes, "units": Units.of(units), "n_skipped": len(self._log.lost_rows)}
        return table

    def _without_skipped(self, records: Iterator[Record], options: ReadOptions) -> Iterator[Record]:
        def is_wanted(record: Record) -> bool:
            line, cells = record
            is_skipped = any(first <= line <= last for first, last in spans)
            if is_skipped and filled(cells):
                self._log.skip(line, "Skipped {}, as asked.")
            return not is_skipped

        spans = options.skipped_spans()
        return filter(is_wanted, records) if spans else records

    def _batches(self) -> Iterator[tuple[np.ndarray, list[str]]]:
        """Yield lines, and each column's cells joined by NUL, in an eighth of the memory of single cells."""
        is_empty = True
        while batch := list(islice(self._rows, MAX_ROWS_PER_BATCH)):
            is_empty = False
            lines, cells = zip(*batch, strict=True)
            yield np.array(lines), list(map("\0".join, zip(*cells, strict=True)))
        if is_empty:
            raise InputError("It has no rows of data.")

    def _columns(
        self, batches: list[tuple[np.ndarray, list[str]]], names: Sequence[str]
    ) -> Iterator[TextColumn]:
        """Yield these columns without the rows that sum up others, and filled down where that was asked."""

        def cells_at(position: int) -> list[str]:
            return "\0".join(joined[position] for _, joined in batches).split("\0")

        positions = self._positions.values()
        last = {i: batches[-1][1][i].rpartition("\0")[2] for i in positions}
        worded = [i for i in positions if any(joined[i].translate(_WITHOUT_NUMBERS) for _, joined in batches)]
        all_lines = np.concatenate([lines for lines, _ in batches])
        summaries = summary_rows(cells_at, last, worded)
        for line in all_lines[summaries].tolist():
            self._log.skip(line, "Skipped {}: a summary of rows above.")
        is_data = np.isin(all_lines, all_lines[summaries], invert=True)
        lines = pd.Index(all_lines[is_data], name="line")
        for name in names:
            cells = cells_at(self._positions[name])
            if summaries:
                cells = list(compress(cells, is_data))
            if name in self._above:
                cells = list(accumulate(cells, _unless_blank, initial=self._above[name]))[1:]
                self._above[name] = cells[-1]
            yield TextColumn(name, cells, lines)


def _head(records: Iterator[Record]) -> list[Record]:
    """Take the first records that are not blank: enough to find the layout, and fewer if they are wide."""
    head, n_cells = list[Record](), 0
    for line, cells in records:
        if n_filled := len(filled(cells)):
            head.append((line, cells))
            n_cells += n_filled
        if len(head) == MAX_HEAD_RECORDS or (len(head) >= MIN_HEAD_RECORDS and n_cells > MAX_HEAD_CELLS):
            break
    if len(head) == 1 and n_cells > MAX_HEAD_CELLS:
        raise InputError(f"It is one line of {n_cells:,} cells. Put each row of the table on its own line.")
    return head


def _unless_blank(above: str, cell: str) -> str:
    return cell if cell.strip() else above
