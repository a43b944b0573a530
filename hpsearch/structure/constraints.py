"""From a user's constraints to the space that they leave."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from hpsearch.checks import whole
from hpsearch.errors import InputError
from hpsearch.estimators.functional import stationary
from hpsearch.gp.maps.bases import BASES
from hpsearch.gp.maps.curve_options import (
    DERIVATIVES,
    DISTANCES,
    CurveColumns,
    checked_derivative,
    checked_dimension,
    checked_name,
    named_inputs,
    per_curve,
    scalars_beside,
)
from hpsearch.gp.problem import Array
from hpsearch.models.training import Training
from hpsearch.structure.space import CurveChoices, StructureSpace

KERNELS = ("rbf", "matern52", "matern32")
MAX_DIMENSIONS = 200
"""This applies unless a maximum is given. More would be slow to fit, and no reduction to speak of."""
SMOOTH = 0.5
"""Neighbouring differences correlate this much in a smooth curve, and not at all in a random walk."""


@dataclass(frozen=True)
class CurveConstraints:
    """Each is None, one value for all curves, or a dict by name."""

    distances: Any
    bases: Any
    dimensions: Any
    max_dimensions: Any
    derivatives: Any

    def of(self, name: str, curves: CurveColumns) -> "CurveConstraints":
        """Return the constraints on one curve."""
        each = (per_curve(option, value, curves, None)[name] for option, value in vars(self).items())
        return CurveConstraints(*each)

    def choices(self, name: str, values: Array) -> CurveChoices:
        length, distances = values.shape[1], _subset("distance", self.distances, DISTANCES)
        orders = _smooth_derivatives(values) if self.derivatives is None else self.derivatives
        return CurveChoices(
            length,
            {distance: self._dimensions(name, length, distance) for distance in distances},
            _subset("basis", self.bases, BASES),
            tuple(
                sorted({checked_derivative(name, order, length) for order in _listed("derivative", orders)})
            ),
        )

    def _dimensions(self, name: str, length: int, distance: str) -> range:
        """No projection counts as the curve's full length."""
        fixed, most = self.dimensions, self.max_dimensions
        if fixed is not None and most is not None:
            raise InputError(f"Curve {name!r} has both a fixed and a maximum dimension. Give one of them.")
        if fixed is not None:
            return range(checked_dimension(name, fixed, length), fixed + 1)
        if most is not None and not whole(1).admits(most):
            raise InputError(
                f"The maximum dimension of curve {name!r} must be a whole number of at least 1; "
                f"got {most!r}. For no projection, use dimensions=0."
            )
        top = min(MAX_DIMENSIONS if most is None else int(most), length)
        unprojected = top == length or (most is None and distance == "by_group")
        return range(0 if unprojected else 1, top + 1)


def space_of(
    data: Training, curves: CurveColumns, constraints: CurveConstraints, kernels: Any, keep: Any, ignore: Any
) -> StructureSpace:
    """Leave out constant inputs, which change no model and would only double the space."""
    columns, constant = data.columns, data.columns.constant
    scalars = scalars_beside(curves, columns.names)
    usable = {name for name, j in scalars.items() if not constant[j]}
    usable |= {name for name, positions in curves.items() if not constant[positions].all()}
    usable -= named_inputs("ignore", ignore, curves, columns.names)
    if not usable:
        raise InputError("No input varies, so there is nothing to choose among: vary at least one.")
    choices = {name: constraints.of(name, curves).choices(name, data.X[:, curves[name]]) for name in curves}
    kernels = _listed("kernel", KERNELS if kernels is None else kernels)
    for kernel in kernels:
        stationary(kernel)
    return StructureSpace(
        [name for name in scalars if name in usable],
        {name: choices[name] for name in curves if name in usable},
        sorted(named_inputs("keep", keep, curves, columns.names) & usable),
        {str(kernel): kernel for kernel in kernels},
    )


def _smooth_derivatives(curves: Array) -> list[int]:
    """Differencing magnifies noise, so an order is worth trying only while its result is still smooth."""
    orders, differenced = [0], curves - curves.mean(axis=0)
    for order in DERIVATIVES[1:]:
        differenced = np.diff(differenced)
        if not np.sum(differenced[:, 1:] * differenced[:, :-1]) > SMOOTH * np.sum(differenced**2):
            break
        orders.append(order)
    return orders


def _subset(kind: str, given: Any, known: Collection[str]) -> tuple[str, ...]:
    """Keep the order of `known`, so that a set gives the same search in every process."""
    listed = [checked_name(kind, name, known) for name in _listed(kind, known if given is None else given)]
    return tuple(name for name in known if name in listed)


def _listed(kind: str, given: Any) -> list[Any]:
    listed = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    if not listed:
        raise InputError(f"No {kind} is allowed. Allow at least one, or leave the constraint out.")
    return listed
