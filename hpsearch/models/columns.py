"""A user's table as a matrix of numbers, and back."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api import types

from hpsearch.errors import InputError
from hpsearch.gp.inputs import varies
from hpsearch.gp.problem import Array
from hpsearch.tables.categories import column_type
from hpsearch.tables.frames import as_pandas
from hpsearch.text.units import FRACTION, Units, same_unit

DAY = pd.Timedelta(days=1)
EPOCH = pd.Timestamp(0)
UNSEEN = -1.0
"""This is the code of a category that training did not have."""
MAX_MAGNITUDE = 1e100  # squares, and sums of squares, must stay finite


@dataclass(frozen=True)
class Columns:
    """Numbers stay as they are, dates become days since 1970, and categories become codes."""

    names: list[str]
    kinds: list[str]
    """Each column is a "number", a "date" or a "category"."""
    levels: list[list[str]]
    """Each column has these categories, in the order of their codes."""
    named: bool
    """If the names are the user's, a table is matched by name and not by position."""
    low: Array
    high: Array
    units: list[str]
    """Each column has the unit that its table gave it, or "" where none is known."""

    allows_gaps: bool = False
    """Whether a missing cell is encoded as NaN, or refused."""

    @classmethod
    def learn(cls, X: Any, allows_gaps: bool = False) -> tuple["Columns", Array]:
        """Return the columns of `X`, and `X` encoded."""
        if isinstance(X := as_pandas(X), pd.DataFrame):
            units, X = _units_of(X), with_text_names(X)
            if X.empty:
                raise InputError(
                    f"X has {len(X)} rows and {X.shape[1]} columns: there is nothing to learn from."
                )
            names, kinds = list(X.columns), [_kind(column) for _, column in X.items()]
        else:
            units, X = {}, _numbers(X)
            names, kinds = [f"x{j}" for j in range(X.shape[1])], ["number"] * X.shape[1]
        nothing = np.full(len(names), np.inf)
        levels, named = [[] for _ in names], isinstance(X, pd.DataFrame)  # type: ignore[var-annotated]
        return cls(
            names, kinds, levels, named, nothing, -nothing, [units.get(n, "") for n in names], allows_gaps
        ).admit(X)

    def admit(self, X: Any) -> tuple["Columns", Array]:
        """These columns with the categories and the range of `X` added, and `X` encoded."""
        grown, X = self, as_pandas(X)
        if "category" in self.kinds:
            table = self._matched(X)
            new = [
                sorted(set(_labels(table[name]).dropna().unique()) - set(levels))
                if kind == "category"
                else []
                for name, kind, levels in zip(self.names, self.kinds, self.levels, strict=True)
            ]
            grown = replace(self, levels=[old + more for old, more in zip(self.levels, new, strict=True)])
        encoded = grown.encode(X)
        return grown.spanning(
            np.vstack([encoded, self.low, self.high]) if self.low[0] < np.inf else encoded
        ), encoded

    def spanning(self, X: Array) -> "Columns":
        return replace(self, low=np.fmin.reduce(X), high=np.fmax.reduce(X))

    @property
    def categorical(self) -> NDArray[np.bool_]:
        return np.array([kind == "category" for kind in self.kinds])

    @property
    def constant(self) -> NDArray[np.bool_]:
        return ~varies(self.low, self.high)

    def encode(self, X: Any, reader: str = "the model") -> Array:
        labels, X = None, as_pandas(X)
        if isinstance(X, pd.DataFrame) or set(self.kinds) != {"number"}:
            table = self._matched(X)
            labels = table.index
            encoded = np.column_stack(
                [self._encode_column(j, table[name]) for j, name in enumerate(self.names)]
            )
        else:
            encoded = _numbers(X)
            self._check_width(encoded.shape[1], reader)
        require_finite(
            np.where(np.isnan(encoded), 0.0, encoded) if self.allows_gaps else encoded, self.names, labels
        )
        return encoded

    def decode(self, X: Array) -> pd.DataFrame:
        table = pd.DataFrame(X, columns=self.names)
        if any(self.units):
            table.attrs["units"] = Units.of(dict(zip(self.names, self.units, strict=True)))
        for j, (name, kind) in enumerate(zip(self.names, self.kinds, strict=True)):
            if kind == "category":
                table[name] = pd.Categorical.from_codes(
                    np.nan_to_num(X[:, j], nan=UNSEEN).astype(int), pd.Index(self.levels[j])
                )
            elif kind == "date":
                table[name] = pd.to_datetime(np.round(X[:, j] * 86_400_000), unit="ms")
        return table

    def outside(self, X: Array) -> NDArray[np.bool_]:
        slack = 1e-9 * (self.high - self.low) + 1e-14 * np.abs(self.high)
        return (self.low - slack > X) | (self.high + slack < X)

    def _matched(self, X: Any) -> pd.DataFrame:
        """Return `X` under these names: matched by name where both sides have names, else by position."""
        if not (self.named and isinstance(X, pd.DataFrame)):
            table = pd.DataFrame(X)
            self._check_width(table.shape[1])
            return table.set_axis(self.names, axis=1)
        X = with_text_names(X)
        if missing := [name for name in self.names if name not in X.columns]:
            raise InputError(
                f"The model needs the columns {missing}, which the table lacks. "
                f"It has {list(X.columns[:20])}: add or rename them."
            )
        given = _units_of(X)
        for name, unit in zip(self.names, self.units, strict=True):
            if unit and not same_unit(given.get(name, unit), unit):
                raise InputError(
                    f"Column {name!r} is in {given[name]}, but the model learned it in {unit}. "
                    f"Convert it to {unit}, and say so in the file or in the DataFrame's attrs['units']."
                )
            if {unit, given.get(name, "")} == {"", FRACTION}:
                self._check_percentages(self.names.index(name), X[name])
        return X

    def _check_percentages(self, j: int, column: pd.Series) -> None:
        """Refuse bare numbers on the scale of 50 where the other side had cells such as 50%, read as 0.5."""
        learned = max(abs(self.low[j]), abs(self.high[j]))
        given = pd.to_numeric(column, "coerce").abs().astype(float).max()
        if self.kinds[j] == "number" and (given > max(1, 10 * learned) if self.units[j] else learned > 1):
            raise InputError(
                f"The values in {self.names[j]!r} could be percentages or fractions: they reach {given:g}, "
                f"and those in training {learned:g}, where a cell such as 50% counts as 0.5. Put them on the "
                "scale of training, and make the DataFrame's attrs['units'] that of the training table."
            )

    def _check_width(self, width: int, reader: str = "the model") -> None:
        if width != len(self.names):
            raise InputError(
                f"X has {width} features, but {reader} is expecting {len(self.names)} features as input: "
                f"{', '.join(self.names[:20])}."
            )

    def _encode_column(self, j: int, column: pd.Series) -> Array:
        kind = self.kinds[j]
        if kind == "category":
            codes = pd.Index(self.levels[j], dtype=object).get_indexer(_labels(column))
            return np.where(column.isna(), np.nan, np.where(codes < 0, UNSEEN, codes))
        if isinstance(column.dtype, pd.PeriodDtype):
            column = column.dt.to_timestamp()
        if types.is_timedelta64_dtype(column):
            return (column / DAY).to_numpy(float)
        if types.is_datetime64_any_dtype(column) if kind == "number" else types.is_numeric_dtype(column):
            raise InputError(
                f"Column {self.names[j]!r} held {kind}s in training, but is of type {column.dtype}."
            )
        if kind == "date":
            dates = pd.to_datetime(column, utc=True, errors="coerce", format="ISO8601")
            numbers = (dates.dt.tz_localize(None) - EPOCH) / DAY
        else:
            numbers = (
                column if types.is_numeric_dtype(column) else pd.to_numeric(column.astype(object), "coerce")
            )
        if numbers is not column and (unread := numbers.isna() & column.notna()).any():
            raise InputError(
                f"Column {self.names[j]!r} holds {kind}s, but row {unread.idxmax()!r} has "
                f"{column[unread].iloc[0]!r}. Correct that cell, or leave the row out."
            )
        return numbers.to_numpy(float, na_value=np.nan)


def require_finite(values: Array, names: list[str], labels: pd.Index | None = None) -> None:
    """Name the first cell that is missing, infinite or too large to square."""
    bad = ~(np.abs(values) < MAX_MAGNITUDE)
    if bad.any():
        row, column = np.argwhere(bad)[0]
        value = values[row, column]
        what = "missing (NaN)" if np.isnan(value) else "infinite (inf)" if np.isinf(value) else f"{value:g}"
        raise InputError(
            f"Row {row if labels is None else labels[row]}, column {names[column]!r} is {what}; "
            f"{bad.any(axis=1).sum()} of {len(values)} rows have such cells. "
            f"Fill them with numbers below {MAX_MAGNITUDE:g}, or leave those rows out."
        )


def unmasked(values: Any) -> Any:
    """Masked cells are missing ones. A plain conversion would bring back what lies under the mask."""
    return np.ma.filled(values.astype(float), np.nan) if isinstance(values, np.ma.MaskedArray) else values


def _numbers(X: Any) -> Array:
    if type(X) is np.ndarray and X.dtype == float and X.ndim == 2 and X.size:
        return X  # scikit-learn's check costs as much as a tenth of a small fit
    if type(X) is dict:
        raise InputError("X is a dict: pass pandas.DataFrame(X).")
    if (
        isinstance(X, np.ndarray) and X.dtype.kind in "mM"
    ):  # as numbers, they would depend on the array's unit
        raise InputError("X is an array of dates or durations: pass pandas.DataFrame(X).")
    from sklearn.utils import check_array  # slow to import, and its messages are the ones users know

    try:
        return check_array(unmasked(X), dtype=np.float64, ensure_all_finite=False, input_name="X")
    except ValueError as error:
        raise InputError(f"{error}\nX must be a 2-D array of numbers, or a DataFrame.") from error


def _units_of(table: pd.DataFrame) -> dict[str, str]:
    units = table.attrs.get("units")
    return {str(name): str(unit) for name, unit in units.items() if unit} if isinstance(units, dict) else {}


def with_text_names(table: pd.DataFrame) -> pd.DataFrame:
    names = pd.Index([str(name) for name in table.columns])
    if names.has_duplicates:
        raise InputError(f"Several columns are named {names[names.duplicated()][0]!r}: rename them.")
    return table.set_axis(names, axis=1)


def _labels(column: pd.Series) -> pd.Series:
    """Return the cells as text, in which 2 and 2.0 are one category."""
    values = column.astype(object)
    if types.infer_dtype(values) == "string":  # the usual case, which must not cost a call for each row
        return values
    return values.map(
        lambda v: str(int(v) if isinstance(v, float) and v.is_integer() else v), na_action="ignore"
    )


def _kind(column: pd.Series) -> str:
    if types.is_complex_dtype(column):
        raise InputError(f"Complex data not supported: split column {column.name!r} into two real ones.")
    return column_type(column)
