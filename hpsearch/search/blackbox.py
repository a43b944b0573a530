"""Drive an Optuna sampler, which sees values alone, through a trace."""

import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from zlib import crc32

import numpy as np
from optuna import Trial
from optuna.samplers import BaseSampler

from hpsearch.gp.optimiser.parallel import Mapper
from hpsearch.gp.problem import Array, Problem, Space
from hpsearch.gp.trace import BudgetSpent, Step, Trace
from hpsearch.search import samplers
from hpsearch.search.samplers.grid import GridSampler
from hpsearch.search.trials import distributions_of, memory_study, outcome_of, trials_of

# One good point among random ones teaches a sampler little, so a warm search spends this share of
# its budget within this factor of the best start, and only then ranges wide.
NEARBY_SHARE = 0.25
NEARBY_FACTOR = 2.0


def default_trials(n_parameters: int) -> int:
    """Allow twenty per parameter, within what a model-based sampler gets through in seconds."""
    return min(max(20 * n_parameters, 50), 200)


class BlackBoxSearch:
    """The sampler works in a private study in memory, which holds nothing but parameters and values.

    Whatever state it keeps there, as Optuna's CmaEsSampler does its pickles, is never stored or loaded.
    """

    def __init__(
        self,
        problem: Problem,
        sampler: str | BaseSampler,
        n_trials: int | None,
        seed: int,
        starts: Sequence[Array],
        history: Sequence[Step],
        mapper: Mapper = map,
    ) -> None:
        self.notes: list[str] = []
        if samplers.follows_gradients(sampler):
            sampler, self.notes = "tpe", ["TPE chose the settings, since they have no gradient to follow."]
        self.problem, self.sampler, self.seed, self.history = problem, sampler, seed, history
        self.starts = _distinct([*starts, problem.start], problem) if starts or problem.start_is_tuned else []
        self.n_trials = n_trials or problem.default_trials or default_trials(len(problem.parameters))
        self.mapper, self.batch_size = mapper, 1 if mapper is map else problem.batch_size
        self.seen: dict[tuple, Step] = {}
        """Whole numbers and choices come up again, and are answered from here."""
        samplers.make(sampler)  # imports it before a trace starts its clock

    def __call__(self, trace: Trace) -> list[str]:
        trace.max_evaluations = self.n_trials
        with suppress(BudgetSpent):
            for theta in self.starts:
                self._evaluate(trace, theta, {})
        start = trace.best
        # A sampler object may be tied to the whole box, as Optuna's grid is.
        n_nearby = int(NEARBY_SHARE * self.n_trials) if start and isinstance(self.sampler, str) else 0
        if start and n_nearby:
            self._sample(trace, _box_around(start.theta, self.problem), [start], n_nearby)
        sampler = self._sample(trace, self.problem, [*self.history, *trace.steps], self.n_trials - n_nearby)
        return self.notes + (sampler.notes if isinstance(sampler, GridSampler) else [])

    def _sample(self, trace: Trace, box: Space, history: Sequence[Step], budget: int) -> BaseSampler:
        """Let a new sampler, told the `history`, make up to `budget` more within `box`."""
        sampler = self._new_sampler(box, budget)
        study = memory_study("search", sampler, box.direction)
        study.add_trials(trials_of(box, history, time.time(), relaxed=True))
        distributions = distributions_of(box, relaxed=True)

        def stop() -> None:
            nonlocal budget
            budget = 0

        def ask() -> tuple[Trial, Array]:
            trial = study.ask()
            return trial, box.suggest(lambda p: trial._suggest(p.name, distributions[p.name]))

        # Samplers that run out of points call this, and Optuna's own raises outside `study.optimize`.
        study.stop = stop  # type: ignore[method-assign]
        with suppress(BudgetSpent):
            while budget > 0 and not trace.spent and len(self.seen) < self.problem.n_points:
                size = min(self.batch_size - len(trace.steps) % self.batch_size, budget)
                budget -= size
                asked = [ask() for _ in range(size)]
                ready = self._side_by_side(trace, [theta for _, theta in asked]) if size > 1 else {}
                for trial, theta in asked:
                    state, value = outcome_of(self._evaluate(trace, theta, ready), box)
                    study.tell(trial, value, state)
        return sampler

    def _evaluate(self, trace: Trace, theta: Array, ready: dict[tuple, Step]) -> Step:
        if self.problem.is_differentiable:
            trace.evaluate(self.problem, theta)
            return trace.steps[-1]
        point = self._point(theta)
        if earlier := self.seen.get(point):
            repeat = replace(earlier, objective_seconds=0.0, attrs=earlier.attrs | {"repeat": True})
            trace.evaluate(self.problem, theta, cached=repeat)
        else:
            trace.evaluate(self.problem, theta, cached=ready.get(point))
            self.seen[point] = trace.steps[-1]
            self.seen[point].attrs["repeat"] = False
        return trace.steps[-1]

    def _side_by_side(self, trace: Trace, thetas: Sequence[Array]) -> dict[tuple, Step]:
        """Evaluate the new points in parallel. Those whose turn comes after the deadline are left out."""
        new = {point: theta for theta in thetas if (point := self._point(theta)) not in self.seen}
        if trace.is_replaying or len(new) < 2:
            return {}
        steps = self.mapper(partial(_in_time, self.problem, trace.wall_deadline), new.values())
        return {point: step for point, step in zip(new, steps, strict=True) if step is not None}

    def _point(self, theta: Array) -> tuple:
        return tuple(self.problem.params_of(theta).items())

    def _new_sampler(self, box: Space, budget: int) -> BaseSampler:
        if not isinstance(self.sampler, str):
            return samplers.copy_of(self.sampler)  # the caller's keeps its state, so a refit repeats
        # Samplers that shared a stream would share their start-up trials, and their luck.
        seed = int(np.random.SeedSequence([self.seed, crc32(self.sampler.encode())]).generate_state(1)[0])
        if self.sampler == "grid":
            return GridSampler(budget, distributions_of(box, relaxed=True), stop=True, seed=seed)
        if self.sampler == "cmaes":  # left to itself, it would stay among the trials near the start
            return samplers.make("cmaes", seed, wide=bool(self.starts) and box is self.problem)
        return samplers.make(self.sampler, seed)


def _in_time(problem: Problem, deadline: float, theta: Array) -> Step | None:
    if time.time() > deadline:
        return None
    trace = Trace()
    trace.evaluate(problem, theta)
    return trace.steps[0]


def _box_around(theta: Array, problem: Problem) -> Space:
    """Only what is searched on a logarithmic scale has a neighbourhood by a factor."""
    nearby = []
    for p, centre in zip(problem.parameters, problem.numbers_at(theta).tolist(), strict=True):
        centre = p.clipped(centre)
        low, high = max(p.low, centre / NEARBY_FACTOR), min(p.high, centre * NEARBY_FACTOR)
        nearby.append(replace(p, start=centre, low=low, high=high) if p.is_logarithmic else p)
    return Space(nearby, problem.n_rows, problem.direction)


def _distinct(points: Sequence[Array], problem: Problem) -> list[Array]:
    inside = (np.clip(theta, problem.lower, problem.upper) for theta in points)
    return list({theta.round(9).tobytes(): theta for theta in inside}.values())
