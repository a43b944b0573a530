"""Losses made fit for a GP: a few enormous values would otherwise hide every difference among the rest."""

import numpy as np

from hpsearch.gp.linalg.factor import forward
from hpsearch.gp.problem import Array

KNEE_QUANTILES = (0.25, 0.5, 0.75)
CEILING_IN_MEDIANS = 1e6


def excess(losses: Array) -> Array:
    """Return how far each loss lies above the least, from 0 to 1. NaN and infinity count as the worst."""
    finite = losses[np.isfinite(losses)]
    if not finite.size or finite.min() == finite.max():
        ranks = np.unique(np.fmin(losses, np.inf), return_inverse=True)[1]  # only the infinities differ
        return ranks / max(ranks.max(), 1)
    low, high = finite.min(), finite.max()
    above = np.nan_to_num(losses, nan=high).clip(low, high) / 4 - low / 4  # no sum of two overflows
    above = np.minimum(above / CEILING_IN_MEDIANS, np.median(above[above > 0]))
    return above / (above.max() or 1.0)


def likeliest_warp(y: Array, L: Array) -> Array:
    """Return `y` or one of several `log(1 + y / knee)`, standardised.

    The choice is the one under which `y` is most likely for a GP with the correlation factor `L`.
    """
    if not y.any():
        return y
    positive = np.sort(y[y > 0])
    knees = positive[(np.array(KNEE_QUANTILES) * len(positive)).astype(int)]
    warps = np.column_stack([y, np.log1p(y[:, None] / knees)])
    log_slopes = np.concatenate([[0.0], -np.log(y[:, None] + knees).sum(axis=0)])
    white = forward(L, np.column_stack([np.ones(len(y)), warps]))
    ones, white = white[:, 0], white[:, 1:]
    residuals = white - np.outer(ones, ones @ white / (ones @ ones))
    squares = (residuals**2).sum(axis=0) + np.finfo(float).tiny
    return standardised(warps[:, np.argmax(log_slopes - len(y) / 2 * np.log(squares))])


def standardised(y: Array) -> Array:
    return (y - y.mean()) / (y.std() or 1.0)
