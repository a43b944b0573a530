"""The ant colony system as an Optuna sampler, after Betancourt, Bachoc, Klein and Gamboa (2020)."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from typing import Any
from zlib import crc32

import numpy as np
from optuna import Study
from optuna.distributions import BaseDistribution
from optuna.study import StudyDirection
from optuna.trial import FrozenTrial, TrialState

from hpsearch.checks import POSITIVE, Rule, finite, whole
from hpsearch.errors import unknown_name
from hpsearch.gp.problem import Array
from hpsearch.search.samplers.claims import Params, claim, takes
from hpsearch.search.samplers.cube import CubeSampler, from_unit, to_unit
from hpsearch.search.samplers.pheromones import N_BANDS, Decision, Node, Path, Pheromones

COUNT = whole(1)
SHARE = finite(0, 1)
SWITCH = Rule(bool, lambda _: True, "True or False")


def setting(default: Any, rule: Rule) -> Any:
    return field(default=default, metadata={"rule": rule})


@dataclass(frozen=True)
class ColonySettings:
    n_ants: int = setting(10, COUNT)
    """Trials in a generation."""
    tau0: float = setting(0.1, POSITIVE)
    """The initial load on a link."""
    q0: float = setting(0.95, SHARE)
    """How often an ant takes the strongest link, rather than drawing one in proportion to the loads."""
    rho_local: float = setting(0.1, SHARE)
    """How far each ant wears its links back to their initial load."""
    rho_global: float = setting(0.1, SHARE)
    """How far the best ants of a generation move their links towards their score."""
    n_best: int = setting(1, COUNT)
    """How many of them do."""
    reinforce_best_so_far: bool = setting(False, SWITCH)
    """Whether the best ant of all generations does too."""
    revisit: bool = setting(False, SWITCH)
    """Whether an ant may repeat an earlier trial. Otherwise it starts again, while it can find a new one."""

    def __post_init__(self) -> None:
        for described in fields(self):
            if (value := getattr(self, described.name)) is not described.default:
                described.metadata["rule"].require(f"The colony's {described.name}", value)


@dataclass
class _Memory:
    """What the first `len(trials)` trials of a study have left behind."""

    pheromones: Pheromones
    trials: list[FrozenTrial] = field(default_factory=list)
    unfinished: list[int] = field(default_factory=list)
    """Trials that had no result yet when their generation ended."""
    ranked: list[FrozenTrial] = field(default_factory=list)
    """The complete trials of past generations, best first."""
    running: dict[int, int] = field(default_factory=dict)
    """These trials were read before they had finished. Each number leads to its path's length then."""

    def holds_for(self, trials: Sequence[FrozenTrial]) -> bool:
        n = len(self.trials)
        if n > len(trials) or any(trials[number].state.is_finished() for number in self.unfinished):
            return False
        if any(len(trials[number].params) != length for number, length in self.running.items()):
            return False
        return not n or _identity(trials[n - 1]) == _identity(self.trials[-1])


class AntColonySampler(CubeSampler):
    """Each trial is an ant, which picks one parameter after another by the pheromone on its links.

    It suits discrete and conditional spaces best. A continuous range is cut into bands, and within the
    chosen band the ant searches around the best value known there. Ants deposit by rank, so the scale of
    the objective does not matter; several objectives count equally.

    The pheromones follow from the study's trials alone, so a resumed study goes on as if never stopped.
    `settings` are the fields of `ColonySettings`.
    """

    settings_type = ColonySettings
    most_values: float = 24
    """A numeric parameter with more values than this is cut into bands."""

    def __init__(self, seed: int | None = 0, **settings: Any) -> None:
        super().__init__(seed)
        known = [described.name for described in fields(self.settings_type)]
        if unknown := [name for name in settings if name not in known]:
            raise unknown_name("colony setting", unknown[0], known)
        self.settings = self.settings_type(**settings)

    def _reset(self) -> None:
        self._memory: _Memory | None = None
        self._plans: dict[int, Path] = {}
        """These are the first steps of the ants that are under way, by trial number."""

    def initial_loads(self, decision: Decision) -> Array:
        return np.full(decision.n_options, float(self.settings.tau0))

    def deposit(self, trial: FrozenTrial, standing: float) -> float:
        """What a good ant moves its links towards. `standing` is the share of trials that are no better."""
        return standing

    def pheromones(self, study: Study) -> Pheromones:
        """As the study's next ant will find them."""
        trials = self._attach(study)
        return self._recall(study, trials, len(trials)).pheromones

    def sample_independent(
        self, study: Study, trial: FrozenTrial, param_name: str, param_distribution: BaseDistribution
    ) -> Any:
        decision = Decision(param_name, param_distribution, self.most_values)
        rng = self.rng(trial.number, crc32(param_name.encode()))
        with self._lock:
            memory = self._recall(study, self._attach(study), trial.number)
            planned = {(d.name, d.n_options): option for d, option in self._plan(study, trial)}
            option = planned.get((param_name, decision.n_options))
            if option is None:
                option = memory.pheromones.choose(self._last_node(trial), decision, self.settings.q0, rng)
        if decision.banded:
            return from_unit(param_distribution, _within_band(decision, option, memory.ranked, rng))
        return decision.value_of(option)

    def after_trial(
        self, study: Study, trial: FrozenTrial, state: TrialState, values: Sequence[float] | None
    ) -> None:
        self._plans.pop(trial.number, None)

    def _plan(self, study: Study, trial: FrozenTrial) -> Path:
        """Return the first steps of this trial's ant, which lead it off every other ant's path."""

        def choose(trials: list[FrozenTrial]) -> Params:
            memory = self._recall(study, trials, trial.number)
            unread = [*(trials[number] for number in memory.running), *trials[len(memory.trials) :]]
            others = [other for other in unread if other.number != trial.number]
            path = self._plans[trial.number] = memory.pheromones.new_path(
                self.settings.q0,
                self.rng(trial.number),
                lambda path: any(takes(other, _params_of(path)) for other in others),
            )
            return _params_of(path)

        if not self.settings.revisit and trial.number not in self._plans:
            claim(study, trial, choose)
        return self._plans.get(trial.number, [])

    def _last_node(self, trial: FrozenTrial) -> Node:
        if not trial.params:
            return None
        name = next(reversed(trial.params))
        decision = Decision(name, trial.distributions[name], self.most_values)
        return decision.node(decision.option_of(trial.params[name]))

    def _recall(self, study: Study, trials: Sequence[FrozenTrial], number: int) -> _Memory:
        """Replay the trials before `number`, or only the new ones if what is remembered still holds."""
        memory = self._memory
        if memory is None or not memory.holds_for(trials):
            memory = self._memory = _Memory(Pheromones(self.initial_loads, self.most_values))
        for trial in trials[len(memory.trials) : number]:
            memory.trials.append(trial)
            if not trial.state.is_finished():
                memory.running[trial.number] = len(trial.params)
            memory.pheromones.record(trial)
            memory.pheromones.update(trial, self.settings.rho_local)
            if len(memory.trials) % self.settings.n_ants == 0:
                self._end_generation(memory, trials[: len(memory.trials)], study.directions)
        return memory

    def _end_generation(
        self, memory: _Memory, trials: Sequence[FrozenTrial], directions: Sequence[StudyDirection]
    ) -> None:
        settings, first = self.settings, len(trials) - self.settings.n_ants
        memory.unfinished += [trial.number for trial in trials[first:] if not trial.state.is_finished()]
        standings = _standings(trials, directions)
        memory.ranked = [trial for trial, _ in standings]
        best = [pair for pair in standings if pair[0].number >= first][: settings.n_best]
        if settings.reinforce_best_so_far and standings and standings[0][0].number < first:
            best.append(standings[0])
        for trial, standing in best:
            target = max(self.deposit(trial, standing), settings.tau0)
            memory.pheromones.update(trial, settings.rho_global, target)


def _params_of(path: Path) -> Params:
    """Return the values along a path, or none if it passes through a band, which has room for every ant."""
    if any(decision.banded for decision, _ in path):
        return {}
    return {decision.name: decision.value_of(option) for decision, option in path}


def _identity(trial: FrozenTrial) -> object:
    return trial.datetime_start, trial.params


def _standings(
    trials: Sequence[FrozenTrial], directions: Sequence[StudyDirection]
) -> list[tuple[FrozenTrial, float]]:
    """The complete trials, best first, each with the share of them that are no better than it."""
    complete = [trial for trial in trials if trial.state == TrialState.COMPLETE]
    signs = [1.0 if direction == StudyDirection.MAXIMIZE else -1.0 for direction in directions]
    gains = np.array([trial.values for trial in complete]).reshape(-1, len(signs)) * signs
    no_better = np.mean([np.sort(gain).searchsorted(gain, side="right") for gain in gains.T], axis=0)
    order = np.argsort(-no_better, kind="stable")
    return [(complete[i], no_better[i] / len(complete)) for i in order if gains[i].min() > -np.inf]


def _within_band(
    decision: Decision, band: int, ranked: Sequence[FrozenTrial], rng: np.random.Generator
) -> float:
    """A step of any size up to two bands from the best value known in this one; else anywhere in it."""
    for trial in ranked:
        value = trial.params.get(decision.name)
        if trial.distributions.get(decision.name) == decision.distribution and (
            decision.option_of(value) == band
        ):
            step = rng.standard_normal() * 2 / N_BANDS * 10 ** rng.uniform(-1.5, 0)
            return min(max(to_unit(decision.distribution, value) + step, 0.0), 1.0)
    return (band + rng.random()) / N_BANDS
