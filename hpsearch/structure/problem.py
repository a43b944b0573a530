"""The choice of a structure as a problem for any black-box sampler, scored by Q2."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from hpsearch.errors import InputError
from hpsearch.estimators.base import options_of, spec_of
from hpsearch.estimators.catalogue import with_options
from hpsearch.estimators.fitted_attributes import with_fits
from hpsearch.estimators.functional import FunctionalGPRegressor
from hpsearch.gp.problem import Array, Parameter, Problem, Value
from hpsearch.models.evaluate import evaluate
from hpsearch.models.fit import fit
from hpsearch.models.training import Training
from hpsearch.structure.space import Structure, StructureSpace
from hpsearch.tables.splits import Rows, Split, Splits

N_GENERATIONS = 15


class StructureProblem(Problem):
    """A structure is scored by leave-one-out, or on the `held_out` test rows of some splits."""

    is_differentiable = False

    def __init__(
        self,
        space: StructureSpace,
        template: FunctionalGPRegressor,
        inputs: list[str],
        data: Training,
        held_out: list[Rows],
        generation_size: int,
    ) -> None:
        """The `inputs` are every scalar and curve of the table."""
        parameters = list(space.parameters())
        super().__init__(parameters, len(data.y), "maximize")
        self.space, self.template, self.inputs, self.data, self.held_out = (
            space,
            template,
            inputs,
            data,
            held_out,
        )
        self._fixed = {p.name: p.value_of(p.start) for p in parameters if p.fixed}
        self.n_points, self.batch_size = space.count, generation_size
        self.default_trials = N_GENERATIONS * generation_size

    def suggest(self, ask: Callable[[Parameter], Any]) -> Array:
        by_name, params = {p.name: p for p in self.parameters}, {}

        def decide(name: str) -> Any:
            if name in by_name:
                params[name] = ask(by_name[name])
            return params.get(name, self._fixed.get(name))

        self.space.structure(decide)
        return np.where([name in params for name in by_name], self.theta_of(params), np.nan)

    def structure_at(self, theta: Array) -> Structure:
        return self.space.structure((self._fixed | self.params_of(theta)).__getitem__)

    def evaluate(self, theta: Array) -> Value:
        structure = self.structure_at(theta)
        attrs = {"structure": str(structure)}
        try:
            q2 = self._q2(structure)
        except (
            ArithmeticError,
            ValueError,
            MemoryError,
        ) as error:  # one bad structure must not end the search
            return Value(math.inf, attrs | {"failure": str(error) or type(error).__name__})
        return (
            Value(-q2, attrs)
            if np.isfinite(q2)
            else Value(math.inf, attrs | {"failure": "Its predictions are not finite."})
        )

    def estimator(self, structure: Structure) -> FunctionalGPRegressor:
        used = set(structure.inputs)
        return with_options(
            self.template,
            kernel=structure.kernel,
            distance={name: p.distance for name, p in structure.curves},
            dimension={name: p.dimension for name, p in structure.curves},
            basis={name: p.basis for name, p in structure.curves if p.basis},
            derivative={name: p.derivative for name, p in structure.curves},
            ignore=[name for name in self.inputs if name not in used],
        )

    def fitted(self, structure: Structure) -> FunctionalGPRegressor:
        """Fit rows that are encoded already, since reading a wide table costs as much as a small fit."""
        model = self.estimator(structure)
        return with_fits(model, [fit(spec_of(model), self.data, options_of(model))])

    def within(self, rows: Rows) -> "StructureProblem":
        """Return the problem that knows only `rows`. Each split keeps its test rows that are among them."""
        data = self.data.subset(rows)
        splits = [np.flatnonzero(np.isin(rows, test)) for test in self.held_out]
        held_out = [test for test in splits if _can_score(data, test)]
        return StructureProblem(self.space, self.template, self.inputs, data, held_out, self.batch_size)

    def _q2(self, structure: Structure) -> float:
        if not self.held_out:
            return self.fitted(structure).loo_q2_
        model, rows = self.estimator(structure), np.arange(len(self.data.y))
        splits = (Split(np.delete(rows, test), test) for test in self.held_out)
        return float(
            np.mean([evaluate(spec_of(model), self.data, split, options_of(model)).q2 for split in splits])
        )


def folds_of(data: Training, groups: Any, seed: int, count: int = 0) -> list[Split]:
    """Rows with the same inputs, or of one group, stay together. By default each row is tested once."""
    splits = Splits(data.columns.decode(data.X), groups, seed)
    return [splits[repeat] for repeat in range(count or splits.n_folds)]


def validation_rows(validation: Any, data: Training, groups: Any, seed: int) -> list[Rows]:
    """Return the test rows of each split that `validation` describes."""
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
