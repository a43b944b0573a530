"""Length scales, as a map of the inputs in front of a kernel."""

from collections.abc import Sequence

import numpy as np

from hpsearch.errors import InputError
from hpsearch.gp.kernels.base import Kernel
from hpsearch.gp.kernels.inputs import Columns, Inputs
from hpsearch.gp.kernels.settings import Setting, Settings, configured
from hpsearch.gp.problem import Array, Parameter

SHORTEST_IN_SPACINGS = 0.25  # shorter, and neighbouring points are uncorrelated: the kernel is noise
LONGEST_IN_STARTS = 1000.0  # longer, and the input has no effect
PRIOR_MEDIAN_IN_STARTS = 2.5
PRIOR_SPREAD = 1.0
PROBES = (0.2, 5.0)
FINEST_IN_SPACINGS = 2.5


class MetricKernel(Kernel):
    """A kernel of `z_j = x_j sqrt(sum_l weights_jl / length_scale_l^2)`.

    ARD is the identity for `weights`, an isotropic kernel one column of them, and KPLS the squared
    PLS rotations.

    length_scale: a list gives one per column, a single value one for all, in the columns' own units.
    ard: whether each column gets its own; by default it does, unless a single value is given.
    columns: the names or positions the kernel sees; by default every numeric column.
    weights: a row for each column and a column for each length scale.
    """

    mixing: Array | None = None
    """`weights` for the columns that vary; None stands for the identity."""

    def __init__(
        self,
        length_scale: Settings = None,
        *,
        ard: bool | None = None,
        columns: Columns = None,
        weights: Array | None = None,
    ) -> None:
        self.length_scale = length_scale
        self.ard = ard
        self.columns = columns
        self.weights = weights

    def prepare(self, inputs: Inputs) -> list[Parameter]:
        chosen = inputs.positions(self.columns)
        self.positions = inputs.varying(chosen)
        self.centre = inputs.centre[self.positions]
        settings = self._arrange(inputs, chosen) if self.positions else {}
        self.n_scales = len(settings)
        sizes = np.array([inputs.deviation, inputs.gap])[:, self.positions]
        if settings and self.mixing is not None:
            sizes = np.sqrt(sizes**2 @ self.mixing)
        starts = sizes[0] * np.sqrt(self.n_scales * inputs.n_factors)
        return [
            configured(_length_scale(name, start, gap, len(self.positions) * inputs.n_factors), setting)
            for (name, setting), start, gap in zip(
                settings.items(), starts.tolist(), sizes[1].tolist(), strict=True
            )
        ]

    def _arrange(self, inputs: Inputs, chosen: list[int]) -> dict[str, Setting]:
        """Set `mixing`, and return the setting of each length scale by name."""
        given = self.length_scale
        if self.weights is not None:
            return self._by_component(inputs, chosen)
        if not isinstance(given, Sequence | np.ndarray):
            shared = given is not None if self.ard is None else not self.ard
            if shared and len(chosen) > 1:
                unit = inputs.deviation if inputs.normalize and given is None else np.ones(len(inputs.names))
                self.mixing = unit[self.positions, None] ** -2.0
                return {"length_scale": given}
        elif self.ard is not None and not self.ard and len(chosen) > 1:
            raise InputError("ard=False takes a single length scale, but the kernel was given a list.")
        by_column = inputs.per_column(given, chosen)
        return {f"length_scale[{inputs.names[j]}]": by_column[j] for j in self.positions}

    def _by_component(self, inputs: Inputs, chosen: list[int]) -> dict[str, Setting]:
        given, weights = self.length_scale, np.asarray(self.weights, dtype=float)
        if weights.ndim != 2 or len(weights) != len(chosen) or (weights < 0).any():
            raise InputError(f"weights must be non-negative, with a row for each of {len(chosen)} columns.")
        each = list(given) if isinstance(given, Sequence | np.ndarray) else [given] * weights.shape[1]
        if len(each) != weights.shape[1]:
            raise InputError(f"Give one length scale for each of the {weights.shape[1]} columns of weights.")
        self.mixing = weights[inputs.extent[chosen] > 0] + np.finfo(float).tiny
        return {f"length_scale[component {k + 1}]": setting for k, setting in enumerate(each)}

    def inverse_scales(self, values: Array) -> Array:
        inverse = 1 / values[: self.n_scales]
        return inverse if self.mixing is None else np.sqrt(self.mixing @ inverse**2)

    def scaled(self, values: Array, X: Array) -> Array:
        return (X.take(self.positions, axis=1) - self.centre) * self.inverse_scales(values)

    def by_length_scale(self, values: Array, by_column: Array) -> Array:
        """Chain derivatives in each column's log scale to derivatives in the parameters."""
        if self.mixing is None:
            return by_column
        shares = self.mixing / values[: self.n_scales] ** 2
        return by_column @ (shares / shares.sum(axis=1, keepdims=True))

    def length_scales(self, values: Array) -> dict[int, float]:
        return dict(zip(self.positions, (1 / self.inverse_scales(values)).tolist(), strict=True))


def _length_scale(name: str, start: float, gap: float, n_dimensions: int) -> Parameter:
    extent = start * (12 / n_dimensions) ** 0.5  # of evenly spread values

    def spacing(dimensions: int) -> float:
        return extent * (gap / extent) ** (1 / dimensions)

    # One short length scale spoils the whole model, so a box that reaches far below what the rows can
    # resolve is mostly hopeless ground for a sampler. Among several inputs, two are assumed to matter.
    shortest = max(gap, spacing(2)) if n_dimensions > 2 else gap
    low, high = min(SHORTEST_IN_SPACINGS * shortest, start / 2), LONGEST_IN_STARTS * start
    finest = FINEST_IN_SPACINGS * spacing(n_dimensions)
    median, dense = PRIOR_MEDIAN_IN_STARTS * start, finest < PROBES[0] * start / 2
    return Parameter(name, start, low, high, median, PRIOR_SPREAD, PROBES, finest if dense else None)
