"""From columns of text to numbers, dates and categories, without guessing what a cell could mean."""

from collections import Counter
from collections.abc import Callable, Container, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from hpsearch.errors import InputError
from hpsearch.tables.categories import is_as_common, is_balanced
from hpsearch.tables.reading.cells import ERROR, means_missing
from hpsearch.tables.reading.dates import parse_date, parse_hours
from hpsearch.tables.reading.numbers import Number, bare_numbers, parse_number
from hpsearch.tables.reading.options import MissingValues, ReadOptions
from hpsearch.text.units import FRACTION, same_unit, standard_unit
from hpsearch.text.wording import listed, shell_word

MAX_SAMPLED_CELLS = 2000
MAX_LEVELS_WITH_UNITS = 10
# Among words only these mean missing: "None", "Na" and "-" are also an additive, an element and a level.
GAPS_AMONG_WORDS = frozenset({"", "?", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "<NA>"})
_GAP_OR_LEVEL = frozenset({"NA", "N/A", "n/a", "NULL", "null"})
_TRUTH_VALUES = {"true": 1, "false": 0}
_MARKS, _ORDERS = frozenset(".,"), frozenset({"dmy", "mdy", "ymd"})


class TextColumn(NamedTuple):
    """The cells of one column as they were typed, with the line of each."""

    name: str
    cells: list[str]
    lines: pd.Index

    def line_of(self, cell: str) -> int:
        return self.lines[self.cells.index(cell)]

    def pointing_at(self, cell: str) -> str:
        return f"Line {self.line_of(cell)} has {cell[:60]!r} in the column {self.name!r}"


@dataclass
class _ParsedColumn:
    """A column with each distinct cell's value under every convention that makes sense of it."""

    column: TextColumn
    readings: dict[str, dict[str, Any]]
    are_dates: bool = False

    def proven(self) -> set[str]:
        """Return the conventions that some cell cannot do without."""
        return {next(iter(options)) for options in self.readings.values() if len(options) == 1}

    def doubtful(self) -> list[str]:
        return [cell for cell, options in self.readings.items() if len(set(options.values())) > 1]


class ColumnParser:
    """Converts cells, and remembers for later rows what earlier ones showed of the file's conventions."""

    def __init__(self, options: ReadOptions, separator: str | None) -> None:
        self._options, self._separator = options, separator
        self._evidence: dict[str, set[str]] = {}
        self._file_evidence: set[str] = set()
        self._interpreted: dict[str, str] = {}
        self.units: dict[str, str] = {}
        """The unit that the cells of a column carry."""
        self.missing_words, self._missing_numbers = _declared_missing(options.missing)
        self._usual_gaps = (GAPS_AMONG_WORDS - _GAP_OR_LEVEL) | self.missing_words | {" ", "-"}

    def convert(
        self, columns: Iterable[TextColumn], *, text: Container[str] = (), values_only: bool = False
    ) -> dict[str, Any]:
        """Return each column as numbers or dates if it holds those and is not in `text`, else as words."""
        parsed = {
            column.name: pd.Categorical(self.labels(column, GAPS_AMONG_WORDS))
            if column.name in text
            else self._parse(column, values_only)
            for column in columns
        }
        # Resolved only after all are parsed, since one column can show how to read another.
        return {name: self._resolve(c) if isinstance(c, _ParsedColumn) else c for name, c in parsed.items()}

    def labels(self, column: TextColumn, levels: Iterable[str]) -> np.ndarray:
        """Return the stripped text of each cell, or NaN for a gap. The known `levels` are no gaps."""
        gaps = (GAPS_AMONG_WORDS - set(levels)) | self.missing_words | {""}
        texts = {cell: cell.strip() for cell in set(column.cells)}
        labels = {
            cell: np.nan if text in gaps or ERROR.fullmatch(text) else text for cell, text in texts.items()
        }
        return np.array([labels[cell] for cell in column.cells], dtype=object)

    def notes(self) -> list[str]:
        by_unit: dict[str, list[str]] = {}
        for name, unit in self.units.items():
            if unit != "h" or name not in self._interpreted:
                by_unit.setdefault(unit, []).append(name)
        return list(self._interpreted.values()) + [
            f"Read the percentages in {listed(names)} as fractions: 50% is 0.5."
            if unit == FRACTION
            else f"Read {listed(names)} as numbers in {unit}."
            for unit, names in by_unit.items()
        ]

    def _parse(self, column: TextColumn, values_only: bool) -> np.ndarray | _ParsedColumn:
        bare = bare_numbers(column.cells)
        if not bare:
            counts = Counter(map(str.strip, column.cells))
            levels = [] if values_only else self._levels_among_gaps(counts)
            if levels:
                return self.labels(column, levels)
            gaps = self._usual_gaps | _GAP_OR_LEVEL
            bare = bare_numbers(["nan" if cell in gaps else cell for cell in column.cells])
        if bare and (bare.mark is None or self._options.decimal in (None, bare.mark)):
            self._add_evidence(column.name, set(bare.mark or ()))
            return self._numbers(bare.values, may_be_whole=not bare.mark)
        column = column._replace(cells=list(map(str.strip, column.cells)))
        parsed = self._parse_cells(column, values_only)
        if parsed is None:
            return self.labels(column, ())
        self._add_evidence(column.name, parsed.proven())
        return parsed

    def _levels_among_gaps(self, counts: Counter[str]) -> list[str]:
        """Return the words such as NA or None that are repeated as the other levels of a design are."""
        words = (counts.keys() & {*_GAP_OR_LEVEL, "None", "none"}) - self.missing_words
        if not words:
            return []
        others = {cell: n for cell, n in counts.items() if cell not in words and cell not in self._usual_gaps}
        common = {word for word in words if is_as_common(counts[word], others.values())}
        if not all(map(parse_number, others)):
            return list(common & _GAP_OR_LEVEL)
        # Among numbers NA is the usual gap, so nothing less than a balanced design makes it a level.
        balanced = {word for word in words if is_balanced(counts[word], others.values())}
        return list(balanced | (common - _GAP_OR_LEVEL)) if len(others) > 1 else []

    def _parse_cells(self, column: TextColumn, values_only: bool) -> _ParsedColumn | None:
        """Read the column as the one kind of value that all of it holds, or return None for categories."""
        all_counts = Counter(column.cells)
        counts = {c: n for c, n in all_counts.items() if not (c in self.missing_words or means_missing(c))}
        if not counts and not values_only and sum(map(str.isalpha, all_counts)) > 1:
            return None  # levels such as "none" and "unknown"
        numbers = _parse_all(parse_number, counts)
        if numbers is not None and self._share_a_unit(column, numbers):
            return _ParsedColumn(column, {cell: number.readings for cell, number in numbers.items()})
        if dates := _parse_all(lambda cell: parse_date(cell, self._options.dates) or None, counts):
            return _ParsedColumn(column, dates, are_dates=True)
        if values := _parse_all(parse_hours, counts):
            self._learn_unit(column, "h", next(iter(values)))
            self._interpreted[column.name] = f"Read the times in {column.name!r} as hours."
        elif values_only:
            values = _parse_all(lambda cell: _TRUTH_VALUES.get(cell.lower()), counts)
        if values:
            return _ParsedColumn(column, {cell: dict.fromkeys(_MARKS, x) for cell, x in values.items()})
        _refuse_mixed_types(column, counts, self._options.dates, values_only)
        return None

    def _share_a_unit(self, column: TextColumn, numbers: dict[str, Number]) -> bool:
        # A bare 0 is often typed among numbers with a unit.
        units = {standard_unit(n.unit): cell for cell, n in numbers.items() if n.unit or n.plainest}
        if len(units) == 1 and (unit := next(iter(units))):
            self._learn_unit(column, FRACTION if unit == "%" else unit, units[unit])
        return len(units) <= 1

    def _learn_unit(self, column: TextColumn, unit: str, cell: str) -> None:
        if not same_unit(earlier := self.units.setdefault(column.name, unit), unit):
            raise InputError(
                f"{column.pointing_at(cell)}, whose earlier rows are in {earlier}, not {unit}. "
                "Convert the column to one unit."
            )

    def _add_evidence(self, name: str, conventions: set[str]) -> None:
        self._evidence.setdefault(name, set()).update(conventions)
        self._file_evidence |= conventions

    def _resolve(self, parsed: _ParsedColumn) -> Any:
        doubtful, name = parsed.doubtful(), parsed.column.name
        choice = self._convention(parsed, doubtful) if doubtful else None
        if doubtful and choice is None:
            raise _doubt(parsed, doubtful[0])
        if doubtful and (parsed.are_dates or str(choice) not in doubtful[0]):
            meaning = _in_words(parsed.readings[doubtful[0]][str(choice)])
            self._interpreted.setdefault(
                name, f"Read {doubtful[0]} in {name!r} as {meaning}, and the rest likewise."
            )
        values = {
            cell: ways.get(str(choice), next(iter(ways.values()))) for cell, ways in parsed.readings.items()
        }
        converted = list(map(values.get, parsed.column.cells))
        return pd.to_datetime(converted) if parsed.are_dates else self._numbers(np.array(converted, float))

    def _convention(self, parsed: _ParsedColumn, doubtful: list[str]) -> str | None:
        """Go by the user's word, else the column's evidence, else the other columns', else the usual way."""
        if self._options.decimal and not parsed.are_dates:
            return self._options.decimal
        kinds = _ORDERS if parsed.are_dates else _MARKS
        shown = self._evidence[parsed.column.name] & kinds
        if not shown:
            shown = self._file_evidence & kinds
            if self._separator is None:
                shown -= {"."}  # a workbook's stored numbers say nothing about its text cells
        if len(shown) == 1:
            choice = shown.pop()
            return choice if parsed.are_dates or _is_plausible(parsed, doubtful, choice) else None
        if shown or parsed.are_dates or any("," in cell for cell in doubtful) or self._separator == ";":
            return None
        has_hundreds = any(len(cell) == 3 and cell.isdigit() for cell in parsed.readings)
        return None if has_hundreds and self._separator != "," else "."

    def _numbers(self, values: np.ndarray, may_be_whole: bool = True) -> np.ndarray:
        if self._missing_numbers:
            values = np.where(np.isin(values, self._missing_numbers), np.nan, values)
        is_whole = may_be_whole and (np.abs(values) < 2**53).all() and (values == values.round()).all()
        return values.astype("int64") if is_whole else values


def _declared_missing(missing: MissingValues) -> tuple[frozenset[str], list[float]]:
    """Numbers match by value, so that -200 also covers -200,0."""
    words = []
    for spelling in [missing] if isinstance(missing, str | int | float) else missing:
        text = str(spelling).strip()
        words += [text] if parse_number(text) else [text, *map(str.strip, text.split(","))]
    return frozenset(words), [number.plainest for number in map(parse_number, words) if number]


def _parse_all(parse: Callable[[str], Any], cells: Iterable[str]) -> dict[str, Any] | None:
    parsed = {}
    for cell in cells:
        if (value := parse(cell)) is None:
            return None
        parsed[cell] = value
    return parsed


def _is_plausible(parsed: _ParsedColumn, doubtful: list[str], mark: str) -> bool:
    """One 1,234 among 1.5 and 2.25 is more likely a slip of the finger than a thousand."""
    as_thousands = {cell for cell in doubtful if mark not in cell}
    others = [abs(ways.get(mark, 0)) for cell, ways in parsed.readings.items() if cell not in as_thousands]
    return not as_thousands or len(as_thousands) >= len(others) or max(others) >= 100


def _in_words(value: Any) -> str:
    return f"{value:g}" if isinstance(value, float) else f"{value.day} {value:%B %Y}"


def _doubt(parsed: _ParsedColumn, cell: str) -> InputError:
    option = "--dates" if parsed.are_dates else "--decimal"
    ways = [f"{option} {name} for {_in_words(value)}" for name, value in parsed.readings[cell].items()]
    return InputError(
        f"{parsed.column.pointing_at(cell)}, which can be read in two ways. Pass {' or '.join(ways)}."
    )


def _refuse_mixed_types(
    column: TextColumn, counts: dict[str, int], dates: str | None, values_only: bool
) -> None:
    """A column of values with a few words in it is a mistake to point out, not a column of categories."""
    forms = {cell: _form(cell, dates) for cell in list(counts)[:MAX_SAMPLED_CELLS]}
    n_cells: Counter[str] = Counter()
    for cell, form in forms.items():
        n_cells[form] += counts[cell]
    n_distinct = Counter(forms.values())
    usual = max(filter(None, n_cells), key=n_cells.__getitem__, default="numbers")
    if usual.startswith("numbers in"):  # but 2a, 2b and 3c are labels
        is_spaced = any(" " in cell for cell in forms)
        are_values = len(forms) > 3 * n_distinct[""] and (len(forms) > MAX_LEVELS_WITH_UNITS or is_spaced)
    else:
        are_values = 2 * n_cells[usual] >= n_cells.total() or 4 * n_distinct[usual] > 3 * len(forms)
    if not (values_only or are_values or ("" not in n_cells and "numbers" in n_cells)):
        return
    odd = next(cell for cell in counts if _form(cell, dates) != usual)
    if _form(odd, dates).startswith("numbers in") and usual.startswith("numbers"):
        remedy = "Convert the column to one unit, or pass"
    else:
        remedy = f"Correct the cell, or pass --missing {shell_word(odd[:60])} if it marks a gap,"
    remedy += f" --skip {column.line_of(odd)} if the line is not data"
    if not values_only:
        name = shell_word(column.name)
        remedy += f", --text {name} if the column holds categories, or --ignore {name} to do without it"
    raise InputError(f"{column.pointing_at(odd)}, which should hold {usual}. {remedy}.")


def _form(cell: str, dates: str | None) -> str:
    if number := parse_number(cell):
        return f"numbers in {standard_unit(number.unit)}" if number.unit else "numbers"
    if parse_date(cell, dates):
        return "dates"
    return "" if parse_hours(cell) is None else "times"
