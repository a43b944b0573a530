"""A factorised covariance, and generalised least squares through it."""

import numpy as np
from scipy.linalg import blas, lapack

from hpsearch.gp.problem import Array

LAPACK_INVERTS_UP_TO = 56


class NotFactorisable(ArithmeticError):
    """The matrix is not positive definite in floating point."""


def cholesky(C: Array) -> Array:
    """Return the lower factor, in place. What lies above the diagonal is left as it was."""
    L, failed = lapack.dpotrf(C, lower=True, overwrite_a=True, clean=False)
    if failed or not np.isfinite(L[-1, -1]):
        raise NotFactorisable
    return L


def forward(L: Array, B: Array, *, overwrite: bool = False) -> Array:
    """Return `inv(L) B`."""
    return lapack.dtrtrs(L, B, lower=True, overwrite_b=overwrite)[0]


def backward(L: Array, B: Array) -> Array:
    """Return `inv(L') B`."""
    return lapack.dtrtrs(L, B, lower=True, trans=1)[0]


def triangular_inverse(L: Array) -> Array:
    """Return `inv(L)` in the lower triangle.

    It goes by halves, as `trmm` is up to twice as fast as `trtri`.
    """
    n = len(L)
    if n <= LAPACK_INVERTS_UP_TO:
        return lapack.dtrtri(L, lower=True)[0]
    half, inverse = n // 16 * 8, np.zeros((n, n), order="F")
    inverse[:half, :half] = first = triangular_inverse(L[:half, :half])
    below = blas.dtrmm(-1.0, first, L[half:, :half], side=True, lower=True)
    inverse[half:, half:] = last = triangular_inverse(L[half:, half:])
    inverse[half:, :half] = blas.dtrmm(1.0, last, below, lower=True, overwrite_b=True)
    return inverse


def mean_coefficients(moments: Array) -> Array:
    """Return the `c = [-beta, 1]` that minimises `c' moments c`, so that `[F, y] c` is the residual."""
    c = np.ones(len(moments))
    if len(moments) == 2:
        c[0] = -moments[0, 1] / moments[0, 0]
    elif len(moments) > 2:  # a subset of the rows may not determine every coefficient
        c[:-1] = -np.linalg.lstsq(moments[:-1, :-1], moments[:-1, -1], rcond=1e-14)[0]
    return c


class Factor:
    """It is made from the Cholesky factor `L` of a covariance, and `targets = [F, y]`."""

    def __init__(self, L: Array, targets: Array) -> None:
        self.L, self.targets = L, targets
        self.white = forward(L, targets)
        self.moments = self.white.T @ self.white

    @property
    def log_determinant(self) -> float:
        return 2 * float(np.log(self.L.diagonal()).sum())

    def solve(self, c: Array) -> tuple[Array, float]:
        """Return `a = Q r` and `r' Q r` for the residual `r = targets @ c`."""
        white = self.white @ c
        return backward(self.L, white), float(white @ white)

    def inverse(self) -> Array:
        """Return the lower triangle of `Q`."""
        return lapack.dlauum(triangular_inverse(self.L), lower=True, overwrite_c=True)[0]

    def mean_directions(self) -> Array:
        """Return an orthonormal basis of `inv(L) F`: what learning the mean takes out of the residual."""
        return orthonormal(self.white[:, :-1])


def orthonormal(columns: Array) -> Array:
    """Return a basis of the space that they span."""
    U, singular, _ = np.linalg.svd(columns, full_matrices=False)
    return U[:, singular > 1e-10 * singular.max(initial=0.0)]
