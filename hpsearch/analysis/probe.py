"""Ask a fitted model what it would predict if one input were different."""

from collections.abc import Iterable
from itertools import islice

import numpy as np

from hpsearch.analysis.collinearity import find_groups
from hpsearch.gp.forecast import margin_of
from hpsearch.gp.linalg.threads import threads_for
from hpsearch.gp.observations import sample_of
from hpsearch.gp.problem import Array
from hpsearch.models.result import FitResult

CELLS_AT_ONCE = 1_000_000
MAX_ROWS_COMPARED = 20_000  # in the search for collinear inputs


class Probe:
    """A probe holds one target's fit and its encoded training rows, less any outliers.

    It moves an input together with those collinear with it. Moving one copy of a column alone, or one part of
    a whole, would ask about rows that cannot exist, and make the answer depend on which copy the fit
    leaned on.
    """

    def __init__(self, fit: FitResult) -> None:
        self.fit, self.columns = fit, fit.data.columns
        self.values = fit.data.X[fit.kept]
        self.inputs = fit.inputs
        self.names, self._positions = list(self.inputs), list(self.inputs.values())
        constant = self.columns.spanning(self.values).constant
        self.varies = np.array([not constant[positions].all() for positions in self._positions])
        self.variance = 0.0 if fit.data.is_flat else float(fit.data.y[fit.kept].var())
        seen, (low, high) = fit.data.y[fit.kept], fit.target_range
        margin = margin_of(seen) or np.inf
        self.believable = max(seen.min() - margin, low), min(seen.max() + margin, high)
        self.cost = fit.posterior.cost(len(self.values))
        compared = self.values[sample_of(len(self.values), MAX_ROWS_COMPARED)]
        eligible = ~self.columns.spanning(compared).constant & np.isin(self.columns.names, list(fit.scalars))
        self.groups = find_groups(compared, eligible, self.columns.categorical)
        self.collinear = {j: [k for k in group if k != j] for group in self.groups for j in group}
        mixtures = [group for group in self.groups if _parts_of_a_whole(compared[:, group])]
        self.mixed = {j for group in mixtures for j in group}
        self._confined = {j for group in mixtures if _has_confined_part(compared[:, group]) for j in group}

    def sample(self, size: int, rng: np.random.Generator) -> Array:
        """Return training rows in random order, each used once before any is used again."""
        rounds = -(-size // len(self.values))
        return self.values[np.concatenate([rng.permutation(len(self.values)) for _ in range(rounds)])[:size]]

    def swapped(self, rows: Array, i: int, donors: Array) -> Array:
        """Return a copy of `rows` in which the `i`th input is that of `donors`."""
        first, *rest = self._positions[i]
        result = self.moved(rows, first, donors[:, first])
        result[:, rest] = donors[:, rest]
        return result

    def moved(self, rows: Array, j: int, new: Array | float) -> Array:
        """Return a copy of `rows` with column `j` set to `new` and its collinear inputs following."""
        result = rows.copy()
        result[:, j] = new
        if others := self.collinear.get(j):
            result[:, others] = self._following(rows, j, result[:, j], others)
        return result

    def _following(self, rows: Array, j: int, new: Array, others: list[int]) -> Array:
        own, theirs = self.values[:, j], self.values[:, others]
        if self.columns.categorical[[j, *others]].any():
            order = np.argsort(own)
            return theirs[order[np.searchsorted(own[order], new).clip(max=len(own) - 1)]]
        if j in self._confined:
            # The other parts give or take in proportion to the room that each has within its range.
            parts, needed = rows[:, others], (rows[:, j] - new)[:, None]
            room = np.where(needed > 0, theirs.max(axis=0) - parts, parts - theirs.min(axis=0))
            room = room + 1e-9 * theirs.mean(axis=0)
            return np.maximum(parts + needed * room / room.sum(axis=1, keepdims=True), 0)
        if j in self.mixed:
            # Cox's direction for mixtures: the other parts share what is left in the same proportions.
            parts = rows[:, others] + 1e-9 * theirs.mean(axis=0)
            left = np.maximum(parts.sum(axis=1) + rows[:, j] - new, 0)
            return parts * (left / parts.sum(axis=1))[:, None]
        # Along the regression on column j, which keeps every linear relation that the columns obey.
        centred = own - own.mean()
        slopes = centred @ (theirs - theirs.mean(axis=0)) / (centred @ centred)
        return rows[:, others] + np.outer(new - rows[:, j], slopes)

    def predictions(self, blocks: Iterable[Array]) -> Array:
        """Return a row for each block of inputs. The blocks are equally large, and many go in one call.

        Under a warp these are medians. The mean would rise wherever the model is unsure, which is
        no effect of an input, and would cost a variance for every row.
        """
        remaining, parts = iter(blocks), []
        with threads_for(len(self.values)):
            for first in remaining:
                batch = [first, *islice(remaining, CELLS_AT_ONCE // first.size)]
                parts.append(self.fit.posterior.mean(np.vstack(batch)).reshape(len(batch), -1))
        return self.fit.warp.inverse(np.concatenate(parts)).clip(*self.believable)

    def posterior(self, rows: Array) -> tuple[Array, Array]:
        """Return the predictions and their covariance without noise, to first order under a warp."""
        (predicted,) = self.predictions([rows])
        with threads_for(len(self.values)):
            covariance = self.fit.posterior.covariance(rows)
        slope = self.fit.warp.slope(predicted)
        return predicted, covariance / np.outer(slope, slope)


def _parts_of_a_whole(columns: Array) -> bool:
    return bool(columns.min() >= 0 and columns.sum(axis=1).std() < 0.2 * columns.std(axis=0).mean())


def _has_confined_part(parts: Array) -> bool:
    """Tell whether some part would often go well out of its range, were it to give way in proportion."""
    low, high = parts.min(axis=0), parts.max(axis=0)
    parts = np.random.default_rng(0).permutation(parts)[:500] + 1e-9 * high
    for j in range(parts.shape[1]):
        room = np.delete(parts, j, axis=1).sum(axis=1, keepdims=True)
        moved = parts * np.roll(room, 1) / room
        outside = np.maximum(low - moved, moved - high) > 0.1 * (high - low)
        if np.delete(outside.mean(axis=0), j).max() > 0.1:
            return True
    return False
