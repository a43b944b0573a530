"""What a structure search found, and how well the search itself does on rows it has not seen."""

from dataclasses import replace
from decimal import Decimal
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from hpsearch.checks import whole
from hpsearch.errors import InputError
from hpsearch.estimators.functional import FunctionalGPRegressor
from hpsearch.gp.trace import Step
from hpsearch.models.accuracy import explained_share
from hpsearch.models.evaluate import HeldOutScores
from hpsearch.models.training import require_aligned
from hpsearch.search.options import SearchOptions
from hpsearch.structure.colony import search_structures
from hpsearch.structure.problem import StructureProblem, folds_of
from hpsearch.structure.space import Structure
from hpsearch.text.wording import counted

if TYPE_CHECKING:
    import optuna

PROJECTION_COLUMNS = {"distance": "string", "dimension": "Int64", "basis": "string", "derivative": "Int64"}


class StructureSelection:
    """This is the result of `select_structure`.

    Attributes
    ----------
    model : FunctionalGPRegressor
        The best structure, fitted to all rows. It takes the whole table, and ignores what is off.
    structure : Structure
        That structure. It prints as a line of text, and `inputs` lists what is on.
    q2 : float
        The score that it won with. As the best of many, it flatters.
    criterion : str
        What `q2` measures.
    held_out_q2 : float
        The score to quote, on rows that the search never saw. It costs about five searches on first
        use.
    held_out : DataFrame
        The prediction of each row behind that score.
    log, failures : DataFrame
        One row for each structure that was scored, best first, and for each that could not be fitted.
    structures : list of Structure
        The structures of `log`, in its order.
    history : DataFrame
        One row for each trial, with its generation and its cost.
    study : optuna.Study
        One trial for each structure that was proposed.
    n_possible, n_explored : int
        The distinct structures that the constraints allow, and those that were scored.

    Examples
    --------
    >>> import hpsearch
    >>> X, y = hpsearch.problems.example(n=30)
    >>> found = hpsearch.select_structure(X, y, keep=["temperature"], n_trials=4)
    >>> found.n_explored, found.criterion
    (4, 'leave-one-out Q2')
    """

    def __init__(
        self, problem: StructureProblem, options: SearchOptions, colony: dict[str, Any], groups: Any
    ) -> None:
        self._problem, self._options, self._colony, self._groups = problem, options, colony, groups
        self._search = search_structures(problem, options, colony)
        self._trials: dict[Structure, tuple[int, Step]] = {}
        for number, step in enumerate(self._search.trace.steps):
            self._trials.setdefault(problem.structure_at(step.theta), (number, step))
        fitted = (structure for structure, (_, step) in self._trials.items() if "failure" not in step.attrs)
        self.structures = sorted(fitted, key=lambda structure: self._trials[structure][1].value)
        self.structure, self.q2 = self.structures[0], -self._search.best_value
        self.model = problem.fitted(self.structure)
        self.n_possible, self.n_explored = problem.space.count, len(self.structures)

    @property
    def study(self) -> "optuna.Study":
        """The Optuna study has one trial for each structure that was proposed."""
        return self._search.study

    @property
    def criterion(self) -> str:
        """This says what `q2` measures."""
        n_splits = len(self._problem.held_out)
        return f"Q2 over {counted(n_splits, 'hold-out split')}" if n_splits else "leave-one-out Q2"

    @cached_property
    def log(self) -> pd.DataFrame:
        """The log has a row for each structure that could be fitted, best first."""
        return self._table(self.structures, "q2").rename_axis("rank")

    @cached_property
    def failures(self) -> pd.DataFrame:
        """This has a row for each structure that could not be fitted, with the reason."""
        failed = [structure for structure, (_, step) in self._trials.items() if "failure" in step.attrs]
        return self._table(failed, "failure")

    @cached_property
    def history(self) -> pd.DataFrame:
        """This has a row for each trial: its generation, Q2, whether it is a repeat, and what it cost."""
        steps, size = self._search.trace.steps, self._problem.batch_size
        rows = [
            (
                number // size + 1,
                _q2_of(step),
                step.attrs.get("repeat", False),
                step.objective_seconds,
                step.sampler_seconds,
            )
            for number, step in enumerate(steps)
        ]
        columns = ["generation", "q2", "repeat", "objective_seconds", "sampler_seconds"]
        return pd.DataFrame(rows, columns=columns).rename_axis("trial")

    @cached_property
    def held_out(self) -> pd.DataFrame:
        """Each row is predicted by a whole new search that never saw it, in five folds.

        It is computed on first use, at about five times the cost of the search. The columns are measured,
        mean, std, lower, upper, fold and the structure that the fold chose.
        """
        data, parts = self._problem.data, []
        options = replace(self._options, n_trials=self._search.n_evaluations, timeout=None, storage=None)
        for fold, split in enumerate(folds_of(data, self._groups, options.seed)):
            chosen = StructureSelection(self._problem.within(split.train), options, self._colony, None)
            predictions = HeldOutScores(chosen.model.fits_[0], data.take(split.test)).predictions
            parts.append(
                pd.DataFrame(predictions, split.test).assign(fold=fold, structure=str(chosen.structure))
            )
        return pd.concat(parts).sort_index()

    @property
    def held_out_q2(self) -> float:
        """This is the score to quote. Each fold learns from fewer rows, so it errs on the low side."""
        return explained_share(*self.held_out[["measured", "mean"]].to_numpy().T)

    def estimator(self, rank: int = 0) -> FunctionalGPRegressor:
        """Give a structure as an estimator that is not yet fitted.

        Parameters
        ----------
        rank : int, default 0
            The row of `log`, where 0 is the best structure.

        Returns
        -------
        FunctionalGPRegressor
            The estimator.

        Examples
        --------
        >>> import hpsearch
        >>> X, y = hpsearch.problems.example(n=30)
        >>> found = hpsearch.select_structure(X, y, keep=["temperature"], n_trials=4)
        >>> runner_up = found.estimator(rank=1).fit(X, y)
        """
        if not whole(0, self.n_explored - 1).admits(rank):
            raise InputError(f"rank must be a row of the log, from 0 to {self.n_explored - 1}; got {rank!r}.")
        return self._problem.estimator(self.structures[rank])

    def refit(self, X: Any, y: Any, rank: int = 0, noise_variance: Any = None) -> FunctionalGPRegressor:
        """Fit a structure to other rows of the same columns.

        Parameters
        ----------
        X, y : array-like
            The rows, as for `select_structure`.
        rank : int, default 0
            The row of `log`, where 0 is the best structure.
        noise_variance : float or array of shape (n_rows,), optional
            A known error variance for each row.

        Returns
        -------
        FunctionalGPRegressor
            The fitted model.

        Examples
        --------
        >>> import hpsearch
        >>> X, y = hpsearch.problems.example(n=30)
        >>> found = hpsearch.select_structure(X, y, keep=["temperature"], n_trials=4)
        >>> len(found.refit(*hpsearch.problems.example(n=50)).loo())
        50
        """
        require_aligned(X, y)
        columns, encoded = self.model.columns_.admit(X)
        return self.estimator(rank).fit(columns.decode(encoded), y, noise_variance)

    def summary(self) -> str:
        """Describe the choice and both its scores. This computes `held_out`.

        Returns
        -------
        str
            A few lines of text.

        Examples
        --------
        >>> import hpsearch
        >>> X, y = hpsearch.problems.example(n=30)
        >>> found = hpsearch.select_structure(X, y, keep=["temperature"], n_trials=4)
        >>> print(found.summary())
        Chosen: ...
        """
        unused = [name for name in self._problem.inputs if name not in self.structure.inputs]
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
        space, steps = self._problem.space, [self._trials[structure][1] for structure in structures]
        table: dict[str, Any] = {verdict: [step.attrs.get("failure", -step.value) for step in steps]}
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
        table["trial"] = [self._trials[structure][0] for structure in structures]
        table["seconds"] = [step.objective_seconds for step in steps]
        return pd.DataFrame(table)


def _q2_of(step: Step) -> float:
    return np.nan if "failure" in step.attrs else -step.value
