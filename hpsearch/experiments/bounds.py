"""The values that each input may take: those measured so far, unless the user says otherwise."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hpsearch.errors import InputError, unknown_name
from hpsearch.gp.problem import Array
from hpsearch.models.columns import UNSEEN, Columns


@dataclass(frozen=True)
class Bounds:
    """Bounds are encoded like the model's inputs. A column that the user left alone is unbounded."""

    low: Array
    high: Array
    categories: dict[int, Array]
    """These are the codes allowed, by the position of the column."""

    @classmethod
    def of(cls, bounds: Any, columns: Columns) -> "Bounds":
        """Read the bounds from a dict by column, or a list with an entry for every column."""
        low, categories = np.full(len(columns.names), -np.inf), {}
        high = -low
        for j, given in by_position(bounds, columns, "bounds").items():
            values = _encoded(given, columns, j)
            if columns.categorical[j]:
                categories[j] = np.unique(values)
            elif len(values) > 2 or values[0] > values[-1]:
                raise InputError(
                    f"The bounds of {columns.names[j]!r} must be (low, high), or one value to hold it at; "
                    f"got {given!r}."
                )
            else:
                low[j], high[j] = values[0], values[-1]
        return cls(low, high, categories)

    def contain(self, X: Array) -> NDArray[np.bool_]:
        inside = np.asarray(((self.low <= X) & (self.high >= X)).all(axis=1))
        for j, codes in self.categories.items():
            inside &= np.isin(X[:, j], codes)
        return inside


def by_position(settings: Any, columns: Columns, what: str) -> dict[int, Any]:
    if settings is None:
        return {}
    if isinstance(settings, Mapping):
        return {position(name, columns): value for name, value in settings.items()}
    if not isinstance(settings, list | tuple | np.ndarray) or len(settings) != len(columns.names):
        raise InputError(f"{what} must be a dict by column, or have an entry for each of {columns.names}.")
    return dict(enumerate(settings))


def position(name: object, columns: Columns) -> int:
    if str(name) in columns.names:
        return columns.names.index(str(name))
    if isinstance(name, int) and 0 <= name < len(columns.names):
        return name
    raise unknown_name("input", name, columns.names)


def _encoded(given: Any, columns: Columns, j: int) -> Array:
    values, name = list(given) if pd.api.types.is_list_like(given) else [given], columns.names[j]
    alone = replace(
        columns,
        names=[name],
        kinds=[columns.kinds[j]],
        levels=[columns.levels[j]],
        units=[""],
        allows_gaps=False,
    )
    try:
        encoded = alone.encode(pd.DataFrame({name: values}, dtype=object))[:, 0]
    except InputError:
        encoded = np.empty(0)
    if not len(encoded):
        raise InputError(f"{name!r} holds {columns.kinds[j]} values, so {given!r} cannot be its bounds.")
    if columns.categorical[j] and UNSEEN in encoded:
        raise unknown_name(f"category of {name!r},", values[encoded.argmin()], columns.levels[j])
    return encoded
