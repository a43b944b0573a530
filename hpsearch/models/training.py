"""The rows a model learns from, checked and encoded."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hpsearch.errors import InputError
from hpsearch.gp.kernels.inputs import varies
from hpsearch.gp.problem import Array
from hpsearch.models.columns import Columns, require_finite, unmasked


@dataclass(frozen=True)
class Training:
    columns: Columns
    X: Array
    y: Array
    known: Array | None = None
    """Each row's known error variance."""
    gradients: Array | None = None
    """Of the target in each input, for the models that use them."""

    @classmethod
    def of(cls, X: Any, y: Any, noise_variance: Any = None, gradients: Any = None) -> "Training":
        columns, encoded = Columns.learn(X)
        data = cls.of_encoded(columns, encoded, y, noise_variance, gradients)
        if len(encoded) < 2:
            raise InputError("A model needs at least 2 rows, but got 1 sample. Add more measurements.")
        require_aligned(X, y)
        require_aligned(X, noise_variance, "noise_variance")
        return data

    @classmethod
    def of_encoded(
        cls, columns: Columns, X: Array, y: Any, noise_variance: Any = None, gradients: Any = None
    ) -> "Training":
        """Everything is copied: the caller may go on to change its arrays."""
        targets = per_row(y, len(X), str(getattr(y, "name", None) or "y"))
        known = None
        if noise_variance is not None:
            each = np.full(len(X), noise_variance) if np.ndim(noise_variance) == 0 else noise_variance
            known = per_row(each, len(X), "noise_variance")
            if (known < 0).any():
                raise InputError(f"noise_variance is negative in row {known.argmin()}: give variances.")
        if gradients is not None:
            gradients = replace(columns, kinds=["number"] * X.shape[1]).encode(gradients).copy()
            if len(gradients) != len(X):
                raise InputError(f"X has {len(X)} rows but gradients has {len(gradients)}: give one per row.")
        return cls(columns, X.copy(), targets, known, gradients)

    @property
    def is_flat(self) -> bool:
        return not varies(self.y.min(), self.y.max())

    def take(self, rows: NDArray[np.intp]) -> "Training":
        known, gradients = (None if part is None else part[rows] for part in (self.known, self.gradients))
        return Training(self.columns, self.X[rows], self.y[rows], known, gradients)

    def logged(self) -> "Training":
        """With the logarithm as the target; errors and gradients follow to first order."""
        if (self.y <= 0).any():
            row = int(self.y.argmin())
            raise InputError(
                f"The log transform needs a positive target, but row {row} has {self.y[row]:g}. "
                "Use target_transform='auto' or None."
            )
        known = None if self.known is None else self.known / self.y**2
        gradients = None if self.gradients is None else self.gradients / self.y[:, None]
        return Training(self.columns, self.X, np.log(self.y), known, gradients)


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
