"""The structures that a search may choose among, as a conditional Optuna space."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from optuna.trial import BaseTrial

from hpsearch.gp.features import Projection
from hpsearch.gp.kernels import Kernel

ON, OFF = "on", "off"


def switch_parameter(name: str) -> str:
    return f"input[{name}]"


def dimension_parameter(curve: str, distance: str) -> str:
    """One for each distance, whose best dimensions have little in common."""
    return f"dimension[{curve}, {distance}]"


@dataclass(frozen=True)
class Structure:
    """The inputs in use, and the kernel."""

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
    """For each distance that is allowed. 0 is no projection."""
    bases: tuple[str, ...]
    derivatives: tuple[int, ...]

    @property
    def count(self) -> int:
        """An unprojected curve has no basis."""
        projections = sum(
            len(self.bases) if p else 1 for allowed in self.dimensions.values() for p in allowed
        )
        return projections * len(self.derivatives)

    def suggest(self, trial: BaseTrial, name: str, distance: str) -> Projection:
        allowed = self.dimensions[distance]
        dimension = trial.suggest_int(dimension_parameter(name, distance), allowed[0], allowed[-1])
        basis = _choice(trial, f"basis[{name}]", self.bases) if dimension else None
        return Projection(distance, dimension, basis, _choice(trial, f"derivative[{name}]", self.derivatives))


@dataclass(frozen=True)
class StructureSpace:
    scalars: Sequence[str]
    curves: dict[str, CurveChoices]
    kept: Collection[str]
    """Inputs that are always on."""
    kernels: dict[str, str | Kernel]
    """By the text that stands for each in a trial."""

    @property
    def count(self) -> int:
        """Of distinct structures. One without inputs is none."""
        ways = dict.fromkeys(self.scalars, 1) | {name: curve.count for name, curve in self.curves.items()}
        inputs = math.prod(count + (name not in self.kept) for name, count in ways.items())
        return (inputs - (not self.kept)) * len(self.kernels)

    def suggest(self, trial: BaseTrial) -> Structure:
        """The last input cannot be off if all the others are, so that no sampler wastes a trial."""
        scalars: list[str] = []
        curves: list[tuple[str, Projection]] = []
        names = [*self.scalars, *self.curves]
        for name in names:
            curve = self.curves.get(name)
            states = list(curve.dimensions) if curve else [ON]
            if name not in self.kept:
                states.append(OFF)
            if name == names[-1] and not (scalars or curves) and OFF in states:
                # Optuna allows a parameter only one set of choices, so this one has a name of its own.
                state = _choice(trial, f"only {switch_parameter(name)}", states[:-1])
            else:
                state = _choice(trial, switch_parameter(name), states)
            if state == ON:
                scalars.append(name)
            elif curve and state != OFF:
                curves.append((name, curve.suggest(trial, name, state)))
        kernel = self.kernels[_choice(trial, "kernel", list(self.kernels))]
        return Structure(tuple(scalars), tuple(curves), kernel)


def _choice(trial: BaseTrial, parameter: str, options: Sequence[Any]) -> Any:
    return options[0] if len(options) == 1 else trial.suggest_categorical(parameter, options)
