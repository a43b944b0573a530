"""Each point predicted by an exact GP on its nearest rows."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csc_array

from hpsearch.errors import InputError
from hpsearch.gp.inference.approximation import ApproximatePosterior
from hpsearch.gp.inference.local.neighbours import Neighbours
from hpsearch.gp.linalg.factor import NotFactorisable, backward, cholesky, forward
from hpsearch.gp.linalg.gram import diagonal_of
from hpsearch.gp.linalg.threads import threads_for
from hpsearch.gp.model import Model
from hpsearch.gp.observations import Observations
from hpsearch.gp.problem import Array

MAX_JOINT_ROWS = 50_000
QUERIES_AT_ONCE = 64
ROWS_AT_ONCE = 1024


class LocalPosterior(ApproximatePosterior):
    """The mean is a weighted sum of the neighbours' targets, and jumps a little where they change."""

    max_left_out = 3000  # enough to calibrate a 95% interval to within 0.4 points

    def __init__(self, model: Model, values: Array, observations: Observations, n_neighbours: int) -> None:
        super().__init__(model, values, observations)
        self.n_neighbours = n_neighbours

    @cached_property
    def neighbours(self) -> Neighbours:
        return Neighbours(self.model, self.values, self.observations.X)

    def cost(self, n_rows: int) -> int:
        return self.n_neighbours**2

    def moments(self, X: Array) -> tuple[Array, Array]:
        with threads_for(self.n_neighbours):
            return _joined([(batch.mean, batch.variance) for batch in self._batches(X)])

    def left_out_at(self, points: NDArray[np.intp]) -> tuple[Array, Array]:
        with threads_for(self.n_neighbours):
            batches = self._batches(self.observations.X[points], without=points)
            return _joined([(batch.mean, batch.variance) for batch in batches])

    def covariance(self, X: Array) -> Array:
        """Return that of the errors `f(X) - A y` under the full GP, where `A` holds each point's weights.

        That is `R - A k - k'A' + A K A'`: positive semi-definite, with the variances on its diagonal.
        """
        self._require_joint_size(X)
        with threads_for(self.n_neighbours):
            found, weights = _joined([(batch.rows, batch.weights()) for batch in self._batches(X)])
        rows, columns = np.unique(found.ravel(), return_inverse=True)
        A = csc_array((weights.ravel(), (np.arange(len(X)).repeat(self.n_neighbours), columns)))
        model, values, near = self.model, self.values, self.observations.take(rows)
        noise = self.model.unit_noise(self.values, near)
        half = model.correlations(values, X) / 2
        for start in range(0, len(rows), ROWS_AT_ONCE):
            own = slice(start, start + ROWS_AT_ONCE)
            K = model.correlations(values, near.X[own])
            diagonal_of(K)[:] += noise[own]
            pulled = A[:, own] @ K / 2 - model.correlations(values, X, near.X[own])
            for earlier in (slice(i, i + ROWS_AT_ONCE) for i in range(0, start, ROWS_AT_ONCE)):
                pulled += A[:, earlier] @ model.correlations(values, near.X[own], near.X[earlier]).T
            half += A[:, own] @ pulled.T
        return self.signal_variance * (half + half.T)

    def _require_joint_size(self, X: Array) -> None:
        n_rows = len(np.unique(self.neighbours.nearest(X, self.n_neighbours)))
        if n_rows > MAX_JOINT_ROWS:
            raise InputError(
                f"These {len(X):,} points are predicted from {n_rows:,} rows, but a local GP's covariance "
                f"is limited to {MAX_JOINT_ROWS:,}. Ask for {MAX_JOINT_ROWS // self.n_neighbours:,} points "
                "at a time, use return_std=True, or fit a SparseGPRegressor."
            )

    def _batches(self, X: Array, without: NDArray[np.intp] | None = None) -> Iterator["_Queries"]:
        """Yield batches of queries. `without` has, for each point, a row that must not be its neighbour."""
        for start in range(0, len(X), QUERIES_AT_ONCE):
            own = slice(start, start + QUERIES_AT_ONCE)
            rows = self.neighbours.nearest(X[own], self.n_neighbours + (without is not None))
            if without is not None:
                others_first = np.argsort(rows == without[own, None], axis=1, kind="stable")
                rows = np.take_along_axis(rows, others_first[:, :-1], axis=1)
            yield _Queries(self, X[own], rows)


class _Queries:
    """This is universal kriging of each of some points from its own `rows`.

    The point is factorised as one more row, so that a single call to the kernel and one to LAPACK give `L`
    and, in the last row, `inv(L) k`.
    """

    def __init__(self, posterior: LocalPosterior, X: Array, rows: NDArray[np.intp]) -> None:
        model, values, observations = posterior.model, posterior.values, posterior.observations
        self.rows = rows
        points = np.concatenate([observations.X[rows], X[:, None]], axis=1)
        # The point's own noise changes nothing that is read, and keeps the last pivot positive.
        near = model.asked_noise(values, observations.take(rows.ravel())).reshape(rows.shape)
        noise = np.column_stack([near, np.ones(len(X))])
        y = np.column_stack([observations.y[rows], np.zeros(len(X))])
        targets = model.mean.targets(points.reshape(y.size, -1), y.ravel()).reshape(*y.shape, -1)
        self.factors = [_factor(model, values, *each) for each in zip(points, noise, strict=True)]
        white = np.array([forward(L, T)[:-1] for L, T in zip(self.factors, targets, strict=True)])
        explained, basis = np.array([L[-1, :-1] for L in self.factors]), white[..., :-1]
        unexplained = targets[:, -1, :-1] - np.einsum("qk,qkp->qp", explained, basis)
        uncertain = np.einsum("qp,qpk->qk", unexplained, np.linalg.pinv(basis, rcond=1e-10))
        self.white_weights = explained + uncertain
        self.mean = (self.white_weights * white[..., -1]).sum(axis=1) + model.mean.offset
        variance = model.diagonal(values, X) - (explained**2).sum(axis=1) + (uncertain**2).sum(axis=1)
        self.variance = posterior.signal_variance * variance.clip(0.0)

    def weights(self) -> Array:
        pairs = zip(self.factors, self.white_weights, strict=True)
        return np.array([backward(L[:-1, :-1], white) for L, white in pairs])


def _factor(model: Model, values: Array, X: Array, noise: Array) -> Array:
    while True:
        try:
            matrix = model.gram(values, X, keep=False).matrix
            diagonal_of(matrix)[:] = model.diagonal(values, X) + np.maximum(noise, model.jitter)
            return cholesky(matrix)
        except NotFactorisable:
            model = model.with_more_jitter()


def _joined(pairs: list[tuple[NDArray, Array]]) -> tuple[NDArray, Array]:
    first, second = zip(*pairs, strict=True)
    return np.concatenate(first), np.concatenate(second)
