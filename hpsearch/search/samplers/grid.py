"""This sampler searches a grid that is sized to the budget and never built."""

import math
import random
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any
from zlib import crc32

from optuna import Study
from optuna.distributions import BaseDistribution, IntDistribution
from optuna.trial import FrozenTrial, TrialState

from hpsearch.search.options import check_budget
from hpsearch.search.samplers import reservations
from hpsearch.search.samplers.cube import CubeSampler, SearchSpace, from_unit, n_values
from hpsearch.search.samplers.reservations import Params

Key = tuple[Any, ...]

MAX_LOOKAHEAD = 1000  # An enqueued trial looks through this many points for values that make it new.


def grid_levels(sizes: Sequence[float], budget: int) -> list[int]:
    """Count the levels on each axis of the most even grid within `budget`. `sizes` cap the discrete axes.

    No axis that can vary gets fewer than two, even if the grid then exceeds the budget.
    """
    min_levels = max(2, int(budget ** (1 / len(sizes))) - 1)
    levels = [int(min(min_levels, size)) for size in sizes]
    while open_axes := [axis for axis, size in enumerate(sizes) if levels[axis] < size]:
        axis = min(open_axes, key=levels.__getitem__)
        if math.prod(levels) // levels[axis] * (levels[axis] + 1) > budget:
            break
        levels[axis] += 1
    return levels


def level_value(distribution: BaseDistribution, level: int, n_levels: int) -> Any:
    """Return the centre of one of `n_levels` equal cells. No two levels of an axis have the same value."""
    value = from_unit(distribution, (level + 0.5) / n_levels)
    if isinstance(distribution, IntDistribution) and distribution.log:
        # At the low end several cells round to one integer, so the levels there count up in ones.
        return max(value, distribution.low + level)
    return value


class Visits:
    """This records the points that a study's trials have taken, and reads each finished trial once."""

    def __init__(self, space: SearchSpace) -> None:
        self.space = space
        self.finished: set[Key] = set()
        self.running: set[Key] = set()
        self.within_space = True
        """This is false once a trial has had a parameter that the space lacks."""
        self._n_read = 0
        self._unfinished: list[int] = []

    def read(self, trials: Sequence[FrozenTrial]) -> None:
        numbers = [*self._unfinished, *range(self._n_read, len(trials))]
        self._n_read, self._unfinished, self.running = len(trials), [], set()
        for trial in (trials[number] for number in numbers):
            # A point that the objective could not take is used up too, or it would be offered for ever.
            keys = {
                self.key(reservations.expected_params(trial)),
                self.key(reservations.reserved_params(trial)),
            }
            distributions = trial.distributions.copy()  # Another thread may be adding to a running trial.
            self.within_space &= all(self.space.get(name) == d for name, d in distributions.items())
            if trial.state.is_finished():
                self.finished |= keys
            else:
                self.running |= keys
                self._unfinished.append(trial.number)

    def key(self, params: Params) -> Key:
        """Identify a point. Floats are rounded, because they come back from a logarithm a few bits off."""
        values = (reservations.json_value(params[name]) if name in params else ... for name in self.space)
        return tuple(float(f"{value:.9e}") if isinstance(value, float) else value for value in values)

    def __contains__(self, key: Key) -> bool:
        return key in self.finished or key in self.running


class Grid:
    """A grid gives the centres of equal cells in a shuffled order, so that any first few span the box."""

    def __init__(self, visits: Visits, levels: Sequence[int], seed: int) -> None:
        self.visits, self.levels, self.size, self.seed = visits, levels, math.prod(levels), seed
        self._n_drawn = 0
        self._random = random.Random(seed)
        self._moved: dict[int, int] = {}
        self._open: dict[Key, Params] = {}
        """These points are drawn, but no finished trial is known to have taken them."""

    @property
    def n_visited(self) -> int:
        return self._n_drawn - sum(key not in self.visits for key in self._open)

    def unvisited(self) -> Iterator[Params]:
        """Yield the points that no trial has taken. A point is offered again until one takes it."""
        self._open = {key: point for key, point in self._open.items() if key not in self.visits.finished}
        yield from (point for key, point in self._open.items() if key not in self.visits)
        while self._n_drawn < self.size:
            point = self._draw()
            self._open[key := self.visits.key(point)] = point
            if key not in self.visits:
                yield point

    def is_done(self) -> bool:
        return next(self.unvisited(), None) is None

    def finer(self) -> "Grid | None":
        """Return a grid twice as fine, or None if this one holds every value of a discrete space."""
        sizes = map(n_values, self.visits.space.values())
        levels = [int(min(2 * n, size)) for n, size in zip(self.levels, sizes, strict=True)]
        return None if levels == self.levels else Grid(self.visits, levels, self.seed)

    def _draw(self) -> Params:
        """Take one step of a Fisher-Yates shuffle that records only its swaps: `size` can be 2 ** 1000."""
        pick = self._random.randrange(self._n_drawn, self.size)
        index = self._moved.get(pick, pick)
        self._moved[pick] = self._moved.get(self._n_drawn, self._n_drawn)
        self._n_drawn += 1
        point = {}
        for (name, distribution), n_levels in zip(self.visits.space.items(), self.levels, strict=True):
            index, level = divmod(index, n_levels)
            point[name] = level_value(distribution, level, n_levels)
        return point


class GridSampler(CubeSampler):
    """This sampler visits the largest even grid of at most `n_trials` points, each of them once.

    When the grid is done it stops the study if `stop` is set, and otherwise goes on to a grid twice as
    fine, until a discrete space has no point left. Without a `search_space`, trials are random until one
    is complete and shows what the parameters are.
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

    def _reset(self) -> None:
        self._grid: Grid | None = None

    @property
    def notes(self) -> list[str]:
        """These sentences tell a reader of the result how far the grid reached."""
        grid = self._grid
        if grid is None or (grid.n_visited == grid.size and min(grid.levels) > 2):
            return []
        if grid.n_visited == grid.size:
            return [
                f"A grid of {grid.size} points gives some of the {len(grid.levels)} parameters only two "
                "values each, too few to tune them. Allow more trials, or use another sampler."
            ]
        size = f"{grid.size:,}" if grid.size < 10**9 else f"about 10^{math.log10(grid.size):.0f}"
        return [
            f"The budget does not cover a grid over {len(grid.levels)} parameters: {grid.n_visited} of its "
            f"{size} points were tried, chosen at random. Allow more trials, or use another sampler."
        ]

    def infer_relative_search_space(self, study: Study, trial: FrozenTrial) -> SearchSpace:
        with self._lock:
            grid = self._grid_for(study)
        return {} if grid is None else grid.visits.space

    def sample_relative(self, study: Study, trial: FrozenTrial, search_space: SearchSpace) -> dict[str, Any]:
        if not search_space:
            return {}
        fixed = reservations.fixed_params(trial)
        with self._lock:
            point = reservations.reserve(study, trial, lambda trials: self._choose(study, trials, fixed))
        return {name: value for name, value in point.items() if name in search_space}

    def sample_independent(
        self, study: Study, trial: FrozenTrial, param_name: str, param_distribution: BaseDistribution
    ) -> Any:
        if self._grid is not None or trial.params:
            return super().sample_independent(study, trial, param_name, param_distribution)
        # Workers that start before the space is known keep apart in their first parameter. The shifts
        # 0, 1/2, 1/4, 3/4, ... are van der Corput's sequence.
        shift = int(f"{trial.number:b}"[::-1], 2) / 2 ** trial.number.bit_length()
        return from_unit(param_distribution, (self.rng(0, crc32(param_name.encode())).random() + shift) % 1)

    def after_trial(
        self, study: Study, trial: FrozenTrial, state: TrialState, values: Sequence[float] | None
    ) -> None:
        with self._lock:
            if (grid := self._grid_for(study)) is not None:
                grid.visits.read(reservations.all_trials(study))
                if grid.is_done() and self._ends_with(grid):
                    reservations.stop_study(study)

    def _grid_for(self, study: Study) -> Grid | None:
        """Return the current grid, or None while the search space is unknown."""
        trials = self._attach(study)
        if self._grid is None:
            spaces = (trial.distributions for trial in trials if trial.state == TrialState.COMPLETE)
            if space := next(spaces, None) if self.search_space is None else self.search_space:
                levels = grid_levels([n_values(d) for d in space.values()], self.n_trials)
                self._grid = Grid(Visits(space), levels, self.seed)
        return self._grid

    def _ends_with(self, grid: Grid) -> bool:
        return self.stop or (grid.visits.within_space and grid.finer() is None)

    def _choose(self, study: Study, trials: Sequence[FrozenTrial], fixed: Params) -> Params:
        assert self._grid is not None
        visits = self._grid.visits
        visits.read(trials)
        while self._grid.is_done():
            if self._ends_with(self._grid):
                if fixed:
                    return {}  # The user asked for this trial, but not for a finer grid.
                reservations.cancel_trial(study, "Every point of the grid has been tried.")
            if (finer := self._grid.finer()) is None:
                return {}  # Random draws are all that is left.
            self._grid = finer
        points = islice(self._grid.unvisited(), MAX_LOOKAHEAD)
        return next((point for point in points if visits.key({**point, **fixed}) not in visits), {})
