"""The exact GP, conditioned on its data (Rasmussen and Williams 2006, eq. 2.41 and 2.42)."""

from dataclasses import replace
from functools import cached_property

import numpy as np
from scipy.linalg import blas

from hpsearch.gp.factor import Factor, NotFactorisable, cholesky, forward, mean_coefficients
from hpsearch.gp.gram import covariance
from hpsearch.gp.held_out import HeldOut, single_rows
from hpsearch.gp.loss import Loss, LossAt
from hpsearch.gp.model import Model
from hpsearch.gp.objectives.base import gaussian
from hpsearch.gp.observations import Observations
from hpsearch.gp.predictive import Predictive, chunks
from hpsearch.gp.problem import Array


class Posterior(Predictive):
    """A learned mean's own uncertainty is part of the variance, as in universal kriging."""

    def __init__(self, model: Model, values: Array, observations: Observations, factor: Factor | None = None):
        self.model, self.values, self.observations = model, values, observations
        self.signal_variance = float(values[-1])
        self.noise_variance = float(values[-2] * values[-1] + observations.repeat_variance)
        if factor is not None:
            self.factor = factor
        c = mean_coefficients(self.factor.moments)
        self.beta = -c[:-1]
        self.a, squares = self.factor.solve(c)
        loss = gaussian(squares, self.factor.log_determinant, len(observations), self.signal_variance)[0]
        self.log_marginal_likelihood = -loss - observations.replicate_loss

    @classmethod
    def at(cls, loss: Loss, theta: Array, evaluation: object = None) -> "Posterior":
        """At a point of a search, reusing its `evaluation` if that was made there."""
        if not (isinstance(evaluation, LossAt) and np.array_equal(evaluation.theta, theta)) or (
            evaluation.loss.observations is not loss.observations
        ):
            evaluation = loss.evaluate(theta)
        while evaluation.score is None:
            loss = Loss(with_more_jitter(loss.model), loss.objective, loss.observations)
            evaluation = loss.evaluate(theta)
        values, observations = at_scale(
            loss.model, evaluation.values, loss.observations, evaluation.score.scale
        )
        return cls(loss.model, values, observations, evaluation.score.factor)

    @cached_property
    def factor(self) -> Factor:
        """Cached, and so left out of a saved model, which would otherwise grow as n^2."""
        while True:
            try:
                gram = self.model.unit_covariance(self.values, self.observations, keep=False)
                return self._factor_from(cholesky(gram.matrix), self.observations)
            except NotFactorisable:
                self.model = with_more_jitter(self.model)

    def _factor_from(self, L: Array, observations: Observations) -> Factor:
        return Factor(L, self.model.mean.targets(observations.X, observations.y))

    @property
    def jitter(self) -> float:
        """The variance added to the noise for the sake of the factorisation."""
        return added_jitter(self.model, self.values, self.observations)

    def cross(self, X: Array) -> Array:
        """Correlations, with a row for each query and a column for each training point."""
        return covariance(self.model.kernel, self.values[:-2], X, self.observations.X)

    def mean(self, X: Array) -> Array:
        return np.concatenate([self._mean(part, self.cross(part)) for part in chunks(X, len(self.a))])

    def moments(self, X: Array) -> tuple[Array, Array]:
        means, variances = [], []
        for part in chunks(X, len(self.a)):
            cross = self.cross(part)
            means.append(self._mean(part, cross))
            explained, doubt = self._whitened(part, cross)
            variance = self.model.kernel.diagonal(self.values[:-2], part)
            variances.append(variance - np.einsum("ij,ij->i", explained, explained) + (doubt**2).sum(axis=1))
        return np.concatenate(means), self.signal_variance * np.concatenate(variances).clip(0.0)

    def covariance(self, X: Array) -> Array:
        explained, doubt = self._whitened(X, self.cross(X))
        prior = covariance(self.model.kernel, self.values[:-2], X)
        return self.signal_variance * (prior - explained @ explained.T + doubt @ doubt.T)

    def _mean(self, X: Array, cross: Array) -> Array:
        mean = self.model.mean
        return blas.dgemv(1.0, cross, self.a) + mean.basis(X) @ self.beta + mean.offset

    def _whitened(self, X: Array, cross: Array) -> tuple[Array, Array]:
        """Square roots of the variance that the data explains, and of what learning the mean adds."""
        factor = self.factor
        explained = blas.dtrsm(1.0, factor.L, cross, side=True, lower=True, trans_a=True, overwrite_b=True)
        if not self.beta.size:
            return explained, np.zeros((len(X), 0))
        unexplained = self.model.mean.basis(X) - blas.dgemm(1.0, explained, factor.white[:, :-1])
        _, singular, directions = np.linalg.svd(factor.white[:, :-1], full_matrices=False)
        return explained, unexplained @ (directions.T / singular.clip(1e-10 * singular[0]))

    def left_out(self) -> tuple[Array, Array]:
        held_out = HeldOut(self.factor, single_rows(len(self.a)))
        total = self.signal_variance * (held_out.covariances[0].ravel() - self.values[-2])
        mean, variance = self.observations.y - held_out.residuals[0].ravel(), total - self.observations.noise
        undetermined = held_out.undetermined(held_out.blocks[0]).any(axis=(1, 2))
        mean[undetermined] = variance[undetermined] = np.nan
        return mean, variance.clip(0.0)

    def length_scales(self) -> dict[int, float]:
        return self.model.kernel.length_scales(self.values[:-2])

    def extended(self, added: Observations) -> "Posterior":
        """With more settings and the same parameters, in O(n^2): the factor only gains rows."""
        n, observations = len(self.a), self.observations.followed_by(added)
        L = np.zeros((len(observations), len(observations)), order="F")
        L[:n, :n] = self.factor.L
        L[n:, :n] = below = forward(self.factor.L, self.cross(added.X).T).T
        corner = self.model.unit_covariance(self.values, added, keep=False).matrix - below @ below.T
        try:
            L[n:, n:] = cholesky(np.asfortranarray(corner))
            factor = self._factor_from(L, observations)
        except NotFactorisable:
            factor = None
        return Posterior(self.model, self.values, observations, factor)


def at_scale(
    model: Model, values: Array, observations: Observations, scale: float
) -> tuple[Array, Observations]:
    """The values and the rows, with the signal variance that an objective found."""
    noise, signal = model.parameters[-2:]
    if not model.profiled and (noise.fixed or signal.fixed):
        return values.copy(), observations
    # Only an objective that cannot see the scale names another than the one it was given.
    return np.append(values[:-1], scale), observations.stretched(scale / values[-1])


def added_jitter(model: Model, values: Array, observations: Observations) -> float:
    asked = values[-2] + observations.noise.min() / values[-1]
    return float((model.jitter - asked) * values[-1]) if asked < 0.999 * model.jitter else 0.0


def with_more_jitter(model: Model) -> Model:
    if model.jitter > 1e6:
        raise NotFactorisable("The covariance is not positive definite, whatever the jitter.")
    return replace(model, jitter=10 * model.jitter)
