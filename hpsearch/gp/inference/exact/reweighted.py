"""Exact inference in which some rows count for less, which approximates a likelihood that is not normal."""

from abc import abstractmethod
from dataclasses import replace

import numpy as np
from scipy.optimize import nnls

from hpsearch.gp.inference.base import Setup, Tuning
from hpsearch.gp.inference.exact.inference import Exact, fit_single_start
from hpsearch.gp.inference.exact.loss import ExactLoss
from hpsearch.gp.inference.exact.posterior import Posterior
from hpsearch.gp.linalg.factor import forward
from hpsearch.gp.model import Model
from hpsearch.gp.observations import Observations
from hpsearch.gp.problem import Array

DEGREES_OF_FREEDOM = 4.0
MIN_STARTING_NOISE = 1e-6
IGNORED_NOISE = 1e4  # of the target's variance


class Reweighted(Exact):
    """A subclass gives each row's extra noise. That of the posterior follows from the final values alone."""

    def first_noise(self, rows: Observations) -> Array:
        """Return the extra noise before any values are known."""
        return np.zeros(len(rows))

    @abstractmethod
    def extra_noise(self, gp: Posterior) -> Array:
        """Return the variance to add to each row of a GP that has no such noise yet."""

    def prepare(self, model: Model, observations: Observations, setup: Setup) -> Tuning:
        def with_noise(extra: Array) -> Observations:
            return replace(observations, noise=observations.noise + extra)

        def reweighted(gp: Posterior) -> Observations:
            return with_noise(self.extra_noise(Posterior(gp.model, gp.values, observations)))

        model, rows = (
            model.unprofiled(float(observations.y.var())),
            with_noise(self.first_noise(observations)),
        )
        if setup.searches:
            first = fit_single_start(model, rows, setup)
            # Noise that was only just enough to factorise may not be with other weights.
            noise_ratio = max(first.params["noise_ratio"], MIN_STARTING_NOISE)
            free = {p.name for p in model.parameters if not p.fixed}
            start = first.params | ({"noise_ratio": noise_ratio} if "noise_ratio" in free else {})
            model, rows = model.started_at(start), reweighted(first)
        loss = ExactLoss(model, setup.objective, rows)

        def posterior(theta: Array, latest: object) -> Posterior:
            gp = Posterior.at(loss, theta, latest)
            return Posterior(gp.model, gp.values, reweighted(gp))

        return Tuning(loss, posterior)


class HeavyTails(Reweighted):
    """A row is as noisy as Student's t would have it, given its leave-one-out residual."""

    def extra_noise(self, gp: Posterior) -> Array:
        mean, latent = gp.left_out()
        variance = latent + gp.signal_variance * gp.model.unit_noise(gp.values, gp.observations)
        return np.nan_to_num((gp.observations.y - mean) ** 2 - variance).clip(0.0) / (DEGREES_OF_FREEDOM + 1)


class Censored(Reweighted):
    """A row at `low` or `high` only says that the function lies beyond (the Tobit model, at its mode).

    Where the function would lie there anyway, the row adds nothing and is ignored.
    """

    def __init__(self, low: float = -np.inf, high: float = np.inf) -> None:
        self.low = low
        self.high = high

    def first_noise(self, rows: Observations) -> Array:
        return IGNORED_NOISE * rows.y.var() * np.abs(self._sides(rows))

    def extra_noise(self, gp: Posterior) -> Array:
        sides, factor = self._sides(gp.observations), gp.factor
        extra, censored = np.zeros(len(sides)), np.flatnonzero(sides)
        if censored.size:
            outward = np.zeros((len(sides), len(censored)), order="F")
            outward[censored, np.arange(len(censored))] = sides[censored]
            white, of_mean = (
                np.column_stack([forward(factor.L, outward), factor.white[:, -1]]),
                factor.mean_directions(),
            )
            white -= of_mean @ (of_mean.T @ white)
            beyond = nnls(white[:, :-1], -white[:, -1], maxiter=30 * len(censored))[0]
            extra[censored[beyond > 0]] = IGNORED_NOISE * gp.observations.y.var()
        return extra

    def _sides(self, rows: Observations) -> Array:
        return (rows.y >= self.high).astype(float) - (rows.y <= self.low)
