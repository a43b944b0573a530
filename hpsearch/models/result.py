"""What one fit leaves behind, and its predictions in the target's own units."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hpsearch.gp.calibration import interval_multiplier
from hpsearch.gp.inference.limits import require_joint_size
from hpsearch.gp.linalg.threads import threads_for
from hpsearch.gp.maps import InputMap
from hpsearch.gp.maps.curve_options import scalars_beside
from hpsearch.gp.predictive import Mapped, Predictive
from hpsearch.gp.problem import Array
from hpsearch.gp.warps import Warp
from hpsearch.models.training import Training
from hpsearch.search.result import Search

SUMMARY_COLUMNS = ("mean", "std", "lower", "upper")


@dataclass
class FitResult:
    """The `gp` saw the rows of `data` that are not `outliers`, through the input map and the warp."""

    data: Training
    gp: Predictive
    input_map: InputMap
    warp: Warp
    setting: NDArray[np.intp]
    """Each row that was kept went into this one of the GP's training points."""
    search: Search | None = None
    """It is not saved with the model."""
    params: dict[str, Any] = field(default_factory=dict)
    """These are the best trial's."""
    objective_value: float = math.nan
    notes: list[str] = field(default_factory=list)
    outliers: list[int] = field(default_factory=list)
    outlier_names: list[str] = field(default_factory=list)
    """The user's table labels them so, if it has labels."""

    @cached_property
    def posterior(self) -> Predictive:
        """This is the GP as a function of the table's own columns."""
        return self.gp if self.input_map.is_identity else Mapped(self.gp, self.input_map, self.data.X)

    @cached_property
    def kept(self) -> NDArray[np.intp]:
        return np.delete(np.arange(len(self.data.y)), self.outliers)

    @property
    def n_settings(self) -> int:
        return int(self.setting.max()) + 1

    @cached_property
    def modelled(self) -> Training:
        """These are all the rows, on the scale that the GP works on."""
        return self.data.warped(self.warp)

    @property
    def scalars(self) -> dict[str, int]:
        """These are the inputs that have a single column, with its position."""
        return scalars_beside(self.input_map.groups, self.data.columns.names)

    @property
    def inputs(self) -> dict[str, list[int]]:
        """These are the positions of each input's columns. A curve is one input, however many hold it."""
        return {name: [j] for name, j in self.scalars.items()} | dict(self.input_map.groups)

    @cached_property
    def length_scales(self) -> Array:
        found = self.posterior.length_scales()
        return np.array([found.get(j, np.inf) for j in range(self.data.X.shape[1])])

    @cached_property
    def left_out(self) -> tuple[Array, Array]:
        """These are the mean and variance of each row given the other settings, on the modelled scale."""
        data = self.modelled
        mean, variance = np.empty((2, len(data.y)))
        with threads_for(len(data.y)):
            mean[self.kept], variance[self.kept] = (v[self.setting] for v in self.posterior.left_out())
            if self.outliers:
                mean[self.outliers], variance[self.outliers] = self.posterior.moments(data.X[self.outliers])
        return mean, variance + self._noise_of_rows

    @cached_property
    def _noise_of_rows(self) -> Array:
        given = self.modelled.noise_variance
        return self.posterior.noise_at(self.data.X) + (0.0 if given is None else given)

    def residuals_at(self, rows: NDArray[np.intp]) -> tuple[Array, Array]:
        """Return leave-one-out residuals, plain and standardised, even of rows that were not sampled."""
        mean, variance = (moment[rows] for moment in self.left_out)
        if (unscored := np.isnan(mean)).any():
            points = self.setting[np.searchsorted(self.kept, rows[unscored])]
            mean[unscored], latent = self.posterior.left_out_at(points)
            variance[unscored] = latent + self._noise_of_rows[rows[unscored]]
        residuals = self.modelled.y[rows] - mean
        return residuals, standardised(residuals, variance)

    @property
    def standardised_residuals(self) -> Array:
        mean, variance = self.left_out
        return standardised(self.modelled.y - mean, variance)

    @property
    def q2(self) -> float:
        """This is the share of the target's variance that leave-one-out predictions explain."""
        return explained_share(self.data.y[self.kept], self.mean_and_std(*self.left_out)[0][self.kept])

    @property
    def log_marginal_likelihood(self) -> float:
        """It is that of the settings' means, unless a fixed noise gives each replicate a density."""
        gp: Any = self.gp
        if self.warp.is_identity:
            return gp.log_marginal_likelihood
        settings = getattr(gp, "observations", None)
        y = (
            self.data.y[self.kept]
            if settings is None or settings.replicate_loss
            else self.warp.inverse(settings.y)
        )
        return gp.log_marginal_likelihood + float(np.log(self.warp.slope(y)).sum())

    def moments(self, X: Array, latent: bool = False) -> tuple[Array, Array]:
        """Return the mean and variance on the modelled scale, of new measurements unless `latent`."""
        mean, variance = self.posterior.moments(X)
        return mean, variance if latent else variance + self.posterior.noise_at(X)

    def joint(self, X: Array, latent: bool = False) -> Array:
        """Return the covariance that goes with those."""
        require_joint_size(len(X))
        joint = self.posterior.covariance(X)
        np.fill_diagonal(joint, joint.diagonal().clip(0.0) + (0.0 if latent else self.posterior.noise_at(X)))
        return joint

    def mean(self, X: Array) -> Array:
        """Return the prediction, which costs a variance only under a warp."""
        return self.posterior.mean(X) if self.warp.is_identity else self.mean_and_std(*self.moments(X))[0]

    def mean_and_std(self, mean: Array, variance: Array, noise: Array | float = 0.0) -> tuple[Array, Array]:
        """Convert from the modelled scale. `noise` is what `variance` lacks of a new measurement's."""
        if self.warp.is_identity:
            return mean, np.sqrt(variance)
        # Far from the data a log-normal's mean is set by values no one could measure, and explodes.
        expected = self.warp.expectation(mean, np.minimum(variance + noise, self.modelled.y[self.kept].var()))
        return expected, self.warp.deviation(mean, variance, expected)

    def interval(self, mean: Array, variance: Array, level: float) -> tuple[Array, Array]:
        z = self.standardised_residuals[self.kept]
        reach = interval_multiplier(z[np.isfinite(z)], level, self.n_settings, len(self.params)) * np.sqrt(
            variance
        )
        return self.warp.inverse(mean - reach), self.warp.inverse(mean + reach)

    def summarise(self, mean: Array, variance: Array, level: float) -> dict[str, Array]:
        """Return the mean, the standard deviation and the limits, in the target's units."""
        figures = (*self.mean_and_std(mean, variance), *self.interval(mean, variance, level))
        return dict(zip(SUMMARY_COLUMNS, figures, strict=True))

    def log_density(self, y: Array, mean: Array, variance: Array) -> Array:
        """Return that of the measurements `y`, in their own units."""
        possible = self.warp.admits(y)
        y, variance = np.where(possible, y, self.data.y[0]), variance.clip(np.finfo(float).tiny)
        density = (
            -(standardised(self.warp.forward(y) - mean, variance) ** 2 + np.log(2 * np.pi * variance)) / 2
        )
        return np.where(possible, density + np.log(self.warp.slope(y)), -np.inf)


def standardised(residual: Array, variance: Array) -> Array:
    return (residual / np.sqrt(variance.clip(np.finfo(float).tiny))).clip(-1e100, 1e100)


def explained_share(measured: Array, predicted: Array) -> float:
    """Return Q2 over the rows that have a prediction."""
    scored = ~np.isnan(predicted)
    variance = measured[scored].var()
    return float(1 - np.mean((measured - predicted)[scored] ** 2) / variance) if variance else 1.0
