"""A score as a function of the point, with its analytic gradient."""

import numpy as np
from scipy.linalg import blas

from hpsearch.gp.acquisition.rules import Score
from hpsearch.gp.inference.exact.posterior import Posterior
from hpsearch.gp.kernels import Stationary
from hpsearch.gp.linalg.factor import backward, forward
from hpsearch.gp.predictive import Predictive
from hpsearch.gp.problem import Array

MIN_VARIANCE = 1e-14  # as a share of the signal's: anything less is rounding


def scores(posterior: Predictive, score: Score, X: Array) -> Array:
    return scores_of(score, *posterior.moments(X), posterior.signal_variance)


def scores_of(score: Score, mean: Array, variance: Array, signal_variance: float) -> Array:
    return score(mean, np.sqrt(np.maximum(variance, MIN_VARIANCE * signal_variance)))[0]


class Slopes:
    """This gives scores and their gradients, under a constant mean and a stationary kernel or product.

    The other factors must have a unit diagonal and columns of their own, in which the gradient is 0.
    """

    def __init__(self, posterior: Posterior, score: Score) -> None:
        kernel, *others = posterior.model.kernel.leaves()
        assert isinstance(kernel, Stationary)
        self.posterior, self.score, self.kernel, self.is_product = posterior, score, kernel, bool(others)
        self.shape = posterior.values[kernel.n_scales : len(kernel.parameters)].tolist()
        self.rates = np.zeros(posterior.observations.X.shape[1])
        self.rates[kernel.positions] = kernel.inverse_scales(posterior.values) * kernel.stretch**0.5
        self.scaled = posterior.observations.X * self.rates
        self.white_ones = posterior.factor.white[:, 0]
        self.mean_precision = float(posterior.factor.moments[0, 0])
        self.level = float(posterior.beta[0] + posterior.model.mean.offset)

    def __call__(self, X: Array) -> tuple[Array, Array]:
        posterior, L = self.posterior, self.posterior.factor.L
        offsets = (X * self.rates)[:, None] - self.scaled
        cross, slope = self._correlations(X, offsets)
        explained = forward(L, cross.T)
        mean_residual = 1 - self.white_ones @ explained
        share = 1 - np.einsum("ij,ij->j", explained, explained) + mean_residual**2 / self.mean_precision
        std = np.sqrt(posterior.signal_variance * np.maximum(share, MIN_VARIANCE))
        value, by_mean, by_std = self.score(cross @ posterior.a + self.level, std)
        # The kriging weights: the variance's derivative in each correlation is -2 s2 times them.
        weights = backward(
            L, blas.dger(1 / self.mean_precision, self.white_ones, mean_residual, a=explained)
        ).T
        by_cross = (
            by_mean[:, None] * posterior.a - (by_std * posterior.signal_variance / std)[:, None] * weights
        )
        return value, ((by_cross * slope)[:, None] @ offsets)[:, 0] * -self.rates

    def _correlations(self, X: Array, offsets: Array) -> tuple[Array, Array]:
        squares = np.minimum(np.einsum("ijk,ijk->ij", offsets, offsets), self.kernel.negligible)
        own, slope = self.kernel.profile(squares, *self.shape)[:2]
        if not self.is_product:
            return own, slope
        cross = self.posterior.cross(X)
        return cross, slope * cross / own
