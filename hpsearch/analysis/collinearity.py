"""Find collinear inputs: copies, linear combinations, and parts of a whole."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse.csgraph import connected_components
from scipy.special import betaincinv

from hpsearch.gp.problem import Array

EXPLAINED = 0.95
"""Others must explain this share of a column's variance, which is a variance inflation factor of 20."""
BY_CHANCE = 0.01
"""A table of independent columns may show a group this often, however few its rows."""

Links = NDArray[np.bool_]


def find_groups(values: Array, varies: NDArray[np.bool_], categorical: NDArray[np.bool_]) -> list[list[int]]:
    """Return the positions of the columns in each group of two or more. Categories are given as codes."""
    settings = np.unique(values, axis=0)
    links = _relabelled(settings, varies, categorical)
    numeric = np.flatnonzero(varies & ~categorical)
    if len(numeric) > 1 and len(settings) > 2:
        correlation = np.asarray(np.corrcoef(settings[:, numeric], rowvar=False))
        links[np.ix_(numeric, numeric)] |= _in_pairs(correlation, len(settings))
        links[np.ix_(numeric, numeric)] |= _in_combination(correlation, len(settings))
    _, labels = connected_components(links, directed=False)
    groups = (np.flatnonzero(labels == label).tolist() for label in np.unique(labels))
    return [group for group in groups if len(group) > 1]


def _needed(n_rows: int, n_regressors: int, n_tests: int) -> float:
    """Return the R² that counts.

    Between unrelated columns R² has a beta distribution, wide when rows are few.
    """
    chance = betaincinv(n_regressors / 2, (n_rows - n_regressors - 1) / 2, 1 - BY_CHANCE / n_tests)
    return float(np.clip(chance, EXPLAINED, 1 - 1e-8))


def _in_pairs(correlation: Array, n_rows: int) -> Links:
    d = len(correlation)
    return correlation**2 >= _needed(n_rows, 1, d * (d - 1) // 2)


def _in_combination(correlation: Array, n_rows: int) -> Links:
    """Link each column that all the others explain together to those that take part in explaining it."""
    d = len(correlation)
    if n_rows <= d + 1:  # any column is then a combination of the others
        return np.zeros((d, d), dtype=bool)
    precision = np.linalg.inv(correlation + 1e-11 * d * np.eye(d))
    inflation = np.diag(precision)
    explained = 1 - 1 / inflation >= _needed(n_rows, d - 1, d)
    partial = np.abs(precision) / np.sqrt(np.outer(inflation, inflation))
    clearly = np.clip(3 / np.sqrt(n_rows - d), 0.3, 0.9)
    # A trace ingredient is needed to complete a sum, yet the sum's rounding hides it from the others.
    return (explained[:, None] & explained & (partial > clearly)) | (explained[:, None] & (partial > 0.9))


def _relabelled(settings: Array, varies: NDArray[np.bool_], categorical: NDArray[np.bool_]) -> Links:
    """Return links from each category to the columns that divide the rows in just the same way."""
    n_rows, d = settings.shape
    links = np.zeros((d, d), dtype=bool)
    if not categorical.any():
        return links
    first_seen = np.empty((d, n_rows), dtype=int)
    for column in range(d):
        _, first, level = np.unique(settings[:, column], return_index=True, return_inverse=True)
        first_seen[column] = first[level]
    for column in np.flatnonzero(categorical & varies).tolist():
        # Columns without repeats all divide the rows alike, which says nothing.
        if len(np.unique(first_seen[column])) <= n_rows / 2:
            links[column] = (first_seen == first_seen[column]).all(axis=1)
    return links
