"""The records of one sheet of a workbook, with each cell written as text."""

import io
import re
import zipfile
from collections.abc import Callable, Iterable, Iterator
from functools import partial, reduce
from itertools import islice, pairwise
from typing import BinaryIO

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    SheetMetadata,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from hpsearch.errors import InputError
from hpsearch.tables.reading.cells import ERROR, Record, cell_text, count_values, filled
from hpsearch.text.names import Names
from hpsearch.text.wording import listed

SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # xlsx and ods; xls
MAX_BLANK_ROWS, MAX_BLANK_COLUMNS = 200, 20
MAX_SPARSE_CELLS = 1_000_000

_XLSX_REFERENCE = re.compile(rb'(?:(?<= r=")|(?<= ref=")|(?<=\d:))([A-Z]{1,3})(\d+)(?=[":])')
_ODS_BLANK_ROWS = re.compile(
    rb'(number-rows-repeated=")\d{4,}(?="[^>]*(?:/>|>(?:\s*<table:table-cell(?![^>]*value)[^>]*/>)*\s*</table:table-row))'
)
_ODS_FORMULA = re.compile(rb"<table:table-cell [^>]*table:formula=[^>]*>\s*<text:p>([#E][^<]*)</text:p>")


def sheet_records(file: BinaryIO, wanted: str | int | None, notes: list[str]) -> Iterator[Record]:
    """Return the rows of the wanted sheet, or of the first with a table. A merged cell fills its range."""
    tells_merges = b"opendocument" not in file.read(100)
    try:
        with CalamineWorkbook.from_filelike(_prepared(file)) as workbook:
            load = partial(workbook.get_sheet_by_name, load_merged_cells=tells_merges)
            sheet = _choose(workbook.sheets_metadata, load, wanted, notes)
            rows = dict(_rows(sheet))
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(
            f"It is damaged, locked by a password, too large or not a workbook ({error}). "
            "Copy the table into a new xlsx file, or save it as CSV."
        ) from None
    _, margin = sheet.start or (0, 0)
    for (top, left), (bottom, right) in (tells_merges and sheet.merged_cell_ranges) or ():
        if top + 1 in rows and left >= margin:
            first, span = rows[top + 1], slice(left - margin, right - margin + 1)
            for line in range(top + 1, min(bottom + 1, sheet.total_height + 1) + 1):
                row = rows.setdefault(line, [""] * len(first))
                row[span] = first[span][:1] * len(row[span])
    lines = sorted(rows)
    while len(lines) > 1 and lines[-1] - lines[-2] >= MAX_BLANK_ROWS and len(filled(rows[lines[-1]])) == 1:
        notes.append(f"Ignored a lone cell far below the table: {''.join(rows[lines.pop()])[:60]!r}.")
    return ((line, rows[line]) for line in lines)


def _choose(
    tabs: list[SheetMetadata],
    load: Callable[[str], CalamineSheet],
    wanted: str | int | None,
    notes: list[str],
) -> CalamineSheet:
    sheets = [tab for tab in tabs if tab.typ == SheetTypeEnum.WorkSheet]
    if wanted is not None:
        return load(Names([sheet.name for sheet in sheets], "sheet").find(wanted))
    names = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    if not names:
        raise InputError("It has no visible sheet of cells. Name one with --sheet.")
    tables = (sheet for sheet in map(load, names) if _holds_table(sheet))
    chosen = next(tables, None) or load(names[0])
    if others := [name for name in names if name != chosen.name]:
        notes.append(f"Read the sheet {chosen.name!r}, not {listed(others)}. Choose with --sheet.")
    return chosen


def _holds_table(sheet: CalamineSheet) -> bool:
    """Tell whether there is more than the odd number or date of a cover sheet."""
    counts = [count_values(cells) for _, cells in islice(_rows(sheet), 100)]
    return sum(count > 1 for count in counts) > 1 or sum(count > 0 for count in counts) > 7


def _rows(sheet: CalamineSheet) -> Iterator[Record]:
    """Yield the rows that are not blank, from the first column that is used."""
    if not sheet.start:
        return
    rows: Iterator[list] = sheet.iter_rows(preserve_errors=True)
    for line, row in enumerate(rows, start=1):
        if row.count("") < len(row):
            yield line, [_text(value) if value != "" else "" for value in row]


def _text(value: object) -> str:
    if isinstance(value, CellError):
        return value.value if ERROR.fullmatch(value.value) else "#N/A"
    return cell_text(value)


def _prepared(file: BinaryIO) -> BinaryIO:
    """Return the workbook with wide blank stretches closed up.

    calamine holds a sheet as a full grid, in which one cell at Z1048576 costs nearly a gigabyte.
    """
    is_archive = zipfile.is_zipfile(file)
    file.seek(0)
    if not is_archive:
        return file
    with zipfile.ZipFile(file) as archive:
        changed = {}
        for name in archive.namelist():
            if name == "content.xml" or re.fullmatch(r"xl/worksheets/[^/]+\.xml", name):
                xml = archive.read(name)
                if (prepared := _prepared_ods(xml) if name == "content.xml" else _prepared_xlsx(xml)) != xml:
                    changed[name] = prepared
        if changed:
            with zipfile.ZipFile(file := io.BytesIO(), "w") as copy:
                for name in archive.namelist():
                    copy.writestr(name, changed.get(name) or archive.read(name))
    file.seek(0)
    return file


def _prepared_ods(xml: bytes) -> bytes:
    def as_text(cell: re.Match[bytes]) -> bytes:
        # The format has no type for errors, and some programs store one as the number 0.
        is_error = ERROR.fullmatch(cell[1].decode()) and not cell[1].startswith(b"##")
        return b'<table:table-cell office:value-type="string"><text:p>#N/A</text:p>' if is_error else cell[0]

    return _ODS_FORMULA.sub(as_text, _ODS_BLANK_ROWS.sub(rb"\g<1>%d" % MAX_BLANK_ROWS, xml))


def _prepared_xlsx(xml: bytes) -> bytes:
    n_rows = max(map(int, re.findall(rb'<row r="(\d+)', xml)), default=0)
    n_columns = max(map(_column_number, set(re.findall(rb'<c r="([A-Z]+)', xml))), default=0)
    if n_rows * n_columns <= max(MAX_SPARSE_CELLS, len(xml)):
        return xml
    xml = re.sub(rb"<c [^>]*(/>|></c>)", b"", xml)  # cells that are formatted, but empty
    used = set(_XLSX_REFERENCE.findall(xml))
    rows = _closed_up((int(row) for _, row in used), MAX_BLANK_ROWS)
    columns = _closed_up((_column_number(letters) for letters, _ in used), MAX_BLANK_COLUMNS)
    return _XLSX_REFERENCE.sub(
        lambda cell: b"%s%d" % (_column_letters(columns[_column_number(cell[1])]), rows[int(cell[2])]), xml
    )


def _closed_up(used: Iterable[int], max_step: int) -> dict[int, int]:
    moved = {0: 0}
    for before, position in pairwise([0, *sorted(set(used))]):
        moved[position] = moved[before] + min(position - before, max_step)
    return moved


def _column_number(letters: bytes) -> int:
    return reduce(lambda number, letter: 26 * number + letter - ord("@"), letters, 0)


def _column_letters(number: int) -> bytes:
    return _column_letters((number - 1) // 26) + bytes([ord("A") + (number - 1) % 26]) if number else b""
