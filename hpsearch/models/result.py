"""What one fit leaves behind, and its predictions in the target's own units."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from hpsearch.checks import require_level
from hpsearch.gp.calibration import Calibration
from hpsearch.gp.forecast import Component, Forecast
from hpsearch.gp.inference.approximation import ApproximatePosterior
from hpsearch.gp.inference.limits import require_joint_size
from hpsearch.gp.linalg.threads import threads_for
from hpsearch.gp.maps import InputMap
from hpsearch.gp.maps.curve_options import scalars_beside
from hpsearch.gp.observations import sample_of
from hpsearch.gp.predictive import Mapped, Predictive
from hpsearch.gp.problem import Array
from hpsearch.gp.warps import Warp
from hpsearch.gp.warps.base import with_deviations
from hpsearch.models.accuracy import Accuracy
from hpsearch.models.training import Training
from hpsearch.search.result import Search

SUMMARY_COLUMNS = ("mean", "std", "lower", "upper")
OPTIMISM_PER_PARAMETER = 1.0
BOW = 0.25  # half way between two levels, the target may lie off their line by this share of their difference
SLOPE_DOUBT = 0.5  # of the change that a typical slope would make beyond the rows
NEAR_OUTSIDE = 0.1  # of the range: new rows from the same source often lie so far outside it
FAR_OUTSIDE = 2.0  # beyond this the typical slope says nothing more
SLOPE_ROWS = 48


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
    target_range: tuple[float, float] = (-math.inf, math.inf)
    accuracy: Accuracy | None = field(default=None, init=False)
    """It can take further fits to find, so it is kept here once it has been asked for."""
    is_one_gp: ClassVar[bool] = True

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

    @property
    def n_tuned(self) -> float:
        """This many numbers were fitted to the same rows that are then left out one at a time."""
        return len(self.params)

    @property
    def n_tuning_points(self) -> int:
        return self.n_settings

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

    @cached_property
    def left_out(self) -> tuple[Array, Array]:
        """These are the mean and variance of each row given the other settings, on the modelled scale."""
        data = self.modelled
        mean, variance = np.empty((2, len(data.y)))
        with threads_for(len(data.y)):
            mean[self.kept], variance[self.kept] = (v[self.setting] for v in self.posterior.left_out())
            if self.outliers:
                mean[self.outliers], variance[self.outliers] = self.posterior.moments(data.X[self.outliers])
        return mean, variance + self._noise_of(slice(None))

    def left_out_at(self, rows: NDArray[np.intp]) -> tuple[Array, Array]:
        """Return the same for some rows, even those that a model of many rows has not sampled."""
        if isinstance(self.gp, ApproximatePosterior) and "left_out" not in vars(self) and not self.outliers:
            mean, variance = np.full((2, len(rows)), np.nan)
        else:
            mean, variance = (moment[rows] for moment in self.left_out)
        if (unscored := np.isnan(mean)).any():
            points = self.setting[np.searchsorted(self.kept, rows[unscored])]
            mean[unscored], latent = self.posterior.left_out_at(points)
            variance[unscored] = latent + self._noise_of(rows[unscored])
        return mean, variance

    @cached_property
    def left_out_forecast(self) -> Forecast:
        return Forecast(self.data.X, (self.component(self.data.X, *self.left_out),), *self.target_range)

    @cached_property
    def standardised_residuals(self) -> Array:
        """A row at a limit that the model expects there too could have had any residual, and has none."""
        forecast, y = self.left_out_forecast, self.data.y
        z = forecast.scores(y)[0]
        return np.where(((y <= forecast.low) & (z > 0)) | ((y >= forecast.high) & (z < 0)), np.nan, z)

    @property
    def left_out_error(self) -> tuple[float, float]:
        """These are the mean squared leave-one-out error, and the variance of the rows that have one."""
        y, predicted = self.data.y[self.kept], self.left_out_forecast.mean[self.kept]
        scored = ~np.isnan(predicted)
        return float(np.mean((y - predicted)[scored] ** 2)), float(y[scored].var())

    @cached_property
    def calibration(self) -> Calibration:
        z = np.full(len(self.data.y), np.nan)
        z[self.kept] = self.standardised_residuals[self.kept]
        optimism = 1 + OPTIMISM_PER_PARAMETER * min(self.n_tuned / self.n_tuning_points, 1.0)
        return Calibration(
            self.left_out_forecast, z, self.n_settings, self.data.columns.categorical, optimism
        )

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

    def covariance(self, forecast: Forecast, latent: bool) -> Array:
        """Return the covariance in the target's units, whose diagonal is the reported variance."""
        joint, std = self.joint(forecast.X, latent), self.reported(forecast).std
        if self.is_one_gp and not forecast.is_bounded:
            return self.warp.covariance(joint, forecast.mean, std)
        return with_deviations(joint, std)

    def component(self, X: Array, mean: Array, variance: Array, lacking: Array | float = 0.0) -> Component:
        beyond = self._outside(X).sum(axis=1)
        return Component.of(self.warp, mean, variance, lacking, self.data.y[self.kept], beyond)

    def forecast(self, X: Array, latent: bool = False) -> Forecast:
        """Return the distribution of new measurements, or of the function if `latent`, before calibration."""
        lacking = self.posterior.noise_at(X) if latent else 0.0
        return Forecast(X, (self.component(X, *self.moments(X, latent), lacking),), *self.target_range)

    def mean(self, X: Array) -> Array:
        """Return the prediction. It costs a variance only where that can change it."""
        if self.warp.is_identity and self.is_one_gp and not np.isfinite(self.target_range).any():
            mean, seen = self.posterior.mean(X), self.data.y[self.kept]
            if (np.abs(mean - (seen.min() + seen.max()) / 2) <= 1.5 * np.ptp(seen)).all():
                return mean
        return self.forecast(X).mean

    def reported(self, forecast: Forecast) -> Forecast:
        """Return the forecast whose standard deviation and density users see: for one GP, the textbook's."""
        return forecast

    def scale(self, forecast: Forecast) -> Array:
        """Return how many times wider than the forecast the scatter is, and the doubt that no row can settle.

        Two levels of an input cannot show whether the target bends between them. Nor can the rows show
        whether a slope goes on past them, or whether the model is as good there as it is between them.
        """
        columns, X = self.data.columns, forecast.X[:, self._two_level]
        low, high = columns.low[self._two_level], columns.high[self._two_level]
        outside = np.tanh((self._outside(forecast.X) - NEAR_OUTSIDE).clip(0.0) / FAR_OUTSIDE) * FAR_OUTSIDE
        doubts = SLOPE_DOUBT * outside * (columns.high - columns.low)
        doubts[:, self._two_level] += BOW * 4 * ((X - low) * (high - X)).clip(0.0) / (high - low)
        unseen = np.sqrt(self.variance_from(doubts**2)) / forecast.width.clip(1e-100)
        scale, textbook = (
            self.calibration.scale(forecast),
            self.calibration.optimism / min(self.calibration.rms or 1.0, 1.0),
        )
        scale = scale + (textbook - scale).clip(0.0) * np.minimum(outside.sum(axis=1) / NEAR_OUTSIDE, 1.0)
        return np.hypot(scale, unseen)

    def quantiles(self, forecast: Forecast, levels: Array) -> Array:
        return forecast.at(self.scale(forecast)[:, None] * self.calibration.scores(levels))

    def interval(self, forecast: Forecast, level: float) -> tuple[Array, Array]:
        require_level(level)
        lower, upper = self.quantiles(forecast, np.array([1 - level, 1 + level]) / 2).T
        return lower, upper

    def summarise(self, forecast: Forecast, level: float) -> dict[str, Array]:
        """Return the mean, the standard deviation and the limits, in the target's units."""
        figures = (forecast.mean, self.reported(forecast).std, *self.interval(forecast, level))
        return dict(zip(SUMMARY_COLUMNS, figures, strict=True))

    def variance_from(self, input_variances: Array) -> Array:
        """Return what errors of these variances in the inputs do to the prediction, at a typical slope."""
        used = np.flatnonzero(input_variances.any(axis=0)).tolist()
        return input_variances[:, used] @ np.array([self._squared_slope(j) for j in used])

    def _outside(self, X: Array) -> Array:
        """Return how far each cell lies outside its column's range, as a share of that range."""
        columns = self.data.columns
        extent = np.where(columns.categorical | columns.constant, np.inf, columns.high - columns.low)
        return np.maximum(columns.low - X, X - columns.high).clip(0.0) / extent

    def _squared_slope(self, j: int) -> float:
        if j not in self._squared_slopes:
            rows = self.data.X[self.kept[sample_of(len(self.kept), SLOPE_ROWS)]]
            low, high, moved = self.data.columns.low[j], self.data.columns.high[j], rows.copy()
            moved[:, j] += (high - low) / 2 * np.where(rows[:, j] < (low + high) / 2, 1, -1)
            here, there = self.warp.inverse(self.posterior.mean(np.vstack([rows, moved]))).reshape(2, -1)
            self._squared_slopes[j] = float(np.mean((there - here) ** 2)) / (((high - low) / 2) ** 2 or 1.0)
        return self._squared_slopes[j]

    @cached_property
    def _squared_slopes(self) -> dict[int, float]:
        return {}

    @cached_property
    def _two_level(self) -> NDArray[np.intp]:
        columns, X = self.data.columns, self.data.X
        at_ends = ((columns.low == X) | (columns.high == X)).all(axis=0)
        return np.flatnonzero(at_ends & ~columns.categorical & ~columns.constant)

    def _noise_of(self, rows: Any) -> Array:
        given = self.modelled.noise_variance
        return self.posterior.noise_at(self.data.X[rows]) + (0.0 if given is None else given[rows])
