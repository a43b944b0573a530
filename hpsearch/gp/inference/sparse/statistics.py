"""One pass over the rows, which leaves all that the bound and the posterior need."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.linalg import blas

from hpsearch.gp.linalg.factor import backward, cholesky, forward, mean_coefficients, triangular_inverse
from hpsearch.gp.linalg.gram import Gram, diagonal_of
from hpsearch.gp.model import Model
from hpsearch.gp.objectives.base import gaussian
from hpsearch.gp.observations import Observations
from hpsearch.gp.problem import Array

CHUNK_ROWS = 1024
# Rounding in B grows as the noise shrinks, and the jitter on Z counts against the bound as variance left
# unexplained. Both are harmless while the noise stays this many times above that jitter.
NOISE_OVER_JITTER = 100.0


@dataclass(frozen=True)
class InducingBasis:
    """This is the map from points to rows of `V`."""

    model: Model
    values: Array
    Z: Array
    inverse_root: Array
    """This is `inv(L)`."""

    @classmethod
    def of(cls, model: Model, values: Array, Z: Array) -> "InducingBasis":
        matrix = model.gram(values, Z, keep=False).matrix
        prior = model.diagonal(values, Z)
        diagonal_of(matrix)[:] = prior + prior.mean() * model.jitter / NOISE_OVER_JITTER
        return cls(model, values, Z, triangular_inverse(cholesky(matrix)))

    def cross(self, X: Array, *, keep: bool = False) -> Gram:
        return self.model.gram(self.values, X, self.Z, keep=keep)

    def whiten(self, cross: Gram) -> Array:
        return blas.dtrmm(1.0, self.inverse_root, cross.matrix, side=1, lower=1, trans_a=1, overwrite_b=1)

    def unexplained(self, X: Array, V: Array) -> Array:
        """Return the prior variance at each point that the inducing points do not account for."""
        return self.model.diagonal(self.values, X) - row_products(V, V)


@dataclass(frozen=True)
class SufficientStatistics:
    basis: InducingBasis
    root: Array
    """This is the lower Cholesky factor of `B`."""
    white: Array
    """This is `inv(root) V' inv(D) [F, y]`."""
    moments: Array
    """This is `[F, y]' inv(C) [F, y]`."""
    loss: float
    """This is minus the bound: `-log N(r | 0, s2 C) + sum(unexplained / D) / 2`."""
    scale: float
    """This is `s2`, as given or in closed form. The last term of the bound does not depend on it."""
    scale_slope: float

    @classmethod
    def of(cls, model: Model, values: Array, Z: Array, observations: Observations) -> "SufficientStatistics":
        basis = InducingBasis.of(model, values, Z)
        B = np.eye(len(Z), order="F")
        projected = squares = np.zeros(())
        log_determinant = penalty = 0.0
        for part in in_chunks(observations):
            noise = model.unit_noise(values, part)
            V = basis.whiten(basis.cross(part.X))
            penalty += float(basis.unexplained(part.X, V) @ (0.5 / noise))
            log_determinant += float(np.log(noise).sum())
            V *= (weights := noise[:, None] ** -0.5)
            targets = weights * model.mean.targets(part.X, part.y)
            B = blas.dsyrk(1.0, V, 1.0, B, trans=True, lower=True, overwrite_c=True)
            projected = projected + blas.dgemm(1.0, V, targets, trans_a=True)
            squares = squares + targets.T @ targets
        root = cholesky(B)
        white = forward(root, projected)
        moments = squares - white.T @ white
        c = mean_coefficients(moments)
        value, scale, slope = gaussian(
            max(float(c @ moments @ c), 1e-15 * squares[-1, -1]),
            log_determinant + 2 * float(np.log(root.diagonal()).sum()),
            len(observations),
            model.given_scale(values),
        )
        return cls(basis, root, white, moments, value + penalty + observations.replicate_loss, scale, slope)

    def coefficients(self) -> tuple[Array, Array]:
        """Return `c = [-beta, 1]`, and the posterior mean `b` of the features' weights."""
        c = mean_coefficients(self.moments)
        return c, backward(self.root, self.white @ c)


def in_chunks(observations: Observations) -> Iterator[Observations]:
    for start in range(0, len(observations), CHUNK_ROWS):
        yield observations.take(np.arange(start, min(start + CHUNK_ROWS, len(observations))))


def row_products(A: Array, B: Array) -> Array:
    return np.einsum("ij,ij->i", A, B)
