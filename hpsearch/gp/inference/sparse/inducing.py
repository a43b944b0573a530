"""Where the inducing points go."""

import numpy as np
from scipy.linalg import blas

from hpsearch.gp.linalg.factor import cholesky
from hpsearch.gp.linalg.gram import diagonal_of
from hpsearch.gp.model import Model
from hpsearch.gp.observations import sample_of
from hpsearch.gp.problem import Array

CANDIDATES_PER_POINT = 16
MAX_CANDIDATE_CELLS = 2**25
POINTS_AT_ONCE = 16
EXPLAINED = 1e-9  # of the prior variance: below this, rows are all equally well known


def inducing_points(model: Model, values: Array, X: Array, count: int, seed: int) -> Array:
    """Return rows of `X`, each drawn in proportion to the variance that the earlier ones leave unexplained.

    This is the randomly pivoted Cholesky factorisation. It follows the data's density, unlike a greedy
    choice, which goes to outliers, and it asks only the kernel, so it serves categories and any metric.
    """
    if len(X) <= count:
        return X
    rng = np.random.default_rng(seed)
    X = X[
        sample_of(len(X), max(min(CANDIDATES_PER_POINT * count, MAX_CANDIDATE_CELLS // count), count), seed)
    ]
    unexplained = model.diagonal(values, X)
    floor = EXPLAINED * unexplained.mean()
    features, taken = np.zeros((len(X), count), order="F"), np.zeros(len(X), dtype=bool)
    for done in range(0, count, POINTS_AT_ONCE):
        odds = np.where(taken, 0.0, unexplained.clip(floor))
        new = rng.choice(len(X), min(POINTS_AT_ONCE, count - done), replace=False, p=odds / odds.sum())
        columns = model.correlations(values, X, X[new])
        if done:
            columns -= blas.dgemm(1.0, features[:, :done], features[new, :done], trans_b=True)
        pivots = np.asfortranarray(columns[new])
        diagonal_of(pivots)[:] += floor
        added = blas.dtrsm(1.0, cholesky(pivots), columns, side=True, lower=True, trans_a=True)
        features[:, done : done + len(new)], taken[new] = added, True
        unexplained = unexplained - (added**2).sum(axis=1)
    return X[taken]
