"""A quick look at every pair of inputs, to tell the chain where an interaction is likely."""

from collections.abc import Sequence

import numpy as np

from hpsearch.gp.problem import Array


def pair_affinity(X: Array, residuals: Array, positions: Sequence[int]) -> Array:
    """Score each pair of columns by how well products of their trends and curvatures match `residuals`.

    It falls as 1 / rank and averages 1, so that about half of the merges tried follow it.
    """
    features = _trend_and_curvature(X[:, positions])
    d = len(positions)
    matches = ((features.T * residuals) @ features).reshape(2, d, 2, d)
    first, second = np.triu_indices(d, k=1)
    order = np.argsort(-(matches**2).sum(axis=(0, 2))[first, second], kind="stable")
    odds = 1 / np.arange(1.0, len(order) + 1)
    affinity, columns = np.zeros((X.shape[1], X.shape[1])), np.asarray(positions)
    affinity[columns[first[order]], columns[second[order]]] = odds * len(odds) / (odds.sum() or 1.0)
    return affinity + affinity.T


def _trend_and_curvature(X: Array) -> Array:
    """Return both from each column's mid-ranks, so that skew and extreme values do not matter."""
    ordered = np.sort(X, axis=0)
    ranks = [
        np.searchsorted(known, column) + np.searchsorted(known, column, side="right")
        for known, column in zip(ordered.T, X.T, strict=True)
    ]
    trend = np.array(ranks).T / len(X) - 1
    features = np.hstack([trend, trend**2])
    return (features - features.mean(axis=0)) / features.std(axis=0).clip(1e-6)
