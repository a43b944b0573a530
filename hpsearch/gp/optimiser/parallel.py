"""Independent descents, run in turn or side by side, with the same steps either way."""

import math
import time
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, TypeVar

from hpsearch.gp.problem import Array
from hpsearch.gp.trace import Step, Trace

Spread = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]
"""`map`, or a parallel stand-in for it."""

Result = TypeVar("Result")


def run_each(
    descent: Callable[[Trace, Array], Result], thetas: Sequence[Array], trace: Trace, spread: Spread
) -> list[Result]:
    """`descent` must return when its trace is spent."""
    if spread is map or len(thetas) < 2 or trace.spent or math.isfinite(trace.max_evaluations):
        return [descent(trace, theta) for theta in thetas]  # a count can only be shared out in turn
    # Wall-clock time, since a worker's monotonic clock need not agree with this one.
    deadline = time.time() + trace.deadline - time.monotonic()
    results = []
    for result, steps in spread(partial(_apart, descent, deadline), thetas):
        trace.adopt(steps)
        results.append(result)
    return results


def _apart(
    descent: Callable[[Trace, Array], Result], deadline: float, theta: Array
) -> tuple[Result, list[Step]]:
    trace = Trace(timeout=deadline - time.time())
    return descent(trace, theta), trace.steps
