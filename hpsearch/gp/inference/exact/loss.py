"""The objective on all rows, by one factorisation."""

import math

import numpy as np

from hpsearch.gp.inference.loss import Loss
from hpsearch.gp.linalg.factor import NotFactorisable, forward, mean_coefficients
from hpsearch.gp.model import Model
from hpsearch.gp.objectives import Objective, Score
from hpsearch.gp.objectives.base import MIN_SIGNAL_VARIANCE
from hpsearch.gp.observations import Observations
from hpsearch.gp.problem import Array


class ExactLoss(Loss):
    def __init__(self, model: Model, objective: Objective, observations: Observations) -> None:
        super().__init__(model, objective, observations)
        self.targets = model.mean.targets(observations.X, observations.y)

    def data_term(self, values: Array) -> "ExactTerm":
        return ExactTerm(self, values)

    def on_subset(self, n_rows: int) -> "ExactLoss | None":
        """Subsets of different sizes are nested, so that an optimum moves little from one to the next."""
        if self.model.pretrained:
            return None
        rows = np.random.default_rng(0).permutation(self.n_rows)[:n_rows]
        return ExactLoss(self.model, self.objective, self.observations.take(np.sort(rows)))

    def factorised(self, values: Array) -> tuple[Model, Score]:
        """Return the score at `values`, and the model with whatever jitter that took."""
        loss = self
        while (score := loss.data_term(values).score) is None:
            loss = ExactLoss(loss.model.with_more_jitter(), self.objective, self.observations)
        return loss.model, score


class ExactTerm:
    def __init__(self, loss: ExactLoss, values: Array) -> None:
        self.loss, self.values = loss, values
        self._gram = loss.model.unit_covariance(values, loss.observations)
        self.score: Score | None = None
        self.value = math.inf
        try:
            score = loss.objective.score(self._gram.matrix, loss.targets, loss.model.given_scale(values))
        except NotFactorisable:
            return
        if math.isfinite(score.value):
            self.score, self.value = score, score.value
            if loss.objective.is_likelihood:
                self.value += loss.observations.replicate_loss

    def derivatives(self, curvature: bool) -> tuple[Array, Array | None]:
        loss, score = self.loss, self.score
        assert score is not None
        a = score.a if curvature else None
        W = score.weights()
        on_diagonal = loss.model.unit_noise_derivatives(self.values, loss.observations)
        by_noise = on_diagonal @ W.diagonal()
        by_noise[-1] += score.scale_slope
        by_kernel, directions = self._gram.gradient_and_directions(W, a)
        gradient = np.concatenate([by_kernel, by_noise])[loss.searched]
        return gradient, None if a is None else self._information(
            score, np.vstack([directions.T, on_diagonal * a])
        )

    def _information(self, score: Score, directions: Array) -> Array:
        """Return the average information `u_i' Q u_j / 2`, with `u_i = (dK/dtheta_i) a`, in O(n^2).

        Scaling `K` moves along the residual. Where the scale is profiled that direction is projected
        out, which gives the Schur complement.
        """
        factor = score.factor
        white = forward(factor.L, directions.T, overwrite=True)
        residual = factor.white @ mean_coefficients(factor.moments)
        if self.loss.model.profiled:
            squares = max(float(residual @ residual), MIN_SIGNAL_VARIANCE)
            white -= residual[:, None] * (residual @ white / squares)
        else:
            white[:, -1] += residual
        white = white[:, self.loss.searched]
        return white.T @ white * (score.information_share / (2 * score.scale))
