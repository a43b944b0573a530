"""The held-out splits that every method shares: repeated cross-validation over rows that belong together."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from hpsearch.errors import InputError
from hpsearch.text.wording import counted

Rows = NDArray[np.intp]

FOLDS = 5
MIN_TRAINING_ROWS = 2


@dataclass(frozen=True)
class Split:
    """Row positions."""

    train: Rows
    test: Rows


class Splits:
    """Repeat `r` holds out fold `r % n_folds` of shuffle `r // n_folds`.

    So five repeats predict every row once, and a repeat does not depend on how many follow it.
    """

    def __init__(self, X: pd.DataFrame, groups: ArrayLike | None = None, seed: int = 0) -> None:
        self.settings = _settings(X)
        self.n_settings = int(self.settings.max(initial=-1)) + 1
        self.units = _units(self.settings, groups)
        self.n_units = int(self.units.max(initial=-1)) + 1
        self.n_folds = min(FOLDS, self.n_units)
        self.seed = seed
        if self.n_units < 2 or len(X) - np.bincount(self.units).max() < MIN_TRAINING_ROWS:
            together = "identical inputs" if groups is None else "identical inputs or of one group"
            raise InputError(
                f"Too little data to hold any out: rows with {together} must stay together, which leaves "
                f"{counted(self.n_units, 'independent set')} among {counted(len(X), 'row')}. "
                "Measure more distinct settings" + ("." if groups is None else ", or give finer groups.")
            )

    def __getitem__(self, repeat: int) -> Split:
        shuffle, fold = divmod(repeat, self.n_folds)
        order = np.random.default_rng([self.seed, shuffle]).permutation(self.n_units)
        held_out = (order % self.n_folds == fold)[self.units]
        return Split(np.flatnonzero(~held_out), np.flatnonzero(held_out))

    def sample(self, rows: Rows, size: int | None) -> Rows:
        """Those of `rows` that make up `size` random distinct settings; all of them if there are no more."""
        settings = np.unique(self.settings[rows])
        if size is None or len(settings) <= size:
            return rows
        kept = np.random.default_rng(self.seed).choice(settings, size, replace=False)
        return rows[np.isin(self.settings[rows], kept)]


def corrected_error(differences: NDArray[np.float64], test_to_train: float) -> float:
    """The standard error of a mean over splits whose training sets overlap (Nadeau and Bengio 2003)."""
    return math.sqrt((1 / len(differences) + test_to_train) * differences.var(ddof=1))


def _settings(X: pd.DataFrame) -> Rows:
    """A number for each row, shared by rows with identical inputs."""
    return X.groupby(list(X.columns), sort=False, dropna=False, observed=True).ngroup().to_numpy()


def _units(settings: Rows, groups: ArrayLike | None) -> Rows:
    """A number for each row, shared by rows that a setting or a group joins, however indirectly."""
    if groups is None:
        return settings
    codes = pd.factorize(pd.Series(np.asarray(groups)), use_na_sentinel=False)[0] + settings.max() + 1
    size = codes.max() + 1
    links = coo_array((np.ones(len(settings)), (settings, codes)), shape=(size, size))
    return connected_components(links, directed=False)[1][settings]
