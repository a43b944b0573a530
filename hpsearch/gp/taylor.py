"""Gradients as extra training points, a short first-order step away from each real one."""

from dataclasses import replace

import numpy as np

from hpsearch.gp.held_out import HeldOut
from hpsearch.gp.observations import Observations
from hpsearch.gp.posterior import Posterior
from hpsearch.gp.problem import Array


def with_taylor_points(real: Observations, gradients: Array, steps: Array, n_extra: int) -> Observations:
    """The real points, then `n_extra` copies of them, each moved along its next most influential input.

    steps: for each input; 0 for one that must not move.
    """
    rises = gradients * steps
    ranked = np.argsort(np.where(steps > 0, -np.abs(rises), np.inf), axis=1, kind="stable")
    rows, together = np.arange(len(real)), real
    for inputs in ranked.T[:n_extra]:
        X = real.X.copy()
        X[rows, inputs] += steps[inputs]
        moved = replace(real, X=X, y=real.y + rises[rows, inputs], replicate_loss=0.0)
        together = together.followed_by(moved)
    return together


class TaylorPosterior(Posterior):
    """Leaves a point out together with its Taylor points, which would give its value away."""

    def __init__(self, posterior: Posterior, n_real: int) -> None:
        super().__init__(posterior.model, posterior.values, posterior.observations, posterior.factor)
        self.n_real = n_real

    def left_out(self) -> tuple[Array, Array]:
        held_out = HeldOut(self.factor, [np.arange(len(self.a)).reshape(-1, self.n_real).T])
        variances = self.signal_variance * (held_out.covariances[0][:, 0, 0] - self.values[-2])
        return self.observations.y[: self.n_real] - held_out.residuals[0][:, 0], variances.clip(0.0)
