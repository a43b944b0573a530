"""Curves as inputs: each is projected on a small basis (Betancourt, Bachoc and Klein 2020)."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.linalg import blas
from scipy.spatial.distance import pdist

from hpsearch.checks import POSITIVE
from hpsearch.errors import InputError
from hpsearch.gp.inputs import Inputs
from hpsearch.gp.maps.base import InputMap
from hpsearch.gp.maps.bases import BASES, coefficient_map, isometric_map
from hpsearch.gp.maps.curve_options import (
    DISTANCES,
    checked_derivative,
    checked_dimension,
    checked_name,
    find_curves,
    named_inputs,
    per_curve,
    scalars_beside,
)
from hpsearch.gp.parameters import Array, Parameter


@dataclass(frozen=True)
class Projection:
    """A projection says how one curve enters a model."""

    distance: str = "by_group"
    """The whole curve has one length scale, or with "by_index" each coefficient has its own."""
    dimension: int = 3
    """A dimension of 0 leaves the curve as it is."""
    basis: str | None = "splines"
    """There is no basis if the curve is left as it is."""
    derivative: int = 0
    """Neighbouring values are first differenced this often. Once removes an offset, and twice a slope."""

    def matrix(self, curves: Array) -> Array | None:
        """Return what multiplies a curve, as a row, to give its features, or None for the identity."""
        order = self.derivative
        differenced = np.diff(curves, order)
        if self.basis is not None:
            B = BASES[self.basis](differenced, self.dimension)
            matrix = isometric_map(B) if self.distance == "by_group" else coefficient_map(B)
        elif order:
            matrix = np.eye(differenced.shape[1])
        else:
            return None
        # Summation by parts moves the differences from the curves onto the matrix.
        return (-1) ** order * np.diff(np.pad(matrix, [(order, order), (0, 0)]), order, axis=0)

    def __str__(self) -> str:
        derivative = [f"derivative {self.derivative}"] if self.derivative else []
        basis = f"{self.basis} {self.dimension}" if self.basis else "unprojected"
        return ", ".join([*derivative, basis, self.distance])


@dataclass(frozen=True)
class ProjectedCurve:
    """A curve's features are `(X[:, positions] - centre) @ matrix`, with None for the identity."""

    name: str
    positions: list[int]
    centre: Array
    matrix: Array | None
    labels: list[str]
    """These label each feature's length scale. Features with the same label share one."""

    @classmethod
    def of(
        cls, name: str, positions: Sequence[int], projection: Projection, inputs: Inputs
    ) -> "ProjectedCurve":
        """Project a curve, leaving out features that do not vary in training and so have no length scale."""
        grouped, positions = projection.distance == "by_group", list(positions)
        varying = inputs.extent[positions] > 0
        curves = (inputs.X[:, positions] - inputs.centre[positions]) * varying
        matrix = projection.matrix(curves)
        if matrix is None:
            positions = inputs.varying(positions)
        else:
            # Projecting leaves rounding where the curves do not vary, as in the mean of centred spectra.
            varying = np.ptp(curves @ matrix, axis=0) > 1e-12 * np.abs(inputs.X[:, positions]).max()
            matrix = np.asfortranarray(matrix[:, varying])
        labels = [f"[{name}]" if grouped else f"[{name}][{r + 1}]" for r in np.flatnonzero(varying)]
        return cls(name, positions, inputs.centre[positions], matrix, labels)

    def __call__(self, X: Array) -> Array:
        centred = X.take(self.positions, axis=1) - self.centre
        return centred if self.matrix is None else blas.dgemm(1.0, centred.T, self.matrix, trans_a=True)


class Curves(InputMap):
    """Treat sets of columns, such as spectra or time series, as curves. Every other column is a scalar.

    `basis`, `dimension`, `distance` and `derivative` take one value for all curves, or a dict by name.

    Parameters
    ----------
    curves : dict, optional
        For each curve's name, its columns in order: labels, positions, "FIRST:LAST" or a pattern such as
        "nm_*".
    basis : {"splines", "pca"} or dict, default "splines"
        What each curve is projected on.
    dimension : int or dict, optional
        The number of basis functions, or 0 for no projection. By default 3, or all of a shorter curve.
    distance : {"by_group", "by_index"} or dict, default "by_group"
        Whether a curve has one length scale, or one for each coefficient.
    derivative : {0, 1, 2} or dict, default 0
        How often neighbouring values are differenced first, as suits spectra with a baseline.
    ignore : list of str or int, optional
        Scalars and curves that the table holds but the model does not use.
    longest_scale : float, optional
        The upper bound of a length scale, in multiples of the largest distance that it scales.

    Examples
    --------
    >>> import hpsearch
    >>> curves = hpsearch.maps.Curves({"f1": "f1_*", "f2": "f2_*"})
    >>> model = hpsearch.GPRegressor(input_map=curves).fit(*hpsearch.problems.bb3().sample(30, noise=0.1))
    >>> sorted(model.relevance().index)
    ['f1', 'f2', 'x1', 'x2']
    """

    def __init__(
        self,
        curves: Mapping[str, Any] | None = None,
        *,
        basis: str | Mapping[str, str] = "splines",
        dimension: int | Mapping[str, int] | None = None,
        distance: str | Mapping[str, str] = "by_group",
        derivative: int | Mapping[str, int] = 0,
        ignore: Sequence[str | int] | None = None,
        longest_scale: float | None = None,
    ) -> None:
        self.curves = curves
        self.basis = basis
        self.dimension = dimension
        self.distance = distance
        self.derivative = derivative
        self.ignore = ignore
        self.longest_scale = longest_scale

    def prepare(self, inputs: Inputs) -> None:
        if self.longest_scale is not None:
            POSITIVE._replace(wanted="a positive number, or None").require(
                "longest_scale", self.longest_scale
            )
        self.groups = find_curves(self.curves, inputs.names, inputs.kinds)
        ignored = named_inputs("ignore", self.ignore, self.groups, inputs.names)
        self.scalars = [
            j for name, j in scalars_beside(self.groups, inputs.names).items() if name not in ignored
        ]
        projected = (
            ProjectedCurve.of(name, self.groups[name], projection, inputs)
            for name, projection in self._projections().items()
            if name not in ignored
        )
        self.projected = [curve for curve in projected if curve.labels]

    def transform(self, X: Array) -> Array:
        """Return the scalars as they are, followed by the features of each curve."""
        return np.concatenate([X.take(self.scalars, axis=1), *(curve(X) for curve in self.projected)], axis=1)

    def features(self, inputs: Inputs) -> Inputs:
        names = [inputs.names[j] for j in self.scalars]
        labels = [(name, f"[{name}]") for name in names]
        for curve in self.projected:
            names += [f"{curve.name}[{i + 1}]" for i in range(len(curve.labels))]
            labels += [(curve.name, label) for label in curve.labels]
        categorical = np.zeros(len(names), dtype=bool)
        categorical[: len(self.scalars)] = inputs.categorical[self.scalars]
        features = Inputs.of(self.transform(inputs.X), inputs.y, names, categorical, inputs.normalize)
        if not features.extent.any():
            raise InputError("None of the inputs in use varies, so there is nothing to learn: use another.")
        return replace(features, scale_labels=labels)

    def constrain(self, parameters: tuple[Parameter, ...], features: Inputs) -> tuple[Parameter, ...]:
        if self.longest_scale is None:
            return parameters
        groups = features.scale_groups(features.varying(features.positions(None)))
        members = {f"length_scale{label}": group for (_, label), group in groups.items()}

        def bounded(p: Parameter) -> Parameter:
            high = self.longest_scale * pdist(features.X[:, members[p.name]]).max().item()
            return replace(p, start=min(p.start, high), low=min(p.low, high / 2), high=high)

        return tuple(bounded(p) if p.name in members and not p.fixed else p for p in parameters)

    def length_scales(self, by_feature: dict[int, float], X: Array) -> dict[int, float]:
        """A curve with one length scale shows it in all its columns."""
        found, first = (
            {j: by_feature[i] for i, j in enumerate(self.scalars) if i in by_feature},
            len(self.scalars),
        )
        for curve in self.projected:
            scales = np.array([by_feature.get(first + i, np.inf) for i in range(len(curve.labels))])
            first += len(scales)
            if curve.labels[0] == f"[{curve.name}]":
                scales = np.full(len(curve.positions), scales.min())
            elif curve.matrix is not None:
                scales = 1 / np.linalg.norm(curve.matrix / scales, axis=1).clip(np.finfo(float).tiny)
            found |= zip(curve.positions, scales.tolist(), strict=True)
        return found

    def _projections(self) -> dict[str, Projection]:
        curves, default = self.groups, Projection()
        distances = per_curve("distance", self.distance, curves, default.distance)
        dimensions = per_curve("dimension", self.dimension, curves, None)
        bases = per_curve("basis", self.basis, curves, default.basis)
        derivatives = per_curve("derivative", self.derivative, curves, default.derivative)
        projections = {}
        for name, positions in curves.items():
            given = min(default.dimension, len(positions)) if dimensions[name] is None else dimensions[name]
            dimension = checked_dimension(name, given, len(positions))
            projections[name] = Projection(
                checked_name("distance", distances[name], DISTANCES),
                dimension,
                checked_name("basis", bases[name], BASES) if dimension else None,
                checked_derivative(name, derivatives[name], len(positions)),
            )
        return projections
