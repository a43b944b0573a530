"""Predictions of the sparse GP: a linear model in the features, plus the variance that they leave out."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import blas

from hpsearch.gp.inference.approximation import ApproximatePosterior
from hpsearch.gp.inference.sparse.statistics import SufficientStatistics, row_products
from hpsearch.gp.linalg.factor import triangular_inverse
from hpsearch.gp.observations import Observations
from hpsearch.gp.predictive import chunks
from hpsearch.gp.problem import Array


class SparsePosterior(ApproximatePosterior):
    """A learned mean's own uncertainty is part of the variance, as in the exact GP."""

    max_left_out = 50_000

    def __init__(self, statistics: SufficientStatistics, observations: Observations) -> None:
        basis = statistics.basis
        super().__init__(basis.model, basis.model.with_scale(basis.values, statistics.scale), observations)
        self.statistics = statistics
        self.log_marginal_likelihood = -statistics.loss
        c, self.b = statistics.coefficients()
        self.beta, self.a = -c[:-1], np.tril(basis.inverse_root).T @ self.b

    @property
    def inducing_points(self) -> Array:
        return self.statistics.basis.Z

    def cost(self, n_rows: int) -> int:
        return len(self.a)

    def mean(self, X: Array) -> Array:
        basis = self.statistics.basis
        return np.concatenate([self._mean(part, basis.cross(part).matrix) for part in chunks(X, len(self.a))])

    def moments(self, X: Array) -> tuple[Array, Array]:
        mean, unexplained, uncertain = self._parts(X)
        return mean, self.signal_variance * (unexplained + uncertain)

    def covariance(self, X: Array) -> Array:
        basis = self.statistics.basis
        V = basis.whiten(basis.cross(X))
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
        """Return the mean, the variance that the features leave out, and that of their weights."""
        basis, found = self.statistics.basis, []
        for part in chunks(X, len(self.a)):
            cross = basis.cross(part)
            mean, V = self._mean(part, cross.matrix), basis.whiten(cross)
            uncertain = self._uncertain(part, V)
            found.append([mean, basis.unexplained(part, V).clip(0.0), row_products(uncertain, uncertain)])
        return np.hstack(found)

    def _mean(self, X: Array, cross: Array) -> Array:
        mean = self.model.mean
        return blas.dgemv(1.0, cross, self.a) + mean.basis(X) @ self.beta + mean.offset

    def _uncertain(self, X: Array, V: Array) -> Array:
        """Return a square root of the covariance that comes from the features' weights and the mean's."""
        statistics = self.statistics
        of_weights = blas.dtrmm(1.0, self._inverse_root, V, side=True, lower=True, trans_a=True)
        if not self.beta.size:
            return of_weights
        unexplained = self.model.mean.basis(X) - blas.dgemm(1.0, of_weights, statistics.white[:, :-1])
        eigenvalues, directions = np.linalg.eigh(statistics.moments[:-1, :-1])
        of_mean = unexplained @ (directions / np.sqrt(eigenvalues.clip(1e-14 * abs(eigenvalues[-1]))))
        return np.hstack([of_weights, of_mean])

    @cached_property
    def _inverse_root(self) -> Array:
        return triangular_inverse(self.statistics.root)
