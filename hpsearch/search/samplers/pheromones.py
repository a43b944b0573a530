"""Ants walk a network of decisions and leave pheromone on its links (Dorigo and Gambardella 1997)."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from optuna.distributions import BaseDistribution, CategoricalDistribution
from optuna.trial import FrozenTrial

from hpsearch.gp.problem import Array
from hpsearch.search.samplers.cube import n_values, to_unit

Node = tuple[str, int | None] | None
"""A node is a parameter and the option taken for it. None is the nest, where every ant starts."""

N_BANDS = 8
MAX_WALKS = 40
Q0_DECAY = 0.95  # of q0, each time an ant has to start again


class Decision:
    """A decision offers a parameter's values, or bands of its range if it has more than `max_values`."""

    def __init__(self, name: str, distribution: BaseDistribution, max_values: float) -> None:
        self.name, self.distribution = name, distribution
        count = n_values(distribution)
        self.banded = count > max_values and not isinstance(distribution, CategoricalDistribution)
        self.n_options = N_BANDS if self.banded else int(count)

    def option_of(self, value: Any) -> int:
        space: Any = self.distribution
        if self.banded:
            option = int(to_unit(space, value) * N_BANDS)
        elif isinstance(space, CategoricalDistribution):
            option = int(space.to_internal_repr(value))
        else:
            option = round((value - space.low) / (space.step or 1))
        return min(max(option, 0), self.n_options - 1)  # an enqueued value may lie outside the range

    def value_of(self, option: int) -> Any:
        """Return the value of an option. The decision must not be banded."""
        space: Any = self.distribution
        if isinstance(space, CategoricalDistribution):
            return space.choices[option]
        return min(space.low + option * (space.step or 0), space.high)

    def node(self, option: int) -> Node:
        """Bands share one node, or a slight move across a border would lose the trail for the next step."""
        return self.name, None if self.banded else option


AntPath = list[tuple[Decision, int]]
"""A path lists decisions in their order, each with the option taken."""


@dataclass
class _TreeNode:
    """This is a point in the tree of the paths taken so far. No decision follows the end of a path."""

    decision: Decision | None = None
    taken: dict[int, "_TreeNode"] = field(default_factory=dict)


class Pheromones:
    """This holds a load on each link from a node to an option of the next decision."""

    def __init__(self, initial: Callable[[Decision], Array], max_values: float) -> None:
        self.initial, self.max_values = initial, max_values
        self._loads: dict[tuple[Node, str, int], tuple[Array, Array]] = {}
        self._nest = _TreeNode()

    def on_links(self, origin: Node, decision: Decision) -> tuple[Array, Array]:
        """Return the loads as they are, and as they began."""
        key = origin, decision.name, decision.n_options
        if key not in self._loads:
            initial = self.initial(decision)
            self._loads[key] = initial.copy(), initial
        return self._loads[key]

    def path(self, trial: FrozenTrial) -> Iterator[tuple[Node, Decision, int]]:
        """Yield the links that a trial took, in the order in which its parameters were suggested."""
        origin: Node = None
        for name, value in trial.params.copy().items():  # Another thread may be adding to a running trial.
            decision = Decision(name, trial.distributions[name], self.max_values)
            option = decision.option_of(value)
            yield origin, decision, option
            origin = decision.node(option)

    def update(self, trial: FrozenTrial, rate: float, target: float | None = None) -> None:
        """Move each link of a trial's path towards `target`, or by default back to its initial load."""
        for origin, decision, option in self.path(trial):
            loads, initial = self.on_links(origin, decision)
            loads[option] += rate * ((initial[option] if target is None else target) - loads[option])

    def record(self, trial: FrozenTrial) -> None:
        fork = self._nest
        for _, decision, option in self.path(trial):
            fork.decision, fork = decision, fork.taken.setdefault(option, _TreeNode())

    def new_path(self, q0: float, rng: np.random.Generator, is_taken: Callable[[AntPath], bool]) -> AntPath:
        """Return an ant's steps, as far as the first that leaves the known paths.

        An ant starts again, a little more adventurous, if it follows a known path to its end or finds
        that its new one `is_taken`. A band holds many values, so a path through one is always new.
        """
        for walk in range(MAX_WALKS):
            fork, origin, steps = self._nest, None, []
            while decision := fork.decision:
                option = self.choose(origin, decision, q0 * Q0_DECAY**walk, rng)
                steps.append((decision, option))
                if decision.banded or (option not in fork.taken and not is_taken(steps)):
                    return steps
                fork, origin = fork.taken.get(option, _TreeNode()), decision.node(option)
        return []

    def choose(self, origin: Node, decision: Decision, q0: float, rng: np.random.Generator) -> int:
        """Take a strongest link with probability `q0`, and otherwise draw one in proportion to the loads."""
        loads, _ = self.on_links(origin, decision)
        weights = (loads >= loads.max() * (1 - 1e-12) if rng.random() < q0 else loads).cumsum()
        return int(weights.searchsorted(rng.random() * weights[-1], side="right"))
