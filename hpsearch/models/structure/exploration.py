"""Drive a sampler through the structures, fitting none of them twice."""

import math
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from joblib import Parallel, delayed, effective_n_jobs
from optuna import Trial
from optuna.samplers import BaseSampler
from optuna.trial import FrozenTrial, TrialState

from hpsearch.errors import InputError
from hpsearch.gp.trace import clock
from hpsearch.models.functional import FunctionalGPRegressor
from hpsearch.models.structure.colony import sampler_for
from hpsearch.models.structure.fitness import Fitness, Outcome
from hpsearch.models.structure.space import Structure, StructureSpace
from hpsearch.search.samplers.ants import ColonySettings
from hpsearch.search.trials import memory_study

STUDY_NAME = "structure selection"
N_GENERATIONS = 15


@dataclass(frozen=True)
class Plan:
    """Everything that decides which structures are tried and how they score."""

    space: StructureSpace
    fitness: Fitness
    sampler: str | BaseSampler
    colony: dict[str, Any]
    seed: int


class Exploration:
    """A study in memory, and the outcome of each distinct structure in it."""

    def __init__(self, plan: Plan, n_jobs: int | None = None) -> None:
        self.plan, self.n_workers = plan, effective_n_jobs(n_jobs)
        sampler = sampler_for(plan.sampler, plan.colony, plan.space, len(plan.fitness.data.y), plan.seed)
        self.generation_size = getattr(sampler, "settings", ColonySettings).n_ants
        self.study = memory_study(STUDY_NAME, sampler, "maximize")
        self.outcomes: dict[Structure, Outcome] = {}
        self.first_trial: dict[Structure, int] = {}
        self._best = Outcome(-math.inf)
        self._exhausted = False

    @property
    def trials(self) -> list[FrozenTrial]:
        return self.study.get_trials(deepcopy=False)

    def resume(self, trials: Sequence[FrozenTrial]) -> None:
        self.study.add_trials(trials)
        for trial in self.trials:
            attrs = trial.user_attrs
            if attrs.get("repeat") is False:
                q2 = math.nan if trial.value is None else trial.value
                outcome = Outcome(q2, attrs.get("failure"), attrs["objective_seconds"])
                self._note(self.plan.space.suggest(trial), outcome, trial.number)

    def run(
        self,
        n_trials: int | None,
        timeout: float | None = None,
        on_progress: Callable[[], None] = lambda: None,
    ) -> None:
        """Until the study has `n_trials`, the time is up or no structure is left."""
        n_trials, n_possible = n_trials or N_GENERATIONS * self.generation_size, self.plan.space.count
        deadline = time.time() + (timeout or math.inf)  # wall-clock time, on which workers agree
        # Samplers that run out of points call this, and Optuna's own raises outside `study.optimize`.
        self.study.stop = self._stop  # type: ignore[method-assign]
        with Parallel(self.n_workers) as parallel:
            while (done := len(self.trials)) < n_trials and len(self.outcomes) < n_possible:
                if self._exhausted or (self.outcomes and time.time() > deadline):
                    break
                size = 1 if self.n_workers == 1 else self.generation_size - done % self.generation_size
                self._try(min(size, n_trials - done), parallel, deadline)
                on_progress()
        del self.study.stop

    def ranked(self) -> list[Structure]:
        """Those that could be fitted, best first; the earlier of two that tie."""
        fitted = (structure for structure, outcome in self.outcomes.items() if not outcome.failure)
        return sorted(fitted, key=lambda structure: -self.outcomes[structure].q2)

    def best_model(self) -> FunctionalGPRegressor:
        """On all rows."""
        if not (ranked := self.ranked()):
            structure, outcome = next(iter(self.outcomes.items()))
            raise InputError(
                f"None of the {len(self.outcomes)} structures tried could be fitted. "
                f"The first was {structure}: {outcome.failure}"
            )
        return self._best.model or self.plan.fitness.fitted(ranked[0])

    def _try(self, size: int, parallel: Parallel, deadline: float) -> None:
        asked = [self._ask() for _ in range(size)]
        new = list(dict.fromkeys(structure for _, structure in asked if structure not in self.outcomes))
        # The first always runs, so that there is something to return however short the time.
        jobs = [(self.plan.fitness, s, deadline if i else math.inf) for i, s in enumerate(new)]
        outcomes: Iterable[Outcome | None] = (
            parallel(delayed(_in_time)(*job) for job in jobs)
            if len(jobs) > 1
            else [_in_time(*j) for j in jobs]
        )
        found = dict(zip(new, outcomes, strict=True))
        for trial, structure in asked:
            if outcome := found.pop(structure, None):
                self._note(structure, outcome, trial.number)
            self._tell(trial, structure)

    def _ask(self) -> tuple[Trial, Structure]:
        started = clock()
        trial = self.study.ask()
        structure = self.plan.space.suggest(trial)
        trial.set_user_attr("sampler_seconds", clock() - started)
        trial.set_user_attr("structure", str(structure))
        return trial, structure

    def _tell(self, trial: Trial, structure: Structure) -> None:
        outcome = self.outcomes.get(structure)
        if outcome is None:  # the time ran out before its turn
            self.study.tell(trial, state=TrialState.PRUNED)
            return
        repeat = self.first_trial[structure] != trial.number
        trial.set_user_attr("repeat", repeat)
        trial.set_user_attr("objective_seconds", 0.0 if repeat else outcome.seconds)
        if outcome.failure:
            trial.set_user_attr("failure", outcome.failure)
            self.study.tell(trial, state=TrialState.FAIL)
        else:
            self.study.tell(trial, outcome.q2)

    def _note(self, structure: Structure, outcome: Outcome, number: int) -> None:
        """Only the best model is kept: each holds an n x n factor."""
        self.outcomes[structure], self.first_trial[structure] = replace(outcome, model=None), number
        if outcome.q2 > self._best.q2:
            self._best = outcome

    def _stop(self) -> None:
        self._exhausted = True


def _in_time(fitness: Fitness, structure: Structure, deadline: float) -> Outcome | None:
    return fitness(structure) if time.time() <= deadline else None
