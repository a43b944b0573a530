"""Give one input another value, such that the row could still be one of the table's."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtri

from hpsearch.analysis.collinearity import EXPLAINED
from hpsearch.analysis.probe import Probe
from hpsearch.gp.observations import sample_of
from hpsearch.gp.problem import Array

MAX_ROWS = 2000  # in the regressions
MAX_REGRESSORS = 30
MAX_LEVELS = 12
"""A number with no more values than this keeps to them, and a category has this many indicators at most."""
BY_CHANCE = 0.02
"""An independent input is taken for a correlated one about this often."""
MIN_GAIN = 0.02
"""However many rows there are, a regressor must explain this share of the variance that is left."""
COPY = 1 - 1e-5
"""Columns whose squared correlation is higher differ only by rounding, for all that one can tell."""
EXACT = 1e-10


@dataclass(frozen=True)
class PlainSwap:
    """The `i`th input takes the value of any other row, which is right if it is independent of the rest."""

    probe: Probe
    i: int

    def __call__(self, rows: Array, donors: Array, rng: np.random.Generator) -> Array:
        return self.probe.swapped(rows, self.i, donors)


class Regressors:
    """These are the table's numbers and the indicators of its categories, standardised."""

    def __init__(self, probe: Probe) -> None:
        self.values = values = probe.values[sample_of(len(probe.values), MAX_ROWS)]
        self.n_settings = len({row.tobytes() for row in values})
        varies, categorical = ~probe.columns.spanning(values).constant, probe.columns.categorical
        pairs = [(j, np.nan) for j in np.flatnonzero(varies & ~categorical)]
        for j in np.flatnonzero(varies & categorical):
            levels, counts = np.unique(values[:, j], return_counts=True)
            pairs += [(j, level) for level in levels[np.argsort(-counts, kind="stable")[:MAX_LEVELS]]]
        self.columns = np.array([j for j, _ in pairs], dtype=int)
        self._levels = np.array([level for _, level in pairs])
        self.numeric = {int(j): k for k, j in enumerate(self.columns) if not categorical[j]}
        raw = self._raw(values, np.arange(len(pairs)))
        self._mean, self._std = raw.mean(axis=0), raw.std(axis=0)
        standard = (raw - self._mean) / self._std
        self.correlation = standard.T @ standard / len(values)

    def at(self, rows: Array, chosen: Sequence[int]) -> Array:
        index = np.array(chosen, dtype=int)
        return (self._raw(rows, index) - self._mean[index]) / self._std[index]

    def _raw(self, rows: Array, index: NDArray[np.intp]) -> Array:
        cells, levels = rows[:, self.columns[index]], self._levels[index]
        return np.where(np.isnan(levels), cells, cells == levels)

    def select(self, j: int, held: list[int], followers: list[int]) -> list[int]:
        """Return the regressors of column `j`: those `held`, and any but `followers` that clearly help.

        This is forward selection by a likelihood-ratio test. In a narrow table it looks past steps that gain
        little, since the parts of a recipe explain each other only when nearly all are in.
        """
        own, forced = self.numeric[j], [self.numeric[k] for k in held]
        eligible = ~np.isin(self.columns, [j, *followers])
        penalty = chdtri(1, BY_CHANCE / max(eligible.sum(), 1))
        n = min(self.n_settings, penalty / MIN_GAIN)
        covariance, left = self.correlation[own].copy(), np.ones(len(eligible))
        factor = np.empty((0, len(eligible)))  # of a pivoted Cholesky decomposition
        chosen: list[int] = []
        best, n_best, score = 0.0, 0, 0.0
        while len(chosen) < max(min(MAX_REGRESSORS, self.n_settings // 3), len(held)) and left[own] > EXACT:
            usable = eligible & (left > EXACT)
            if not usable.any():
                break
            forced = [k for k in forced if usable[k]]
            gains = np.where(usable, covariance**2 / np.maximum(left, EXACT), -1)
            k = forced[0] if forced else int(gains.argmax())
            remaining = max(1 - gains[k] / left[own], EXACT)
            score += -(n - len(chosen) - 2.5) * np.log(remaining) - penalty
            chosen.append(k)
            if forced or score > best:
                best, n_best = score, len(chosen)
            elif len(eligible) > MAX_REGRESSORS:
                break
            row = (self.correlation[k] - factor[:, k] @ factor) / np.sqrt(left[k])
            factor, covariance, left = np.vstack([factor, row]), covariance - row[own] * row, left - row**2
            eligible[k] = False
        return chosen[:n_best]


class ConditionalSwap:
    """Column `j` takes a value that fits the rest of its row, and its `followers` go along.

    The column is regressed on the `chosen` regressors, and a row takes the residual of another row whose
    fitted value is near its own (local residual draws, as in imputation). A residual from anywhere would
    leave the data wherever the scatter is narrower than on average.
    """

    def __init__(self, regressors: Regressors, j: int, chosen: list[int], followers: list[int]) -> None:
        self.column, self._regressors, self._chosen = j, regressors, chosen
        self._moving = [j, *followers]
        moving = regressors.values[:, self._moving]
        self._low, self._high = moving.min(axis=0), moving.max(axis=0)
        centred, design = moving - moving.mean(axis=0), regressors.at(regressors.values, chosen)
        self._weights = np.linalg.lstsq(design, centred[:, 0])[0]
        residuals = centred[:, 0] - design @ self._weights
        self.can_move = bool(residuals.var() > EXACT * centred[:, 0].var())
        # The regression on the residual keeps every linear relation that the columns obey.
        self._slopes = residuals @ centred / (residuals @ residuals) if self.can_move else 0 * self._low
        self._scale = centred[:, 0].std()
        fitted = self._fitted(regressors.values)
        order = np.argsort(fitted, kind="stable")
        self._sorted, self._seen = fitted[order], moving[order, 0]
        # A step between levels could break a close relation, so a level is taken only from a loose one.
        is_loose = residuals.var() > (1 - EXPLAINED) * centred[:, 0].var()
        self._keeps_to_levels = is_loose and len(np.unique(self._seen)) <= MAX_LEVELS

    def __call__(self, rows: Array, donors: Array, rng: np.random.Generator) -> Array:
        new = self._drawn(rows, rng) if self._chosen else donors[:, self.column]
        steps = np.outer(new - rows[:, self.column], self._slopes)
        start = rows[:, self._moving]
        # The whole step is shortened until every column is in its range, so that their relations hold.
        room = np.where(steps > 0, self._high - start, start - self._low).clip(min=0)
        slack = 0.02 * (self._high - self._low) * (np.arange(len(self._moving)) > 0)
        fractions = np.divide(room + slack, np.abs(steps), out=np.ones_like(steps), where=steps != 0)
        result = rows.copy()
        result[:, self._moving] = start + steps * fractions.min(axis=1, keepdims=True).clip(max=1)
        return result

    def _fitted(self, rows: Array) -> Array:
        """Return the fitted values in standard deviations, rounded so that equal rows tie."""
        return (self._regressors.at(rows, self._chosen) @ self._weights / self._scale).round(9)

    def _drawn(self, rows: Array, rng: np.random.Generator) -> Array:
        fitted, n = self._fitted(rows), len(self._sorted)
        first, last = (np.searchsorted(self._sorted, fitted, side) for side in ("left", "right"))
        width = min(n, max(int(1.5 * np.sqrt(n)), n // 20))
        centre = first + rng.random(len(rows)) * (last - first)
        near = (centre - width / 2).clip(0, n - width).astype(int)
        # A row without ties would draw itself once in `width` times, and so understate every change.
        is_alone = last - first == 1
        near += rng.integers(width - is_alone)
        near += is_alone & (near >= first)
        if self._keeps_to_levels:
            return self._seen[near]
        return self._seen[near] + (fitted - self._sorted[near]) * self._scale


Swap = PlainSwap | ConditionalSwap


class Swaps:
    """This finds the ways in which each input can change without leaving the data."""

    def __init__(self, probe: Probe) -> None:
        self.probe = probe
        self._found: dict[int, list[Swap]] = {}

    @cached_property
    def _regressors(self) -> Regressors:
        return Regressors(self.probe)

    def of(self, i: int) -> list[Swap]:
        """Return the swaps of the `i`th input. Only the first takes its whole group along."""
        if i not in self._found:
            self._found[i] = self._find(i)
        return self._found[i]

    def _find(self, i: int) -> list[Swap]:
        probe, regressors = self.probe, self._regressors
        j = probe.fit.scalars.get(probe.names[i], -1)
        group = probe.collinear.get(j, [])
        if not all(k in regressors.numeric for k in (j, *group)):  # a curve or a category
            return [PlainSwap(probe, i)]
        chosen = regressors.select(j, [], group)
        is_plain = not chosen and (not group or j in probe.mixed)
        swaps: list[Swap] = [
            PlainSwap(probe, i) if is_plain else ConditionalSwap(regressors, j, chosen, group)
        ]
        for held in self._held(j, group):
            followers = [k for k in group if k not in held]
            swap = ConditionalSwap(regressors, j, regressors.select(j, held, followers), followers)
            if swap.can_move:
                swaps.append(swap)
        return swaps

    def _held(self, j: int, group: list[int]) -> list[list[int]]:
        """Return the members of the group against which column `j` moves: all, and the most alike alone.

        Two temperatures cannot move at all if their mean is held too, so only the second shows their
        difference.
        """
        if not group:
            return []
        regressors = self._regressors
        held = [group] if len(group) <= min(MAX_REGRESSORS, regressors.n_settings // 2) else []
        alike = regressors.correlation[regressors.numeric[j], [regressors.numeric[k] for k in group]] ** 2
        alike[alike > COPY] = 0
        partner = [group[alike.argmax()]]
        if alike.max() >= EXPLAINED and partner not in held:
            held.append(partner)
        return held
