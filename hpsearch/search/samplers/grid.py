"""Grid search on a grid that is sized to the budget and never built."""

import math
import random
from collections.abc import Iterator, Sequence
from typing import Any

from optuna import Study
from optuna.trial import FrozenTrial, TrialState

from hpsearch.search.run import check_budget
from hpsearch.search.samplers.cube import CubeSampler, SearchSpace, from_unit, n_values


def grid_levels(sizes: Sequence[float], budget: int) -> list[int]:
    """Levels per axis of the most even grid within `budget` points; `sizes` cap the discrete axes.

    No axis that can vary gets fewer than two, even if the grid then exceeds the budget.
    """
    least = max(2, int(budget ** (1 / len(sizes))) - 1)
    levels = [int(min(least, size)) for size in sizes]
    while open_axes := [axis for axis, size in enumerate(sizes) if levels[axis] < size]:
        axis = min(open_axes, key=levels.__getitem__)
        if math.prod(levels) // levels[axis] * (levels[axis] + 1) > budget:
            break
        levels[axis] += 1
    return levels


class Grid:
    """The centres of equal cells in a shuffled order, so that any first few are spread over the box."""

    def __init__(self, space: SearchSpace, levels: Sequence[int], seed: int) -> None:
        self.space, self.levels, self.size = space, levels, math.prod(levels)
        self.drawn = 0
        self._random = random.Random(seed)
        self._moved: dict[int, int] = {}

    def __iter__(self) -> Iterator[dict[str, Any]]:
        """A Fisher-Yates shuffle that records its swaps alone, since `size` can be 2 ** 1000."""
        while self.drawn < self.size:
            pick = self._random.randrange(self.drawn, self.size)
            index = self._moved.get(pick, pick)
            self._moved[pick] = self._moved.get(self.drawn, self.drawn)
            self.drawn += 1
            yield self._point(index)

    def _point(self, index: int) -> dict[str, Any]:
        point = {}
        for (name, distribution), levels in zip(self.space.items(), self.levels, strict=True):
            index, level = divmod(index, levels)
            point[name] = from_unit(distribution, (level + 0.5) / levels)
        return point


class GridSampler(CubeSampler):
    """Visits the largest even grid of at most `n_trials` points, skipping those the study already has.

    When the grid is done it stops the study if `stop` is set, and otherwise goes on to a grid twice as
    fine. Without a `search_space`, the first trial is random and shows what the parameters are.
    """

    def __init__(
        self,
        n_trials: int = 50,
        search_space: SearchSpace | None = None,
        stop: bool = False,
        seed: int | None = 0,
    ) -> None:
        super().__init__(seed)
        check_budget(n_trials=n_trials)
        self.n_trials, self.search_space, self.stop = n_trials, search_space, stop
        self._grid: Grid | None = None
        self._visited: set[tuple[Any, ...]] = set()
        self._trials_read = 0

    @property
    def notes(self) -> list[str]:
        """What a reader of the result should know about the grid's reach."""
        grid = self._grid
        if grid is None or (grid.drawn == grid.size and min(grid.levels) > 2):
            return []
        if grid.drawn == grid.size:
            return [
                f"A grid of {grid.size} points gives some of the {len(grid.levels)} parameters only two "
                "values each, too few to tune them. Allow more trials, or use another sampler."
            ]
        size = f"{grid.size:,}" if grid.size < 10**9 else f"about 10^{math.log10(grid.size):.0f}"
        return [
            f"The budget does not cover a grid over {len(grid.levels)} parameters: {grid.drawn} of its "
            f"{size} points were tried, chosen at random. Allow more trials, or use another sampler."
        ]

    def infer_relative_search_space(self, study: Study, trial: FrozenTrial) -> SearchSpace:
        if self.search_space is None:
            for first in study.get_trials(deepcopy=False, states=[TrialState.COMPLETE])[:1]:
                self.search_space = first.distributions
        return self.search_space or {}

    def sample_relative(self, study: Study, trial: FrozenTrial, search_space: SearchSpace) -> dict[str, Any]:
        if not search_space:
            return {}
        trials = study.get_trials(deepcopy=False)
        self._visited.update(_key(t.params, search_space) for t in trials[self._trials_read :])
        self._trials_read = len(trials)
        sizes = [n_values(distribution) for distribution in search_space.values()]
        self._grid = self._grid or Grid(search_space, grid_levels(sizes, self.n_trials), self.seed)
        while True:
            for point in self._grid:
                if (key := _key(point, search_space)) not in self._visited:
                    self._visited.add(key)
                    return point
            finer = [int(min(2 * n, size)) for n, size in zip(self._grid.levels, sizes, strict=True)]
            if finer == self._grid.levels:  # a discrete space, all visited: random draws are what is left
                return {}
            self._grid = Grid(search_space, finer, self.seed)

    def after_trial(
        self, study: Study, trial: FrozenTrial, state: TrialState, values: Sequence[float] | None
    ) -> None:
        if self.stop and self._grid is not None and self._grid.drawn == self._grid.size:
            study.stop()


def _key(params: dict[str, Any], space: SearchSpace) -> tuple[Any, ...]:
    """Floats are rounded, because a point comes back from its logarithm a few bits off."""
    values = (params.get(name) for name in space)
    return tuple(f"{value:.9e}" if isinstance(value, float) else value for value in values)
