"""Multi-start descent, with the starts raced on growing subsets of the rows.

A third of the rows costs a twenty-seventh, so many starts can be tried on few rows. The survivors of
each round start the next one near their optimum, and all rows see only a handful of evaluations.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from hpsearch.gp.optimiser.parallel import Mapper, run_each
from hpsearch.gp.optimiser.starts import random_starts
from hpsearch.gp.optimiser.trust_region import Optimum, descend
from hpsearch.gp.problem import Array, Problem
from hpsearch.gp.trace import Trace

GROWTH = 3
MIN_ROWS = 100
ROWS_PER_PARAMETER = 6
MIN_EVALUATIONS_TO_RACE = 20
ROUND_TOL = 0.2  # nats; the optimum moves by more than this from one round to the next
MARGIN = 4.0  # nats behind the leader, plus MARGIN_PER_ROW, within which an optimum goes through
MARGIN_PER_ROW = 0.08
SAME_BASIN = 0.5  # in every log parameter, once those far out on a plateau are brought to its edge
PLATEAU_IN_SPREADS = 3.0
PRUNING_FACTOR = 4.0  # a descent is expected to gain at most this many times what its next step promises


def multistart(
    problem: Problem,
    trace: Trace,
    *,
    starts: Sequence[Array] = (),
    n_restarts: int | None = None,
    tol: float | None = None,
    seed: int = 0,
    mapper: Mapper = map,
) -> None:
    """Warm `starts` go first, on all rows. Restarts are then left out unless they proved misleading."""
    final = HalvingRound(
        problem, min(max(1e-4 * problem.n_rows, 0.005), 0.2) if tol is None else tol, subset=False
    )
    restarts = random_starts(problem, problem.default_restarts if n_restarts is None else n_restarts, seed)
    warm = final.run(starts, trace, mapper)[0].value if len(starts) else None
    if warm is None or n_restarts is not None:
        _race(final, [problem.start, *restarts], trace, mapper)
    elif _race(final, [problem.start], trace, mapper)[0].value < warm - 1:
        _race(final, restarts, trace, mapper)
    else:
        return
    if restarts:
        if any(p.finest for p in problem.parameters):  # detail that no subset could have shown
            finest = {p.name: p.finest or p.start * p.probes[0] for p in problem.parameters}
            final.run([problem.theta_of(finest)], trace, mapper)
        _reopen(final, trace)


def _reopen(final: "HalvingRound", trace: Trace) -> None:
    """Descend once more with the inputs that were switched off brought back.

    A weak effect can pass for noise on a subset, and from there no small step uncovers it.
    """
    problem, best = final.problem, min(final.found, key=lambda optimum: optimum.value)
    spreads = np.array([p.spread for p in problem.parameters])
    off = best.theta > problem.default_start + PLATEAU_IN_SPREADS * spreads
    if not off.any():
        return

    def goes_back(target: Array, value: float, promised: float) -> bool:
        return value - promised > best.value and bool(
            (target > problem.default_start + 2 * spreads)[off].all()
        )

    theta = np.where(off, problem.default_start + 0.5, best.theta)
    descend(problem, trace, theta, final.tol, should_prune=goes_back)


def _race(final: "HalvingRound", thetas: list[Array], trace: Trace, mapper: Mapper) -> list[Optimum]:
    problem = final.problem
    sizes = _sizes(problem) if trace.max_evaluations >= MIN_EVALUATIONS_TO_RACE else []
    survivors = max(2, len(thetas) // 2)
    for index, size in enumerate(sizes):
        part = problem.on_subset(size)
        if part is None or not thetas:
            break
        # Some structure shows only when the rows are dense, so the default start gets a second chance.
        fresh = [problem.start] if 0 < index == len(sizes) - 1 else []
        with trace.rationed(1 / (len(sizes) - index + 1)):
            ranked = HalvingRound(part, ROUND_TOL, subset=True).run(thetas + fresh, trace, mapper)
        margin = MARGIN + MARGIN_PER_ROW * size
        thetas = [found.theta for found in ranked[:survivors] if found.value <= ranked[0].value + margin]
    final.near_optimum = bool(sizes)
    return final.run(thetas, trace, mapper)


def _sizes(problem: Problem) -> list[int]:
    fewest = max(MIN_ROWS, ROWS_PER_PARAMETER * len(problem.parameters))
    count = int(math.log(max(problem.n_rows / fewest, 1), GROWTH))
    return [int(problem.n_rows / GROWTH**power) for power in range(count, 0, -1)]


@dataclass
class HalvingRound:
    """A round descends on one set of rows, and cuts short any descent that is bound for a known optimum."""

    problem: Problem
    tol: float
    subset: bool
    near_optimum: bool = False
    """This says whether starts are close enough to their optima for the promised gain to be believed."""
    found: list[Optimum] = field(default_factory=list)

    def __post_init__(self) -> None:
        reach = PLATEAU_IN_SPREADS * np.array([p.spread for p in self.problem.parameters])
        self._edges = self.problem.default_start - reach, self.problem.default_start + reach

    def run(self, thetas: Sequence[Array], trace: Trace, mapper: Mapper) -> list[Optimum]:
        """Return all the distinct optima so far, best first. Later descents know only of the first, so they
        take the same steps in turn as side by side."""
        for batch in (thetas[:1], thetas[1:]):
            for optimum in sorted(run_each(self._descend, batch, trace, mapper), key=lambda o: o.value):
                if not (optimum.abandoned or self._is_known(optimum.theta, optimum.value)):
                    self.found.append(optimum)
        return sorted(self.found, key=lambda optimum: optimum.value)

    def _descend(self, trace: Trace, theta: Array) -> Optimum:
        should_prune = self._should_prune if self.found else None
        return descend(self.problem, trace, theta, self.tol, subset=self.subset, should_prune=should_prune)

    def _should_prune(self, target: Array, value: float, promised: float) -> bool:
        best = min(optimum.value for optimum in self.found)
        if (
            not self.subset
            and (self.near_optimum or promised < 0.2)
            and value - PRUNING_FACTOR * promised > best + 3
        ):
            return True
        return self._is_known(target, value - promised)

    def _is_known(self, theta: Array, value: float) -> bool:
        theta = theta.clip(*self._edges)
        return any(
            value > known.value - self.tol
            and np.abs(theta - known.theta.clip(*self._edges)).max() < SAME_BASIN
            for known in self.found
        )
