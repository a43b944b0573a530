"""Independent descents, run in turn or side by side, with the same steps either way."""

import math
import time
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, TypeVar

from hpsearch.gp.problem import Array
from hpsearch.gp.trace import Step, Trace

Mapper = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]
"""A mapper is `map`, or one that works in parallel."""

Result = TypeVar("Result")


def run_each(
    descent: Callable[[Trace, Array], Result], thetas: Sequence[Array], trace: Trace, mapper: Mapper
) -> list[Result]:
    """`descent` must return when its trace is spent."""
    if mapper is map or len(thetas) < 2 or trace.spent or math.isfinite(trace.max_evaluations):
        return [descent(trace, theta) for theta in thetas]  # a count can only be shared out in turn
    results = []
    for result, steps in mapper(partial(_apart, descent, trace.wall_deadline), thetas):
        trace.adopt(steps)
        results.append(result)
    return results


def _apart(
    descent: Callable[[Trace, Array], Result], deadline: float, theta: Array
) -> tuple[Result, list[Step]]:
    trace = Trace(timeout=deadline - time.time())
    return descent(trace, theta), trace.steps
