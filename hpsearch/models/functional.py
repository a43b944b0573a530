"""Gaussian-process regression on scalars and curves (Betancourt, Bachoc and Klein 2020)."""

import copy
import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from numbers import Real
from typing import Any, Self

import numpy as np

from hpsearch.errors import InputError
from hpsearch.gp import kernels
from hpsearch.gp.bases import BASES
from hpsearch.gp.features import DISTANCES, Block, Features, Projection
from hpsearch.gp.kernels import Kernel, Stationary
from hpsearch.gp.kernels.inputs import Inputs
from hpsearch.gp.kernels.projected import Projected
from hpsearch.gp.mean import Mean
from hpsearch.gp.model import Model
from hpsearch.gp.objectives import Objective
from hpsearch.gp.observations import Observations
from hpsearch.models.curves import (
    Curves,
    checked_derivative,
    checked_dimension,
    checked_name,
    find_curves,
    named_inputs,
    per_curve,
    scalars_beside,
)
from hpsearch.models.exact import ExactGP
from hpsearch.models.fitted import Fitted
from hpsearch.models.training import Training
from hpsearch.search.journal import Journal

DEFAULT = Projection()
FUNGP_SETTINGS: dict[str, Any] = {
    "objective": "lml",
    "mean": "zero",
    "normalize": False,
    "nugget": 1e-8,
    "separable": True,
    "longest_scale": 2.0,
    "tol": 1e-8,
}


class FunctionalGPRegressor(ExactGP):
    """An exact GP whose inputs are scalars, curves (spectra, time series) or both.

    curves: for each curve's name, its columns in order: labels, positions, "FIRST:LAST" or a pattern such
        as "nm_*". Every other column is a scalar.
    kernel: "matern52", "matern32", "rbf", or any other kernel of distance alone.
    basis: "splines" or "pca".
    dimension: how many basis functions; 0 for no projection. By default 3, or all of a shorter curve.
    distance: "by_group" gives a curve one length scale, "by_index" one for each coefficient.
    derivative: 1 or 2 projects the differences of neighbouring values, as suits spectra with a baseline.
    ignore: scalars and curves that the table holds but the model does not use.
    separable: multiply one factor per length scale, instead of taking one joint distance.
    longest_scale: the upper bound of a length scale, in multiples of the largest distance it scales.

    `basis`, `dimension`, `distance` and `derivative` take one value for all curves, or a dict by name.
    The other options are those of `GPRegressor`.
    """

    def __init__(
        self,
        curves: Mapping[str, Any] | None = None,
        *,
        kernel: str | Kernel = "matern52",
        basis: str | Mapping[str, str] = "splines",
        dimension: int | Mapping[str, int] | None = None,
        distance: str | Mapping[str, str] = "by_group",
        derivative: int | Mapping[str, int] = 0,
        ignore: Sequence[str | int] | None = None,
        separable: bool = False,
        longest_scale: float | None = None,
        objective: str | Objective = "map",
        sampler: Any = "gradient",
        noise: float | str = "learn",
        signal_variance: float | str = "learn",
        nugget: float | None = None,
        mean: str = "constant",
        normalize: bool = True,
        target_transform: str | None = None,
        outliers: str = "auto",
        n_trials: int | None = None,
        n_restarts: int | None = None,
        timeout: float | None = None,
        n_jobs: int | None = None,
        tol: float | None = None,
        start_from: Any = None,
        storage: str | os.PathLike[str] | None = None,
        random_state: Any = 0,
    ) -> None:
        self.curves = curves
        self.kernel = kernel
        self.basis = basis
        self.dimension = dimension
        self.distance = distance
        self.derivative = derivative
        self.ignore = ignore
        self.separable = separable
        self.longest_scale = longest_scale
        self.objective = objective
        self.sampler = sampler
        self.noise = noise
        self.signal_variance = signal_variance
        self.nugget = nugget
        self.mean = mean
        self.normalize = normalize
        self.target_transform = target_transform
        self.outliers = outliers
        self.n_trials = n_trials
        self.n_restarts = n_restarts
        self.timeout = timeout
        self.n_jobs = n_jobs
        self.tol = tol
        self.start_from = start_from
        self.storage = storage
        self.random_state = random_state

    @classmethod
    def like_fungp(cls, curves: Mapping[str, Any] | None = None, **options: Any) -> Self:
        """With the settings of the R package funGp, for a noise-free target; `options` override them."""
        return cls(curves, **FUNGP_SETTINGS | options)

    @property
    def curves_(self) -> dict[str, list[str]]:
        """The columns of each curve."""
        names, curves = self.columns_.names, self.fits_[0].learned.details["curves"]
        return {name: [names[j] for j in positions] for name, positions in curves.items()}

    def _fitted(self, data: Training, journal: Journal | None = None) -> Fitted:
        curves = find_curves(self.curves, data.columns)
        fit = super()._fitted(data, journal)
        fit.learned.details["curves"] = curves
        return fit

    def _projections(self, curves: Curves) -> dict[str, Projection]:
        distances = per_curve("distance", self.distance, curves, DEFAULT.distance)
        dimensions = per_curve("dimension", self.dimension, curves, None)
        bases = per_curve("basis", self.basis, curves, DEFAULT.basis)
        derivatives = per_curve("derivative", self.derivative, curves, DEFAULT.derivative)
        projections = {}
        for name, positions in curves.items():
            given = min(DEFAULT.dimension, len(positions)) if dimensions[name] is None else dimensions[name]
            dimension = checked_dimension(name, given, len(positions))
            projections[name] = Projection(
                checked_name("distance", distances[name], DISTANCES),
                dimension,
                checked_name("basis", bases[name], BASES) if dimension else None,
                checked_derivative(name, derivatives[name], len(positions)),
            )
        return projections

    def _kernel(self, inputs: Inputs, data: Training) -> Kernel:
        curves = find_curves(self.curves, data.columns)
        ignored = named_inputs("ignore", self.ignore, curves, data.columns)
        scalars = [j for name, j in scalars_beside(curves, data.columns).items() if name not in ignored]
        blocks = [
            Block.of(name, curves[name], projection, inputs)
            for name, projection in self._projections(curves).items()
            if name not in ignored
        ]
        features = Features(scalars, [block for block in blocks if block.labels])
        longest = self.longest_scale
        if longest is not None and not (isinstance(longest, Real) and 0 < longest < math.inf):
            raise InputError(f"longest_scale must be a positive number, or None; got {longest!r}.")
        return Projected(stationary(self.kernel), features, separable=self.separable, longest_scale=longest)

    def _model(self, data: Training, observations: Observations) -> Model:
        """A linear mean is linear in the features: in every column it would undo the projection."""
        if self.mean != "linear":
            return super()._model(data, observations)
        model: Any = copy.copy(self).set_params(mean="constant")._model(data, observations)
        features, columns = model.kernel.features, data.columns
        inputs = Inputs.of(observations.X, observations.y, columns.names, columns.categorical, self.normalize)
        slopes = features.slopes_in_columns(
            Mean.of("linear", features.described(inputs)).slopes, len(columns.names)
        )
        return replace(model, mean=replace(model.mean, slopes=slopes))

    def update(
        self,
        X: Any = None,
        y: Any = None,
        noise_variance: Any = None,
        *,
        delete: Any = None,
        replace: Any = None,
        params: dict[str, Any] | None = None,
        reestimate: bool | str | list[str] = False,
    ) -> Self:
        """As `GPRegressor.update`. The bases stay as they are, unless `reestimate` is True.

        In `params` and `reestimate`, "scalar_length_scales", "curve_length_scales" and
        "length_scale[<curve>]" each name several parameters; give them one value, or one each.
        """
        values: dict[str, float] = {}
        for name, value in (params or {}).items():
            names = self._members(name)
            if np.ndim(value) and np.shape(value) != (len(names),):
                raise InputError(f"{name} takes one value, or one for each of {names}; got {value!r}.")
            values |= zip(names, value if np.ndim(value) else [value] * len(names), strict=True)
        if reestimate and reestimate is not True:
            listed = [reestimate] if isinstance(reestimate, str) else reestimate
            reestimate = [member for name in listed for member in self._members(name)]
        return super().update(
            X, y, noise_variance, delete=delete, replace=replace, params=values, reestimate=reestimate
        )

    def _members(self, name: str) -> list[str]:
        """The length scales that `name` stands for, or else `name` itself."""
        model = getattr(self.fits_[0].posterior, "model", None)
        scales = [p.name for p in model.parameters if p.name.startswith("length_scale")] if model else []
        of_curves = tuple(f"length_scale[{curve}]" for curve in self.curves_)
        families = {
            "scalar_length_scales": [scale for scale in scales if not scale.startswith(of_curves)],
            "curve_length_scales": [scale for scale in scales if scale.startswith(of_curves)],
        }
        return families.get(name) or [scale for scale in scales if scale.startswith(f"{name}[")] or [name]


def stationary(kernel: str | Kernel) -> Stationary:
    made = kernels.make(kernel)
    if not isinstance(made, Stationary) or made.columns is not None or made.weights is not None:
        raise InputError(
            f"Curves need one kernel of distance alone, such as 'matern52', 'matern32' or 'rbf'; "
            f"got {kernel!r}. To leave inputs out, use ignore=."
        )
    return made
