"""Predictions for the rows of a file, a bounded number at a time."""

import warnings
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from hpsearch.data.checks.spellings import plain_spelling
from hpsearch.data.names import lines_named, matching_names
from hpsearch.data.reading.cells import MISSING_AMONG_WORDS
from hpsearch.data.reading.numbers import parse_number
from hpsearch.data.tables import FilePath, TableFile, open_table
from hpsearch.errors import HpsearchWarning, InputError
from hpsearch.wording import counted, listed

if TYPE_CHECKING:
    from hpsearch.models.base import Surrogate

FLAGS = "flags"
_MISSING, _OUTSIDE, _UNSEEN = "missing", "outside the training range", "unseen category"
_WARNINGS = {
    _MISSING: "No prediction for {rows} with a missing or infinite value in {names}: {lines}.",
    _OUTSIDE: "Extrapolated for {rows} outside the training range of {names}: {lines}.",
    _UNSEEN: "A category of {names} that was unseen in training makes {rows} less certain: {lines}.",
}
_LINES_KEPT = 5


def predict_file(
    model: "Surrogate", path: FilePath, *, level: float = 0.95, **options: Any
) -> Iterator[pd.DataFrame]:
    """The file's rows as they were typed, plus `predict_table`'s columns and "flags", in chunks.

    Columns are matched by name, and `options` are those of `read_table`. A row with a missing input has no
    prediction. Such rows, and those beyond what training covered, are flagged and warned of at the end.
    """
    findings = {flag: _Finding() for flag in _WARNINGS}
    with open_table(path, **options) as file:
        sources = _sources(model, file)
        for cells in file.chunks():
            X = _inputs(model, file, cells, sources)
            results, flagged = _predict(model, X, level)
            for flag, where in flagged.items():
                findings[flag].add(where)
            results[FLAGS] = _flags(flagged)
            yield pd.concat([making_room(cells, results.columns), results], axis=1)
    found = [finding.sentence(_WARNINGS[flag]) for flag, finding in findings.items() if finding.n_rows]
    for sentence in file.notes + found:
        warnings.warn(sentence, HpsearchWarning, stacklevel=2)


def read_inputs(model: "Surrogate", path: FilePath, **options: Any) -> pd.DataFrame:
    """The file's rows by line: the model's inputs, read as in training, and other columns as typed.

    `attrs["notes"]` says what was skipped or interpreted.
    """
    with open_table(path, **options) as file:
        sources = _sources(model, file)
        parts = [
            cells.drop(columns=list(sources.values())).join(_inputs(model, file, cells, sources))
            for cells in file.chunks()
        ]
    table = pd.concat(parts) if parts else pd.DataFrame()
    table.attrs["notes"] = file.notes
    return table


def _sources(model: "Surrogate", file: TableFile) -> dict[str, str]:
    """The file's column for each input of the model."""
    wanted = model.input_names_
    matches = {name: matching_names(file.names, name) for name in wanted}
    sources = {name: found[0] for name, found in matches.items() if len(found) == 1}
    sources = {name: source for name, source in sources.items() if source == name or source not in wanted}
    if not sources and not model.columns_.named and len(file.names) == len(wanted):
        file.notes.append("The model's inputs have no names, so the columns were taken in their order.")
        return dict(zip(wanted, file.names, strict=True))
    if lacking := [name for name in wanted if name not in sources]:
        raise InputError(
            f"The model needs {listed(lacking, most=30)}, which the table lacks. Its columns are "
            f"{listed(file.names, most=30)}. Add or rename them in the file, or with --names."
        )
    return sources


def _inputs(
    model: "Surrogate", file: TableFile, cells: pd.DataFrame, sources: dict[str, str]
) -> pd.DataFrame:
    """Each column read as the kind that it was in training, whatever it looks like here."""
    columns = model.columns_
    kinds = dict(zip(columns.names, columns.kinds, strict=True))
    measured = (cells[sources[name]] for name in kinds if kinds[name] != "category")
    values = file.notation.convert(measured, values_only=True)
    X = {}
    for name, levels in zip(columns.names, columns.levels, strict=True):
        if kinds[name] == "category":
            labels = file.notation.categories(cells[sources[name]], MISSING_AMONG_WORDS - set(levels))
            X[name] = _as_in_training(labels, levels)
        else:
            X[name] = values[sources[name]].replace([np.inf, -np.inf], np.nan)
    return pd.DataFrame(X)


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
    return min(number.readings.values(), key=abs) if number and is_bare else plain_spelling(label)


def _predict(
    model: "Surrogate", X: pd.DataFrame, level: float
) -> tuple[pd.DataFrame, dict[str, pd.DataFrame]]:
    """The predictions, and for each flag the cells that raise it."""
    gaps = X.isna()
    complete = X[~gaps.any(axis=1)]
    if complete.empty:  # a training row stands in, so that the columns are there
        results, outside = model.predict_table(model.training_data()[0].head(1), level).head(0), gaps & False
    else:
        results = model.predict_table(complete, level)
        outside = model.outside_range(complete).reindex(X.index, fill_value=False)
    is_category = model.columns_.categorical
    flagged = {_MISSING: gaps, _OUTSIDE: outside.loc[:, ~is_category], _UNSEEN: outside.loc[:, is_category]}
    return results.reindex(X.index), flagged


def _flags(flagged: dict[str, pd.DataFrame]) -> np.ndarray:
    flags = np.full(len(flagged[_MISSING]), "", dtype=object)
    for flag, where in flagged.items():
        raised, names = where.to_numpy(bool), where.columns.to_numpy(object)
        for row in np.flatnonzero(raised.any(axis=1)):
            flags[row] += f"{'; ' * bool(flags[row])}{flag}: {listed(names[raised[row]], str)}"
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


class _Finding:
    """The rows that raised one flag, in a size that does not grow with the file."""

    def __init__(self) -> None:
        self.n_rows = 0
        self._lines: list[int] = []
        self._names: dict[str, None] = {}

    def add(self, where: pd.DataFrame) -> None:
        lines = where.index[where.any(axis=1)]
        self.n_rows += len(lines)
        self._lines += lines[: _LINES_KEPT - len(self._lines)].tolist()
        self._names |= dict.fromkeys(where.columns[where.any()])

    def sentence(self, form: str) -> str:
        lines = lines_named(self._lines) + ", among others" * (self.n_rows > len(self._lines))
        return form.format(rows=counted(self.n_rows, "row"), names=listed(self._names), lines=lines)
