"""The structures that a search may choose among, as parameters of which some depend on others."""

import math
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from hpsearch.gp.kernels import Kernel
from hpsearch.gp.maps.curves import Projection
from hpsearch.gp.parameters import Parameter

ON, OFF = "on", "off"

Decide = Callable[[str], Any]
"""It gives the value of the parameter of that name."""


def switch_parameter(name: str) -> str:
    return f"input[{name}]"


def dimension_parameter(curve: str, distance: str) -> str:
    """Each distance has a parameter of its own, since their best dimensions have little in common."""
    return f"dimension[{curve}, {distance}]"


@dataclass(frozen=True)
class Structure:
    """A structure is the inputs in use, and the kernel."""

    scalars: tuple[str, ...]
    curves: tuple[tuple[str, Projection], ...]
    kernel: str | Kernel

    @property
    def inputs(self) -> list[str]:
        return [*self.scalars, *dict(self.curves)]

    def __str__(self) -> str:
        curves = [f"{name} ({projection})" for name, projection in self.curves]
        return f"{', '.join([*self.scalars, *curves])}; {self.kernel}"


@dataclass(frozen=True)
class CurveChoices:
    length: int
    dimensions: dict[str, range]
    """Each allowed distance has these dimensions, where 0 means no projection."""
    bases: tuple[str, ...]
    derivatives: tuple[int, ...]

    @property
    def count(self) -> int:
        """An unprojected curve has no basis."""
        projections = sum(
            len(self.bases) if p else 1 for allowed in self.dimensions.values() for p in allowed
        )
        return projections * len(self.derivatives)

    def parameters(self, name: str) -> Iterator[Parameter]:
        for distance, allowed in self.dimensions.items():
            yield Parameter(
                dimension_parameter(name, distance), allowed[0], allowed[0], allowed[-1], domain="integer"
            )
        yield Parameter.choice(f"basis[{name}]", self.bases)
        yield Parameter.choice(f"derivative[{name}]", self.derivatives)

    def projection(self, decide: Decide, name: str, distance: str) -> Projection:
        dimension = decide(dimension_parameter(name, distance))
        basis = decide(f"basis[{name}]") if dimension else None
        return Projection(distance, dimension, basis, decide(f"derivative[{name}]"))


@dataclass(frozen=True)
class StructureSpace:
    scalars: Sequence[str]
    curves: dict[str, CurveChoices]
    kept: Collection[str]
    """These inputs are always on."""
    kernels: dict[str, str | Kernel]
    """The kernels are keyed by the text that stands for each in a trial."""

    @property
    def count(self) -> int:
        """Count the distinct structures. One without inputs does not count."""
        ways = dict.fromkeys(self.scalars, 1) | {name: curve.count for name, curve in self.curves.items()}
        inputs = math.prod(count + (name not in self.kept) for name, count in ways.items())
        return (inputs - (not self.kept)) * len(self.kernels)

    def parameters(self) -> Iterator[Parameter]:
        """The last input cannot be off if all the others are, so that no sampler wastes a trial."""
        names = [*self.scalars, *self.curves]
        for name in names:
            curve = self.curves.get(name)
            states = list(curve.dimensions) if curve else [ON]
            yield Parameter.choice(switch_parameter(name), states if name in self.kept else [*states, OFF])
            if name == names[-1] and name not in self.kept:
                # Optuna allows a parameter only one set of choices, so this one has a name of its own.
                yield Parameter.choice(f"only {switch_parameter(name)}", states)
            yield from curve.parameters(name) if curve else ()
        yield Parameter.choice("kernel", list(self.kernels))

    def structure(self, decide: Decide) -> Structure:
        """Make one decision after another, asking only for those that the earlier ones leave open."""
        scalars: list[str] = []
        curves: list[tuple[str, Projection]] = []
        names = [*self.scalars, *self.curves]
        for name in names:
            is_only = name == names[-1] and name not in self.kept and not (scalars or curves)
            state = decide(f"only {switch_parameter(name)}" if is_only else switch_parameter(name))
            if state == ON:
                scalars.append(name)
            elif state != OFF:
                curves.append((name, self.curves[name].projection(decide, name, state)))
        return Structure(tuple(scalars), tuple(curves), self.kernels[decide("kernel")])
