"""What a structure search found, and how well the search itself does on rows it has not seen."""

from dataclasses import replace
from decimal import Decimal
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from hpsearch.checks import whole
from hpsearch.errors import InputError
from hpsearch.models.functional import FunctionalGPRegressor
from hpsearch.models.structure.exploration import Exploration
from hpsearch.models.structure.fitness import folds_of, q2
from hpsearch.models.structure.space import Structure
from hpsearch.models.training import require_aligned
from hpsearch.wording import counted

PROJECTION_COLUMNS = {"distance": "string", "dimension": "Int64", "basis": "string", "derivative": "Int64"}


class StructureSelection:
    """The result of `select_structure`.

    model: the best structure, fitted to all rows. It takes the whole table, and ignores what is off.
    structure, q2: that structure and the score it won with. As the best of many, the score flatters.
    structures: all that could be fitted, in the order of `log`.
    study: the Optuna study, with one trial for each structure proposed.
    n_possible, n_explored: the distinct structures that the constraints allow, and that were scored.
    """

    def __init__(self, exploration: Exploration, groups: Any) -> None:
        self._exploration, self._plan, self._groups = exploration, exploration.plan, groups
        self.model = exploration.best_model()
        self.structures = exploration.ranked()
        self.structure = self.structures[0]
        self.q2 = exploration.outcomes[self.structure].q2
        self.study = exploration.study
        self.n_possible, self.n_explored = self._plan.space.count, len(self.structures)

    @property
    def criterion(self) -> str:
        """What `q2` measures."""
        n_splits = len(self._plan.fitness.held_out)
        return f"Q2 over {counted(n_splits, 'hold-out split')}" if n_splits else "leave-one-out Q2"

    @cached_property
    def log(self) -> pd.DataFrame:
        """One row for each structure that could be fitted, best first."""
        return self._table(self.structures, "q2").rename_axis("rank")

    @cached_property
    def failures(self) -> pd.DataFrame:
        """One row for each structure that could not, with the reason."""
        failed = [structure for structure, outcome in self._exploration.outcomes.items() if outcome.failure]
        return self._table(failed, "failure")

    @cached_property
    def history(self) -> pd.DataFrame:
        """One row for each trial: its generation, Q2, whether it repeats a structure, and what it cost."""
        trials = self._exploration.trials
        attrs = ["repeat", "objective_seconds", "sampler_seconds"]
        table = pd.DataFrame([trial.user_attrs for trial in trials], columns=attrs).rename_axis("trial")
        table.insert(0, "q2", np.array([trial.value for trial in trials], dtype=float))
        table.insert(0, "generation", table.index // self._exploration.generation_size + 1)
        return table

    @cached_property
    def held_out(self) -> pd.DataFrame:
        """Each row as predicted by a whole new search that never saw it, in five folds.

        Computed on first use, at about five times the cost of the search. The columns are measured, mean,
        std, lower, upper, fold and the structure that the fold chose.
        """
        plan, data, parts = self._plan, self._plan.fitness.data, []
        for fold, split in enumerate(folds_of(data, self._groups, plan.seed)):
            search = Exploration(
                replace(plan, fitness=plan.fitness.within(split.train)), self._exploration.n_workers
            )
            search.run(len(self._exploration.trials))
            table = search.best_model().predict_table(data.columns.decode(data.X[split.test]))
            table = table.set_axis(["mean", "std", "lower", "upper"], axis=1).set_axis(split.test)
            table.insert(0, "measured", data.y[split.test])
            parts.append(table.assign(fold=fold, structure=str(search.ranked()[0])))
        return pd.concat(parts).sort_index()

    @property
    def held_out_q2(self) -> float:
        """Of `held_out`: the score to quote. Each fold learns from fewer rows, so it errs on the low side."""
        return q2(*self.held_out[["measured", "mean"]].to_numpy().T)

    def estimator(self, rank: int = 0) -> FunctionalGPRegressor:
        """The structure in this row of `log`, not yet fitted."""
        if not whole(0, self.n_explored - 1).admits(rank):
            raise InputError(f"rank must be a row of the log, from 0 to {self.n_explored - 1}; got {rank!r}.")
        return self._plan.fitness.estimator(self.structures[rank])

    def refit(self, X: Any, y: Any, rank: int = 0, noise_variance: Any = None) -> FunctionalGPRegressor:
        """The structure in this row of `log`, fitted to other rows of the same columns."""
        require_aligned(X, y)
        columns, encoded = self.model.columns_.admit(X)
        return self.estimator(rank).fit(columns.decode(encoded), y, noise_variance)

    def summary(self) -> str:
        """The choice and both its scores in a few lines. This computes `held_out`."""
        unused = [name for name in self._plan.fitness.inputs if name not in self.structure.inputs]
        possible = f"{self.n_possible:,}" if self.n_possible < 1e12 else f"{Decimal(self.n_possible):.2g}"
        lines = [
            f"Chosen: {self.structure}",
            f"  left out: {', '.join(unused) or 'nothing'}",
            f"  scored {self.n_explored:,} of {possible} possible structures; {len(self.failures):,} failed",
            f"  {self.criterion} {self.q2:.4f}: the best of those, so it flatters",
            f"  {self._held_out_line()}",
        ]
        return "\n".join(lines)

    def __repr__(self) -> str:
        return f"<StructureSelection: {self.structure}; {self.criterion} {self.q2:.4f}>"

    def _held_out_line(self) -> str:
        try:
            errors = self.held_out["measured"] - self.held_out["mean"]
        except InputError as error:
            return f"no held-out score, as a fold leaves too little to learn from. {error}"
        rmse = (errors**2).mean() ** 0.5
        return f"held-out Q2 {self.held_out_q2:.4f}, RMSE {rmse:.4g}: on rows the searches never saw"

    def _table(self, structures: list[Structure], verdict: str) -> pd.DataFrame:
        space, outcomes = self._plan.space, [self._exploration.outcomes[s] for s in structures]
        table: dict[str, Any] = {verdict: [getattr(outcome, verdict) for outcome in outcomes]}
        for name in space.scalars:
            table[f"input[{name}]"] = [name in structure.scalars for structure in structures]
        for name in space.curves:
            projections = [dict(structure.curves).get(name) for structure in structures]
            table[f"input[{name}]"] = [projection is not None for projection in projections]
            for part, dtype in PROJECTION_COLUMNS.items():
                table[f"{part}[{name}]"] = pd.array(
                    [getattr(p, part, None) for p in projections], dtype=dtype
                )
        table["kernel"] = [str(structure.kernel) for structure in structures]
        table["trial"] = [self._exploration.first_trial[structure] for structure in structures]
        table["seconds"] = [outcome.seconds for outcome in outcomes]
        return pd.DataFrame(table)
