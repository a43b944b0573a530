"""Ask a fitted model what it would predict if one input were different."""

from collections.abc import Iterable
from itertools import islice

import numpy as np

from hpsearch.gp.approximation import sample_of
from hpsearch.gp.problem import Array
from hpsearch.gp.threads import threads_for
from hpsearch.models.curves import scalars_beside
from hpsearch.models.fitted import Fitted
from hpsearch.models.relevance.stand_ins import find_groups

CELLS_AT_ONCE = 1_000_000
MOST_ROWS_COMPARED = 20_000  # in the search for stand-ins


def inputs_of(fit: Fitted) -> dict[str, list[int]]:
    """The positions of each input's columns. A curve is one input, however many columns hold it."""
    curves = {name: list(positions) for name, positions in fit.learned.details.get("curves", {}).items()}
    return {name: [j] for name, j in scalars_beside(curves, fit.data.columns).items()} | curves


def scalars_of(fit: Fitted) -> list[str]:
    """The inputs that are not curves."""
    return list(scalars_beside(fit.learned.details.get("curves", {}), fit.data.columns))


class Probe:
    """One target's fit and its encoded training rows, less any outliers.

    An input never moves without its stand-ins. Moving one copy of a column alone, or one part of a whole,
    would ask about rows that cannot exist, and make the answer depend on which copy the fit leaned on.
    """

    def __init__(self, fit: Fitted) -> None:
        self.fit, self.columns = fit, fit.data.columns
        self.values = fit.data.X[fit.kept]
        self.inputs = inputs_of(fit)
        self.names, self._positions = list(self.inputs), list(self.inputs.values())
        constant = self.columns.spanning(self.values).constant
        self.varies = np.array([not constant[positions].all() for positions in self._positions])
        self.variance = 0.0 if fit.data.is_flat else float(fit.data.y[fit.kept].var())
        self.cost = fit.posterior.cost(len(self.values))
        compared = self.values[sample_of(len(self.values), MOST_ROWS_COMPARED)]
        eligible = ~self.columns.spanning(compared).constant & np.isin(self.columns.names, scalars_of(fit))
        self.groups = find_groups(compared, eligible, self.columns.categorical)
        self._stand_ins = {j: [k for k in group if k != j] for group in self.groups for j in group}

    def sample(self, size: int, rng: np.random.Generator) -> Array:
        """Training rows in random order, each used once before any is used again."""
        rounds = -(-size // len(self.values))
        return self.values[np.concatenate([rng.permutation(len(self.values)) for _ in range(rounds)])[:size]]

    def swapped(self, rows: Array, i: int, donors: Array) -> Array:
        """A copy of `rows` in which the `i`th input is that of `donors`."""
        first, *rest = self._positions[i]
        result = self.moved(rows, first, donors[:, first])
        result[:, rest] = donors[:, rest]
        return result

    def moved(self, rows: Array, j: int, new: Array | float) -> Array:
        """A copy of `rows` with column `j` set to `new` and its stand-ins following."""
        result = rows.copy()
        result[:, j] = new
        if others := self._stand_ins.get(j):
            result[:, others] = self._following(rows, j, result[:, j], others)
        return result

    def _following(self, rows: Array, j: int, new: Array, others: list[int]) -> Array:
        own, theirs = self.values[:, j], self.values[:, others]
        if self.columns.categorical[[j, *others]].any():
            order = np.argsort(own)
            return theirs[order[np.searchsorted(own[order], new).clip(max=len(own) - 1)]]
        if _parts_of_a_whole(self.values[:, [j, *others]]):
            # Cox's direction for mixtures: the other parts share what is left in the same proportions.
            parts = rows[:, others] + 1e-9 * theirs.mean(axis=0)
            left = np.maximum(parts.sum(axis=1) + rows[:, j] - new, 0)
            return parts * (left / parts.sum(axis=1))[:, None]
        # Along the regression on column j, which keeps every linear relation that the columns obey.
        centred = own - own.mean()
        slopes = centred @ (theirs - theirs.mean(axis=0)) / (centred @ centred)
        return rows[:, others] + np.outer(new - rows[:, j], slopes)

    def predictions(self, blocks: Iterable[Array]) -> Array:
        """One row for each block of inputs; the blocks are equally large, and many go in one call.

        Under the log transform these are medians. The mean would rise wherever the model is unsure, which is
        no effect of an input, and would cost a variance for every row.
        """
        remaining, parts = iter(blocks), []
        with threads_for(len(self.values)):
            for first in remaining:
                batch = [first, *islice(remaining, CELLS_AT_ONCE // first.size)]
                parts.append(self.fit.posterior.mean(np.vstack(batch)).reshape(len(batch), -1))
        return self.fit.in_target_units(np.concatenate(parts))

    def posterior(self, rows: Array) -> tuple[Array, Array]:
        """The predictions and their covariance without noise, to first order under the log transform."""
        (predicted,) = self.predictions([rows])
        with threads_for(len(self.values)):
            covariance = self.fit.posterior.covariance(rows)
        return predicted, covariance * np.outer(predicted, predicted) if self.fit.logged else covariance


def _parts_of_a_whole(columns: Array) -> bool:
    return bool(columns.min() >= 0 and columns.sum(axis=1).std() < 0.2 * columns.std(axis=0).mean())
