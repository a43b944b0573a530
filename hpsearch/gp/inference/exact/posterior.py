"""The exact GP, conditioned on its data (Rasmussen and Williams 2006, eq. 2.41 and 2.42)."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.linalg import blas

from hpsearch.gp.inference.base import Conditioned
from hpsearch.gp.inference.exact.loss import ExactLoss, ExactTerm
from hpsearch.gp.inference.loss import LossAt
from hpsearch.gp.linalg.factor import Factor, NotFactorisable, backward, cholesky, forward, mean_coefficients
from hpsearch.gp.linalg.gram import symmetric
from hpsearch.gp.linalg.held_out import HeldOut, single_rows
from hpsearch.gp.model import Model
from hpsearch.gp.objectives.base import gaussian
from hpsearch.gp.observations import Observations
from hpsearch.gp.predictive import chunks
from hpsearch.gp.problem import Array


class Solution(NamedTuple):
    a: Array
    beta: Array
    log_marginal_likelihood: float


class Posterior(Conditioned):
    """A learned mean's own uncertainty is part of the variance, as in universal kriging."""

    def __init__(
        self,
        model: Model,
        values: Array,
        observations: Observations,
        factor: Factor | None = None,
        solution: Solution | None = None,
    ) -> None:
        """Given the `solution`, the covariance is not factorised until a variance is asked for."""
        super().__init__(model, values, observations)
        if factor is not None:
            self.factor = factor
        self.a, self.beta, self.log_marginal_likelihood = solution or self._solved()

    def _solved(self) -> Solution:
        c, n = mean_coefficients(self.factor.moments), len(self.observations)
        a, squares = self.factor.solve(c)
        loss = gaussian(squares, self.factor.log_determinant, n, self.signal_variance)[0]
        return Solution(a, -c[:-1], -loss - self.observations.replicate_loss)

    @classmethod
    def at(cls, loss: ExactLoss, theta: Array, evaluation: object = None) -> "Posterior":
        """Condition at a point of a search, reusing its `evaluation` if that was made there."""
        values, term = loss.values_at(theta), evaluation.data if isinstance(evaluation, LossAt) else None
        if isinstance(term, ExactTerm) and term.score and term.loss is loss and (term.values == values).all():
            model, score = loss.model, term.score
        else:
            model, score = loss.factorised(values)
        return cls(model, *model.at_scale(values, loss.observations, score.scale), score.factor)

    @cached_property
    def factor(self) -> Factor:
        """The factor is cached, and so left out of a saved model, which would otherwise grow as n^2."""
        while True:
            try:
                gram = self.model.unit_covariance(self.values, self.observations, keep=False)
                return self._factor_from(cholesky(gram.matrix), self.observations)
            except NotFactorisable:
                self.model = self.model.with_more_jitter()

    def _factor_from(self, L: Array, observations: Observations) -> Factor:
        return Factor(L, self.model.mean.targets(observations.X, observations.y))

    @cached_property
    def precision(self) -> Array:
        """This is `inv(K)` in units of the signal variance, less what learning the mean takes."""
        of_mean = backward(self.factor.L, self.factor.mean_directions())
        return symmetric(self.factor.inverse()) - of_mean @ of_mean.T

    def cross(self, X: Array) -> Array:
        """Return correlations, with a row for each query and a column for each training point."""
        return self.model.correlations(self.values, X, self.observations.X)

    def mean(self, X: Array) -> Array:
        return np.concatenate([self._mean(part, self.cross(part)) for part in chunks(X, len(self.a))])

    def moments(self, X: Array) -> tuple[Array, Array]:
        means, variances = [], []
        for part in chunks(X, len(self.a)):
            cross = self.cross(part)
            means.append(self._mean(part, cross))
            explained, uncertain = self._whitened(part, cross)
            variance = self.model.diagonal(self.values, part)
            variances.append(
                variance - np.einsum("ij,ij->i", explained, explained) + (uncertain**2).sum(axis=1)
            )
        return np.concatenate(means), self.signal_variance * np.concatenate(variances).clip(0.0)

    def covariance(self, X: Array) -> Array:
        explained, uncertain = self._whitened(X, self.cross(X))
        prior = self.model.correlations(self.values, X)
        return self.signal_variance * (prior - explained @ explained.T + uncertain @ uncertain.T)

    def _mean(self, X: Array, cross: Array) -> Array:
        mean = self.model.mean
        return blas.dgemv(1.0, cross, self.a) + mean.basis(X) @ self.beta + mean.offset

    def _whitened(self, X: Array, cross: Array) -> tuple[Array, Array]:
        """Return square roots of the variance that the data explains, and of what learning the mean adds."""
        factor = self.factor
        explained = blas.dtrsm(1.0, factor.L, cross, side=True, lower=True, trans_a=True, overwrite_b=True)
        if not self.beta.size:
            return explained, np.zeros((len(X), 0))
        unexplained = self.model.mean.basis(X) - blas.dgemm(1.0, explained, factor.white[:, :-1])
        _, singular, directions = np.linalg.svd(factor.white[:, :-1], full_matrices=False)
        return explained, unexplained @ (directions.T / singular.clip(1e-10 * singular[0]))

    def left_out(self) -> tuple[Array, Array]:
        held_out = HeldOut(self.factor, single_rows(len(self.a)))
        noise = self.model.asked_noise(self.values, self.observations)
        mean = self.observations.y - held_out.residuals[0].ravel()
        variance = self.signal_variance * (held_out.covariances[0].ravel() - noise)
        undetermined = held_out.undetermined(held_out.blocks[0]).any(axis=(1, 2))
        mean[undetermined] = variance[undetermined] = np.nan
        return mean, variance.clip(0.0)

    def length_scales(self) -> dict[int, float]:
        return self.model.length_scales(self.values)

    def extended(self, added: Observations) -> "Posterior":
        """Return the posterior with more settings and the same parameters, in O(n^2): the factor only gains
        rows.
        """
        n, observations = len(self.a), self.observations.followed_by(added)
        added = observations.take(np.arange(n, len(observations)))  # now with their share of any pooled noise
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
