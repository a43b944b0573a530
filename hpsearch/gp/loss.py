"""An objective, a model and data, as a problem for any search."""

import math

import numpy as np

from hpsearch.gp.factor import NotFactorisable, forward, mean_coefficients
from hpsearch.gp.model import Model
from hpsearch.gp.objectives import Objective, Score
from hpsearch.gp.objectives.base import SMALLEST_VARIANCE
from hpsearch.gp.observations import Observations
from hpsearch.gp.prior import Prior
from hpsearch.gp.problem import Array, Problem


class Loss(Problem):
    def __init__(self, model: Model, objective: Objective, observations: Observations) -> None:
        super().__init__(model.parameters, len(observations))
        self.model, self.objective, self.observations = model, objective, observations
        self.targets = model.mean.targets(observations.X, observations.y)
        self.prior = Prior(self.parameters) if objective.has_prior else None
        self.nats_per_unit = objective.nats_per_unit(self.n_rows)
        self.default_restarts = 1 if objective.has_prior else 8
        self.searched = np.flatnonzero([not p.fixed for p in model.parameters])
        self._values = model.values_of({})

    def values_at(self, theta: Array) -> Array:
        values = self._values.copy()
        values[self.searched] = np.exp(theta)
        return values

    def evaluate(self, theta: Array) -> "LossAt":
        return LossAt(self, theta)

    def on_subset(self, n_rows: int) -> "Loss":
        """Subsets of different sizes are nested, so that an optimum moves little from one to the next."""
        rows = np.random.default_rng(0).permutation(self.n_rows)[:n_rows]
        return Loss(self.model, self.objective, self.observations.take(np.sort(rows)))


class LossAt:
    """One evaluation."""

    def __init__(self, loss: Loss, theta: Array) -> None:
        self.loss, self.theta, self.values = loss, theta, loss.values_at(theta)
        self._gram = loss.model.unit_covariance(self.values, loss.observations)
        self.score: Score | None = None
        self.value = math.inf
        try:
            scale = None if loss.model.profiled else float(self.values[-1])
            score = loss.objective.score(self._gram.matrix, loss.targets, scale)
        except NotFactorisable:
            return
        if math.isfinite(score.value):
            self.score, self.value = score, score.value
            if loss.objective.is_likelihood:
                self.value += loss.observations.replicate_loss
            if loss.prior:
                self.value += loss.prior.penalty(theta)

    def gradient(self) -> Array:
        return self.derivatives(curvature=False)[0]

    def derivatives(self, curvature: bool = True) -> tuple[Array, Array | None]:
        loss, score = self.loss, self.score
        if score is None:
            return np.zeros_like(self.theta), None
        a = score.a if curvature else None
        W = score.weights()
        on_diagonal = loss.model.unit_noise_derivatives(self.values, loss.observations.noise)
        by_noise = on_diagonal @ W.diagonal()
        by_noise[1] += score.scale_slope
        by_kernel, directions = self._gram.gradient_and_directions(W, a)
        gradient = np.concatenate([by_kernel, by_noise])[loss.searched]
        hessian = None if a is None else self._information(score, np.vstack([directions.T, on_diagonal * a]))
        if loss.prior:
            pull, stiffness = loss.prior.derivatives(self.theta)
            gradient += pull
            hessian = None if hessian is None else hessian + np.diag(stiffness)
        return gradient, hessian

    def _information(self, score: Score, directions: Array) -> Array:
        """The average information `u_i' Q u_j / 2`, with `u_i = (dK/dtheta_i) a`, in O(n^2).

        Scaling `K` moves along the residual. Where the scale is profiled that direction is projected
        out, which gives the Schur complement.
        """
        factor = score.factor
        white = forward(factor.L, directions.T, overwrite=True)
        residual = factor.white @ mean_coefficients(factor.moments)
        if self.loss.model.profiled:
            squares = max(float(residual @ residual), SMALLEST_VARIANCE)
            white -= residual[:, None] * (residual @ white / squares)
        else:
            white[:, -1] += residual
        white = white[:, self.loss.searched]
        return white.T @ white * (score.information_share / (2 * score.scale))
