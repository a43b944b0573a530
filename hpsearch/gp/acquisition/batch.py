"""A batch of points that are worth evaluating together, under any kind of posterior."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from hpsearch.gp.acquisition.rules import Acquisition, Score, Stage
from hpsearch.gp.acquisition.surface import scores_of
from hpsearch.gp.predictive import Predictive
from hpsearch.gp.problem import Array

MAX_BELIEVED = 64
ROWS_AT_ONCE = 128
N_LEADERS = 4
ROUNDING = 5e-6  # of a value written with six digits
FARTHEST_REPEAT = 1e-4

Value = Callable[[Array], Array]


class Batch:
    """Each point chosen is believed to come out as predicted, which leaves little to gain near it.

    Points are in the posterior's units, and two are as far apart as their largest difference in any
    column, measured in its `extent`. `sign` turns the posterior's values into losses.
    """

    def __init__(self, posterior: Predictive, sign: int, measured: Array, extent: Array) -> None:
        self.posterior, self.sign, self.extent = posterior, sign, extent
        self.chosen = measured[:0]
        self._measured = KDTree(measured / extent)
        losses = sign * posterior.mean(measured)  # the best measurement itself is partly luck
        self.best = float(losses.min())
        self.leaders = measured[np.argsort(losses, kind="stable")[:N_LEADERS]]

    def add(self, point: Array) -> None:
        self.chosen = np.vstack([self.chosen, point])
        self.best = min(self.best, self.sign * float(self.posterior.mean(point[None])[0]))

    def value(self, rule: Acquisition, rng: np.random.Generator, n_candidates: int | None = None) -> Value:
        """Value each point as the next in the batch.

        A posterior that is flat can only ask for distant ones.
        """
        if not self.posterior.signal_variance:
            return lambda X: np.minimum(self.from_measured(X), self.from_chosen(X))
        stage = Stage(self._measured.n + len(self.chosen), len(self.extent), self.best, n_candidates)
        return partial(self._scores, rule.score(stage, rng))

    def from_measured(self, X: Array, reach: float = np.inf) -> Array:
        """Return the distances to the nearest measured point, or infinity for those beyond `reach`."""
        return self._measured.query(X / self.extent, p=np.inf, distance_upper_bound=reach)[0]

    def repeats(self, X: Array) -> NDArray[np.bool_]:
        """Return whether each point was measured, but for last digits that a file may have dropped."""
        scaled, tree = X / self.extent, self._measured
        distance, nearest = tree.query(scaled, p=np.inf, distance_upper_bound=FARTHEST_REPEAT)
        alike = np.isclose(scaled, tree.data[nearest % tree.n], rtol=ROUNDING, atol=1e-12).all(axis=1)
        return np.isfinite(distance) & alike

    def from_chosen(self, X: Array) -> Array:
        return KDTree(self.chosen / self.extent).query(X / self.extent, p=np.inf)[0]

    def _scores(self, score: Score, X: Array) -> Array:
        mean, variance = self.posterior.moments(X)
        if len(self.chosen):
            variance = variance - np.concatenate(
                [self._explained(X[start : start + ROWS_AT_ONCE]) for start in range(0, len(X), ROWS_AT_ONCE)]
            )
        return scores_of(score, self.sign * mean, variance, self.posterior.signal_variance)

    def _explained(self, X: Array) -> Array:
        """Return the variance at each row that knowing the function at the chosen points would remove."""
        believed = self.chosen[-MAX_BELIEVED:]
        k = len(believed)
        joint = self.posterior.covariance(np.vstack([believed, X]))
        among = joint[:k, :k] + np.eye(k) * (
            1e-6 * joint[:k, :k].max() + 1e-12 * self.posterior.signal_variance
        )
        return (joint[:k, k:] * np.linalg.solve(among, joint[:k, k:])).sum(axis=0)
