"""Results go to stdout and everything else to stderr. Users' text never controls the terminal."""

import io
import json
import re
import sys
from collections.abc import Iterable
from enum import StrEnum
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


class Format(StrEnum):
    TABLE = "table"
    CSV = "csv"
    JSON = "json"


def printable(text: object) -> str:
    """Return the text with its control characters spelled out."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], str(text))


def say(text: object = "") -> None:
    """Print a result."""
    encoding = sys.stdout.encoding or "utf-8"
    print(printable(text).encode(encoding, "backslashreplace").decode(encoding))


def note(*sentences: object) -> None:
    """Print progress or remarks, one to a line."""
    for sentence in sentences:
        print(printable(sentence), file=sys.stderr, flush=True)


def show_warning(message: Warning | str, *_where: Any, **_more: Any) -> None:
    """Replace `warnings.showwarning`, whose file and line mean nothing to the user."""
    note(f"Warning: {message}")


def show(table: "pd.DataFrame", format: Format) -> None:
    """Print a table of results, without its index."""
    show_chunks([table], format)


def show_chunks(chunks: "Iterable[pd.DataFrame]", format: Format) -> None:
    """Print consecutive parts of one table, each as soon as it arrives."""
    {Format.TABLE: _show_aligned, Format.CSV: _show_csv, Format.JSON: _show_json}[format](chunks)


def records(table: "pd.DataFrame") -> list[dict]:
    """Return the rows as values for `json.dumps`. JSON has no NaN or infinity, so they become null."""
    absent = table.isna() | table.isin([float("inf"), float("-inf")])
    return table.astype(object).where(~absent, None).to_dict("records")


def _show_aligned(chunks: "Iterable[pd.DataFrame]") -> None:
    for chunk in chunks:
        if chunk.empty:
            say("  ".join(map(str, chunk.columns)))
        else:
            say(chunk.to_string(index=False, na_rep="", float_format=_rounded))


def _rounded(number: float) -> str:
    return f"{number:.0f}" if 1e5 <= abs(number) < 1e12 else f"{number:.5g}"


def _show_csv(chunks: "Iterable[pd.DataFrame]") -> None:
    from hpsearch.tables.writing import csv_text

    if isinstance(sys.stdout, io.TextIOWrapper) and not sys.stdout.isatty():
        sys.stdout.reconfigure(encoding="utf-8")
    for number, chunk in enumerate(chunks):
        text = csv_text(chunk, header=number == 0)
        if sys.stdout.isatty():
            say(text.removesuffix("\n"))
        else:
            sys.stdout.write(text)


def _show_json(chunks: "Iterable[pd.DataFrame]") -> None:
    started = False
    for chunk in chunks:
        for row in records(chunk):
            sys.stdout.write((",\n" if started else "[\n") + json.dumps(row, default=str))
            started = True
    print("\n]" if started else "[]")
