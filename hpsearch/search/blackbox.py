"""Drive an Optuna sampler, which sees values alone, through a trace."""

import copy
import time
from collections.abc import Sequence
from contextlib import suppress
from zlib import crc32

import numpy as np
from optuna.samplers import BaseSampler

from hpsearch.gp.problem import Array, Problem
from hpsearch.gp.trace import BudgetSpent, Step, Trace
from hpsearch.search import samplers
from hpsearch.search.samplers.grid import GridSampler
from hpsearch.search.trials import distributions_of, loss_of, memory_study, trials_of


def default_trials(n_parameters: int) -> int:
    """Twenty per parameter, within what a model-based sampler gets through in seconds."""
    return min(max(20 * n_parameters, 50), 200)


class BlackBoxSearch:
    """Sets everything up when made, so that imports are over before a trace starts its clock.

    The sampler works in a private study in memory, which holds nothing but parameters and values.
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
        self.problem = problem
        self.space = distributions_of(problem)
        self.starts = _distinct([*starts, problem.start], problem) if len(starts) else []
        self.n_trials = n_trials or default_trials(len(self.space))
        self.sampler = self._own_sampler(sampler, seed)
        self.study = memory_study("search", self.sampler)
        self.study.add_trials(trials_of(problem, history, time.time()))
        # Samplers that run out of points call this, and Optuna's own raises outside `study.optimize`.
        self.study.stop = self._stop  # type: ignore[method-assign]
        self.stopped = False

    def __call__(self, trace: Trace) -> list[str]:
        trace.max_evaluations = self.n_trials
        with suppress(BudgetSpent):
            for theta in self.starts:
                trace.evaluate(self.problem, theta)
            self.study.add_trials(trials_of(self.problem, trace.steps, time.time()))
            while not (trace.spent or self.stopped):
                trial = self.study.ask(self.space)
                trace.evaluate(self.problem, self.problem.theta_of(trial.params))
                self.study.tell(trial, loss_of(trace.steps[-1]))
        return self.sampler.notes if isinstance(self.sampler, GridSampler) else []

    def _own_sampler(self, sampler: str | BaseSampler, seed: int) -> BaseSampler:
        if not isinstance(sampler, str):
            return copy.deepcopy(sampler)  # the caller's keeps its state, so a refit repeats
        # Samplers that shared a stream would share their start-up trials, and their luck.
        stream = int(np.random.SeedSequence([seed, crc32(sampler.encode())]).generate_state(1)[0])
        if sampler == "grid":
            budget = max(self.n_trials - len(self.starts), 1)
            return GridSampler(budget, self.space, stop=True, seed=stream)
        return samplers.make(sampler, stream)

    def _stop(self) -> None:
        self.stopped = True


def _distinct(points: Sequence[Array], problem: Problem) -> list[Array]:
    inside = (np.clip(theta, problem.lower, problem.upper) for theta in points)
    return list({theta.round(9).tobytes(): theta for theta in inside}.values())
