"""Bayesian optimisation on the package's own GP, with interchangeable acquisition rules."""

import threading
from functools import partial
from typing import Any

import numpy as np
from optuna import Study
from optuna.search_space import IntersectionSearchSpace
from optuna.study import StudyDirection
from optuna.trial import FrozenTrial

from hpsearch.gp import kernels
from hpsearch.gp.acquisition import rules
from hpsearch.gp.acquisition.ascent import ascend
from hpsearch.gp.acquisition.maximise import SAME_POINT, ranked_points
from hpsearch.gp.acquisition.surface import Slopes, scores
from hpsearch.gp.acquisition.tracker import Settings, Tracker, observed
from hpsearch.gp.threads import threads_for
from hpsearch.search.samplers.cube import CubeSampler, SearchSpace
from hpsearch.search.samplers.history import Encoding, History

_ONE_THREAD = threading.Lock()


class GPSampler(CubeSampler):
    def __init__(
        self, acquisition: str | rules.Acquisition = "ei", seed: int | None = 0, *, n_startup_trials: int = 10
    ) -> None:
        super().__init__(seed)
        self.acquisition, self.n_startup_trials = rules.make(acquisition), n_startup_trials
        self._shared = IntersectionSearchSpace()
        self._space: SearchSpace = {}

    def infer_relative_search_space(self, study: Study, trial: FrozenTrial) -> SearchSpace:
        return {name: d for name, d in self._shared.calculate(study).items() if not d.single()}

    def sample_relative(self, study: Study, trial: FrozenTrial, search_space: SearchSpace) -> dict[str, Any]:
        if not search_space:
            return {}
        with _ONE_THREAD, threads_for(trial.number):
            if search_space != self._space:
                self._space = search_space
                self._history = History(
                    Encoding(search_space), 1 if study.direction == StudyDirection.MINIMIZE else -1
                )
                self._tracker = Tracker(
                    Settings(kernels.Matern52()), self._history.encoding.region.categorical
                )
            evidence = self._history.evidence(study.get_trials(deepcopy=False), {})
            if len(evidence.losses) < self.n_startup_trials:
                return {}
            rng, region = self.rng(trial.number), self._history.encoding.region
            posterior = self._tracker.posterior(evidence.points, evidence.losses)
            if len(evidence.pending):
                posterior = posterior.extended(observed(evidence.pending, posterior.mean(evidence.pending)))
            X, y = posterior.observations.X, posterior.observations.y
            stage = rules.Stage(len(y) - self.n_startup_trials + 1, X.shape[1], y.min())
            score = self.acquisition.score(stage, rng)
            climb = None
            if region.continuous.any():
                scales = (
                    np.array([v for _, v in sorted(posterior.length_scales().items())]).clip(max=2)
                    * region.continuous
                )
                climb = partial(ascend, Slopes(posterior, score), scales=scales)
            ranked = ranked_points(
                partial(scores, posterior, score), region, X[np.argsort(y)[:4]], rng, climb
            )
            fresh = (p for p in ranked if region.distances(p[None], X).min() > SAME_POINT)
            return self._history.encoding.params(next(fresh, ranked[0]))
