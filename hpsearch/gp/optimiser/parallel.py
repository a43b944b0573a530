"""Independent descents, run in turn or side by side, with the same steps either way."""

import math
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

from hpsearch.gp.problem import Array
from hpsearch.gp.trace import BudgetSpent, Step, Trace

Spread = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]
"""`map`, or a parallel stand-in for it."""

Result = TypeVar("Result")


def run_each(
    descent: Callable[[Trace, Array], Result], thetas: Sequence[Array], trace: Trace, spread: Spread
) -> list[Result]:
    if spread is map or len(thetas) < 2:
        return [descent(trace, theta) for theta in thetas]
    # Wall-clock time, since a worker's monotonic clock need not agree with this one.
    deadline = time.time() + trace.deadline - time.monotonic()
    results = []
    for result, steps in spread(partial(_apart, descent, trace.max_evaluations, deadline), thetas):
        trace.adopt(steps)
        if not result:
            raise BudgetSpent
        results += result
    return results


def _apart(
    descent: Callable[[Trace, Array], Result], budget: float, deadline: float, theta: Array
) -> tuple[list[Result], list[Step]]:
    trace = Trace(int(budget) if math.isfinite(budget) else None, deadline - time.time())
    with suppress(BudgetSpent):
        return [descent(trace, theta)], trace.steps
    return [], trace.steps
