"""Rows to add to, delete from or replace in a model's training data."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hpsearch.errors import InputError
from hpsearch.models.fitted import Fitted
from hpsearch.models.targets import match_errors, match_targets
from hpsearch.models.training import Training, require_aligned


@dataclass(frozen=True)
class RowChange:
    X: Any
    y: Any
    noise_variance: Any
    delete: Any
    replace: Any

    @property
    def only_adds(self) -> bool:
        return self.delete is None and self.replace is None and self.X is not None

    def by_target(self, names: list[str]) -> list["RowChange"]:
        targets = [None] * len(names) if self.y is None else match_targets(self.y, names)
        pairs = zip(targets, match_errors(self.noise_variance, names), strict=True)
        return [replace(self, y=y, noise_variance=known) for y, known in pairs]

    def applied(self, fit: Fitted) -> tuple[Training, list[int]]:
        """The changed rows, and where the outliers that were not touched now are."""
        data, n = fit.data, len(fit.data.y)
        replaced, deleted = _positions("replace", self.replace, n), _positions("delete", self.delete, n)
        order = np.arange(n)
        if any(given is not None for given in (self.X, self.y, self.noise_variance, self.replace)):
            data = _joined(data, self._new_rows(data, replaced))
            order = np.arange(len(data.y) if self.replace is None else n)
            order[replaced] = n + np.arange(len(replaced))
        order = np.delete(order, deleted)
        if len(order) < 2:
            raise InputError("A model needs at least 2 rows: delete fewer.")
        data = data.take(order)
        data = replace(data, columns=data.columns.spanning(data.X))
        return data, np.flatnonzero(np.isin(order, fit.outliers)).tolist()

    def _new_rows(self, data: Training, replaced: NDArray[np.intp]) -> Training:
        if data.gradients is not None:
            raise InputError("A model fitted with gradients cannot take rows without them: fit it again.")
        if self.replace is None and (self.X is None or self.y is None):
            raise InputError("To add rows give both X and y; to change some, name them in replace=.")
        columns, X = (data.columns, data.X[replaced]) if self.X is None else data.columns.admit(self.X)
        y, known = self.y, self.noise_variance
        require_aligned(self.X, y)
        require_aligned(self.X, known, "noise_variance")
        if self.replace is not None:
            if len(X) != len(replaced):
                raise InputError(f"replace names {len(replaced)} rows, but X has {len(X)}.")
            y = data.y[replaced] if y is None else y
            known = data.known[replaced] if known is None and data.known is not None else known
        elif known is None and data.known is not None:
            raise InputError(
                "The model has a known error for each row: give noise_variance for the new ones."
            )
        return Training.of_encoded(columns, X, y, known)


def _positions(option: str, rows: Any, n_rows: int) -> NDArray[np.intp]:
    given = np.atleast_1d([] if rows is None else rows)
    try:
        return np.arange(n_rows)[given if given.size else []]
    except IndexError as error:
        raise InputError(f"{option} takes positions from 0 to {n_rows - 1}, but got {rows!r}.") from error


def _joined(old: Training, new: Training) -> Training:
    known = None
    if new.known is not None:
        known = np.concatenate([np.zeros(len(old.y)) if old.known is None else old.known, new.known])
    return Training(new.columns, np.vstack([old.X, new.X]), np.concatenate([old.y, new.y]), known)
