"""Length scales, as a map of the inputs in front of a kernel."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from hpsearch.errors import InputError
from hpsearch.gp.inputs import ColumnSelection, Inputs
from hpsearch.gp.kernels.base import Kernel
from hpsearch.gp.parameters import Role, Settings, configured
from hpsearch.gp.problem import Array, Parameter

MIN_SCALE_IN_SPACINGS = 0.25  # shorter, and neighbouring points are uncorrelated: the kernel is noise
MAX_SCALE_IN_STARTS = 1000.0  # longer, and the input has no effect
PRIOR_MEDIAN_IN_STARTS = 2.5
PRIOR_SPREAD = 1.0
PROBES = (0.2, 5.0)
FINEST_IN_SPACINGS = 2.5


class MetricKernel(Kernel):
    """This is the base of the kernels of `z_j = x_j sqrt(sum_l weights_jl / length_scale_l^2)`.

    ARD is the identity for `weights`, an isotropic kernel one column of them, and KPLS the squared PLS
    rotations. `Stationary` describes the arguments.
    """

    mixing: Array | None = None
    """These are the `weights` of the columns that vary. None stands for the identity."""

    def __init__(
        self,
        length_scale: Settings = None,
        *,
        ard: bool | None = None,
        columns: ColumnSelection = None,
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
        scales = self._arrange(inputs, chosen) if self.positions else []
        self.n_scales = len(scales)
        sizes = np.array([inputs.deviation, inputs.gap])[:, self.positions]
        if scales and self.mixing is not None:
            sizes = np.sqrt(sizes**2 @ self.mixing)
        starts = sizes[0] * np.sqrt(self.n_scales * inputs.n_factors)
        return [
            scale.parameter(start, gap, len(self.positions) * inputs.n_factors)
            for scale, start, gap in zip(scales, starts.tolist(), sizes[1].tolist(), strict=True)
        ]

    def _arrange(self, inputs: Inputs, chosen: list[int]) -> list["_Scale"]:
        """Set `mixing`, and return the length scales."""
        given, is_isotropic = self.length_scale, self.ard is not None and not self.ard
        is_list = isinstance(given, Sequence | np.ndarray)
        if self.weights is not None:
            return self._by_component(np.asarray(self.weights, dtype=float), inputs, chosen)
        if inputs.components is not None and not is_isotropic:
            return self._by_component(inputs.components[chosen], inputs, chosen)
        if is_isotropic and is_list and len(chosen) > 1:
            raise InputError("ard=False takes a single length scale, but the kernel was given a list.")
        if inputs.scale_labels is not None and not is_isotropic:
            return self._by_label(inputs)
        if not is_list and (is_isotropic or (self.ard is None and given is not None)) and len(chosen) > 1:
            unit = inputs.deviation if inputs.normalize and given is None else np.ones(len(inputs.names))
            self.mixing = unit[self.positions, None] ** -2.0
            return [_Scale("", given)]
        by_column = inputs.per_column(given, chosen)
        return [_Scale(f"[{inputs.names[j]}]", by_column[j], inputs.names[j]) for j in self.positions]

    def _by_component(self, weights: Array, inputs: Inputs, chosen: list[int]) -> list["_Scale"]:
        given = self.length_scale
        if weights.ndim != 2 or len(weights) != len(chosen) or (weights < 0).any():
            raise InputError(f"weights must be non-negative, with a row for each of {len(chosen)} columns.")
        each = list(given) if isinstance(given, Sequence | np.ndarray) else [given] * weights.shape[1]
        if len(each) != weights.shape[1]:
            raise InputError(f"Give one length scale for each of the {weights.shape[1]} columns of weights.")
        self.mixing = weights[inputs.extent[chosen] > 0] + np.finfo(float).tiny
        return [_Scale(f"[component {k + 1}]", own, role="component_scale") for k, own in enumerate(each)]

    def _by_label(self, inputs: Inputs) -> list["_Scale"]:
        """A list of settings has one for each label, of this kernel or of the one that it is a block of."""
        given, groups = self.length_scale, inputs.scale_groups(self.positions)
        labels = list(inputs.scale_groups(inputs.varying(inputs.enclosing)) or groups)
        each = list(given) if isinstance(given, Sequence | np.ndarray) else [given] * len(labels)
        if len(each) != len(labels):
            raise InputError(
                f"The kernel has {len(each)} length scales, but the model needs {len(labels)}: "
                f"{', '.join(label for _, label in labels[:20])}. Give one for each, or a single one."
            )
        if len(groups) < len(self.positions):
            self.mixing = np.array([np.isin(self.positions, group) for group in groups.values()], float).T
        settings = dict(zip(labels, each, strict=True))
        return [_Scale(label, settings[owner, label], owner) for owner, label in groups]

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


class _Scale(NamedTuple):
    """This is one length scale of a kernel, before the data has given it a start and bounds."""

    label: str
    setting: Any
    owner: str = ""
    role: Role = "length_scale"

    def parameter(self, start: float, gap: float, n_dimensions: int) -> Parameter:
        extent = start * (12 / n_dimensions) ** 0.5  # of evenly spread values

        def spacing(dimensions: int) -> float:
            return extent * (gap / extent) ** (1 / dimensions)

        # One short length scale spoils the whole model, so a box that reaches far below what the rows can
        # resolve is mostly hopeless ground for a sampler. Among several inputs, two are assumed to matter.
        shortest = max(gap, spacing(2)) if n_dimensions > 2 else gap
        finest = FINEST_IN_SPACINGS * spacing(n_dimensions)
        default = Parameter(
            f"length_scale{self.label}",
            start,
            low=min(MIN_SCALE_IN_SPACINGS * shortest, start / 2),
            high=MAX_SCALE_IN_STARTS * start,
            median=PRIOR_MEDIAN_IN_STARTS * start,
            spread=PRIOR_SPREAD,
            probes=PROBES,
            finest=finest if finest < PROBES[0] * start / 2 else None,
            role=self.role,
            owner=self.owner,
        )
        return configured(default, self.setting)
