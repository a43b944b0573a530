"""Every experiment within bounds, as a region of the unit cube."""

import math
from collections.abc import Callable, Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np

from hpsearch.errors import InputError
from hpsearch.experiments.bounds import Bounds, by_position, position
from hpsearch.experiments.mixtures import Composition, find_mixtures, on_steps
from hpsearch.gp.acquisition.maximise import Region, ranked_points
from hpsearch.gp.problem import Array
from hpsearch.models.columns import Columns

EFFORT = 3  # an experiment costs far more than the search for it
DIVISIONS = 1000  # of the power of ten below an input's range


class Box:
    """Whole numbers stay whole, mixtures keep their totals, and a date stays at the latest."""

    def __init__(self, columns: Columns, measured: Array, bounds: Bounds, steps: Any, sums: Any) -> None:
        """The `measured` rows may have gaps."""
        self.columns = columns
        kinds = np.array(columns.kinds)
        least, most = np.nanmin(measured, axis=0), np.nanmax(measured, axis=0)
        self.low = np.where(np.isfinite(bounds.low), bounds.low, np.where(kinds == "date", most, least))
        self.high = np.where(np.isfinite(bounds.high), bounds.high, most)
        self.categories = {
            j: bounds.categories.get(j, np.unique(measured[~np.isnan(measured[:, j]), j]))
            for j in np.flatnonzero(columns.categorical).tolist()
        }
        amounts = np.flatnonzero((kinds == "number") & ~columns.constant).tolist()
        self.mixtures = self._found(amounts, measured) if sums is None else self._given(sums, measured)
        self.step = self._steps(steps, measured)
        self._tighten()
        self._grain = self._resolution()
        self.region = Region(lambda U: self.to_cube(self.from_cube(U)), self.step == 0, columns.categorical)

    @property
    def extent(self) -> Array:
        return np.where(self.high > self.low, self.high - self.low, 1.0)

    def from_cube(self, U: Array) -> Array:
        X = on_steps(self.low + U * (self.high - self.low), self.low, self.high, self._grain)
        for j, codes in self.categories.items():
            X[:, j] = codes[(U[:, j] * len(codes)).astype(int).clip(0, len(codes) - 1)]
        for mixture in self.mixtures:
            mixture.balance(X, self.low, self.high, self._grain)
        return X

    def to_cube(self, X: Array) -> Array:
        U = (X - self.low) / self.extent
        for j, codes in self.categories.items():
            U[:, j] = (np.searchsorted(codes, X[:, j]) + 0.5) / len(codes)
        return U.clip(0.0, 1.0)

    def best(self, value: Callable[[Array], Array], leaders: Array, rng: np.random.Generator) -> Array:
        """Return the experiment of the highest value that a search finds, or no row if all have minus
        infinity.
        """

        def in_cube(U: Array) -> Array:
            X = self.from_cube(U)
            balanced = np.all([mixture.holds(X, self.extent) for mixture in self.mixtures], axis=0)
            return np.where(balanced, value(X), -np.inf)

        top = ranked_points(in_cube, self.region, self.to_cube(leaders), rng, effort=EFFORT)[:1]
        return self.from_cube(top)[in_cube(top) > -np.inf]

    def notes(self) -> list[str]:
        return [f"{self._sum_of(mixture)} is kept at {mixture.total:g}." for mixture in self.mixtures]

    def _sum_of(self, mixture: Composition) -> str:
        return " + ".join(self.columns.names[j] for j in mixture.parts)

    def _found(self, amounts: list[int], measured: Array) -> list[Composition]:
        complete = _complete(measured, amounts)
        return find_mixtures(complete, amounts) if len(complete) else []

    def _given(self, sums: Any, measured: Array) -> list[Composition]:
        if not isinstance(sums, list | tuple) or not all(isinstance(group, list | tuple) for group in sums):
            raise InputError(f"sums must be a list of lists of columns, such as [['a', 'b']]; got {sums!r}.")
        groups: list[Sequence[int]] = [[position(name, self.columns) for name in group] for group in sums]
        parts = [j for group in groups for j in group]
        numeric = all(self.columns.kinds[j] == "number" for j in parts)
        if not numeric or len({*parts}) < len(parts) or any(len(group) < 2 for group in groups):
            raise InputError(
                f"Each sum needs two or more numeric columns that are in no other; got {sums!r}."
            )
        if not all(len(_complete(measured, group)) for group in groups):
            raise InputError(f"Each sum needs a row that has all its parts, to give its total; got {sums!r}.")
        return [Composition.of(_complete(measured, group), group) for group in groups]

    def _steps(self, steps: Mapping | None, measured: Array) -> Array:
        whole = ((measured == measured.round()) | np.isnan(measured)).all(axis=0)
        for mixture in self.mixtures:  # beside fractions, a part that is whole so far is so by chance
            whole[mixture.parts] &= whole[mixture.parts].all() | (self.high[mixture.parts] > 1)
        step = whole.astype(float)
        for j, size in by_position(steps, self.columns, "steps").items():
            if self.columns.categorical[j] or not isinstance(size, Real) or not 0 <= float(size) < math.inf:
                raise InputError(
                    f"{self.columns.names[j]!r} cannot have the step {size!r}. "
                    "A step is a positive number, or 0 for any value, and a category has none."
                )
            step[j] = size
        return step

    def _resolution(self) -> Array:
        """Free inputs are rounded too, to digits that can be set. One part of a mixture takes up the rest."""
        grain = np.where(self.step > 0, self.step, 10 ** np.floor(np.log10(self.extent)) / DIVISIONS)
        for mixture in self.mixtures:
            if free := [j for j in mixture.parts if not self.step[j] and self.low[j] < self.high[j]]:
                grain[max(free, key=lambda j: self.extent[j])] = 0.0
        return grain

    def _tighten(self) -> None:
        """Move each bound inward onto a step, and refuse bounds that leave nothing."""
        for j in np.flatnonzero((self.step > 0) & (self.low < self.high)):
            step = self.step[j]
            ends = np.array([np.ceil(self.low[j] / step - 1e-9), np.floor(self.high[j] / step + 1e-9)])
            if ends[0] > ends[1]:
                raise InputError(
                    f"{self.columns.names[j]!r} moves in steps of {step:g}, and has none between "
                    f"{self.low[j]:g} and {self.high[j]:g}. Widen its bounds, or give it a smaller step."
                )
            self.low[j], self.high[j] = on_steps(ends * step, self.low[j], self.high[j], step)
        for mixture in self.mixtures:
            least, most = self.low[mixture.parts].sum(), self.high[mixture.parts].sum()
            if not least - 1e-9 * abs(least) <= mixture.total <= most + 1e-9 * abs(most):
                raise InputError(
                    f"{self._sum_of(mixture)} is {mixture.total:g} in the table, but the bounds allow only "
                    f"{least:g} to {most:g}. Widen them."
                )


def _complete(rows: Array, columns: Sequence[int]) -> Array:
    """Return the rows that have no gap in these columns."""
    return rows[~np.isnan(rows[:, columns]).any(axis=1)]
