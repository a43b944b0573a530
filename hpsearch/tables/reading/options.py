"""What a user can say about a file where reading it would otherwise be a guess."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any

from hpsearch.errors import InputError, unknown_name

MissingValues = Sequence[str | float] | str | float


@dataclass(frozen=True)
class ReadOptions:
    """The options that `read_table` documents, and that every function which opens a table takes."""

    sheet: str | int | None = None
    missing: MissingValues = ()
    separator: str | None = None
    decimal: str | None = None
    dates: str | None = None
    encoding: str | None = None
    header: int | None = None
    names: Sequence[str] | str = ()
    skip: Sequence[int] | str = ()
    text: Sequence[str] | str = ()
    fill_down: Sequence[str] | str = ()

    @classmethod
    def among(cls, arguments: dict[str, Any]) -> "ReadOptions":
        """Pick the options out of the arguments of a public function."""
        return cls(**{field.name: arguments[field.name] for field in fields(cls)})

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise unknown_name("decimal mark", self.decimal, ".,")
        if self.dates not in (None, "dmy", "mdy", "ymd"):
            raise unknown_name("order of dates", self.dates, ("dmy", "mdy", "ymd"))
        if self.header is not None and self.header < 0:
            raise InputError(f"--header takes a line number, or 0 for no header, not {self.header}.")

    def skipped_spans(self) -> list[tuple[int, float]]:
        """Return the first and last line of each run to leave out."""
        spans = []
        for part in self.skip.split(",") if isinstance(self.skip, str) else map(str, self.skip):
            if not (span := re.fullmatch(r" *([0-9]+)(-([0-9]*))? *", part)):
                raise InputError(f"--skip takes line numbers, as in 7,20-25,90-, not {part!r}.")
            spans.append((int(span[1]), float(span[3] or math.inf) if span[2] else int(span[1])))
        return spans
