"""The records of one sheet of a workbook, with each cell written as text."""

import re
import zipfile
from collections.abc import Callable, Iterator
from datetime import timedelta
from functools import partial, reduce
from typing import BinaryIO

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    SheetMetadata,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from hpsearch.data.names import find_name
from hpsearch.data.reading.cells import Record, tally
from hpsearch.data.reading.numbers import reads_either_way
from hpsearch.errors import InputError
from hpsearch.wording import listed

MAX_CELLS = 100_000_000
_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # xlsx and ods; xls


def is_workbook(file: BinaryIO) -> bool:
    """Go by the content: instruments often give text files the extension xls."""
    signature = file.read(4)
    file.seek(0)
    return signature in _SIGNATURES


def sheet_records(file: BinaryIO, wanted: str | int | None, notes: list[str]) -> Iterator[Record]:
    """The rows of the wanted sheet, or of the first with a table. A merged cell fills its whole range."""
    tells_merges = b"opendocument" not in file.read(100)
    try:
        _refuse_vast_sheets(file)
        with CalamineWorkbook.from_filelike(file) as workbook:
            load = partial(workbook.get_sheet_by_name, load_merged_cells=tells_merges)
            sheet = _choose(workbook.sheets_metadata, load, wanted, notes)
            rows = _rows(sheet)
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(
            f"It is damaged, locked by a password or not a workbook ({error}). Save it again as xlsx or CSV."
        ) from None
    for (top, left), (bottom, right) in (tells_merges and sheet.merged_cell_ranges) or ():
        for row in rows[top : bottom + 1]:
            row[left : right + 1] = rows[top][left : left + 1] * len(row[left : right + 1])
    return enumerate(rows, start=1)


def _choose(
    tabs: list[SheetMetadata],
    load: Callable[[str], CalamineSheet],
    wanted: str | int | None,
    notes: list[str],
) -> CalamineSheet:
    sheets = [tab for tab in tabs if tab.typ == SheetTypeEnum.WorkSheet]
    if wanted is not None:
        return load(find_name([sheet.name for sheet in sheets], wanted, "sheet"))
    names = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    if not names:
        raise InputError("It has no visible sheet of cells. Name one with --sheet.")
    tables = (sheet for sheet in map(load, names) if _holds_table(sheet))
    chosen = next(tables, None) or load(names[0])
    if others := [name for name in names if name != chosen.name]:
        notes.append(f"Read the sheet {chosen.name!r}, not {listed(others)}. Choose with --sheet.")
    return chosen


def _holds_table(sheet: CalamineSheet) -> bool:
    """Whether there is more than the odd number or date of a cover sheet."""
    counts = [tally(row, range(len(row))).values for row in _rows(sheet, 100)]
    return sum(count > 1 for count in counts) > 1 or sum(count > 0 for count in counts) > 7


def _rows(sheet: CalamineSheet, limit: int | None = None) -> list[list[str]]:
    return [list(map(_as_text, row)) for row in sheet.to_python(skip_empty_area=False, nrows=limit)]


def _as_text(value: object) -> str:
    if isinstance(value, float):
        text = repr(value).removesuffix(".0")
        # A stored number is never in doubt, so its text must not be.
        return text + "0" if reads_either_way(text) else text
    if isinstance(value, timedelta):
        minutes, seconds = divmod(value.total_seconds(), 60)
        return f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:06.3f}"
    return str(value).replace("\0", "")


def _refuse_vast_sheets(file: BinaryIO) -> None:
    """A sheet is held as a full grid, so one stray cell in a far corner would exhaust memory."""
    if zipfile.is_zipfile(file):
        with zipfile.ZipFile(file) as archive:
            for name in archive.namelist():
                with archive.open(name) as member:
                    corner = re.search(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', member.read(4096))
                if corner and _column_number(corner[1]) * int(corner[2]) > MAX_CELLS:
                    raise InputError(
                        f"A sheet reaches the cell {(corner[1] + corner[2]).decode()}, past the limit of "
                        f"{MAX_CELLS:,} cells. Copy the table into a new workbook, or save it as CSV."
                    )
    file.seek(0)


def _column_number(letters: bytes) -> int:
    return reduce(lambda number, letter: 26 * number + letter - ord("@"), letters, 0)
