"""The ant colony, told what the decisions of a structure mean."""

from dataclasses import asdict, dataclass
from numbers import Real
from typing import Any

import numpy as np
from optuna.samplers import BaseSampler
from optuna.trial import FrozenTrial

from hpsearch.checks import POSITIVE, Rule
from hpsearch.errors import InputError
from hpsearch.estimators.base import options_of, spec_of
from hpsearch.gp.problem import Array
from hpsearch.search import samplers
from hpsearch.search.options import SearchOptions
from hpsearch.search.result import Search
from hpsearch.search.run import search
from hpsearch.search.samplers.ants import AntColonySampler, ColonySettings, setting
from hpsearch.search.samplers.pheromones import Decision
from hpsearch.structure.problem import StructureProblem
from hpsearch.structure.space import OFF, StructureSpace, dimension_parameter, switch_parameter

ROWS_PER_LENGTH_SCALE = 8
MIN_DELTA = 2


@dataclass(frozen=True)
class StructureSettings(ColonySettings):
    dop_scalars: float = setting(1.0, POSITIVE)
    """At first a scalar's link to "on" is this many times as strong as its link to "off"."""
    dop_curves: float = setting(1.0, POSITIVE)
    """At first a curve's link to "on" is this many times as strong as its link to "off"."""
    delta: float | None = setting(None, Rule(Real, lambda delta: delta >= 0, "a number of at least 0"))
    """By index, dimensions up to `delta + 1` start at full strength. By default it grows with the rows."""
    dispr: float = setting(1.4, POSITIVE)
    """The strength has halved this many dimensions further on."""


class StructureColony(AntColonySampler):
    """Every dimension is a node of its own, and ants deposit their Q2."""

    settings_type = StructureSettings
    settings: StructureSettings
    max_values = np.inf

    def __init__(self, space: StructureSpace, n_rows: int, seed: int | None = 0, **settings: Any) -> None:
        super().__init__(seed, **settings)
        delta = self.settings.delta
        self.delta = max(n_rows // ROWS_PER_LENGTH_SCALE - 2, MIN_DELTA) if delta is None else delta
        self._dop = {switch_parameter(name): self.settings.dop_scalars for name in space.scalars}
        self._dop |= {switch_parameter(name): self.settings.dop_curves for name in space.curves}
        self._lengths = {dimension_parameter(name, "by_index"): c.length for name, c in space.curves.items()}

    def initial_loads(self, decision: Decision) -> Array:
        loads = super().initial_loads(decision)
        values = np.array([decision.value_of(option) for option in range(decision.n_options)])
        if decision.name in self._dop:
            loads[values == OFF] /= self._dop[decision.name]
        if decision.name in self._lengths:
            n_scales = np.where(values == 0, self._lengths[decision.name], values)
            halvings = ((n_scales - 1 - self.delta).clip(0) / self.settings.dispr) ** 2
            loads *= 2.0 ** -halvings.clip(max=900)
        return loads

    def deposit(self, trial: FrozenTrial, quantile: float) -> float:
        return trial.values[0]


def sampler_for(
    sampler: str | BaseSampler, colony: dict[str, Any], space: StructureSpace, n_rows: int, seed: int
) -> BaseSampler:
    """A plain colony keeps its settings, and learns of the space."""
    if type(sampler) is AntColonySampler:
        return StructureColony(space, n_rows, sampler.seed, **asdict(sampler.settings) | colony)
    if sampler == "ants":
        return StructureColony(space, n_rows, seed, **colony)
    if colony:
        raise InputError("colony= holds settings of the ant colony. Leave it out, or use sampler='ants'.")
    if samplers.follows_gradients(sampler):
        raise InputError(
            f"{sampler!r} follows gradients, and a structure has none. Use 'ants', 'tpe' or 'random'."
        )
    return samplers.make(sampler, seed)


def search_structures(problem: StructureProblem, options: SearchOptions, colony: dict[str, Any]) -> Search:
    """Run the one search, with a sampler that has been told of the space."""
    data, template = problem.data, problem.template
    sampler = sampler_for(options.sampler, colony, problem.space, len(data.y), options.seed)
    identity = problem.space, spec_of(template), options_of(template), template.curves, data, problem.held_out
    return search(problem, options, identity=(identity, sorted(colony.items())), told_sampler=sampler)
