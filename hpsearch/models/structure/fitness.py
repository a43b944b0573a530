"""Fit one structure and score it by Q2, from leave-one-out residuals or from hold-out splits."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.base import clone

from hpsearch.data.splits import Rows, Split, Splits
from hpsearch.errors import InputError
from hpsearch.gp.threads import threads_for
from hpsearch.gp.trace import clock
from hpsearch.models.functional import FunctionalGPRegressor
from hpsearch.models.structure.space import Structure
from hpsearch.models.training import Training


@dataclass(frozen=True)
class Outcome:
    q2: float = np.nan
    failure: str | None = None
    seconds: float = 0.0
    model: FunctionalGPRegressor | None = None
    """If the score came from a fit to all rows."""


@dataclass(frozen=True)
class Fitness:
    template: FunctionalGPRegressor
    inputs: list[str]
    """Every scalar and curve of the table."""
    data: Training
    target: str
    held_out: list[Rows]
    """The test rows of each split; none for leave-one-out."""

    def estimator(self, structure: Structure) -> FunctionalGPRegressor:
        used = set(structure.inputs)
        return clone(self.template).set_params(
            kernel=structure.kernel,
            distance={name: p.distance for name, p in structure.curves},
            dimension={name: p.dimension for name, p in structure.curves},
            basis={name: p.basis for name, p in structure.curves if p.basis},
            derivative={name: p.derivative for name, p in structure.curves},
            ignore=[name for name in self.inputs if name not in used],
        )

    def fitted(self, structure: Structure, rows: Rows | None = None) -> FunctionalGPRegressor:
        """On rows that are encoded already: reading a wide table costs as much as a small fit."""
        model = self.estimator(structure)
        model._adopt([model._fitted(self.data if rows is None else self.data.take(rows))], [self.target])
        return model

    def __call__(self, structure: Structure) -> Outcome:
        started = clock()
        try:
            model = None if self.held_out else self.fitted(structure)
            score = model.q2_ if model else np.mean([self._q2_on(structure, test) for test in self.held_out])
        except (
            ArithmeticError,
            ValueError,
            MemoryError,
        ) as error:  # one bad structure must not end the search
            return Outcome(failure=str(error) or type(error).__name__, seconds=clock() - started)
        if not np.isfinite(score):
            return Outcome(failure="Its predictions are not finite.", seconds=clock() - started)
        return Outcome(float(score), None, clock() - started, model)

    def _q2_on(self, structure: Structure, test: Rows) -> float:
        (fit,) = self.fitted(structure, np.delete(np.arange(len(self.data.y)), test)).fits_
        with threads_for(len(self.data.y)):
            mean, variance = fit.posterior.moments(self.data.X[test])
        return q2(self.data.y[test], fit.mean_and_std(mean, variance + fit.posterior.noise_variance, 0.0)[0])

    def within(self, rows: Rows) -> "Fitness":
        """Knowing only `rows`. Each split keeps those of its test rows that are among them."""
        data = self.data.take(rows)
        data = replace(data, columns=data.columns.spanning(data.X))
        splits = [np.flatnonzero(np.isin(rows, test)) for test in self.held_out]
        return replace(self, data=data, held_out=[test for test in splits if _can_score(data, test)])


def q2(measured: np.ndarray, predicted: np.ndarray) -> float:
    return float(1 - np.mean((measured - predicted) ** 2) / measured.var())


def folds_of(data: Training, groups: Any, seed: int, count: int = 0) -> list[Split]:
    """Rows with the same inputs, or of one group, stay together. By default each row is tested once."""
    splits = Splits(data.columns.decode(data.X), groups, seed)
    return [splits[repeat] for repeat in range(count or splits.n_folds)]


def validation_rows(validation: Any, data: Training, groups: Any, seed: int) -> list[Rows]:
    """The test rows of each split that `validation` describes."""
    n_rows = len(data.y)
    if groups is not None and np.shape(groups) != (n_rows,):
        raise InputError(f"groups must hold one label for each of the {n_rows} rows.")
    if validation is None and groups is None:
        return []
    if validation is None or (isinstance(validation, int | np.integer) and validation >= 1):
        tests = [split.test for split in folds_of(data, groups, seed, int(validation or 0))]
    else:
        listed = list(validation) if np.iterable(validation) else []
        several = listed and all(map(np.iterable, listed))
        tests = [_positions(rows, n_rows) for rows in (listed if several else [listed or validation])]
    if not all(_can_score(data, test) for test in tests):
        raise InputError(
            "Each validation split must hold out rows whose targets differ, and leave 2 to learn from. "
            "Hold out other rows, or use leave-one-out (no validation= and no groups=)."
        )
    return tests


def _positions(rows: Any, n_rows: int) -> Rows:
    given = np.asarray(rows)
    if given.dtype == bool and given.shape == (n_rows,):
        return np.flatnonzero(given)
    if given.ndim != 1 or given.dtype.kind not in "iu" or not np.isin(given, np.arange(n_rows)).all():
        raise InputError(
            f"validation takes a number of splits, the positions (0 to {n_rows - 1}) of the rows "
            f"to hold out, or a list of such positions for each split; got {rows!r}."
        )
    return np.unique(given)


def _can_score(data: Training, test: Rows) -> bool:
    return 2 <= len(test) <= len(data.y) - 2 and not data.take(test).is_flat
