"""Members and their weights, as one fit."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import nnls

from hpsearch.gp.forecast import Component, Forecast
from hpsearch.gp.inference import Inference
from hpsearch.gp.linalg.threads import threads_for
from hpsearch.gp.observations import sample_of
from hpsearch.gp.predictive import Predictive
from hpsearch.gp.problem import Array
from hpsearch.models.gaps import fill_gaps
from hpsearch.models.result import FitResult

MAX_SCORED_ROWS = 2000
CHARGE_PER_PARAMETER = 0.45
"""Leave-one-out errors flatter a member by about `exp` of this times its tuned parameters per setting."""
MAX_CHARGE = 8.0
SHRINKAGE_ROWS = 30.0
DAMPING = 0.3
SHARE_BY_ERROR = 0.3
"""This much of the weight goes by each member's own error, which is steadier than how they combine."""
SHARPNESS = 5.0
MIN_WEIGHT = 0.06


@dataclass(frozen=True)
class Member:
    name: str
    words: str
    fit: FitResult
    rows: NDArray[np.intp]
    """It learned from these rows of the table."""
    inference: Inference
    n_tuned: float
    """This counts its own parameters, and those of the earlier fits that chose its maps and its warp."""
    weight: float = 1.0

    def left_out(self, X: Array, rows: NDArray[np.intp]) -> Component:
        """Predict these rows of the table `X` without their settings, whether it saw them or not."""
        is_own, moments = np.isin(rows, self.rows), np.empty((2, len(rows)))
        with threads_for(len(self.rows)):
            moments[:, is_own] = self.fit.left_out_at(np.searchsorted(self.rows, rows[is_own]))
            if not is_own.all():
                moments[:, ~is_own] = self.fit.moments(X[rows[~is_own]])
        return replace(self.fit.component(X[rows], *moments), weight=self.weight)


def stacking_weights(errors: Array, members: Sequence[Member], shares: Array) -> Array:
    """Return the non-negative weights with the least leave-one-out error. `errors` has a row a member.

    Each member's errors are charged for what was tuned on the same rows, and the weights are shrunk towards
    each other. The rows of one setting have `shares` that sum to 1.
    """
    spread = (errors**2).mean(axis=0)
    # A row that every member misses by far would otherwise decide alone.
    damped = shares / (1 + DAMPING * spread / max(spread.mean(), np.finfo(float).tiny))
    errors = errors * np.array([charge(member) for member in members])[:, None]
    C = (errors * damped) @ errors.T
    C /= max(C.diagonal().min(), 1e-12 * C.diagonal().max(), np.finfo(float).tiny)
    alone = C.diagonal().clip(1.0) ** -SHARPNESS
    C += np.diag(SHRINKAGE_ROWS / shares.sum() * C.diagonal() + 1e-9)
    # Least squares on the simplex: the length of a solution does not matter, so its sum is only nudged to 1.
    weights = nnls(np.vstack([np.linalg.cholesky(C).T, np.ones(len(C))]), np.append(np.zeros(len(C)), 1.0))[0]
    weights = (1 - SHARE_BY_ERROR) * weights / weights.sum() + SHARE_BY_ERROR * alone / alone.sum()
    weights[weights < min(MIN_WEIGHT, weights.max())] = 0.0
    return weights / weights.sum()


def charge(member: Member) -> float:
    share = member.n_tuned / member.fit.n_settings
    return float(np.exp(min(CHARGE_PER_PARAMETER * share * (1 + share / 3), np.log(MAX_CHARGE))))


class Stack(Predictive):
    """The members' medians and their mixture's covariance, to first order in the target's own units."""

    def __init__(self, members: Sequence[Member], target_range: tuple[float, float]) -> None:
        self.members, self.target_range = list(members), target_range
        self.weights = np.array([member.weight for member in members])
        typical = [_steepness(m.fit, np.median(m.fit.modelled.y, keepdims=True))[0] ** 2 for m in members]
        self.signal_variance = float(self.weights * typical @ [m.fit.gp.signal_variance for m in members])
        self.noise_variance = float(self.weights * typical @ [m.fit.gp.noise_variance for m in members])
        self.jitter = max(
            member.fit.gp.jitter * scale for member, scale in zip(members, typical, strict=True)
        )

    def mean(self, X: Array) -> Array:
        return np.clip(self.weights @ self._medians(X)[0], *self.target_range)

    def moments(self, X: Array) -> tuple[Array, Array]:
        means, variances = np.array([m.fit.posterior.moments(X) for m in self.members]).swapaxes(0, 1)
        medians, slopes = self._medians(X, means)
        mean = self.weights @ medians
        return np.clip(mean, *self.target_range), self.weights @ (
            variances * slopes**2 + (medians - mean) ** 2
        )

    def covariance(self, X: Array) -> Array:
        medians, slopes = self._medians(X)
        offsets = medians - self.weights @ medians
        total = (offsets.T * self.weights) @ offsets
        for member, slope in zip(self.members, slopes, strict=True):
            total += member.weight * np.outer(slope, slope) * member.fit.posterior.covariance(X)
        return total

    def noise_at(self, X: Array) -> Array:
        return self.weights @ (self._medians(X)[1] ** 2 * [m.fit.posterior.noise_at(X) for m in self.members])

    def left_out(self) -> tuple[Array, Array]:
        raise TypeError("A stack's members saw different rows, so only its fit can leave them out.")

    def cost(self, n_rows: int) -> int:
        return sum(member.fit.posterior.cost(len(member.rows)) for member in self.members)

    def length_scales(self) -> dict[int, float]:
        """Return those that give each input the mixture's mean squared slope."""
        steepness = self.weights @ np.array([member.fit.length_scales for member in self.members]) ** -2.0
        return {j: float(steepness[j] ** -0.5) for j in np.flatnonzero(steepness).tolist()}

    def _medians(self, X: Array, means: Array | None = None) -> tuple[Array, Array]:
        """Return each member's median, and the slope of its inverse warp there."""
        fits = [member.fit for member in self.members]
        means = np.array([fit.posterior.mean(X) for fit in fits]) if means is None else means
        medians = [fit.warp.inverse(mean) for fit, mean in zip(fits, means, strict=True)]
        return np.array(medians), np.array(
            [_steepness(fit, mean) for fit, mean in zip(fits, means, strict=True)]
        )


def _steepness(fit: FitResult, z: Array) -> Array:
    return 1 / fit.warp.slope(fit.warp.inverse(z))


class StackedFit(FitResult):
    """Its forecast averages the members' quantiles. Unlike one GP's, its standard deviation is calibrated."""

    gp: Stack
    is_one_gp = False

    @property
    def n_tuned(self) -> float:
        """Each member was tuned on its own, so their counts are averaged and not added."""
        return float(self.gp.weights @ [member.n_tuned for member in self.gp.members])

    @property
    def n_tuning_points(self) -> int:
        return max(member.fit.n_settings for member in self.gp.members)

    @property
    def log_marginal_likelihood(self) -> float:
        """It is that of the member with the most weight."""
        return self.gp.members[0].fit.log_marginal_likelihood

    def forecast(self, X: Array, latent: bool = False) -> Forecast:
        unsure = np.zeros(len(X))
        if np.isnan(X).any():
            X, variances = fill_gaps(X, self.data.with_gaps, self.data.columns.categorical)
            unsure = self.variance_from(variances)
        own = (member.fit.forecast(X, latent).components[0] for member in self.gp.members)
        return self._averaged(
            X, [replace(c, weight=w) for c, w in zip(own, self.gp.weights, strict=True)], unsure
        )

    @cached_property
    def left_out_forecast(self) -> Forecast:
        X, scored = self.data.X, np.union1d(scored_rows(self.kept), self.outliers).astype(np.intp)

        def on_all_rows(component: Component) -> Component:
            arrays = {
                name: np.full(len(X), np.nan)
                for name in ("mean", "std", "total_variance", "floor", "ceiling")
            }
            for name, array in arrays.items():
                array[scored] = getattr(component, name)
            return replace(component, **arrays)  # type: ignore[arg-type]

        return self._averaged(X, [on_all_rows(member.left_out(X, scored)) for member in self.gp.members], 0.0)

    def reported(self, forecast: Forecast) -> Forecast:
        return forecast.widened(self.scale(forecast) * self.calibration.rms)

    def _averaged(self, X: Array, components: list[Component], unsure: Array | float) -> Forecast:
        """The members' disagreement adds to the width."""
        forecast = Forecast(X, tuple(components), *self.target_range)
        disagreement = sum(
            one.weight * (forecast.expectation_of(one) - forecast.mean) ** 2 for one in components
        )
        return forecast.widened(np.sqrt(1 + (disagreement + unsure) / forecast.width.clip(1e-150) ** 2))


def scored_rows(kept: NDArray[np.intp]) -> NDArray[np.intp]:
    """Return the rows on which the members are weighed, and the intervals calibrated."""
    return kept[sample_of(len(kept), MAX_SCORED_ROWS)]
