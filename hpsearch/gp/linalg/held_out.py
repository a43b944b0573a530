"""Predictions for held-out blocks of rows, without refitting.

With a learned mean, `P = Q - Q F inv(F'QF) F'Q` takes the place of `Q`. A block B then has the residual
`inv(P_BB) a_B` and the covariance `inv(P_BB)` (Rasmussen and Williams 2006, eq. 5.12).
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import blas, lapack

from hpsearch.gp.linalg.factor import (
    Factor,
    NotFactorisable,
    backward,
    mean_coefficients,
    orthonormal,
    triangular_inverse,
)
from hpsearch.gp.linalg.gram import symmetric
from hpsearch.gp.problem import Array

Blocks = Sequence[NDArray[np.intp]]
"""These are batches of equal-sized blocks: each array has one row of row numbers per block."""


def single_rows(n: int) -> Blocks:
    return [np.arange(n)[:, None]]


class HeldOut:
    """These are the residuals and covariances of each batch of blocks."""

    def __init__(self, factor: Factor, blocks: Blocks) -> None:
        self.blocks = blocks
        self.a, _ = factor.solve(mean_coefficients(factor.moments))
        directions = factor.mean_directions()
        self._mean_part = backward(factor.L, directions) if directions.size else directions
        self._root = np.triu(triangular_inverse(factor.L).T).T
        self._basis = orthonormal(factor.targets[:, :-1]) if directions.shape[1] > 1 else None
        self.covariances = [self._covariance(batch) for batch in blocks]
        self.residuals = [
            np.einsum("bij,bj->bi", covariance, self.a[batch])
            for batch, covariance in zip(blocks, self.covariances, strict=True)
        ]

    def undetermined(self, batch: NDArray[np.intp]) -> Array:
        """Return, for each block, orthonormal directions (or zeros) about which the other rows say nothing.

        They arise where a block alone sets a coefficient of the mean, as the only row with a rare feature
        does, and do not depend on the kernel.
        """
        if self._basis is None:
            return np.zeros((*batch.shape, 0))
        directions, leverage, _ = np.linalg.svd(self._basis[batch], full_matrices=False)
        return directions * (leverage[:, None, :] > 1 - 1e-10)

    def _covariance(self, batch: NDArray[np.intp]) -> Array:
        root, mean_part = self._root.T[batch], self._mean_part[batch]
        precision = root @ root.mT - mean_part @ mean_part.mT
        if (unknown := self.undetermined(batch)).any():
            precision += unknown @ unknown.mT  # in place of 0: no residual or gradient lies along them
        if batch.shape[1] == 1 and (precision > 0).all():
            return 1 / precision
        try:
            inverse_root = np.linalg.inv(np.linalg.cholesky(precision))
        except np.linalg.LinAlgError:
            raise NotFactorisable from None
        return inverse_root.mT @ inverse_root

    def weights(self, roots: Sequence[Array], slopes: Sequence[Array]) -> Array:
        """Return `W` for a loss with `dLoss/dP_BB = -root root'` and `dLoss/da_B = slope` in each block.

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
