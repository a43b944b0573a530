"""Drive an Optuna sampler, which sees values alone, through a trace."""

import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from zlib import crc32

import numpy as np
from optuna.samplers import BaseSampler

from hpsearch.gp.problem import Array, Problem
from hpsearch.gp.trace import BudgetSpent, Step, Trace
from hpsearch.search import samplers
from hpsearch.search.result import Space
from hpsearch.search.samplers.grid import GridSampler
from hpsearch.search.trials import distributions_of, loss_of, memory_study, trials_of

# One good point among random ones teaches a sampler little, so a warm search spends this share of
# its budget within this factor of the best start, and only then ranges wide.
NEARBY_SHARE = 0.25
NEARBY_FACTOR = 2.0


def default_trials(n_parameters: int) -> int:
    """Twenty per parameter, within what a model-based sampler gets through in seconds."""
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
    ) -> None:
        self.problem, self.sampler, self.seed, self.history = problem, sampler, seed, history
        self.starts = _distinct([*starts, problem.start], problem) if len(starts) else []
        self.n_trials = n_trials or default_trials(len(problem.parameters))
        samplers.make(sampler)  # imports it before a trace starts its clock

    def __call__(self, trace: Trace) -> list[str]:
        trace.max_evaluations = self.n_trials
        with suppress(BudgetSpent):
            for theta in self.starts:
                trace.evaluate(self.problem, theta)
        start = trace.best
        # A sampler object may be tied to the whole box, as Optuna's grid is.
        n_nearby = int(NEARBY_SHARE * self.n_trials) if start and isinstance(self.sampler, str) else 0
        if start and n_nearby:
            self._sample(trace, _box_around(start.theta, self.problem), [start], n_nearby)
        sampler = self._sample(trace, self.problem, [*self.history, *trace.steps], self.n_trials - n_nearby)
        return sampler.notes if isinstance(sampler, GridSampler) else []

    def _sample(self, trace: Trace, box: Problem, known: Sequence[Step], budget: int) -> BaseSampler:
        """Let a new sampler, told the `known` steps, make up to `budget` more within `box`."""
        sampler = self._new_sampler(box, budget)
        study = memory_study("search", sampler)
        study.add_trials(trials_of(box, known, time.time()))
        distributions = distributions_of(box)

        def stop() -> None:
            nonlocal budget
            budget = 0

        # Samplers that run out of points call this, and Optuna's own raises outside `study.optimize`.
        study.stop = stop  # type: ignore[method-assign]
        with suppress(BudgetSpent):
            while budget > 0 and not trace.spent:
                budget -= 1
                trial = study.ask(distributions)
                trace.evaluate(self.problem, box.theta_of(trial.params))
                study.tell(trial, loss_of(trace.steps[-1]))
        return sampler

    def _new_sampler(self, box: Problem, budget: int) -> BaseSampler:
        if not isinstance(self.sampler, str):
            return samplers.copy_of(self.sampler)  # the caller's keeps its state, so a refit repeats
        # Samplers that shared a stream would share their start-up trials, and their luck.
        seed = int(np.random.SeedSequence([self.seed, crc32(self.sampler.encode())]).generate_state(1)[0])
        if self.sampler == "grid":
            return GridSampler(budget, distributions_of(box), stop=True, seed=seed)
        if self.sampler == "cmaes":  # left to itself, it would stay among the trials near the start
            return samplers.make("cmaes", seed, wide=bool(self.starts) and box is self.problem)
        return samplers.make(self.sampler, seed)


def _box_around(theta: Array, problem: Problem) -> Space:
    centre = problem.params_of(theta)
    nearby = [
        replace(
            p,
            low=max(p.low, centre[p.name] / NEARBY_FACTOR),
            high=min(p.high, centre[p.name] * NEARBY_FACTOR),
        )
        for p in problem.parameters
    ]
    return Space(nearby, problem.n_rows)


def _distinct(points: Sequence[Array], problem: Problem) -> list[Array]:
    inside = (np.clip(theta, problem.lower, problem.upper) for theta in points)
    return list({theta.round(9).tobytes(): theta for theta in inside}.values())
