"""This sampler does Bayesian optimisation on the package's own GP, with any acquisition rule."""

import math
import warnings
from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np
from optuna import Study
from optuna.distributions import BaseDistribution
from optuna.search_space import IntersectionSearchSpace
from optuna.study import StudyDirection
from optuna.trial import FrozenTrial, TrialState

from hpsearch.checks import require_count
from hpsearch.errors import HpsearchWarning, InputError
from hpsearch.gp import kernels
from hpsearch.gp.acquisition import rules
from hpsearch.gp.acquisition.choice import Chooser
from hpsearch.gp.acquisition.tracker import TrackerOptions
from hpsearch.gp.linalg.threads import threads_for
from hpsearch.search.samplers import reservations
from hpsearch.search.samplers.cube import CubeSampler, SearchSpace
from hpsearch.search.samplers.history import Encoding, History
from hpsearch.search.samplers.pool import CandidatePool, candidate_value
from hpsearch.search.samplers.reservations import Params


class GPSampler(CubeSampler):
    """This sampler models the parameters that all complete trials share, and draws the others uniformly.

    Parameters
    ----------
    acquisition : str or hpsearch.gp.acquisition.rules.Acquisition, default="ei"
        The named rules are "ei", "gp-ucb", "rgp-ucb" and "irgp-ucb".
    seed : int or None, default=0
        Random numbers follow from the seed and each trial's number.
    n_startup_trials : int, default=10
        This many trials are random.
    candidates : DataFrame or list of dict, optional
        Each trial takes one of these rows, and the study stops after the last.
    kernel : str or Kernel, default="matern52"
        The kernel must be stationary. Its length scales are shares of each parameter's range.
    noise_ratio : float, optional
        This fixes the noise variance as a ratio of the signal's. By default it is learned.
    refit_every : int, optional
        The GP's parameters are searched for after this many trials; by default, as the study grows by 8%.
    compress : bool, default=True
        If this is set, the GP models a logarithm of the values where that fits them better.
    """

    def __init__(
        self,
        acquisition: str | rules.Acquisition = "ei",
        seed: int | None = 0,
        *,
        n_startup_trials: int = 10,
        candidates: Any = None,
        kernel: str | kernels.Kernel = "matern52",
        noise_ratio: float | None = None,
        refit_every: int | None = None,
        compress: bool = True,
    ) -> None:
        super().__init__(seed)
        require_count("n_startup_trials", n_startup_trials, 0)
        self.acquisition, self.n_startup_trials = rules.make(acquisition), n_startup_trials
        self._settings = _settings(kernels.make(kernel), noise_ratio, refit_every, compress)
        self._pool = None if candidates is None else CandidatePool(candidates)

    def _reset(self) -> None:
        self._shared = IntersectionSearchSpace()
        self._modelled: tuple[History, Chooser] | None = None
        self._proposed: dict[int, Params] = {}

    def infer_relative_search_space(self, study: Study, trial: FrozenTrial) -> SearchSpace:
        _require_one_objective(study)
        with self._lock:
            self._attach(study)
            shared = self._shared.calculate(study)
        names = shared if self._pool is None else self._pool.names
        return {name: d for name, d in shared.items() if name in names and not d.single()}

    def sample_relative(self, study: Study, trial: FrozenTrial, search_space: SearchSpace) -> dict[str, Any]:
        _require_one_objective(study)

        def choose(trials: list[FrozenTrial]) -> Params:
            others = [other for other in trials if other.number != trial.number]
            try:
                with threads_for(len(others)):
                    return self._propose(study, trial, others, search_space)
            except (ArithmeticError, np.linalg.LinAlgError) as error:
                message = f"Trial {trial.number} is random, because its GP failed: {error!r}."
                warnings.warn(message, HpsearchWarning, stacklevel=4)
                self._modelled = None
                return self._propose(study, trial, others, {})

        with self._lock:
            self._attach(study)
            proposal = self._proposed[trial.number] = reservations.reserve(study, trial, choose)
        return {
            name: candidate_value(d, name, proposal) for name, d in search_space.items() if name in proposal
        }

    def sample_independent(
        self, study: Study, trial: FrozenTrial, param_name: str, param_distribution: BaseDistribution
    ) -> Any:
        _require_one_objective(study)
        if self._pool is not None and param_name in self._proposed.get(trial.number, {}):
            return candidate_value(param_distribution, param_name, self._proposed[trial.number])
        return super().sample_independent(study, trial, param_name, param_distribution)

    def after_trial(
        self, study: Study, trial: FrozenTrial, state: TrialState, values: Sequence[float] | None
    ) -> None:
        if self._pool is not None:
            with self._lock:
                if not len(self._pool.untried(self._attach(study))):
                    reservations.stop_study(study)

    def _propose(
        self, study: Study, trial: FrozenTrial, others: list[FrozenTrial], space: SearchSpace
    ) -> Params:
        if self._pool is not None:
            return self._from_pool(self._pool, study, trial, others, space)
        if not space:
            return {}
        history, chooser = self._model_of(study, space)
        return history.encoding.params(chooser.in_region(history.evidence(others), self.rng(trial.number)))

    def _from_pool(
        self,
        pool: CandidatePool,
        study: Study,
        trial: FrozenTrial,
        others: list[FrozenTrial],
        space: SearchSpace,
    ) -> Params:
        left, fixed, rng = pool.untried(others), reservations.fixed_params(trial), self.rng(trial.number)
        if not len(left) and not fixed:
            reservations.cancel_trial(study, "Every candidate has been tried.")
        left = pool.agreeing(left if len(left) else np.arange(len(pool.rows)), fixed)
        if not space:
            return pool.rows[rng.choice(left)]
        history, chooser = self._model_of(study, space)
        points, evidence = pool.points(history.encoding), history.evidence(others)
        return pool.rows[left[chooser.among(points[left], len(points), evidence, rng)]]

    def _model_of(self, study: Study, space: SearchSpace) -> tuple[History, Chooser]:
        if self._modelled is None or self._modelled[0].encoding.space != space:
            encoding = Encoding(space)
            self._modelled = (
                History(encoding, 1 if study.direction == StudyDirection.MINIMIZE else -1),
                Chooser(self.acquisition, self._settings, encoding.region, self.n_startup_trials),
            )
        return self._modelled


def _settings(
    kernel: kernels.Kernel, noise_ratio: Any, refit_every: int | None, compress: bool
) -> TrackerOptions:
    if not isinstance(kernel, kernels.Stationary) or kernel.columns is not None:
        raise InputError(
            f"The sampler needs one stationary kernel on all parameters, such as 'rbf'; got {kernel!r}."
        )
    if noise_ratio is not None and not (isinstance(noise_ratio, Real) and 0 <= float(noise_ratio) < math.inf):
        raise InputError(f"noise_ratio must be at least 0, or None to learn it; got {noise_ratio!r}.")
    if refit_every is not None:
        require_count("refit_every", refit_every, 1)
    return TrackerOptions(kernel, None if noise_ratio is None else float(noise_ratio), refit_every, compress)


def _require_one_objective(study: Study) -> None:
    if len(study.directions) > 1:
        raise InputError("The GP samplers take one objective. For several, use 'tpe', 'sobol' or 'random'.")
