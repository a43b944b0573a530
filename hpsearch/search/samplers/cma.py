"""This CMA-ES (Hansen 2016) keeps its state in memory, whereas Optuna's unpickles it from the database."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from cmaes import CMA
from optuna import Study
from optuna.distributions import CategoricalDistribution
from optuna.search_space import IntersectionSearchSpace
from optuna.study import StudyDirection
from optuna.trial import FrozenTrial, TrialState

from hpsearch.errors import InputError
from hpsearch.search.samplers.cube import CubeSampler, SearchSpace, from_unit, to_unit
from hpsearch.search.samplers.reservations import all_trials, takes

MAX_STEP_SIZE = 1 / 6  # three standard deviations from the centre reach the sides of the cube
MIN_STEP_SIZE = 1e-3


class CMASampler(CubeSampler):
    """This sampler evolves the numeric parameters that all trials share, and draws the others uniformly.

    A new study starts from the centre of the box. One that already has trials starts from the best of
    them, with steps as long as the distance to its runners-up, or with the longest steps if `wide`.
    So does a strategy that has converged.
    """

    def __init__(self, seed: int | None = 0, population_size: int | None = None, wide: bool = False) -> None:
        super().__init__(seed)
        self.population_size, self.wide = population_size, wide

    def _reset(self) -> None:
        self._shared = IntersectionSearchSpace()
        self._space: SearchSpace = {}
        self._strategy: CMA | None = None
        self._asked: dict[int, np.ndarray] = {}
        self._generation: list[tuple[np.ndarray, float]] = []

    def infer_relative_search_space(self, study: Study, trial: FrozenTrial) -> SearchSpace:
        if len(study.directions) > 1:
            raise InputError("'cmaes' takes one objective. For several, use 'tpe', 'sobol' or 'random'.")
        with self._lock:
            self._attach(study)
            shared = self._shared.calculate(study).items()
        return {
            name: d for name, d in shared if not d.single() and not isinstance(d, CategoricalDistribution)
        }

    def sample_relative(self, study: Study, trial: FrozenTrial, search_space: SearchSpace) -> dict[str, Any]:
        if not search_space:
            return {}
        with self._lock:
            if self._strategy is None or search_space != self._space:
                self._space, self._asked, self._generation = search_space, {}, []
                self._strategy = self._new_strategy(study, trial.number)
            point = self._asked[trial.number] = self._strategy.ask()
            return self._params_of(point)

    def after_trial(
        self, study: Study, trial: FrozenTrial, state: TrialState, values: Sequence[float] | None
    ) -> None:
        with self._lock:
            point = self._asked.pop(trial.number, None)
            if point is None or self._strategy is None or state != TrialState.COMPLETE:
                return
            # An enqueued value, or a range that has changed, can move a trial off the point it was given.
            # Where it went is no draw from the strategy, and could throw the step size far out.
            if not takes(trial, {n: v for n, v in self._params_of(point).items() if n in trial.params}):
                return
            assert values is not None
            # Only ranks matter, and the library subtracts losses, which infinities would make NaN.
            self._generation.append((point, float(np.clip(_sign(study) * values[0], -1e300, 1e300))))
            if len(self._generation) == self._strategy.population_size:
                self._strategy.tell(self._generation)
                self._generation, self._asked = [], {}
                if self._strategy.should_stop():
                    self._strategy = None

    def _params_of(self, point: np.ndarray) -> dict[str, Any]:
        return {name: from_unit(d, unit) for (name, d), unit in zip(self._space.items(), point, strict=True)}

    def _new_strategy(self, study: Study, number: int) -> CMA:
        complete = [trial for trial in all_trials(study) if trial.state == TrialState.COMPLETE]
        trials = [t for t in complete if self._space.keys() <= t.params.keys()]
        n = len(self._space)
        mean, step = np.full(n, 0.5), MAX_STEP_SIZE
        if len(trials) > 1:  # a lone trial is the random one that revealed the space
            best_trials = sorted(trials, key=lambda t: _sign(study) * t.values[0])[: n + 2]
            points = np.array(
                [[to_unit(d, t.params[name]) for name, d in self._space.items()] for t in best_trials]
            )
            mean = points[0].clip(0, 1)
            if not self.wide:
                step = float(
                    np.clip(np.sqrt(np.mean((points[1:] - mean) ** 2)), MIN_STEP_SIZE, MAX_STEP_SIZE)
                )
        seed = int(self.rng(number).integers(2**31))
        bounds = np.tile([0.0, 1.0], (n, 1))
        return CMA(mean, step, bounds, n_max_resampling=10, seed=seed, population_size=self.population_size)


def _sign(study: Study) -> int:
    return 1 if study.direction == StudyDirection.MINIMIZE else -1
