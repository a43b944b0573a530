"""What the estimators share that do part of their work before their one search."""

import copy
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

from hpsearch.gp.problem import Problem
from hpsearch.gp.trace import clock
from hpsearch.models.fitted import Learned
from hpsearch.models.tuning import BUDGET, seed_of
from hpsearch.search import samplers
from hpsearch.search.run import check_budget

Estimator = TypeVar("Estimator")


@dataclass
class Groundwork:
    seconds: float = 0.0

    def charged_to(self, learned: Learned) -> Learned:
        """Counted as the sampler's time before the first trial, so that a comparison sees the whole cost."""
        assert learned.search is not None
        learned.search.trace.steps[0].sampler_seconds += self.seconds
        return learned


@contextmanager
def groundwork(estimator: Any) -> Iterator[Groundwork]:
    """Times the work before a search, having refused any option that the search would refuse."""
    check_budget(seed=seed_of(copy.deepcopy(estimator.random_state)))
    check_budget(**{name: getattr(estimator, name, None) for name in BUDGET})
    if estimator.sampler is not None:
        samplers.check(estimator.sampler)
    work, started = Groundwork(), clock()
    yield work
    work.seconds = clock() - started


def variant(estimator: Estimator, **options: Any) -> Estimator:
    """A shallow copy with other options, for one stage."""
    other = copy.copy(estimator)
    vars(other).update(options)
    return other


def trying_start(estimator: Any, problem: Problem) -> Any:
    """A black-box sampler would not try the problem's own start, which here is known to be a good one."""
    if estimator.start_from is not None or samplers.follows_gradients(estimator.sampler):
        return estimator
    return variant(estimator, start_from=problem.params_of(problem.start))


def on_half_time(estimator: Any) -> Any:
    """The groundwork and the search each get half of a `timeout`."""
    return variant(estimator, timeout=estimator.timeout and estimator.timeout / 2)
