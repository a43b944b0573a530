"""The record of a search: every evaluation, what it cost, and the budget that ends it."""

import math
import sys
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from hpsearch.gp.problem import Array, Evaluation, Problem, Value

# Cost is processor time: waiting for a core that another worker holds is not the method's fault.
# Work that is held to one thread sets `time.thread_time`, which leaves out a worker's own threads too.
timer: ContextVar[Callable[[], float]] = ContextVar("timer", default=time.process_time)


def clock() -> float:
    """Read the clock by which every cost is measured, in seconds.

    Windows advances its processor clocks only every 15.6 ms, which is longer than many a whole search,
    so elapsed time takes their place there.
    """
    return time.perf_counter() if sys.platform == "win32" else timer.get()()


class BudgetSpent(Exception):
    """This is raised through an optimiser's loop when it may evaluate no more."""


@dataclass
class Step:
    """A step is one evaluation, which becomes one trial."""

    theta: Array
    value: float
    rows: int | None = None
    """Set when only a subset of the rows was scored: such a value compares with no other."""
    objective_seconds: float = 0.0
    sampler_seconds: float = 0.0
    differentiated: bool = False
    gradient: Array | None = None
    curvature: Array | None = None
    attrs: dict[str, Any] = field(default_factory=dict)

    def is_at(self, theta: Array, rows: int | None) -> bool:
        return self.rows == rows and np.allclose(self.theta, theta, rtol=0, atol=1e-9, equal_nan=True)


class Trace:
    """A trace evaluates on a search's behalf, keeping the steps and the budget.

    A search is resumed by running it again from its seed with the stored steps as `replay`: they
    answer for as long as the search asks for the same points. `on_step` hears of each new step once
    its derivatives can no longer be asked for, and its time is not cost.
    """

    def __init__(
        self,
        max_evaluations: int | None = None,
        timeout: float | None = None,
        replay: Iterable[Step] = (),
        on_step: Callable[[Step], None] | None = None,
        setup_seconds: float = 0.0,
    ) -> None:
        """The `setup_seconds` that preceded the search count as the sampler's, before its first trial."""
        self.steps: list[Step] = []
        self.max_evaluations = math.inf if max_evaluations is None else max_evaluations
        self.deadline = math.inf if timeout is None else time.monotonic() + timeout
        self.latest: Evaluation | None = None
        """This evaluation is behind the last step, unless that was replayed.

        Its factorisation can be reused.
        """
        self._replay = deque(replay)
        self._on_step = on_step
        self._unreported: Step | None = None
        self._problem: Problem | None = None
        self._rationed = self._has_result = False
        self._mark = clock() - setup_seconds

    @property
    def best(self) -> Step | None:
        """Return the lowest finite value on all rows."""
        scored = (step for step in self.steps if step.rows is None and math.isfinite(step.value))
        return min(scored, key=lambda step: step.value, default=None)

    @property
    def spent(self) -> bool:
        """Time never runs out before there is a value on all rows, so there is always something to return."""
        may_stop = self._rationed or self._has_result
        return len(self.steps) >= self.max_evaluations or (may_stop and time.monotonic() > self.deadline)

    @property
    def wall_deadline(self) -> float:
        """Return the deadline as a Unix time, since a worker's monotonic clock may differ from this one."""
        return time.time() + self.deadline - time.monotonic()

    @property
    def is_replaying(self) -> bool:
        return bool(self._replay)

    @contextmanager
    def rationed(self, share: float) -> Iterator[None]:
        """Allow only this share of what is left of the budget."""
        whole, used, now = (self.max_evaluations, self.deadline), len(self.steps), time.monotonic()
        self.max_evaluations, self.deadline = used + share * (whole[0] - used), now + share * (whole[1] - now)
        self._rationed = True
        try:
            yield
        finally:
            (self.max_evaluations, self.deadline), self._rationed = whole, False

    def evaluate(
        self, problem: Problem, theta: Array, *, subset: bool = False, cached: Step | None = None
    ) -> float:
        """A step that is `cached`, as a repeat or from a worker, is recorded without an evaluation."""
        if self.spent and cached is None:
            raise BudgetSpent
        self.flush()
        self._problem, self.latest = problem, None
        rows = problem.n_rows if subset else None
        if self._replay and self._replay[0].is_at(theta, rows):
            step = self._replay.popleft()
            self._lap()
        else:
            self._replay.clear()
            sampler_seconds = self._lap()
            if cached is None:
                self.latest = problem.evaluate(theta)
                attrs = dict(self.latest.attrs) if isinstance(self.latest, Value) else {}
                step = Step(theta.copy(), self.latest.value, rows, self._lap(), sampler_seconds, attrs=attrs)
            else:
                step = replace(cached, theta=theta.copy(), sampler_seconds=sampler_seconds)
            self._unreported = step
        self._append(step)
        return step.value

    def derivatives(self, *, curvature: bool = True) -> tuple[Array, Array | None]:
        """Return the derivatives at the point evaluated last."""
        step = self.steps[-1]
        if step.gradient is None:
            assert self._problem is not None
            between = self._lap()
            evaluation = self.latest or self._problem.evaluate(step.theta)
            if curvature:
                step.gradient, step.curvature = evaluation.derivatives()
            else:
                step.gradient = evaluation.gradient()
            seconds = self._lap()
            if not step.differentiated:  # else a replayed step has paid for it already
                step.sampler_seconds += between
                step.objective_seconds += seconds
                step.differentiated = True
        return step.gradient, step.curvature

    def adopt(self, steps: Iterable[Step]) -> None:
        """Take over steps that a parallel worker made."""
        self.flush()
        self.latest = None
        for step in steps:
            stored = self._replay.popleft() if self._replay else None
            self._append(stored or step)
            self._unreported = None if stored else step
            self.flush()

    def flush(self) -> None:
        """Report the last step. Call it when the search ends."""
        step, self._unreported = self._unreported, None
        if step is not None and self._on_step is not None:
            started = clock()
            self._on_step(step)
            self._mark += clock() - started

    def release(self) -> None:
        """Keep the steps alone, letting go of the data and the last factorisation."""
        self.latest = self._problem = self._on_step = None

    def _append(self, step: Step) -> None:
        self.steps.append(step)
        self._has_result |= step.rows is None

    def _lap(self) -> float:
        before, self._mark = self._mark, clock()
        return self._mark - before
