"""The rows a model learns from, checked and encoded."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hpsearch.errors import InputError
from hpsearch.gp.inputs import varies
from hpsearch.gp.problem import Array
from hpsearch.gp.warps import Warp
from hpsearch.models.columns import Columns, require_finite, unmasked
from hpsearch.models.gaps import fill_gaps


@dataclass(frozen=True)
class Training:
    columns: Columns
    X: Array
    y: Array
    noise_variance: Array | None = None
    """Each row has this known error variance."""
    gradients: Array | None = None
    """These are the slopes of the target in each input, for the parts that use them."""
    target: str = "y"
    gaps: NDArray[np.bool_] | None = None
    """These cells of `X` were missing, and hold a guess. It is None if there were none."""

    @classmethod
    def of(
        cls, X: Any, y: Any, noise_variance: Any = None, gradients: Any = None, *, allows_gaps: bool = False
    ) -> "Training":
        columns, encoded = Columns.learn(X, allows_gaps)
        if np.isnan(columns.low).any():
            raise InputError(
                f"Column {columns.names[np.isnan(columns.low).argmax()]!r} is empty. Leave it out."
            )
        data = cls.of_encoded(columns, encoded, y, noise_variance, gradients)
        if len(encoded) < 2:
            raise InputError("A model needs at least 2 rows, but got 1 sample. Add more measurements.")
        require_aligned(X, y)
        require_aligned(X, noise_variance, "noise_variance")
        return data.filled()

    @classmethod
    def of_encoded(
        cls, columns: Columns, X: Array, y: Any, noise_variance: Any = None, gradients: Any = None
    ) -> "Training":
        """Everything is copied: the caller may go on to change its arrays."""
        target = "y" if getattr(y, "name", None) is None else str(y.name)
        targets = per_row(y, len(X), target)
        errors = None
        if noise_variance is not None:
            each = np.full(len(X), noise_variance) if np.ndim(noise_variance) == 0 else noise_variance
            errors = per_row(each, len(X), "noise_variance")
            if (errors < 0).any():
                raise InputError(f"noise_variance is negative in row {errors.argmin()}: give variances.")
        if gradients is not None:
            gradients = replace(columns, kinds=["number"] * X.shape[1]).encode(gradients).copy()
            if len(gradients) != len(X):
                raise InputError(f"X has {len(X)} rows but gradients has {len(gradients)}: give one per row.")
        return cls(columns, X.copy(), targets, errors, gradients, target)

    @property
    def is_flat(self) -> bool:
        return not varies(self.y.min(), self.y.max())

    @property
    def with_gaps(self) -> Array:
        return self.X if self.gaps is None else np.where(self.gaps, np.nan, self.X)

    def filled(self) -> "Training":
        """Return the rows with a guess in each missing cell."""
        if not (self.columns.allows_gaps and (gaps := np.isnan(self.X)).any()):
            return self
        return replace(self, X=fill_gaps(self.X, self.X, self.columns.categorical)[0], gaps=gaps)

    def require_within(self, low: float, high: float) -> None:
        if (outside := (self.y < low) | (self.y > high)).any():
            raise InputError(
                f"Row {outside.argmax()} has {self.y[outside.argmax()]:g}, outside the target_range of "
                f"{low:g} to {high:g}. Correct the row, or widen the range."
            )

    def take(self, rows: NDArray[np.intp]) -> "Training":
        errors, gradients = (
            None if part is None else part[rows] for part in (self.noise_variance, self.gradients)
        )
        gaps = None if self.gaps is None or not self.gaps[rows].any() else self.gaps[rows]
        return Training(self.columns, self.X[rows], self.y[rows], errors, gradients, self.target, gaps)

    def subset(self, rows: NDArray[np.intp]) -> "Training":
        """Take these rows as a table of their own, whose columns span only their ranges."""
        taken = self.take(rows)
        return replace(taken, columns=self.columns.spanning(taken.X))

    def without(self, rows: Sequence[int]) -> "Training":
        return self.take(np.delete(np.arange(len(self.y)), rows)) if len(rows) else self

    def followed_by(self, new: "Training") -> "Training":
        """The columns become those of the `new` rows, which must have admitted these."""
        errors = None
        if new.noise_variance is not None:
            own = np.zeros(len(self.y)) if self.noise_variance is None else self.noise_variance
            errors = np.concatenate([own, new.noise_variance])
        return Training(
            new.columns,
            np.vstack([self.with_gaps, new.with_gaps]),
            np.append(self.y, new.y),
            errors,
            None,
            self.target,
        ).filled()

    def warped(self, warp: Warp) -> "Training":
        """Return the rows on the modelled scale. Errors and gradients follow to first order."""
        if warp.is_identity:
            return self
        if not (admitted := warp.admits(self.y)).all():
            row = int(np.where(admitted, np.inf, self.y).argmin())
            raise InputError(
                f"The {warp.words} needs {warp.needs}, but row {row} has {self.y[row]:g}. "
                "Use target_transform='auto' or None."
            )
        slope = warp.slope(self.y)
        errors = None if self.noise_variance is None else self.noise_variance * slope**2
        gradients = None if self.gradients is None else self.gradients * slope[:, None]
        return replace(self, y=warp.forward(self.y), noise_variance=errors, gradients=gradients)

    def is_within(self, X: pd.DataFrame, y: pd.Series) -> bool:
        """Return whether a table has these columns and holds all these rows, perhaps among others."""
        if (list(map(str, X.columns)), str(y.name)) != (self.columns.names, self.target):
            return False
        try:
            theirs = np.column_stack([self.columns.encode(X), y])
        except InputError:
            return False
        own, theirs = (
            np.nan_to_num(rows, nan=np.inf) for rows in (np.column_stack([self.with_gaps, self.y]), theirs)
        )
        return set(map(tuple, own.tolist())) <= set(map(tuple, theirs.tolist()))


def require_aligned(X: Any, y: Any, name: str = "y") -> None:
    """Rows pair by position, which is surely a slip if both sides have the same labels in other orders."""
    if isinstance(X, pd.DataFrame) and isinstance(y, pd.Series) and not X.index.equals(y.index):
        fresh = pd.RangeIndex(len(X))
        if not (X.index.equals(fresh) or y.index.equals(fresh)) and set(X.index) == set(y.index):
            raise InputError(
                f"X and {name} have their rows in different orders. "
                f"Pass {name}.loc[X.index], or {name}.to_numpy()."
            )


def per_row(values: Any, n_rows: int, name: str) -> Array:
    if values is None:
        raise InputError("fit requires y to be passed, but the target y is None.")
    kind = np.asarray(values).dtype.kind
    if kind == "c":
        raise InputError(f"Complex data not supported: {name} must hold real numbers.")
    if kind in "mM":
        raise InputError(f"{name} holds dates or durations: convert them to numbers, in a unit you choose.")
    try:
        is_series = isinstance(values, pd.Series)
        numbers = np.array(
            values.to_numpy(float, na_value=np.nan) if is_series else np.asarray(unmasked(values)), float
        )
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must hold numbers: {error}.") from error
    if numbers.shape != (n_rows,):
        raise InputError(f"X has {n_rows} rows but {name} has shape {numbers.shape}: give one value per row.")
    require_finite(numbers[:, None], [name], values.index if is_series else None)
    return numbers
