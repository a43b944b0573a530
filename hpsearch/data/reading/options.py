"""What a user can say about a file where reading it would otherwise be a guess."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

from hpsearch.errors import InputError, unknown_name


@dataclass(frozen=True)
class ReadOptions:
    """The options of `read_table`. Lines and columns count from 1, as in an editor or a spreadsheet."""

    sheet: str | int | None = None
    """The sheet's name or number. By default, the first that holds a table."""
    missing: Sequence[str | float] | str | float = ()
    """More spellings of a missing value, such as -200."""
    separator: str | None = None
    """One character, "tab" or "space"."""
    decimal: str | None = None
    """The decimal mark, "." or ",", in numbers such as 1.234 that could be read either way."""
    dates: str | None = None
    """The order, "dmy", "mdy" or "ymd", in dates such as 01/02/03."""
    encoding: str | None = None
    """The encoding of a text file that is in neither Unicode nor Windows-1252."""
    header: int | None = None
    """The line that holds the column names, or 0 if none does."""
    names: Sequence[str] | str = ()
    """A name for every column, in place of the file's."""
    skip: Sequence[int] | str = ()
    """Lines to leave out: numbers, or text such as "7,20-25,90-"."""
    text: Sequence[str] | str = ()
    """Columns that hold categories, whatever they look like."""
    fill_down: Sequence[str] | str = ()
    """Columns in which a blank cell means the same as the cell above."""

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise unknown_name("decimal mark", self.decimal, ".,")
        if self.dates not in (None, "dmy", "mdy", "ymd"):
            raise unknown_name("order of dates", self.dates, ("dmy", "mdy", "ymd"))
        if self.header is not None and self.header < 0:
            raise InputError(f"--header takes a line number, or 0 for no header, not {self.header}.")

    def skipped_spans(self) -> list[tuple[int, float]]:
        """The first and last line of each run to leave out."""
        spans = []
        for part in self.skip.split(",") if isinstance(self.skip, str) else map(str, self.skip):
            if not (span := re.fullmatch(r" *([0-9]+)(-([0-9]*))? *", part)):
                raise InputError(f"--skip takes line numbers, as in 7,20-25,90-, not {part!r}.")
            spans.append((int(span[1]), float(span[3] or math.inf) if span[2] else int(span[1])))
        return spans
