"""CSV output in which text stays text when a spreadsheet opens it."""

import csv
import io
import re

import pandas as pd

from hpsearch.outputs import FilePath, Output

_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@\uff1d\uff0b\uff0d\uff20]")
_SIGNED_NUMBER = re.compile(r" *(-+|[+-]([\d.,' \xa0\u202f]+([eEdD][+-]?\d+)? ?%?|inf)) *")


def csv_text(table: pd.DataFrame, *, header: bool = True) -> str:
    """The table without its index. Text that a spreadsheet would run as a formula gets an apostrophe."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    if header:
        writer.writerow([as_text(str(name)) for name in table.columns])
    writer.writerows(zip(*(_cells(column) for _, column in table.items()), strict=True))
    return text.getvalue()


def write_csv(table: pd.DataFrame, path: FilePath, kind: Output) -> None:
    """The file begins with a byte-order mark, without which Excel does not read it as UTF-8."""
    with kind.writing(path) as file:
        file.write(csv_text(table).encode("utf-8-sig"))


def as_text(cell: str) -> str:
    """The cell in a form that no spreadsheet evaluates."""
    if "\r" in cell:  # the csv module leaves a lone one unquoted before Python 3.13, which would start a row
        cell = re.sub(r"\r\n?", "\n", cell)
    return "'" + cell if _FORMULA.match(cell) and not _SIGNED_NUMBER.fullmatch(cell) else cell


def _cells(column: pd.Series) -> list:
    cells = column.astype(object).where(column.notna(), "").tolist()
    return cells if pd.api.types.is_numeric_dtype(column) else [as_text(str(cell)) for cell in cells]
