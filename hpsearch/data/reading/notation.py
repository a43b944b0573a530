"""From columns of text to numbers, dates and categories, without guessing what a cell could mean."""

from collections.abc import Callable, Container, Hashable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from hpsearch.data.reading.cells import MISSING_AMONG_WORDS, means_missing
from hpsearch.data.reading.dates import parse_date, parse_hours
from hpsearch.data.reading.numbers import Number, bare_numbers, parse_number
from hpsearch.data.reading.options import ReadOptions
from hpsearch.data.reading.strays import refuse_strays, where
from hpsearch.errors import InputError

_MARKS, _ORDERS = frozenset(".,"), frozenset({"dmy", "mdy", "ymd"})


@dataclass
class _Spelled:
    """A column with each distinct cell's value under every convention that makes sense of it."""

    cells: pd.Series
    readings: dict[str, dict[str, Any]]
    are_dates: bool = False

    def proven(self) -> set[str]:
        """The conventions that some cell cannot do without."""
        return {next(iter(options)) for options in self.readings.values() if len(options) == 1}

    def doubtful(self) -> list[str]:
        return [cell for cell, options in self.readings.items() if len(set(options.values())) > 1]


class Notation:
    """Converts cells, and remembers for later rows what earlier ones showed of the file's conventions."""

    def __init__(self, options: ReadOptions, separator: str | None, notes: list[str]) -> None:
        self._options, self._separator, self._notes = options, separator, notes
        self._shown: dict[Any, set[str]] = {}
        self.missing_words, self.missing_numbers = _declared_missing(options.missing)
        self._usual_gaps = [*MISSING_AMONG_WORDS, *self.missing_words, " ", "-"]

    def convert(
        self, cells: Iterable[pd.Series], *, text: Container[Hashable] = (), values_only: bool = False
    ) -> pd.DataFrame:
        """Each column as numbers or dates if that is what it holds and it is not in `text`, else as words."""
        parsed = {
            column.name: self._labels(column) if column.name in text else self._parse(column, values_only)
            for column in cells
        }
        # Settled only after all are parsed, since one column can show how to read another.
        columns = {name: self._settle(c) if isinstance(c, _Spelled) else c for name, c in parsed.items()}
        return pd.DataFrame({name: self._finish(column) for name, column in columns.items()})

    def categories(self, cells: pd.Series, gaps: frozenset[str] = MISSING_AMONG_WORDS) -> pd.Series:
        """The stripped text of each cell, or NaN for a gap."""
        gaps = gaps | self.missing_words | {""}
        labels = {cell: np.nan if cell.strip() in gaps else cell.strip() for cell in cells.unique()}
        return cells.map(labels).infer_objects()

    def _labels(self, cells: pd.Series) -> pd.Series:
        return self.categories(cells, gaps=frozenset()).astype("category")

    def _parse(self, cells: pd.Series, values_only: bool) -> pd.Series | _Spelled:
        bare = bare_numbers(cells) or bare_numbers(cells.mask(cells.isin(self._usual_gaps), "nan"))
        if bare and (bare.mark is None or self._options.decimal in (None, bare.mark)):
            self._shown.setdefault(cells.name, set()).update(bare.mark or ())
            return bare.values if bare.mark else _whole(bare.values)
        cells = cells.map(str.strip)
        distinct = [
            cell for cell in cells.unique() if not (cell in self.missing_words or means_missing(cell))
        ]
        spelled = self._spell(cells, distinct, values_only)
        if spelled is None:
            return self.categories(cells)
        self._shown.setdefault(cells.name, set()).update(spelled.proven())
        return spelled

    def _spell(self, cells: pd.Series, distinct: list[str], values_only: bool) -> _Spelled | None:
        """The column read as the one kind of value that all of it holds, or None for categories."""
        if not distinct and not values_only and cells.nunique() > 1:
            return None  # levels such as "none" and "unknown"
        if (numbers := _parse_all(parse_number, distinct)) is not None and self._share_a_unit(cells, numbers):
            return _Spelled(cells, {cell: number.readings for cell, number in numbers.items()})
        if dates := _parse_all(lambda cell: parse_date(cell, self._options.dates) or None, distinct):
            return _Spelled(cells, dates, are_dates=True)
        if hours := _parse_all(parse_hours, distinct):
            self._note(f"Read the times in {cells.name!r} as hours.")
            return _Spelled(cells, {cell: dict.fromkeys(_MARKS, value) for cell, value in hours.items()})
        if values_only and {cell.lower() for cell in distinct} <= {"true", "false"}:
            return _Spelled(cells, {cell: dict.fromkeys(_MARKS, cell.lower() == "true") for cell in distinct})
        refuse_strays(cells, distinct, self._options.dates, values_only)
        return None

    def _share_a_unit(self, cells: pd.Series, numbers: dict[str, Number]) -> bool:
        units = {number.unit for number in numbers.values() if any(number.readings.values())}
        if units == {"%"}:
            self._note(f"Read the percentages in {cells.name!r} as fractions: 50% is 0.5.")
        elif len(units) == 1 and units != {""}:
            self._note(f"Read {cells.name!r} as numbers, without the {next(iter(units))!r}.")
        return len(units) <= 1

    def _settle(self, column: _Spelled) -> pd.Series:
        doubtful = column.doubtful()
        choice = self._convention(column, doubtful) if doubtful else None
        if doubtful and choice is None:
            raise _doubt(column, doubtful[0])
        if doubtful and (column.are_dates or str(choice) not in doubtful[0]):
            meaning = _in_words(column.readings[doubtful[0]][str(choice)])
            self._note(f"Read {doubtful[0]} in {column.cells.name!r} as {meaning}, and the rest likewise.")
        values = {
            cell: ways.get(str(choice), next(iter(ways.values()))) for cell, ways in column.readings.items()
        }
        converted = column.cells.map(values.get)
        return pd.to_datetime(converted) if column.are_dates else _whole(converted.astype(float))

    def _convention(self, column: _Spelled, doubtful: list[str]) -> str | None:
        """The user's word, else the column's own evidence, else the other columns', else the usual way."""
        if self._options.decimal and not column.are_dates:
            return self._options.decimal
        kinds = _ORDERS if column.are_dates else _MARKS
        shown = self._shown[column.cells.name] & kinds
        if not shown:
            shown = set().union(*self._shown.values()) & kinds
            if self._separator is None:
                shown -= {"."}  # a workbook's stored numbers say nothing about its text cells
        if len(shown) == 1:
            choice = shown.pop()
            return choice if column.are_dates or _is_plausible(column, doubtful, choice) else None
        if shown or column.are_dates or any("," in cell for cell in doubtful) or self._separator == ";":
            return None
        has_hundreds = any(len(cell) == 3 and cell.isdigit() for cell in column.readings)
        return None if has_hundreds and self._separator != "," else "."

    def _finish(self, column: pd.Series) -> pd.Series:
        if self.missing_numbers and pd.api.types.is_numeric_dtype(column):
            return column.mask(column.isin(self.missing_numbers))
        return column

    def _note(self, sentence: str) -> None:
        if sentence not in self._notes:
            self._notes.append(sentence)


def _declared_missing(missing: Any) -> tuple[frozenset[str], list[float]]:
    """Numbers match by value, so that -200 also covers -200,0."""
    words = []
    for spelling in [missing] if isinstance(missing, str | int | float) else missing:
        text = str(spelling).strip()
        words += [text] if parse_number(text) else [text, *map(str.strip, text.split(","))]
    numbers = [number for number in map(parse_number, words) if number]
    return frozenset(words), [min(number.readings.values(), key=abs) for number in numbers]


def _parse_all(parse: Callable[[str], Any], cells: list[str]) -> dict[str, Any] | None:
    parsed = {}
    for cell in cells:
        if (value := parse(cell)) is None:
            return None
        parsed[cell] = value
    return parsed


def _whole(values: pd.Series) -> pd.Series:
    exact = (values.abs() < 2**53).all() and (values == values.round()).all()
    return values.astype("int64") if exact else values


def _is_plausible(column: _Spelled, doubtful: list[str], mark: str) -> bool:
    """One 1,234 among 1.5 and 2.25 is more likely a slip of the finger than a thousand."""
    as_thousands = {cell for cell in doubtful if mark not in cell}
    others = [abs(ways.get(mark, 0)) for cell, ways in column.readings.items() if cell not in as_thousands]
    return not as_thousands or len(as_thousands) >= len(others) or max(others) >= 100


def _in_words(value: Any) -> str:
    return f"{value:g}" if isinstance(value, float) else f"{value.day} {value:%B %Y}"


def _doubt(column: _Spelled, cell: str) -> InputError:
    option = "--dates" if column.are_dates else "--decimal"
    ways = [f"{option} {name} for {_in_words(value)}" for name, value in column.readings[cell].items()]
    return InputError(
        f"{where(column.cells, cell)}, which can be read in two ways. Pass {' or '.join(ways)}."
    )
