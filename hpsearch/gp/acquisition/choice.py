"""One step of Bayesian optimisation: from the evaluations so far, the next point."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.spatial.distance import cdist

from hpsearch.gp.acquisition.ascent import ascend
from hpsearch.gp.acquisition.maximise import N_UNIFORM, SAME_POINT, Region, ranked_points
from hpsearch.gp.acquisition.rules import Acquisition, Score, Stage
from hpsearch.gp.acquisition.surface import Slopes, scores
from hpsearch.gp.acquisition.tracker import Tracker, TrackerOptions, observed
from hpsearch.gp.inference.exact.posterior import Posterior
from hpsearch.gp.problem import Array

N_LEADERS = 4
N_CHECKED = 128
# Over this many length scales, times the root of the noise ratio, the function changes less than noise.
BLUR = 0.5
WIDEST_BLUR = 0.25
MAX_SCALE = 2.0  # for the ascent's steps: a longer one says only that the cube can be crossed at once


@dataclass(frozen=True)
class TriedPoints:
    points: Array
    losses: Array
    """A loss is infinite where an evaluation failed."""
    pending: Array
    """These points are still being evaluated."""


class Chooser:
    """It chooses at random until `n_startup` evaluations have ended, and by the acquisition rule after."""

    def __init__(
        self, acquisition: Acquisition, settings: TrackerOptions, region: Region, n_startup: int
    ) -> None:
        self.acquisition, self.region, self.n_startup = acquisition, region, max(n_startup, 1)
        self.tracker = Tracker(settings, region.categorical)

    def in_region(self, evidence: TriedPoints, rng: np.random.Generator) -> Array:
        """Return a point that has not been tried, unless none can be found."""
        if len(evidence.losses) < self.n_startup:
            ranked = self.region.uniform(N_UNIFORM, rng)
        else:
            ranked = self._ranked(*self._scored(evidence, rng), rng)
        tried = np.vstack([evidence.points, evidence.pending])
        fresh = (point for point in ranked if (self.region.distances(tried, point) > SAME_POINT).all())
        return next(fresh, ranked[0])

    def among(self, points: Array, pool_size: int, evidence: TriedPoints, rng: np.random.Generator) -> int:
        """Return the position of one of `points`, which are what is left of a pool."""
        if len(evidence.losses) < self.n_startup:
            return int(rng.integers(len(points)))
        values = scores(*self._scored(evidence, rng, pool_size), points)
        order = rng.permutation(len(points))  # so that a pool's own order never breaks a tie
        return int(order[values[order].argmax()])

    def _scored(
        self, evidence: TriedPoints, rng: np.random.Generator, pool_size: int | None = None
    ) -> tuple[Posterior, Score]:
        posterior = self.tracker.posterior(evidence.points, evidence.losses)
        if len(evidence.pending):  # taken to come out as predicted, which sends other workers elsewhere
            posterior = posterior.extended(observed(evidence.pending, posterior.mean(evidence.pending)))
        iteration = len(evidence.losses) + len(evidence.pending) - self.n_startup + 1
        stage = Stage(iteration, evidence.points.shape[1], posterior.observations.y.min(), pool_size)
        return posterior, self.acquisition.score(stage, rng)

    def _ranked(self, posterior: Posterior, score: Score, rng: np.random.Generator) -> Array:
        scales = np.array([scale for _, scale in sorted(posterior.length_scales().items())])
        scales, X = scales.clip(max=MAX_SCALE), posterior.observations.X
        climb = None
        if self.region.continuous.any():
            climb = partial(ascend, Slopes(posterior, score), scales=scales * self.region.continuous)
        leaders = X[np.argsort(posterior.observations.y, kind="stable")[:N_LEADERS]]
        ranked = ranked_points(partial(scores, posterior, score), self.region, leaders, rng, climb)
        # Where the GP takes ripples for noise, it would ask for the same corner of the cube again and again.
        blur = BLUR * (posterior.noise_variance / posterior.signal_variance) ** 0.5
        blurred = cdist(ranked[:N_CHECKED] / scales, X / scales).min(axis=1) < min(blur, WIDEST_BLUR)
        return np.delete(ranked, np.flatnonzero(blurred), axis=0)
