"""A run is one method's search on one split, with its cost and its accuracy on the rows held out."""

import contextlib
import math
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from hpsearch.comparison.execution.task import Outcome
from hpsearch.comparison.protocol.dataset import Dataset
from hpsearch.comparison.protocol.methods import Method
from hpsearch.comparison.result import COSTS
from hpsearch.errors import InputError
from hpsearch.estimators.auto import AutoGPRegressor
from hpsearch.estimators.base import BaseRegressor, options_of, spec_of
from hpsearch.gp.trace import clock
from hpsearch.models.evaluate import evaluate
from hpsearch.models.fit import fit
from hpsearch.models.result import FitResult
from hpsearch.models.spec import Spec
from hpsearch.models.training import Training
from hpsearch.search.checkpoints import Checkpointer
from hpsearch.search.options import SearchOptions
from hpsearch.search.result import Search
from hpsearch.tables.splits import MIN_TRAINING_ROWS, Split

Point = tuple[int, float, float]
"""A point of an anytime curve holds the evaluations and seconds spent, and the held-out RMSE of the best
trial so far.
"""

MAX_CURVE_POINTS = 16
CURVE_SECONDS = 2.0
WARM_UP_TRIALS = 12  # enough to get past a sampler's random start
WARM_UP_SECONDS = 0.2
WARM_UP_ROWS = 20

_warm: set[object] = set()


@dataclass(frozen=True)
class Run:
    """A run searches one split. With `repeat=None` it describes the final fit, on all rows."""

    method: Method
    repeat: int | None
    n_trials: int | None
    max_settings: int | None
    timeout: float | None
    target_transform: str | None = None
    outliers: tuple[int, ...] = ()

    def __call__(self, data: Dataset, checkpointer: Checkpointer) -> Outcome:
        split, model, table = self.split(data), self.estimator(data), self.table(data)
        if len(split.train) < MIN_TRAINING_ROWS and data.table.gaps is not None:
            raise InputError(
                "Too few rows have every input. Only the automatic model learns from the others."
            )
        spec, options = spec_of(model), options_of(model)
        warm_up(spec, table.take(split.train), options, key=self.method.key)
        started = time.monotonic()
        found = evaluate(spec, table, split, replace(options, checkpointer=checkpointer))
        out_of_time = self.timeout is not None and time.monotonic() - started > self.timeout
        scores, search = found.scores | costs_of(found.fit), found.fit.search
        if not np.isfinite(scores["rmse"]):
            return Outcome(failure="Its predictions of the held-out rows are not finite.")
        scales = zip(data.table.columns.names, found.fit.length_scales.tolist(), strict=True)
        details: dict[str, Any] = {"length_scales": dict(scales), "out_of_time": out_of_time}
        if search is not None and self.method.is_automatic:  # no one trial of its search is the model
            details["curve"] = [(search.n_evaluations, search.seconds, scores["rmse"])]
        elif search is not None:

            def error_at(params: dict[str, Any]) -> float:
                return evaluate(spec, table, split, replace(options, sampler=None, start=params)).rmse

            patience = max(search.seconds, CURVE_SECONDS) if self.timeout is None else self.timeout / 4
            curve = _earlier_points(search, error_at, patience) + _last_points(search, scores["rmse"])
            details |= {"curve": curve, "notes": search.notes}
        predictions = {name: column for name, column in found.predictions.items() if name != "std"}
        return Outcome(scores, details, {"row": split.test, **predictions})

    def split(self, data: Dataset) -> Split:
        split = data.split(self.repeat, self.max_settings)
        train = split.train if self.method.is_automatic else data.complete(split.train)
        return Split(np.setdiff1d(train, self.outliers), split.test)

    def table(self, data: Dataset) -> Training:
        return data.table if self.method.is_automatic else data.filled

    def estimator(self, data: Dataset) -> BaseRegressor:
        """An estimator that asks for a transform keeps it, so that the transform can be compared too."""
        own = getattr(self.method.model, "target_transform", None)
        is_own = own != "auto" and (own is not None or isinstance(self.method.model, AutoGPRegressor))
        return self.method.estimator(
            n_trials=self.n_trials,
            timeout=self.timeout,
            target_transform=own if is_own else self.target_transform,
            random_state=data.seed_of(self.repeat),
        )


def costs_of(fit: FitResult) -> dict[str, float]:
    """Return what the search cost and the value that it reached. A constant target needs no search."""
    if fit.search is None:
        return dict.fromkeys(COSTS, 0) | {"best_value": math.nan}
    return {figure: getattr(fit.search, figure) for figure in (*COSTS, "best_value")}


def warm_up(spec: Spec, rows: Training, options: SearchOptions, *, key: object) -> None:
    """Pay for imports and first calls on a few rows, once per process and `key`, so that no search does."""
    if key not in _warm:
        _warm.add(key)
        few = rows.subset(np.arange(0, len(rows.y), math.ceil(len(rows.y) / WARM_UP_ROWS)))
        with contextlib.suppress(Exception):  # if it matters, the real fit will say so
            fit(spec, few, replace(options, n_trials=WARM_UP_TRIALS, timeout=WARM_UP_SECONDS))


def _earlier_points(
    search: Search, error_at: Callable[[dict[str, Any]], float], patience: float
) -> list[Point]:
    """Return a point for each new best before the last, thinned if they are many or outlast `patience`."""
    *earlier, _ = search.improvements()

    def point(position: int) -> Point:
        evaluations, seconds, params = earlier[position]
        return evaluations, seconds, error_at(params)

    if not earlier:
        return []
    started, first = clock(), point(0)
    affordable = int(patience / max(clock() - started, 1e-9))
    positions = np.linspace(0, len(earlier) - 1, min(len(earlier), MAX_CURVE_POINTS, affordable))
    return [first, *(point(round(position)) for position in positions[1:])]


def _last_points(search: Search, error: float) -> list[Point]:
    """Return the points of the best trial, and of the end of the search if that came later."""
    evaluations, seconds, _ = search.improvements()[-1]
    end = [(search.n_evaluations, search.seconds, error)] if evaluations < search.n_evaluations else []
    return [(evaluations, seconds, error), *end]
