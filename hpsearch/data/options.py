"""What a user can say about a file where reading it would otherwise be a guess."""

from collections.abc import Sequence
from dataclasses import dataclass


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
