"""CSV output in which text stays text when a spreadsheet opens it."""

import csv
import re
from os import PathLike
from pathlib import Path
from typing import TextIO

import pandas as pd

_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@\uff1d\uff0b\uff0d\uff20]")
_SIGNED_NUMBER = re.compile(r" *(-+|[+-]([\d.,' \xa0\u202f]+([eEdD][+-]?\d+)? ?%?|inf)) *")


def write_csv(table: pd.DataFrame, to: str | PathLike[str] | TextIO, *, header: bool = True) -> None:
    """Write the table, without its index, to a path or an open stream.

    Text that a spreadsheet would run as a formula gets a leading apostrophe. Numbers stay numbers.
    """
    if isinstance(to, str | PathLike):
        with Path(to).open("w", encoding="utf-8", newline="") as stream:
            write_csv(table, stream, header=header)
        return
    writer = csv.writer(to, lineterminator="\n")
    if header:
        writer.writerow([as_text(str(name)) for name in table.columns])
    writer.writerows(zip(*(_cells(column) for _, column in table.items()), strict=True))


def as_text(cell: str) -> str:
    """The cell in a form that no spreadsheet evaluates."""
    if "\r" in cell:  # the csv module leaves a lone one unquoted before Python 3.13, which would start a row
        cell = re.sub(r"\r\n?", "\n", cell)
    return "'" + cell if _FORMULA.match(cell) and not _SIGNED_NUMBER.fullmatch(cell) else cell


def _cells(column: pd.Series) -> list:
    cells = column.astype(object).where(column.notna(), "").tolist()
    return cells if pd.api.types.is_numeric_dtype(column) else [as_text(str(cell)) for cell in cells]
