"""The conditional log marginal likelihood (Lotfi et al. 2022)."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from hpsearch.checks import whole
from hpsearch.errors import InputError
from hpsearch.gp.linalg.factor import Factor, cholesky, mean_coefficients
from hpsearch.gp.objectives.base import Objective, Score, gaussian
from hpsearch.gp.objectives.marginal import likelihood_score, likelihood_weights
from hpsearch.gp.problem import Array

MAX_SUBSETS = 10_000


@dataclass(frozen=True)
class CLML(Objective):
    """This objective is minus the log density of the other rows given a random fraction of them.

    That is `lml(all rows) - mean(lml(subset))`. The mean and the scale that are profiled out are those
    that minimise this difference, not the likelihood's own.

    Parameters
    ----------
    fraction : float, default 0.2
        The share of the rows to condition on, from 0 to below 1.
    n_subsets : int, default 10
        The objective is averaged over this many subsets.
    seed : int, default 0
        The seed of the subsets, which are the same at every evaluation.

    Examples
    --------
    >>> import hpsearch
    >>> model = hpsearch.GPRegressor(objective=hpsearch.objectives.CLML(fraction=0.5))
    >>> model.fit(*hpsearch.problems.example(n=80)).q2_ > 0.9
    True
    """

    fraction: float = 0.2
    n_subsets: int = 10
    seed: int = 0
    name = "clml"

    def __post_init__(self) -> None:
        if not (
            0 <= self.fraction < 1
            and whole(1, MAX_SUBSETS).admits(self.n_subsets)
            and whole(0).admits(self.seed)
        ):
            raise InputError(
                f"CLML needs 0 <= fraction < 1, 1 to {MAX_SUBSETS:,} subsets and a whole seed from 0, "
                f"but got {self}."
            )

    def subsets(self, n_rows: int) -> NDArray[np.intp]:
        """Return the rows to condition on, which are the same at every evaluation."""
        return _subsets(n_rows, int(self.fraction * n_rows + 1e-9), self.n_subsets, self.seed)

    def score(self, C: Array, targets: Array, scale: float | None) -> Score:
        subsets = self.subsets(len(C))
        n_scored = len(C) - subsets.shape[1]
        if n_scored == len(C):
            return likelihood_score(Factor(cholesky(C), targets), scale)
        given = [Factor(cholesky(C.T[rows[:, None], rows].T), targets[rows]) for rows in subsets]
        whole = Factor(cholesky(C), targets)
        share = 1 / len(given)
        c = mean_coefficients(whole.moments - share * sum(part.moments for part in given))
        a, squares = whole.solve(c)
        solved = [part.solve(c) for part in given]
        value, found, slope = gaussian(
            max(squares - share * sum(part_squares for _, part_squares in solved), 1e-12 * squares),
            whole.log_determinant - share * sum(part.log_determinant for part in given),
            n_scored,
            scale,
        )

        def weights() -> Array:
            W = likelihood_weights(whole, a, found)
            for rows, part, (part_a, _) in zip(subsets, given, solved, strict=True):
                W.T[rows[:, None], rows] -= share * likelihood_weights(part, part_a, found).T
            return W

        return Score(value, found, slope, weights, whole, a, n_scored / len(C))


@lru_cache(maxsize=16)
def _subsets(n_rows: int, size: int, count: int, seed: int) -> NDArray[np.intp]:
    """Sort each subset, so that the lower triangle of a submatrix lies in the lower triangle of the whole."""
    rng = np.random.default_rng(seed)
    return np.sort([rng.permutation(n_rows)[:size] for _ in range(count)], axis=1)
