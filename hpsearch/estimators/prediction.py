"""Predictions for the rows of a file, a bounded number at a time."""

import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from hpsearch.errors import HpsearchWarning, InputError
from hpsearch.outputs import FilePath
from hpsearch.tables.categories import plain_spelling
from hpsearch.tables.files import TableFile, open_table
from hpsearch.tables.reading.column_types import TextColumn
from hpsearch.tables.reading.numbers import parse_number
from hpsearch.tables.reading.options import MissingValues, ReadOptions
from hpsearch.text.names import Names, lines_named
from hpsearch.text.units import FRACTION, same_unit, split_unit, unit_in_name
from hpsearch.text.wording import counted, listed

if TYPE_CHECKING:
    from hpsearch.estimators.surrogate import Surrogate

FLAGS = "flags"
MAX_LINES_NAMED = 5
MAX_PERCENT_RATIO = 10  # halfway to the factor of 100 between percentages and fractions
_MISSING, _OUTSIDE, _UNSEEN = "missing", "outside the training range", "unseen category"
_GUESSED = "missing and guessed"
_WARNINGS = {
    _MISSING: "No prediction for {rows} with a missing or infinite value in {names}: {lines}.",
    _GUESSED: "A missing or infinite value in {names} was guessed for {rows}, with wider limits: {lines}.",
    _OUTSIDE: "Extrapolated for {rows} outside the training range of {names}: {lines}.",
    _UNSEEN: "A category of {names} that was unseen in training makes {rows} less certain: {lines}.",
}


def predict_file(
    model: "Surrogate",
    path: FilePath,
    *,
    level: float = 0.95,
    sheet: str | int | None = None,
    missing: MissingValues = (),
    separator: str | None = None,
    decimal: str | None = None,
    dates: str | None = None,
    encoding: str | None = None,
    header: int | None = None,
    names: Sequence[str] | str = (),
    skip: Sequence[int] | str = (),
    text: Sequence[str] | str = (),
    fill_down: Sequence[str] | str = (),
) -> Iterator[pd.DataFrame]:
    """Predict the rows of a file, a bounded number at a time.

    Columns are matched by name. The automatic model guesses a missing input, and any other model gives its
    row no prediction. Such rows, and those beyond what training covered, are flagged, and a warning follows.

    Parameters
    ----------
    model : estimator
        Any fitted hpsearch model.
    path : str or path
        The file, or "-" for standard input.
    level : float, default 0.95
        The share of measurements that should lie between the lower and the upper limit.
    sheet, missing, separator, decimal, dates, encoding, header, names, skip, text, fill_down
        These say how to read the file, as in `read_table`.

    Returns
    -------
    iterator of pandas.DataFrame
        Each chunk has the file's rows as they were typed, the columns of `predict_table`, and "flags".

    Raises
    ------
    InputError
        If the file lacks an input, or gives one in another unit than the model learned it in.

    Examples
    --------
    >>> from pathlib import Path
    >>> import pandas as pd
    >>> from hpsearch import GPRegressor, predict_file
    >>> model = GPRegressor().fit(pd.DataFrame({"gap (mm)": [1, 2, 3, 4, 5]}), [2.1, 3.9, 6.0, 8.1, 9.9])
    >>> _ = Path("planned.csv").write_text("part,gap\\nlid,2.5\\n")
    >>> list(pd.concat(predict_file(model, "planned.csv")))
    ['part', 'gap', 'y_mean', 'y_std', 'y_lower', 'y_upper', 'flags']
    """
    options = ReadOptions.among(locals())
    tallies = {flag: _FlaggedRows() for flag in _WARNINGS}
    with open_table(path, options) as file:
        inputs = _InputReader(model, file)
        for chunk in file.chunks():
            results, flagged = _predict(model, inputs.read(chunk), level)
            for flag, where in flagged.items():
                tallies[flag].add(where)
            results[FLAGS] = _flags(flagged)
            yield pd.concat([making_room(_as_typed(chunk), results.columns), results], axis=1)
    found = [rows.sentence(_WARNINGS[flag]) for flag, rows in tallies.items() if rows.n_rows]
    for sentence in inputs.notes + file.notes + found:
        warnings.warn(sentence, HpsearchWarning, stacklevel=2)


def read_inputs(model: "Surrogate", path: FilePath, **options: Any) -> pd.DataFrame:
    """Return the file's rows by line: the model's inputs, read as in training, and other columns as typed.

    The `options` are those of `read_table`, and `attrs["notes"]` says what was skipped or interpreted.
    """
    with open_table(path, ReadOptions(**options)) as file:
        inputs = _InputReader(model, file)
        used = list(inputs.sources.values())
        table = pd.concat(
            _as_typed(chunk).drop(columns=used).join(inputs.read(chunk)) for chunk in file.chunks()
        )
    table.attrs["notes"] = inputs.notes + file.notes
    return table


def _as_typed(chunk: dict[str, TextColumn]) -> pd.DataFrame:
    cells = np.array([column.cells for column in chunk.values()], dtype=object)
    return pd.DataFrame(cells.T, next(iter(chunk.values())).lines, list(chunk), dtype=object)


class _InputReader:
    """This reads a model's inputs from a file, each as the kind and in the unit that it had in training."""

    def __init__(self, model: "Surrogate", file: TableFile) -> None:
        self._columns, self._file = model.columns_, file
        self.notes: list[str] = []
        names = self._columns.names
        # A model that was fitted on a bare DataFrame, or by release 0.1, has its units only in its names.
        learned = dict(zip(names, self._columns.units, strict=False))
        self._units = {name: learned.get(name) or unit_in_name(name) for name in names}
        self._percent_factors: dict[str, float] = {}
        self.sources = self._find_sources()

    def read(self, chunk: dict[str, TextColumn]) -> pd.DataFrame:
        columns, parser = self._columns, self._file.parser
        kinds = dict(zip(columns.names, columns.kinds, strict=True))
        measured = (chunk[self.sources[name]] for name in kinds if kinds[name] != "category")
        values = parser.convert(measured, values_only=True)
        X = {}
        highs = np.maximum(np.abs(columns.low), np.abs(columns.high))
        for name, levels, high in zip(columns.names, columns.levels, highs, strict=True):
            column = chunk[self.sources[name]]
            if kinds[name] == "category":
                X[name] = _as_in_training(pd.Series(parser.labels(column, levels), column.lines), levels)
            elif kinds[name] == "number" and values[column.name].dtype.kind in "if":
                numbers = values[column.name]
                X[name] = self._in_learned_unit(name, np.where(np.isinf(numbers), np.nan, numbers), high)
            else:
                X[name] = values[column.name]
        return pd.DataFrame(X, column.lines)

    def _find_sources(self) -> dict[str, str]:
        """Return the file's column for each input of the model."""
        wanted, offered = self._columns.names, self._file.names
        index = Names(offered)
        matches = {name: index.matching(name) or self._under_another_unit(name, index) for name in wanted}
        sources = {name: found[0] for name, found in matches.items() if len(found) == 1}
        n_claims = Counter(sources.values())
        sources = {
            name: source for name, source in sources.items() if source == name or n_claims[source] == 1
        }
        if not sources and not self._columns.named and len(offered) == len(wanted):
            self.notes.append("The model's inputs have no names, so the columns were taken in their order.")
            return dict(zip(wanted, offered, strict=True))
        if lacking := [name for name in wanted if name not in sources]:
            raise InputError(
                f"The model needs {listed(lacking, most=30)}, which the table lacks. Its columns are "
                f"{listed(offered, most=30)}. Add or rename them in the file, or with --names."
            )
        return sources

    def _under_another_unit(self, name: str, index: Names) -> list[str]:
        """Find "gap" or "gap [cm]" for "gap (mm)", but not "T (outlet)" for "T (inlet)"."""
        if not unit_in_name(name):
            return []
        found = index.matching(split_unit(name)[0])
        found = [source for source in found if unit_in_name(source) or not split_unit(source)[1]]
        return [source for source in found if same_unit(unit_in_name(source), unit_in_name(name))] or found

    def _in_learned_unit(self, name: str, values: np.ndarray, high: float) -> np.ndarray:
        source = self.sources[name]
        learned, given = self._units[name], self._file.unit_of(source)
        if not given and split_unit(source)[1] and not split_unit(name)[1]:
            given = split_unit(source)[1]  # brackets that training lacked hold a unit, if a rare one
        if learned and given and not same_unit(learned, given) and {learned, given} != {"%", FRACTION}:
            raise InputError(
                f"The column {source!r} is in {given}, but the model learned {name!r} in {learned}. "
                f"Convert it to {learned}, and write that unit or none."
            )
        largest = np.nanmax(np.abs(values), initial=0)
        if "%" in learned + given and name not in self._percent_factors and largest:
            factor = _percent_factor(learned, high, given, largest, self._file.is_workbook)
            if factor is None:
                raise InputError(
                    f"The values in {source!r} could be percentages or fractions: they reach {largest:g}, "
                    f"and those in training {high:g}, where a cell such as 50% counts as 0.5. Write them as "
                    "the training table does, with or without the sign, and in a CSV file."
                )
            self._percent_factors[name] = factor
        return values * self._percent_factors[name] if name in self._percent_factors else values


def _percent_factor(learned: str, high: float, given: str, largest: float, is_workbook: bool) -> float | None:
    """Return what puts percentages on the scale of training, or None if they could be off by 100.

    Only 50% in a cell is certain, and reads as 0.5. A bare number may be on either scale even under a heading
    in %, since a workbook stores 50% as 0.5. `high` and `largest` are the magnitudes learned and given.
    """
    if given == FRACTION:
        if learned == FRACTION:
            return 1
        if high > 1:
            return 100 if learned else None
        return 1 if not learned or 100 * largest > MAX_PERCENT_RATIO * high else None
    if learned == FRACTION:
        if given:
            return 0.01 if largest > 1 else None
        return 1 if largest <= min(max(1, 2 * high), MAX_PERCENT_RATIO * high) else None
    may_be_percentages = 0 < MAX_PERCENT_RATIO * high < largest and high <= 1
    may_be_fractions = is_workbook and MAX_PERCENT_RATIO * largest < high and largest <= 1
    return None if may_be_percentages or may_be_fractions else 1


def _as_in_training(labels: pd.Series, levels: list[str]) -> pd.Series:
    """Steel is steel, and 7.0 is 007 once a spreadsheet has had it, unless training told them apart."""
    alike: dict[object, list[str]] = {}
    for level in levels:
        alike.setdefault(_meaning(level), []).append(level)
    matches = {label: alike.get(_meaning(label), []) for label in labels.dropna().unique()}
    return labels.map({label: found[0] if len(found) == 1 else label for label, found in matches.items()})


def _meaning(label: str) -> object:
    number = parse_number(label)
    is_bare = number and not number.unit and len(label) < 16  # longer ones would be rounded into each other
    return number.plainest if number and is_bare else plain_spelling(label)


def _predict(
    model: "Surrogate", X: pd.DataFrame, level: float
) -> tuple[pd.DataFrame, dict[str, pd.DataFrame]]:
    """Return the predictions, and for each flag the cells that raise it."""
    gaps = X.isna()
    is_predicted = ~(gaps.all(axis=1) if model.columns_.allows_gaps else gaps.any(axis=1))
    usable = X[is_predicted]
    if usable.empty:  # a training row stands in, so that the columns are there
        results, outside = model.predict_table(model.training_data()[0].head(1), level).head(0), gaps & False
    else:
        results = model.predict_table(usable, level)
        outside = model.outside_range(usable).reindex(X.index, fill_value=False)
    is_category = model.columns_.categorical
    flagged = {
        _MISSING: gaps & ~is_predicted.to_numpy()[:, None],
        _GUESSED: gaps & is_predicted.to_numpy()[:, None],
        _OUTSIDE: outside.loc[:, ~is_category],
        _UNSEEN: outside.loc[:, is_category],
    }
    return results.reindex(X.index), flagged


def _flags(flagged: dict[str, pd.DataFrame]) -> np.ndarray:
    flags = np.full(len(flagged[_MISSING]), "", dtype=object)
    for flag, where in flagged.items():
        raised, names = where.to_numpy(bool), where.columns.to_numpy(object)
        for row in np.flatnonzero(raised.any(axis=1)):
            flags[row] += f"{'; ' if flags[row] else ''}{flag}: {listed(names[raised[row]], str)}"
    return flags


def making_room(cells: pd.DataFrame, added: pd.Index) -> pd.DataFrame:
    """The user's own yield_std stays, as yield_std_input."""
    taken = {*cells.columns, *added}
    renamed = {}
    for name in cells.columns.intersection(added):
        renamed[name] = name
        while renamed[name] in taken:
            renamed[name] += "_input"
    return cells.rename(columns=renamed)


class _FlaggedRows:
    """This counts the rows that raised one flag, in a size that does not grow with the file."""

    def __init__(self) -> None:
        self.n_rows = 0
        self._lines: list[int] = []
        self._names: dict[str, None] = {}

    def add(self, where: pd.DataFrame) -> None:
        lines = where.index[where.any(axis=1)]
        self.n_rows += len(lines)
        self._lines += lines[: MAX_LINES_NAMED - len(self._lines)].tolist()
        self._names |= dict.fromkeys(where.columns[where.any()])

    def sentence(self, form: str) -> str:
        lines = lines_named(self._lines)
        if self.n_rows > len(self._lines):
            lines += ", among others"
        return form.format(rows=counted(self.n_rows, "row"), names=listed(self._names), lines=lines)
