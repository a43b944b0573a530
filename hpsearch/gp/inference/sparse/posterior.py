"""Predictions of the sparse GP: a linear model in the features, plus the variance that they leave out."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import blas

from hpsearch.gp.inference.approximation import ApproximatePosterior
from hpsearch.gp.inference.sparse.summary import Summary, row_products
from hpsearch.gp.linalg.factor import triangular_inverse
from hpsearch.gp.observations import Observations
from hpsearch.gp.predictive import chunks
from hpsearch.gp.problem import Array


class SparsePosterior(ApproximatePosterior):
    """A learned mean's own uncertainty is part of the variance, as in the exact GP."""

    max_left_out = 50_000

    def __init__(self, summary: Summary, observations: Observations) -> None:
        features = summary.features
        super().__init__(
            features.model, features.model.with_scale(features.values, summary.scale), observations
        )
        self.summary = summary
        self.log_marginal_likelihood = -summary.loss
        c, self.b = summary.coefficients()
        self.beta, self.a = -c[:-1], np.tril(features.inverse_root).T @ self.b

    @property
    def inducing_points(self) -> Array:
        return self.summary.features.Z

    def cost(self, n_rows: int) -> int:
        return len(self.a)

    def mean(self, X: Array) -> Array:
        features = self.summary.features
        return np.concatenate(
            [self._mean(part, features.cross(part).matrix) for part in chunks(X, len(self.a))]
        )

    def moments(self, X: Array) -> tuple[Array, Array]:
        mean, unexplained, uncertain = self._parts(X)
        return mean, self.signal_variance * (unexplained + uncertain)

    def covariance(self, X: Array) -> Array:
        features = self.summary.features
        V = features.whiten(features.cross(X))
        prior, uncertain = self.model.correlations(self.values, X), self._uncertain(X, V)
        return self.signal_variance * (prior - V @ V.T + uncertain @ uncertain.T)

    def left_out_at(self, points: NDArray[np.intp]) -> tuple[Array, Array]:
        """With `Z` held, leaving out a row of leverage `h` divides its residual by `1 - h`."""
        sample = self.observations.take(points)
        mean, unexplained, uncertain = self._parts(sample.X)
        remaining = (1 - uncertain / self.model.unit_noise(self.values, sample)).clip(1e-14)
        variance = self.signal_variance * (unexplained + uncertain / remaining)
        return sample.y - (sample.y - mean) / remaining, variance

    def _parts(self, X: Array) -> Array:
        """The mean, the variance that the features leave out, and that of their weights."""
        features, found = self.summary.features, []
        for part in chunks(X, len(self.a)):
            cross = features.cross(part)
            mean, V = self._mean(part, cross.matrix), features.whiten(cross)
            uncertain = self._uncertain(part, V)
            found.append([mean, features.unexplained(part, V).clip(0.0), row_products(uncertain, uncertain)])
        return np.hstack(found)

    def _mean(self, X: Array, cross: Array) -> Array:
        mean = self.model.mean
        return blas.dgemv(1.0, cross, self.a) + mean.basis(X) @ self.beta + mean.offset

    def _uncertain(self, X: Array, V: Array) -> Array:
        """A square root of the covariance that comes from the features' weights and the mean's."""
        summary = self.summary
        of_weights = blas.dtrmm(1.0, self._inverse_root, V, side=True, lower=True, trans_a=True)
        if not self.beta.size:
            return of_weights
        unexplained = self.model.mean.basis(X) - blas.dgemm(1.0, of_weights, summary.white[:, :-1])
        eigenvalues, directions = np.linalg.eigh(summary.moments[:-1, :-1])
        of_mean = unexplained @ (directions / np.sqrt(eigenvalues.clip(1e-14 * abs(eigenvalues[-1]))))
        return np.hstack([of_weights, of_mean])

    @cached_property
    def _inverse_root(self) -> Array:
        return triangular_inverse(self.summary.root)
