"""Gradients as extra training points, a short first-order step away from each real one."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from hpsearch.checks import require_count, require_number
from hpsearch.errors import InputError
from hpsearch.gp.inference.base import Setup, Tuning
from hpsearch.gp.inference.exact.inference import Exact
from hpsearch.gp.inference.exact.loss import ExactLoss
from hpsearch.gp.inference.exact.posterior import Posterior
from hpsearch.gp.linalg.held_out import HeldOut
from hpsearch.gp.model import Model
from hpsearch.gp.observations import Observations
from hpsearch.gp.problem import Array


class TaylorPoints(Exact):
    """This exact inference adds points around each row, made from `fit(X, y, gradients=...)`.

    They take the row's value as exact, and multiply the cost by `(1 + n_extra)^3`.

    Parameters
    ----------
    n_extra : int, default 1
        The points to add to each row, along its most influential inputs.
    extra_step : float, default 1e-4
        How far away they lie, as a share of the input's range.

    Examples
    --------
    >>> import hpsearch
    >>> problem = hpsearch.problems.styblinski_tang(3)
    >>> X, y = problem.sample(15)
    >>> model = hpsearch.GPRegressor(inference=hpsearch.inference.TaylorPoints(2))
    >>> len(model.fit(X, y, gradients=problem.gradient(X)).loo())
    15
    """

    uses_gradients = True

    def __init__(self, n_extra: int = 1, extra_step: float = 1e-4) -> None:
        require_count("n_extra", n_extra, 1)
        require_number("extra_step", extra_step, 1e-6, 0.1)
        self.n_extra = n_extra
        self.extra_step = extra_step

    def observe(
        self, observations: Observations, setting: NDArray[np.intp], gradients: Array | None, ranges: Array
    ) -> Observations:
        if gradients is None:
            raise InputError(
                "n_extra makes points from gradients: pass fit(X, y, gradients=...), or n_extra=0."
            )
        if observations.noise.any():
            raise InputError(
                "Taylor points take each value as exact, but these have noise (a fixed or known variance, or "
                "replicates that differ). Use n_extra=0: the gradients then still choose the directions."
            )
        if self.n_extra > (most := np.count_nonzero(ranges)):
            raise InputError(f"n_extra can be at most {most}, the number of numeric inputs that vary.")
        self.check_size(len(observations) * (1 + self.n_extra))
        totals = np.zeros_like(observations.X)
        np.add.at(totals, setting, gradients)
        slopes = totals / np.bincount(setting)[:, None]
        return _with_taylor_points(observations, slopes, self.extra_step * ranges, self.n_extra)

    def prepare(self, model: Model, observations: Observations, setup: Setup) -> Tuning:
        if not setup.objective.is_likelihood:
            raise InputError(
                "A row's Taylor points give its value away, so an objective that holds rows out cannot judge "
                "the fit. With n_extra use objective 'map' or 'lml'."
            )
        loss, n_real = (
            ExactLoss(model, setup.objective, observations),
            len(observations) // (1 + self.n_extra),
        )
        note = f"Each row has {self.n_extra} more points, from its gradient; all are taken as exact."
        return Tuning(
            loss,
            lambda theta, latest: TaylorPosterior(Posterior.at(loss, theta, latest), n_real),
            lambda _: [note],
        )


def _with_taylor_points(real: Observations, gradients: Array, steps: Array, n_extra: int) -> Observations:
    """Return the real points, then `n_extra` copies, each moved along its next most influential input."""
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
    """It leaves a point out together with its Taylor points, which would give its value away."""

    def __init__(self, posterior: Posterior, n_real: int) -> None:
        vars(self).update(vars(posterior))  # with its factor, if it has made one
        self.n_real = n_real

    def left_out(self) -> tuple[Array, Array]:
        held_out = HeldOut(self.factor, [np.arange(len(self.a)).reshape(-1, self.n_real).T])
        noise = self.model.asked_noise(self.values, self.observations)[: self.n_real]
        variances = self.signal_variance * (held_out.covariances[0][:, 0, 0] - noise)
        return self.observations.y[: self.n_real] - held_out.residuals[0][:, 0], variances.clip(0.0)
