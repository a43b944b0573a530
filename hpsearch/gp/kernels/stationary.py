"""The one routine behind every kernel that depends on distance alone."""

from abc import abstractmethod
from collections.abc import Iterator

import numpy as np
from scipy.linalg import blas
from scipy.spatial.distance import cdist

from hpsearch.gp.kernels.metric import MetricKernel
from hpsearch.gp.kernels.pullback import (
    Pullback,
    Tiles,
    differences,
    pullback_of,
    side_by_side,
    times,
    weighted,
)
from hpsearch.gp.problem import Array

# Expanding (z - z')^2 turns sums over pairs into matrix products, at an error of about 1e-16 |z|^2.
# Past these values of |z|^2 that error matters, and real differences are taken.
MAX_NORM_FOR_VALUES = 2e3
MAX_NORM_FOR_GRADIENTS = 1e6


class Stationary(MetricKernel):
    """This is the base of the kernels that depend only on the scaled distance between two rows.

    A subclass gives `profile`. Distances, length scales, their bounds and the gradients are inherited.

    Parameters
    ----------
    length_scale : float, Fixed, Bounded or a list of them, optional
        Where the search starts, in the columns' own units: one for all columns, or one for each.
    ard : bool, optional
        Whether each column has its own length scale. It has, unless a single value is given.
    columns : str, int or a list of them, optional
        The names or positions of the columns that the kernel sees. By default it sees all numeric ones.
    weights : array of shape (n_columns, n_scales), optional
        They mix the columns' inverse squared length scales from a few shared ones, as KPLS does.

    Examples
    --------
    >>> from hpsearch import GPRegressor, kernels, problems
    >>> class Cauchy(kernels.Stationary):
    ...     def profile(self, s):
    ...         k = 1 / (1 + s)
    ...         return k, 2 * k**2
    >>> GPRegressor(Cauchy()).fit(*problems.example()).q2_ > 0.9
    True
    """

    stretch = 1.0
    """`profile` receives the squared distance times this, which saves it a pass over the tile."""
    negligible = np.inf
    """What `profile` receives is capped here: smaller covariances would turn subnormal and slow LAPACK."""
    smooth = True
    """This is false if the slope is unbounded at 0, where it would magnify rounding in the distance."""

    @abstractmethod
    def profile(self, s: Array, *shape: float) -> tuple[Array, ...]:
        """Return `k`, the slope `-2 dk/ds`, and `dk/dlog p` for each parameter after the length scales.

        The argument is `s = stretch * r^2`, which may be overwritten.
        """

    def tiles(self, values: Array, A: Array, B: Array | None) -> Tiles:
        left = self.scaled(values, A) * self.stretch**0.5
        right = left if B is None else self.scaled(values, B) * self.stretch**0.5
        pairs = Pairs(left, right, expandable=self.smooth and len(self.positions) > 1)
        shape = values[self.n_scales :].tolist()

        def tile(rows: slice, columns: slice) -> tuple[Array, Pullback]:
            s = pairs.squared_distances(rows, columns)
            matrix, slope, *by_shape = self.profile(s.clip(0.0, self.negligible, out=s), *shape)

            def pullback(W: Array | None, v: Array, transposed: bool) -> Array:
                by_column = pairs.weighted_squares(rows, columns, weighted(slope, W), v, transposed)
                found = self.by_length_scale(values, by_column)
                if by_shape:
                    return side_by_side([found, *(times(weighted(D, W), v, transposed) for D in by_shape)])
                return found

            return matrix, pullback

        return tile


class Pairs:
    """These are the squared differences between two sets of scaled points."""

    def __init__(self, left: Array, right: Array, expandable: bool) -> None:
        self.left, self.right = left, right
        self.largest_norm = np.inf
        if expandable:
            d = left.shape[1]
            self.left_terms = _with_norm_and_one(left)
            terms = self.left_terms if right is left else _with_norm_and_one(right)
            self.largest_norm = terms[:, d].max()
            self.right_terms = np.concatenate([-2 * right, terms[:, : d - 1 : -1]], axis=1)

    def squared_distances(self, rows: slice, columns: slice) -> Array:
        if self.largest_norm > MAX_NORM_FOR_VALUES:
            return cdist(self.right[columns], self.left[rows], "sqeuclidean").T
        return blas.dgemm(1.0, self.left_terms[rows].T, self.right_terms[columns].T, trans_a=True)

    def weighted_squares(self, rows: slice, columns: slice, M: Array, v: Array, transposed: bool) -> Array:
        """Return `(M * (z_j - z_j')^2) @ v` for each input j."""
        left, right = self.left[rows], self.right[columns]
        if self.largest_norm > MAX_NORM_FOR_GRADIENTS:
            return pullback_of(lambda: _squares(left, right))(M, v, transposed)
        # Transposed, so that each elementwise pass runs along the points and not the few inputs.
        summed, kept = (left.T, right.T) if transposed else (right.T, left.T)
        d = len(kept)
        moments = np.empty((2 * d + 1, len(v)))
        np.multiply(summed, np.multiply(summed, v, out=moments[:d]), out=moments[d:-1])
        moments[-1] = v
        T = blas.dgemm(1.0, M, moments.T, trans_a=transposed).T
        return (T[d:-1] + kept * (kept * T[-1] - 2 * T[:d])).T


def _with_norm_and_one(Z: Array) -> Array:
    terms = np.ones((len(Z), Z.shape[1] + 2))
    terms[:, :-2], terms[:, -2] = Z, np.einsum("ij,ij->i", Z, Z)
    return terms


def _squares(left: Array, right: Array) -> Iterator[Array]:
    for a, b in zip(left.T, right.T, strict=True):
        yield np.square(differences(a, b))
