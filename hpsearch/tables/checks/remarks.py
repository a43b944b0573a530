"""What a user should know about the rows and columns that are used. Nothing here changes them."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from hpsearch.tables.categories import is_as_common, is_category
from hpsearch.tables.checks.columns import is_constant, numeric_columns
from hpsearch.tables.reading.summaries import statistic_named
from hpsearch.text.names import lines_named
from hpsearch.text.wording import counted, listed

MIN_COPY_CORRELATION, MIN_COPY_RANK_CORRELATION = 0.99, 0.999
MIN_ROWS = 10
MIN_SUSPECT_GAP = 3  # in ranges of all the other values
MAX_CORRELATED_ROWS = 5000


def remarks(X: pd.DataFrame, y: pd.Series) -> Iterator[str]:
    yield from _replicates(X, y)
    if constant := [name for name, column in [*X.items(), (y.name, y)] if _is_known_constant(column)]:
        yield f"Constant in the rows used, so nothing can be learned about it: {listed(constant)}."
    if len(y) >= MIN_ROWS and not is_constant(y):
        numbers = numeric_columns(X).astype(float)
        yield from _suspects(pd.concat([numbers, y], axis=1))
        yield from _near_copies(numbers, y)


def rows_named(rows: pd.Index) -> str:
    """Rows read from a file go by their lines there, and others by their labels."""
    return lines_named(rows, "line" if rows.name == "line" else "row")


def _is_known_constant(column: pd.Series) -> bool:
    known = column.dropna() if column.hasnans else column
    return not known.empty and is_constant(known)


def _replicates(X: pd.DataFrame, y: pd.Series) -> Iterator[str]:
    settings = pd.util.hash_pandas_object(X, index=False).to_numpy()
    if (n_settings := len(pd.unique(settings))) < len(X):
        n_copies = pd.DataFrame({"setting": settings, "y": y.to_numpy()}).duplicated().sum()
        copies = f" Exact copies of another row, target included: {n_copies:,}." if n_copies else ""
        yield f"With replicates, the {len(X):,} rows hold {counted(n_settings, 'distinct setting')}.{copies}"


def possible_summaries(table: pd.DataFrame) -> Iterator[str]:
    """Point out a rare label such as Total, whose row was not found to sum up the rows above it."""
    for _, column in table.select_dtypes(exclude=["number", "bool"]).items():
        counts = column.value_counts() if is_category(column) else pd.Series()
        labels = [
            label
            for label, count in counts.items()
            if statistic_named(str(label)) in ("sum", "mean") and not is_as_common(count, counts.drop(label))
        ]
        if labels:
            yield (
                f"{column.name!r} is {listed(labels)} on {rows_named(column.index[column.isin(labels)])}. "
                "If that sums up other rows, leave it out with --skip."
            )


def _suspects(numbers: pd.DataFrame) -> Iterator[str]:
    """A slipped decimal leaves one value far from all the rest. A long tail has no such gap."""
    found: dict[int, list[str]] = {}
    for name, values in zip(numbers, numbers.to_numpy(float).T, strict=True):
        if (known := ~np.isnan(values)).sum() < MIN_ROWS:
            continue
        for row in {int(np.nanargmin(values)), int(np.nanargmax(values))}:
            rest = np.delete(values, row)[np.delete(known, row)]
            low, high = rest.min(), rest.max()
            is_far = max(low - values[row], values[row] - high) > MIN_SUSPECT_GAP * (high - low)
            if is_far and len(pd.unique(rest)) > 2:
                found.setdefault(row, []).append(f"{name!r} is {values[row]:g} (others: {low:g} to {high:g})")
    for row, findings in sorted(found.items()):
        yield f"Check {rows_named(numbers.index[[row]])}, where {listed(findings, str)}."


def _near_copies(numbers: pd.DataFrame, y: pd.Series) -> Iterator[str]:
    """The target on another scale keeps its order all but exactly. A merely strong input does not."""
    if numbers.shape[1] < 2:
        return
    step = len(y) // MAX_CORRELATED_ROWS + 1
    numbers, y = numbers.iloc[::step].astype(float), y.iloc[::step]
    linear, ordinal = _likeness(numbers, y), _likeness(numbers.rank(), y.rank())
    copies = ((linear >= MIN_COPY_CORRELATION) & (ordinal >= 0.95)) | (ordinal >= MIN_COPY_RANK_CORRELATION)
    if copies.any():
        yield (
            f"Nearly a copy of the target: {listed(numbers.columns[copies])}. An input that is computed from "
            "the target, or known only once that is measured, makes the model look better than it is. "
            "Leave such a column out with --ignore."
        )


def _likeness(numbers: pd.DataFrame, y: pd.Series) -> np.ndarray:
    """Return each column's absolute correlation with the target, over the rows in which it has a value."""
    columns, target = (numbers - numbers.mean()).fillna(0.0).to_numpy(), (y - y.mean()).to_numpy()
    known = numbers.notna().to_numpy()
    with np.errstate(all="ignore"):
        spread = np.sqrt(target**2 @ known - (target @ known) ** 2 / known.sum(axis=0))
        found = np.abs(target @ columns) / (np.linalg.norm(columns, axis=0) * spread)
    return np.where(numbers.isna().any() & (known.sum(axis=0) < MIN_ROWS), 0.0, found)
