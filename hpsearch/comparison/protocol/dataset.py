"""The table of a comparison is checked once and sent to every worker."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from hpsearch.errors import InputError, unknown_name
from hpsearch.fingerprint import fingerprint
from hpsearch.models.targets import one_target
from hpsearch.models.training import Training
from hpsearch.tables.frames import as_pandas
from hpsearch.tables.splits import Rows, Split, Splits

MIN_TEST_SETTINGS = 500


class Dataset:
    """`groups` is a label for each row, or the name of a column of `X`, which is then no input.

    The automatic model sees `table`, which may have gaps. A single GP sees `filled`, where each holds a
    guess, and learns only from the complete rows.
    """

    def __init__(self, X: Any, y: Any, groups: Any, seed: int, *, allows_gaps: bool = False) -> None:
        X, groups = as_pandas(X), as_pandas(groups)
        if isinstance(groups, str):
            if groups not in getattr(X, "columns", ()):
                raise unknown_name("groups column", groups, getattr(X, "columns", ()))
            X, groups = X.drop(columns=groups), X[groups]
        y = one_target(y, "A comparison")
        self.table = Training.of(X, y, allows_gaps=allows_gaps)
        self.filled = replace(self.table, columns=replace(self.table.columns, allows_gaps=False), gaps=None)
        self.target = "y" if getattr(y, "name", None) is None else str(y.name)
        self.groups = None if groups is None else _group_codes(groups, len(self))
        self.seed = seed
        self._index = X.index if isinstance(X, pd.DataFrame) else pd.RangeIndex(len(self))
        self.row_word = str(self._index.name or "row")
        self.splits = Splits(pd.DataFrame(self.table.X), self.groups, seed)
        columns = self.table.columns
        described = (columns.names, columns.kinds, columns.levels, columns.units, self.target, seed)
        self.key = fingerprint(
            repr(described), np.ascontiguousarray(self.table.with_gaps), self.table.y, self.groups
        )

    def __len__(self) -> int:
        return len(self.table.y)

    def take(self, rows: Rows) -> tuple[Any, pd.Series]:
        """Return the inputs, as a DataFrame if they came as one, and the target."""
        columns, X = self.table.columns, self.table.with_gaps[rows]
        return columns.decode(X) if columns.named else X, pd.Series(self.table.y[rows], name=self.target)

    def complete(self, rows: Rows) -> Rows:
        """Return those of the rows that have every input."""
        return rows if self.table.gaps is None else rows[~self.table.gaps[rows].any(axis=1)]

    def labels(self, rows: Sequence[int]) -> list[str]:
        """Return what the caller calls the rows at these positions."""
        return [str(self._index[row]) for row in rows]

    def split(self, repeat: int | None, max_settings: int | None) -> Split:
        """Repeat None trains on every row. `max_settings` thins a split to meet a time budget."""
        whole = Split(np.arange(len(self)), np.arange(0)) if repeat is None else self.splits[repeat]
        max_tested = max_settings and max(max_settings, MIN_TEST_SETTINGS)
        return Split(
            self.splits.sample(whole.train, max_settings), self.splits.sample(whole.test, max_tested)
        )

    def seed_of(self, repeat: int | None) -> int:
        """Return the seed that the methods of a repeat share, so that what a model draws at random is
        paired too.

        Each named sampler derives a stream of its own from it.
        """
        if repeat is None:
            return self.seed
        return int(np.random.SeedSequence([self.seed, repeat]).generate_state(1)[0] >> 1)


def _group_codes(groups: Any, n_rows: int) -> Rows:
    if np.shape(groups) != (n_rows,):
        raise InputError(
            f"X has {n_rows} rows but groups has shape {np.shape(groups)}: give one label per row."
        )
    return pd.factorize(pd.Series(groups), use_na_sentinel=False)[0]
