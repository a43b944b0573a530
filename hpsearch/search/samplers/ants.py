"""This sampler is the ant colony system, after Betancourt, Bachoc, Klein and Gamboa (2020)."""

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
from hpsearch.search.samplers.cube import CubeSampler, from_unit, to_unit
from hpsearch.search.samplers.pheromones import N_BANDS, AntPath, Decision, Node, Pheromones
from hpsearch.search.samplers.reservations import Params, reserve, takes

COUNT = whole(1)
SHARE = finite(0, 1)
SWITCH = Rule(bool, lambda _: True, "True or False")


def setting(default: Any, rule: Rule) -> Any:
    return field(default=default, metadata={"rule": rule})


@dataclass(frozen=True)
class ColonySettings:
    n_ants: int = setting(10, COUNT)
    """A generation has this many trials."""
    tau0: float = setting(0.1, POSITIVE)
    """Every link starts with this load of pheromone."""
    q0: float = setting(0.95, SHARE)
    """An ant takes the strongest link this often, and otherwise draws one in proportion to the loads."""
    rho_local: float = setting(0.1, SHARE)
    """Each ant moves its links this share of the way back to their initial load."""
    rho_global: float = setting(0.1, SHARE)
    """The best ants of a generation move their links this share of the way towards their score."""
    n_best: int = setting(1, COUNT)
    """This many ants of each generation count as its best."""
    reinforce_best_so_far: bool = setting(False, SWITCH)
    """If this is set, the best ant of all generations reinforces its links too."""
    revisit: bool = setting(False, SWITCH)
    """If this is set, an ant may repeat a trial. Otherwise it starts again, while it can find a new one."""

    def __post_init__(self) -> None:
        for described in fields(self):
            if (value := getattr(self, described.name)) is not described.default:
                described.metadata["rule"].require(f"The colony's {described.name}", value)


@dataclass
class _ColonyState:
    """This holds what the first `len(trials)` trials of a study have left behind."""

    pheromones: Pheromones
    trials: list[FrozenTrial] = field(default_factory=list)
    unfinished: list[int] = field(default_factory=list)
    """These trials had no result yet when their generation ended."""
    ranked: list[FrozenTrial] = field(default_factory=list)
    """These are the complete trials of past generations, best first."""
    running: dict[int, int] = field(default_factory=dict)
    """These trials were read before they had finished. Each number leads to its path's length then."""

    def is_valid_for(self, trials: Sequence[FrozenTrial]) -> bool:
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
    max_values: float = 24
    """A numeric parameter with more values than this is cut into bands."""

    def __init__(self, seed: int | None = 0, **settings: Any) -> None:
        super().__init__(seed)
        names = [described.name for described in fields(self.settings_type)]
        if unknown := [name for name in settings if name not in names]:
            raise unknown_name("colony setting", unknown[0], names)
        self.settings = self.settings_type(**settings)

    def _reset(self) -> None:
        self._colony: _ColonyState | None = None
        self._plans: dict[int, AntPath] = {}
        """These are the first steps of the ants that are under way, by trial number."""

    def initial_loads(self, decision: Decision) -> Array:
        return np.full(decision.n_options, float(self.settings.tau0))

    def deposit(self, trial: FrozenTrial, quantile: float) -> float:
        """Return a good ant's target load. `quantile` is the share of trials that are no better."""
        return quantile

    def pheromones(self, study: Study) -> Pheromones:
        """Return the pheromones as the study's next ant will find them."""
        trials = self._attach(study)
        return self._replay(study, trials, len(trials)).pheromones

    def sample_independent(
        self, study: Study, trial: FrozenTrial, param_name: str, param_distribution: BaseDistribution
    ) -> Any:
        decision = Decision(param_name, param_distribution, self.max_values)
        rng = self.rng(trial.number, crc32(param_name.encode()))
        with self._lock:
            colony = self._replay(study, self._attach(study), trial.number)
            planned = {(d.name, d.n_options): option for d, option in self._plan(study, trial)}
            option = planned.get((param_name, decision.n_options))
            if option is None:
                option = colony.pheromones.choose(self._last_node(trial), decision, self.settings.q0, rng)
        if decision.banded:
            return from_unit(param_distribution, _within_band(decision, option, colony.ranked, rng))
        return decision.value_of(option)

    def after_trial(
        self, study: Study, trial: FrozenTrial, state: TrialState, values: Sequence[float] | None
    ) -> None:
        self._plans.pop(trial.number, None)

    def _plan(self, study: Study, trial: FrozenTrial) -> AntPath:
        """Return the first steps of this trial's ant, which lead it off every other ant's path."""

        def choose(trials: list[FrozenTrial]) -> Params:
            colony = self._replay(study, trials, trial.number)
            unread = [*(trials[number] for number in colony.running), *trials[len(colony.trials) :]]
            others = [other for other in unread if other.number != trial.number]
            path = self._plans[trial.number] = colony.pheromones.new_path(
                self.settings.q0,
                self.rng(trial.number),
                lambda path: any(takes(other, _params_of(path)) for other in others),
            )
            return _params_of(path)

        if not self.settings.revisit and trial.number not in self._plans:
            reserve(study, trial, choose)
        return self._plans.get(trial.number, [])

    def _last_node(self, trial: FrozenTrial) -> Node:
        if not trial.params:
            return None
        name = next(reversed(trial.params))
        decision = Decision(name, trial.distributions[name], self.max_values)
        return decision.node(decision.option_of(trial.params[name]))

    def _replay(self, study: Study, trials: Sequence[FrozenTrial], number: int) -> _ColonyState:
        """Replay the trials before `number`, or only the new ones if what is remembered still holds."""
        colony = self._colony
        if colony is None or not colony.is_valid_for(trials):
            colony = self._colony = _ColonyState(Pheromones(self.initial_loads, self.max_values))
        for trial in trials[len(colony.trials) : number]:
            colony.trials.append(trial)
            if not trial.state.is_finished():
                colony.running[trial.number] = len(trial.params)
            colony.pheromones.record(trial)
            colony.pheromones.update(trial, self.settings.rho_local)
            if len(colony.trials) % self.settings.n_ants == 0:
                self._end_generation(colony, trials[: len(colony.trials)], study.directions)
        return colony

    def _end_generation(
        self, colony: _ColonyState, trials: Sequence[FrozenTrial], directions: Sequence[StudyDirection]
    ) -> None:
        settings, first = self.settings, len(trials) - self.settings.n_ants
        colony.unfinished += [trial.number for trial in trials[first:] if not trial.state.is_finished()]
        ranking = _rank(trials, directions)
        colony.ranked = [trial for trial, _ in ranking]
        best = [pair for pair in ranking if pair[0].number >= first][: settings.n_best]
        if settings.reinforce_best_so_far and ranking and ranking[0][0].number < first:
            best.append(ranking[0])
        for trial, quantile in best:
            target = max(self.deposit(trial, quantile), settings.tau0)
            colony.pheromones.update(trial, settings.rho_global, target)


def _params_of(path: AntPath) -> Params:
    """Return the values along a path, or none if it passes through a band, which has room for every ant."""
    if any(decision.banded for decision, _ in path):
        return {}
    return {decision.name: decision.value_of(option) for decision, option in path}


def _identity(trial: FrozenTrial) -> object:
    return trial.datetime_start, trial.params


def _rank(
    trials: Sequence[FrozenTrial], directions: Sequence[StudyDirection]
) -> list[tuple[FrozenTrial, float]]:
    """Return the complete trials, best first, each with the share of them that are no better than it."""
    complete = [trial for trial in trials if trial.state == TrialState.COMPLETE]
    signs = [1.0 if direction == StudyDirection.MAXIMIZE else -1.0 for direction in directions]
    gains = np.array([trial.values for trial in complete]).reshape(-1, len(signs)) * signs
    no_better = np.mean([np.sort(gain).searchsorted(gain, side="right") for gain in gains.T], axis=0)
    order = np.argsort(-no_better, kind="stable")
    return [(complete[i], no_better[i] / len(complete)) for i in order if gains[i].min() > -np.inf]


def _within_band(
    decision: Decision, band: int, ranked: Sequence[FrozenTrial], rng: np.random.Generator
) -> float:
    """Step up to two bands from the best value known in this band, or draw anywhere in it if none is."""
    for trial in ranked:
        value = trial.params.get(decision.name)
        if trial.distributions.get(decision.name) == decision.distribution and (
            decision.option_of(value) == band
        ):
            step = rng.standard_normal() * 2 / N_BANDS * 10 ** rng.uniform(-1.5, 0)
            return min(max(to_unit(decision.distribution, value) + step, 0.0), 1.0)
    return (band + rng.random()) / N_BANDS
