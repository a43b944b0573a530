"""What a part may know of the training rows when it chooses its starts and bounds."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral

import numpy as np
from numpy.typing import NDArray

from hpsearch.errors import InputError, unknown_name
from hpsearch.gp.parameters import Array, Setting, Settings

MAX_KNOTS = 33

ColumnSelection = Sequence[str | int] | str | int | None


@dataclass(frozen=True)
class Inputs:
    X: Array
    y: Array
    names: Sequence[str]
    categorical: NDArray[np.bool_]
    """These columns hold the codes of categories."""
    normalize: bool
    """This says whether a scale that columns share is measured in each column's standard deviations."""
    centre: Array
    deviation: Array
    extent: Array
    gap: Array
    """This is the mean step between a column's distinct values, or 0 for a column that does not vary."""
    n_factors: int = 1
    """This many kernels are multiplied together, each of which must then start smoother."""
    enclosing: Sequence[int] = ()
    """These are the columns of the kernel that this one is a block of, which a list of settings may describe.
    """
    kinds: Sequence[str] = ()
    """Each of a table's own columns is a "number", a "date" or a "category"."""
    gradients: Array | None = None
    """These are the slopes of the target that the user gave."""
    components: Array | None = None
    """A map may have the length scales mixed from a few: this has a column of weights for each of them."""
    scale_labels: Sequence[tuple[str, str]] | None = None
    """A map may name each feature's owner and length scale. Features with one label share that scale."""

    @classmethod
    def of(
        cls,
        X: Array,
        y: Array,
        names: Sequence[str] | None = None,
        categorical: NDArray[np.bool_] | None = None,
        normalize: bool = True,
    ) -> "Inputs":
        ordered = np.sort(X, axis=0)
        extent = ordered[-1] - ordered[0]
        extent[~varies(ordered[0], ordered[-1])] = 0.0
        n_steps = np.count_nonzero(ordered[1:] != ordered[:-1], axis=0)
        return cls(
            X,
            y,
            [f"x{j}" for j in range(X.shape[1])] if names is None else names,
            np.zeros(X.shape[1], dtype=bool) if categorical is None else categorical,
            normalize,
            X.mean(axis=0),
            X.std(axis=0),
            extent,
            extent / np.maximum(n_steps, 1),
        )

    @property
    def has_curvature(self) -> NDArray[np.bool_]:
        """A column can show curvature only if it has more than two values."""
        return self.gap < 0.75 * self.extent

    def positions(self, columns: ColumnSelection, *, categorical: bool = False) -> list[int]:
        """Return where `columns` are. By default they are all the columns of the kind asked for."""
        if columns is None:
            return np.flatnonzero(self.categorical == categorical).tolist()
        listed = [columns] if isinstance(columns, str | int | np.integer) else columns
        found = [self._position(column) for column in listed]
        if len(set(found)) < len(found):
            raise InputError(f"A kernel's columns must differ, but got {list(listed)}.")
        for j in found:
            if self.categorical[j] and not categorical:
                raise InputError(
                    f"Column {self.names[j]!r} holds categories: give it to kernels.Categorical."
                )
        return found

    def varying(self, positions: Sequence[int]) -> list[int]:
        return [j for j in positions if self.extent[j] > 0]

    def scale_groups(self, positions: Sequence[int]) -> dict[tuple[str, str], list[int]]:
        """Return the positions that share each length scale, by its owner and its label."""
        if self.scale_labels is None:
            return {(self.names[j], f"[{self.names[j]}]"): [j] for j in positions}
        groups: dict[tuple[str, str], list[int]] = {}
        for j in positions:
            groups.setdefault(self.scale_labels[j], []).append(j)
        return groups

    def ranks(self, j: int) -> Array:
        """Return two rows: some values of column `j`, and their mid-ranks with mean 0 and variance 1."""
        values, counts = np.unique(self.X[:, j], return_counts=True)
        ranks = counts.cumsum() - (counts + len(self.X)) / 2
        kept = np.unique(np.linspace(0, len(values) - 1, MAX_KNOTS).round().astype(int))
        return np.array([values, ranks / np.sqrt(counts @ ranks**2 / len(self.X))])[:, kept]

    def per_column(self, settings: Settings, positions: Sequence[int]) -> dict[int, Setting]:
        """Return the setting for each position, from one for all, one for each, or one for every input."""
        if not isinstance(settings, Sequence | np.ndarray):
            return dict.fromkeys(positions, settings)
        for described in (positions, self.enclosing, self.positions(None), range(len(self.names))):
            if len(settings) == len(described) and set(positions) <= set(described):
                return dict(zip(described, settings, strict=True))
        raise InputError(
            f"The kernel has {len(settings)} values for {len(positions)} columns. "
            "Give one value per column, or a single one."
        )

    def _position(self, column: str | int) -> int:
        if isinstance(column, Integral) and -len(self.names) <= int(column) < len(self.names):
            return int(column) % len(self.names)
        if isinstance(column, Integral):
            raise InputError(
                f"A whole number is a column's position, from 0 to {len(self.names) - 1}, but got {column}. "
                f"If it is a label, write it as text: '{column}'."
            )
        if column not in self.names:
            raise unknown_name("column", column, self.names)
        return list(self.names).index(str(column))


def varies(low: Array, high: Array) -> NDArray[np.bool_]:
    """Return whether values differ by more than rounding: 0.1 + 0.2 beside 0.3 is no variation."""
    return high - low > 8 * np.finfo(float).eps * np.maximum(np.abs(low), np.abs(high))
