"""Columns that sum to a constant, such as the shares of a recipe: finding them, and keeping them so."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import nnls

from hpsearch.gp.problem import Array

ROUNDING = 0.1  # how far a sum may vary, as a share of a part's range: three times 0.33 is still a whole
EXACT = 1e-6
CHANCE = 1e-6  # roughly, that unrelated columns pass for a mixture; fewer rows must sum more exactly
MAX_ROWS = 300
MAX_ADJACENT = 40
MAX_TO_REGRESS = 100


@dataclass(frozen=True)
class Composition:
    parts: list[int]
    total: float

    @classmethod
    def of(cls, X: Array, parts: Sequence[int]) -> "Composition":
        """The total is the roundest number that the rows' sums allow: 100, if they span 99.9 to 100.1."""
        sums = X[:, parts].sum(axis=1)
        middle, slack = float(np.median(sums)), np.ptp(sums) + 1e-12 * np.abs(X[:, parts]).max()
        slack = min(slack, ROUNDING * np.abs(X[:, parts]).max())
        rounded = (float(f"{middle:.{digits}g}") for digits in range(1, 18))
        return cls(list(parts), next(total for total in rounded if abs(total - middle) <= slack))

    def balance(self, X: Array, low: Array, high: Array, step: Array) -> None:
        """Move the parts of each row, in place, to the total, within their bounds and onto their steps."""
        parts = sorted(self.parts, key=lambda j: -step[j])
        wanted = _shifted(X[:, parts], low[parts], high[parts], self.total)
        left = np.full(len(X), self.total)
        decimals = 12 - int(np.log10(np.abs([low[parts], high[parts]]).max() or 1.0))
        for position, j in enumerate(parts):  # each part makes up for the rounding of those before it
            share = (left - wanted[:, position + 1 :].sum(axis=1)).round(decimals)
            X[:, j] = on_steps(share, low[j], high[j], step[j])
            left = left - X[:, j]

    def holds(self, X: Array, extent: Array) -> Array:
        error = np.abs(X[:, self.parts].sum(axis=1) - self.total)
        return error <= 1e-9 * (abs(self.total) + extent[self.parts].max())


def on_steps(values: Array, low: Array, high: Array, step: Array) -> Array:
    """Return the nearest multiples of `step` within bounds that are such multiples.

    A step of 0 allows any value.
    """
    unit = np.where(step > 0, step, 1.0)
    # Dividing by the reciprocal gives 0.3 where multiplying by the step gives 0.30000000000000004.
    multiples = np.where(unit < 1, np.round(values / unit) / (1 / unit), np.round(values / unit) * unit)
    return np.where(step > 0, multiples, values).clip(low, high) + 0.0


def _shifted(X: Array, low: Array, high: Array, total: float) -> Array:
    """Each row moved by one share of every range and clipped, the share found by bisection."""
    share, width = np.zeros((len(X), 1)), 1.0
    for _ in range(50):
        width /= 2
        share += width * np.sign(
            total - (X + share * (high - low)).clip(low, high).sum(axis=1, keepdims=True)
        )
    return (X + share * (high - low)).clip(low, high)


def find_mixtures(X: Array, columns: Sequence[int]) -> list[Composition]:
    """Find disjoint sets of `columns` whose sum is the same in every row, but for rounding."""
    rows = np.unique(X[:, columns], axis=0) if len(columns) > 1 else X[:0]
    if len(rows) < 3:
        return []
    extent = np.ptp(rows, axis=0)
    tolerance = min(ROUNDING, CHANCE ** (1 / (len(rows) - 2)))
    spreads = {}
    for parts in {*_likely_sets(rows[:: len(rows) // MAX_ROWS + 1], tolerance)}:
        sums, scale = rows[:, parts].sum(axis=1), np.sort(extent[list(parts)])[-2]
        if np.ptp(sums) <= tolerance * scale:
            spreads[parts] = max(sums.std() / scale, EXACT)
    found: list[tuple[int, ...]] = []
    for parts in sorted(spreads, key=lambda parts: (spreads[parts], len(parts), parts)):
        divides = any(
            tuple(sorted({*parts} - {*piece})) in spreads for piece in spreads if {*piece} < {*parts}
        )
        if not divides and all({*parts}.isdisjoint(other) for other in found):
            found.append(parts)
    return [Composition.of(X, [columns[j] for j in parts]) for parts in sorted(found)]


def _likely_sets(X: Array, tolerance: float) -> Iterator[tuple[int, ...]]:
    """Yield runs of adjacent columns, which a few rows can show, and any other set that regression finds."""
    centred, d = X - X.mean(axis=0), X.shape[1]
    for first in range(d - 1):
        run = centred[:, first : first + MAX_ADJACENT]
        steady = np.ptp(run.cumsum(axis=1), axis=0) <= tolerance * np.maximum.accumulate(np.ptp(run, axis=0))
        yield from (tuple(range(first, first + last + 1)) for last in np.flatnonzero(steady) if last)
    for j in range(d if d <= MAX_TO_REGRESS else 0):
        weights = nnls(np.delete(centred, j, axis=1), -centred[:, j], maxiter=100 * d)[0]
        parts = np.flatnonzero(np.abs(np.insert(weights, j, 1.0) - 1) < 0.25)
        if len(parts) > 1:
            yield tuple(parts.tolist())
