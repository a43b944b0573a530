"""What one fit leaves behind, and its predictions in the target's own units."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hpsearch.gp.calibration import interval_multiplier
from hpsearch.gp.predictive import Predictive
from hpsearch.gp.problem import Array
from hpsearch.gp.threads import threads_for
from hpsearch.models.training import Training
from hpsearch.search.result import Search

LARGEST_EXPONENT = 300.0


@dataclass
class Learned:
    """What an estimator makes of some rows."""

    posterior: Predictive
    point_of_row: NDArray[np.intp] | None = None
    """Which of the posterior's training points each row went into; None if they are the rows themselves."""
    search: Search | None = None
    """Not saved with the model."""
    params: dict[str, float] = field(default_factory=dict)
    """The best trial's."""
    objective_value: float = float("nan")
    notes: list[str] = field(default_factory=list)
    details: dict[str, Any] = field(default_factory=dict)
    """Whatever else a particular estimator reports."""


@dataclass
class Fitted:
    """`learned` saw the rows of `data` that are not `outliers`, and their logarithm if `logged`."""

    data: Training
    learned: Learned
    logged: bool = False
    outliers: list[int] = field(default_factory=list)
    outlier_names: list[str] = field(default_factory=list)
    """As the user's table labels them, if it did."""

    @property
    def posterior(self) -> Predictive:
        return self.learned.posterior

    @cached_property
    def kept(self) -> NDArray[np.intp]:
        return np.delete(np.arange(len(self.data.y)), self.outliers)

    @cached_property
    def modelled(self) -> Training:
        """All rows, on the scale that the GP works on."""
        return self.data.logged() if self.logged else self.data

    @cached_property
    def left_out(self) -> tuple[Array, Array]:
        """The mean and variance of each row given the other settings, on the modelled scale."""
        data, points = self.modelled, self.learned.point_of_row
        mean, variance = np.empty((2, len(data.y)))
        with threads_for(len(data.y)):
            at_points = self.posterior.left_out()
            mean[self.kept], variance[self.kept] = (v if points is None else v[points] for v in at_points)
            if self.outliers:
                mean[self.outliers], variance[self.outliers] = self.posterior.moments(data.X[self.outliers])
        return mean, variance + self.posterior.noise_variance + (0.0 if data.known is None else data.known)

    def residuals_at(self, rows: NDArray[np.intp]) -> tuple[Array, Array]:
        """Leave-one-out residuals, plain and standardised, even of rows that `left_out` did not sample."""
        data, points = self.modelled, self.learned.point_of_row
        mean, variance = (moment[rows] for moment in self.left_out)
        if (unscored := np.isnan(mean)).any():
            places = np.searchsorted(self.kept, rows[unscored])
            mean[unscored], latent = self.posterior.left_out_at(places if points is None else points[places])
            known = 0.0 if data.known is None else data.known[rows[unscored]]
            variance[unscored] = latent + self.posterior.noise_variance + known
        return data.y[rows] - mean, standardised(data.y[rows] - mean, variance)

    @property
    def standardised_residuals(self) -> Array:
        mean, variance = self.left_out
        return standardised(self.modelled.y - mean, variance)

    def multiplier(self, level: float) -> float:
        """How many standard deviations an interval reaches to each side."""
        z, points = self.standardised_residuals[self.kept], self.learned.point_of_row
        n_points = len(z) if points is None else int(points.max()) + 1
        return interval_multiplier(z[np.isfinite(z)], level, n_points, len(self.learned.params))

    def in_target_units(self, values: Array) -> Array:
        return np.exp(values.clip(max=LARGEST_EXPONENT)) if self.logged else values

    def mean_and_std(self, mean: Array, variance: Array, noise: float) -> tuple[Array, Array]:
        """From the modelled scale. `noise` is what `variance` lacks of a new measurement's."""
        if not self.logged:
            return mean, np.sqrt(variance)
        # Far from the data a log-normal's mean is set by values no one could measure, and explodes.
        believable = np.minimum(variance + noise, self.modelled.y[self.kept].var())
        expected = self.in_target_units(mean + believable / 2)
        return expected, expected * np.sqrt(np.expm1(variance.clip(max=LARGEST_EXPONENT)))

    def interval(self, mean: Array, variance: Array, level: float) -> tuple[Array, Array]:
        reach = self.multiplier(level) * np.sqrt(variance)
        return self.in_target_units(mean - reach), self.in_target_units(mean + reach)

    def log_density(self, y: Array, mean: Array, variance: Array) -> Array:
        """Of measurements `y`, in their own units."""
        positive = np.where(y > 0, y, 1.0)
        residual = (np.log(positive) if self.logged else y) - mean
        variance = variance.clip(np.finfo(float).tiny)
        density = -(standardised(residual, variance) ** 2 + np.log(2 * np.pi * variance)) / 2
        return np.where(y > 0, density - np.log(positive), -np.inf) if self.logged else density


def standardised(residual: Array, variance: Array) -> Array:
    return (residual / np.sqrt(variance.clip(np.finfo(float).tiny))).clip(-1e100, 1e100)
