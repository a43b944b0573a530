"""How a kernel hands over its matrix and its gradient, tile by tile."""

from collections.abc import Callable, Iterable

import numpy as np
from scipy.linalg import blas

from hpsearch.gp.parameters import Array

Pullback = Callable[[Array | None, Array, bool], Array]
"""`pullback(W, v, transposed)` has one column for each parameter p: `(W * dR/dlog p) @ v`.

`W` is applied elementwise, None standing for ones; `transposed` multiplies by the tile's transpose.
With `W = dLoss/dR` and `v` all ones, the columns sum to the gradient. With no `W` and `v = a`, they
are the directions from which curvature is built. No n x n x p tensor is ever formed.
"""

Tiles = Callable[[slice, slice], tuple[Array, Pullback]]
"""It takes rows of one set of points and rows of another, and gives their covariance and its pull-back."""


def weighted(matrix: Array, W: Array | None) -> Array:
    return matrix if W is None else matrix * W


def pullback_of(derivatives: Callable[[], Iterable[Array]]) -> Pullback:
    """Return the pull-back of a kernel that yields `dR/dlog p` for one parameter after another."""

    def pullback(W: Array | None, v: Array, transposed: bool) -> Array:
        return np.array([times(weighted(D, W), v, transposed) for D in derivatives()]).T

    return pullback


def side_by_side(pulled: Iterable[Array]) -> Array:
    """Join the results of pull-backs. A kernel whose columns are all constant may have no parameter."""
    filled = [columns for columns in pulled if columns.size]
    return np.column_stack(filled) if filled else np.empty(0)


def times(matrix: Array, v: Array, transposed: bool) -> Array:
    return blas.dgemv(1.0, matrix, v, trans=transposed)


def differences(a: Array, b: Array) -> Array:
    """Return `a_i - b_j`, in Fortran order like every tile."""
    return (a - b[:, None]).T
