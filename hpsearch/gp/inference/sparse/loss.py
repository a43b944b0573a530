"""The collapsed bound as a problem for any search, with its gradient."""

import math
from contextlib import suppress

import numpy as np
from scipy.linalg import blas, lapack

from hpsearch.gp.inference.loss import Loss
from hpsearch.gp.inference.sparse.statistics import SufficientStatistics, in_chunks, row_products
from hpsearch.gp.linalg.factor import NotFactorisable, triangular_inverse
from hpsearch.gp.linalg.gram import TILE_WIDTH, symmetric
from hpsearch.gp.model import Model
from hpsearch.gp.objectives import Objective
from hpsearch.gp.observations import Observations
from hpsearch.gp.problem import Array


class SparseLoss(Loss):
    """This is an upper bound on the exact loss, which it meets when `Z` holds all the rows."""

    def __init__(self, model: Model, objective: Objective, observations: Observations, Z: Array) -> None:
        super().__init__(model, objective, observations)
        self.Z = Z
        if len(Z) != self.n_rows:
            self.default_restarts = 0

    def data_term(self, values: Array) -> "SparseTerm":
        return SparseTerm(self, values)


class SparseTerm:
    def __init__(self, loss: SparseLoss, values: Array) -> None:
        self.loss, self.value = loss, math.inf
        with suppress(NotFactorisable):
            self.statistics = SufficientStatistics.of(loss.model, values, loss.Z, loss.observations)
            self.value = self.statistics.loss

    def derivatives(self, curvature: bool) -> tuple[Array, None]:
        pullback = _BoundPullback(self.statistics)
        by_rows = sum(pullback.through_rows(part) for part in in_chunks(self.loss.observations))
        return (pullback.through_inducing_points() + by_rows)[self.loss.searched], None


class _BoundPullback:
    """These are the derivatives in every value's logarithm. With `a = inv(C) r` and `E = I - inv(B)`:

    dLoss/dR(X, Z) = -(inv(D) V E + a b' / s2) inv(L)
    dLoss/dR(Z, Z) = inv(L') (B - I - E + b b' / s2) inv(L) / 2
    dLoss/dR_ii    = 1 / (2 D_i)
    dLoss/dD_i     = (1 / D_i - a_i^2 / s2 - (R_ii - V_i E V_i') / D_i^2) / 2
    """

    def __init__(self, statistics: SufficientStatistics) -> None:
        self.statistics, self.basis = statistics, statistics.basis
        self.model, self.values = self.basis.model, self.basis.values
        self.c, self.b = statistics.coefficients()
        inverse = lapack.dlauum(triangular_inverse(statistics.root), lower=True, overwrite_c=True)[0]
        self.E = np.asfortranarray(np.eye(len(inverse)) - symmetric(inverse))

    def through_inducing_points(self) -> Array:
        statistics, inverse_root = self.statistics, self.basis.inverse_root
        W = blas.dtrmm(1.0, statistics.root, np.tril(statistics.root), side=True, lower=True, trans_a=True)
        W += np.outer(self.b, self.b / statistics.scale) - self.E - np.eye(len(W))
        W = blas.dtrmm(0.5, inverse_root, W, side=True, lower=True, overwrite_b=True)
        W = blas.dtrmm(1.0, inverse_root, W, lower=True, trans_a=True, overwrite_b=True)
        by_kernel = self.model.gram(self.values, self.basis.Z).gradient(W)
        return np.concatenate([by_kernel, np.zeros(self.model.noise.n_values), [statistics.scale_slope]])

    def through_rows(self, part: Observations) -> Array:
        model, values, scale = self.model, self.values, self.statistics.scale
        noise = model.unit_noise(values, part)
        cross = self.basis.cross(part.X, keep=True)
        V = self.basis.whiten(cross)
        a = (model.mean.targets(part.X, part.y) @ self.c - blas.dgemv(1.0, V, self.b)) / noise
        W = blas.dgemm(1.0, V, self.E)
        variance = model.diagonal(values, part.X) - row_products(W, V)
        by_noise = (1 / noise - a**2 / scale - variance / noise**2) / 2
        W /= noise[:, None]
        W = blas.dger(1 / scale, a, self.b, a=W, overwrite_a=True)
        W = blas.dtrmm(-1.0, self.basis.inverse_root, W, side=True, lower=True, overwrite_b=True)
        by_kernel = cross.gradient(W) + self._through_diagonal(part.X, 0.5 / noise)
        return np.concatenate([by_kernel, model.unit_noise_derivatives(values, part) @ by_noise])

    def _through_diagonal(self, X: Array, weights: Array) -> Array:
        """Kernels pull back whole tiles, so the diagonal goes through the tiles that hold it."""
        total = np.zeros_like(self.values[self.model.of_kernel])
        for own in (slice(start, start + TILE_WIDTH) for start in range(0, len(X), TILE_WIDTH)):
            total += self.model.gram(self.values, X[own]).gradient(np.diag(weights[own]).T)
        return total
