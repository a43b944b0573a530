"""Predictions for held-out blocks of rows, without refitting.

With a learned mean, `P = Q - Q F inv(F'QF) F'Q` takes the place of `Q`. A block B then has the residual
`inv(P_BB) a_B` and the covariance `inv(P_BB)` (Rasmussen and Williams 2006, eq. 5.12).
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import blas, lapack

from hpsearch.gp.factor import Factor, NotFactorisable, backward, mean_coefficients, triangular_inverse
from hpsearch.gp.gram import symmetric
from hpsearch.gp.problem import Array

Blocks = Sequence[NDArray[np.intp]]
"""Batches of equal-sized blocks: each array has one row of row numbers per block."""

# One row can be all that determines a coefficient of the mean, as the only row with a rare feature is.
# Its precision is then 0 but for rounding, and is held at this share of what a known mean would give.
LEAST_PRECISION = 1e-8


def single_rows(n: int) -> Blocks:
    return [np.arange(n)[:, None]]


class HeldOut:
    """Residuals and covariances of each batch of blocks."""

    def __init__(self, factor: Factor, blocks: Blocks) -> None:
        self.blocks = blocks
        self.a, _ = factor.solve(mean_coefficients(factor.moments))
        directions = factor.mean_directions()
        self._mean_part = backward(factor.L, directions) if directions.size else directions
        self._root = np.triu(triangular_inverse(factor.L).T).T
        self.covariances = [self._covariance(batch) for batch in blocks]
        self.residuals = [
            np.einsum("bij,bj->bi", covariance, self.a[batch])
            for batch, covariance in zip(blocks, self.covariances, strict=True)
        ]

    def undetermined(self) -> NDArray[np.bool_]:
        """For blocks of one row: those about which the other rows say nothing."""
        return self.covariances[0].ravel() * np.square(self._mean_part).sum(axis=1) > 0.5 / LEAST_PRECISION

    def _covariance(self, batch: NDArray[np.intp]) -> Array:
        root, mean_part = self._root.T[batch], self._mean_part[batch]
        with_known_mean = root @ root.mT
        precision = with_known_mean - mean_part @ mean_part.mT
        if batch.shape[1] == 1:
            return 1 / np.maximum(precision, LEAST_PRECISION * with_known_mean)
        try:
            inverse_root = np.linalg.inv(np.linalg.cholesky(precision))
        except np.linalg.LinAlgError:
            raise NotFactorisable from None
        return inverse_root.mT @ inverse_root

    def weights(self, roots: Sequence[Array], slopes: Sequence[Array]) -> Array:
        """`W` for a loss with `dLoss/dP_BB = -root root'` and `dLoss/da_B = slope` in each block.

        `W = -P (dLoss/dP) P - (P u a' + a u' P) / 2`, where `u` gathers the slopes.
        """
        W = lapack.dlauum(self._root, lower=True)[0]
        P = symmetric(W)
        if self._mean_part.size:
            P = blas.dgemm(-1.0, self._mean_part, self._mean_part, 1.0, P, trans_b=True, overwrite_c=True)
        u = np.zeros_like(self.a)
        for index, (batch, root, slope) in enumerate(zip(self.blocks, roots, slopes, strict=True)):
            u[batch] = slope
            rows = P.T[batch]
            mixed = (root * rows if batch.shape[1] == 1 else root.mT @ rows).reshape(-1, len(u))
            W = blas.dsyrk(1.0, mixed.T, float(index > 0), W, lower=True, overwrite_c=True)
        return blas.dsyr2(-0.5, blas.dgemv(1.0, P, u), self.a, a=W, lower=True, overwrite_a=True)
