"""Filling the gaps in a table's inputs from its other columns and from similar rows."""

import numpy as np
from numpy.typing import NDArray

from hpsearch.gp.observations import sample_of
from hpsearch.gp.problem import Array
from hpsearch.models.columns import UNSEEN

MAX_REFERENCE_ROWS = 1500
MAX_HELPERS = 30
ROWS_AT_ONCE = 2000
BANDWIDTHS = (0.01, 0.03, 0.1, 0.3, np.inf)  # mean squared differences, in standard deviations
PRIOR_ROWS = 0.1  # the regression counts as this many rows that match exactly
RIDGE = 3.0


def fill_gaps(X: Array, reference: Array, categorical: NDArray[np.bool_]) -> tuple[Array, Array]:
    """Return `X` without gaps, and the variance of each filled cell. `reference` may have gaps as well.

    A number is a regression on the columns most like its own, corrected by the residuals of similar rows.
    A category becomes one that is unlike all the others. The target plays no part, so no score is flattered.
    """
    gaps, filled, variances = np.isnan(X), X.copy(), np.zeros(X.shape)
    filled[gaps & categorical] = UNSEEN
    reference = np.ma.masked_invalid(reference[sample_of(len(reference), MAX_REFERENCE_ROWS)])
    centre, deviation = reference.mean(axis=0).filled(0.0), reference.std(axis=0).filled(0.0)
    unit = np.where(categorical | (deviation == 0), np.inf, deviation)
    known, new = ((reference - centre) / unit).filled(np.nan), (X - centre) / unit
    for j in np.flatnonzero(gaps.any(axis=0) & ~categorical).tolist():
        rows = known[~np.isnan(known[:, j])]
        guess, variance = _guessed(rows, j, new[gaps[:, j]]) if deviation[j] else (0.0, 0.0)
        seen = reference[:, j].compressed() if reference[:, j].count() else np.zeros(1)
        filled[gaps[:, j], j] = np.clip(centre[j] + deviation[j] * guess, seen.min(), seen.max())
        variances[gaps[:, j], j] = variance * deviation[j] ** 2
    return filled, variances


def _guessed(rows: Array, j: int, new: Array) -> tuple[Array, float]:
    """Take the bandwidth that best predicts each known cell from the other rows."""
    y, likeness = rows[:, j], np.abs(rows[:, j] @ np.nan_to_num(rows))
    likeness[j] = -1.0
    helpers = np.argsort(-likeness)[: min(MAX_HELPERS, len(likeness) - 1)]
    rows, new = rows[:, helpers], new[:, helpers]
    A = np.nan_to_num(rows)
    inverse = np.linalg.solve(A.T @ A + RIDGE * np.eye(len(helpers)), A.T)
    slopes = inverse @ y
    residuals = (y - A @ slopes) / (1 - np.einsum("ij,ji->i", A, inverse))

    def corrected(queries: Array, distances: Array, bandwidth: float) -> Array:
        weights = np.exp(-distances / bandwidth) if bandwidth < np.inf else np.zeros_like(distances)
        return queries + weights @ residuals / (weights.sum(axis=1) + PRIOR_ROWS)

    among = _distances(rows, rows)
    np.fill_diagonal(among, np.inf)
    errors = [np.mean((corrected(-residuals, among, bandwidth)) ** 2) for bandwidth in BANDWIDTHS]
    bandwidth, parts = BANDWIDTHS[int(np.argmin(errors))], np.array_split(new, len(new) // ROWS_AT_ONCE + 1)
    guesses = [corrected(np.nan_to_num(part) @ slopes, _distances(part, rows), bandwidth) for part in parts]
    return np.concatenate(guesses), float(min(errors))


def _distances(A: Array, B: Array) -> Array:
    """Return the mean squared difference over the columns that both rows have."""
    has_a, has_b = ~np.isnan(A) * 1.0, ~np.isnan(B) * 1.0
    A, B = np.nan_to_num(A), np.nan_to_num(B)
    squares = A**2 @ has_b.T + has_a @ (B**2).T - 2 * A @ B.T
    shared = has_a @ has_b.T
    # A match on few columns is weak evidence.
    return (squares + 0.03 * (A.shape[1] - shared)) / shared.clip(1.0)
