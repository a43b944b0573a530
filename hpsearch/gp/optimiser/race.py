"""Multi-start descent, with the starts raced on growing subsets of the rows."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress

from hpsearch.gp.optimiser.starts import random_starts
from hpsearch.gp.optimiser.trust_region import descend
from hpsearch.gp.problem import Array, Problem
from hpsearch.gp.trace import BudgetSpent, Trace


def multistart(
    problem: Problem,
    trace: Trace,
    *,
    starts: Sequence[Array] = (),
    n_restarts: int | None = None,
    tol: float | None = None,
    seed: int = 0,
    spread: Callable[..., Iterable] = map,
) -> None:
    count = problem.default_restarts if n_restarts is None else n_restarts
    with suppress(BudgetSpent):
        for theta in [*starts, problem.start, *random_starts(problem, count, seed)]:
            descend(problem, trace, theta, 0.02 if tol is None else tol)
