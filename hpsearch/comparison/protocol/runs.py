"""A run is one method's search on one split, with what it cost, and how well it predicts the rows held
out.
"""

import contextlib
import math
import time
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone

from hpsearch.comparison.execution.task import Outcome
from hpsearch.comparison.protocol.dataset import Dataset
from hpsearch.comparison.protocol.methods import Method, with_options
from hpsearch.comparison.protocol.scores import rmse, score
from hpsearch.comparison.result import COSTS
from hpsearch.data.splits import Split
from hpsearch.estimators.surrogate import Surrogate
from hpsearch.gp.trace import clock
from hpsearch.search.checkpoints import Checkpointer
from hpsearch.search.result import Search

Point = tuple[int, float, float]
"""A point of an anytime curve holds the evaluations and seconds spent, and the held-out RMSE of the best
trial so far.
"""

MAX_CURVE_POINTS = 16
CURVE_SECONDS = 2.0
WARM_UP = {"n_trials": 12, "timeout": 0.2}  # enough trials to get past a sampler's random start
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
        split = self.split(data)
        train, test = data.take(split.train), data.take(split.test)
        model = self.estimator(data)
        warm_up(model, *train, key=self.method.key)
        started = time.monotonic()
        model.fit(*train, checkpointer=checkpointer)
        out_of_time = self.timeout is not None and time.monotonic() - started > self.timeout
        scores, predictions = score(model, *test)
        if not np.isfinite(scores["rmse"]):
            return Outcome(failure="Its predictions of the held-out rows are not finite.")
        scales = zip(model.input_names_, model.length_scales_.tolist(), strict=True)
        details: dict[str, Any] = {"length_scales": dict(scales), "out_of_time": out_of_time}
        search = getattr(model, "search_", None)
        if search is None:  # a target that is constant in training needs none
            scores |= dict.fromkeys(COSTS, 0)
        else:
            scores |= {figure: getattr(search, figure) for figure in (*COSTS, "best_value")}
            patience = max(search.seconds, CURVE_SECONDS) if self.timeout is None else self.timeout / 4
            curve = _earlier_points(model, train, test, patience) + _last_points(search, scores["rmse"])
            details |= {"curve": curve, "notes": search.notes}
        return Outcome(scores, details, {"row": split.test, **predictions})

    def split(self, data: Dataset) -> Split:
        split = data.split(self.repeat, self.max_settings)
        return Split(np.setdiff1d(split.train, self.outliers), split.test)

    def estimator(self, data: Dataset) -> Surrogate:
        """An estimator that asks for the logarithm keeps it, so that the transform can be compared too."""
        own_log = getattr(self.method.model, "target_transform", None) == "log"
        return self.method.estimator(
            n_trials=self.n_trials,
            timeout=self.timeout,
            target_transform="log" if own_log else self.target_transform,
            random_state=data.seed_of(self.repeat),
        )


def warm_up(estimator: Surrogate, X: Any, y: Any, *, key: object) -> None:
    """Pay for imports and first calls on a few rows, once per process and `key`, so that no search does."""
    if key not in _warm:
        _warm.add(key)
        few = slice(None, None, math.ceil(len(y) / WARM_UP_ROWS))
        with contextlib.suppress(Exception):  # if it matters, the real fit will say so
            with_options(clone(estimator), **WARM_UP).fit(X[few], y[few])


def at_params(model: Surrogate, params: dict[str, float]) -> Surrogate:
    """Return an unfitted copy that takes `params` as they are."""
    return clone(model).set_params(start_from=params, sampler=None)


def _earlier_points(model: Surrogate, train: tuple, test: tuple, patience: float) -> list[Point]:
    """Return a point for each new best before the last, evenly thinned if many, or if they would outlast
    `patience`.
    """
    *earlier, _ = model.search_.improvements()

    def point(position: int) -> Point:
        evaluations, seconds, params = earlier[position]
        predicted = at_params(model, params).fit(*train).predict(test[0])
        return evaluations, seconds, rmse(test[1].to_numpy(), predicted)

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
