"""Kernel matrices, built and pulled back in tiles that stay in the processor's cache."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from hpsearch.gp.kernels.base import Kernel
from hpsearch.gp.kernels.pullback import Pullback
from hpsearch.gp.problem import Array

TILE_CELLS = 32768
TILE_WIDTH = 104
KEPT_CELLS = 2**24  # pull-backs may keep this much alive, or KEPT_MATRICES, before tiles are redone
KEPT_MATRICES = 4

# glibc hands freed blocks back to the system until it has seen a larger one freed, and faulting their
# pages in again doubled the time of an evaluation. This block is never touched, so it costs nothing.
np.empty(31 * 2**20, dtype=np.uint8)

_ONES = np.ones(TILE_CELLS)
# Of a tile on the diagonal, what lies below it counts fully and the diagonal by half, so that the sum
# over a lower triangle is half the sum over the symmetric matrix.
_HALF = np.asfortranarray(np.tri(TILE_WIDTH, k=-1) + np.eye(TILE_WIDTH) / 2)


@lru_cache(maxsize=64)
def _tiling(n_rows: int, n_columns: int, lower: bool) -> list[tuple[slice, slice]]:
    width = -(-n_columns // -(-n_columns // TILE_WIDTH))
    height = TILE_CELLS // width
    return [
        (slice(i, min(i + height, n_rows)), slice(j, min(j + width, n_columns)))
        for j in range(0, n_columns, width)
        for i in range(j if lower else 0, n_rows, height)
    ]


class Gram:
    """This holds the covariances among the rows of `A` (the lower triangle), or between `A` and `B`.

    `matrix` is the caller's to overwrite: the pull-back does not read it.
    """

    def __init__(self, kernel: Kernel, values: Array, A: Array, B: Array | None = None, keep: bool = True):
        self.symmetric = B is None
        self.n_parameters = len(values)
        shape = len(A), len(A if B is None else B)
        self._tile = kernel.tiles(values, A, B)
        self._tiling = _tiling(*shape, self.symmetric)
        keep &= kernel.n_matrices <= max(KEPT_MATRICES, KEPT_CELLS / (shape[0] * shape[1]))
        self._kept: list[Pullback] = []
        self.matrix = np.zeros(shape, order="F")
        for rows, columns in self._tiling:
            self.matrix[rows, columns], pullback = self._tile(rows, columns)
            if keep:
                self._kept.append(pullback)

    def gradient(self, W: Array) -> Array:
        """Return `sum_ij W_ij dR_ij/dlog p` for each parameter p. Overwrites `W`."""
        return self.gradient_and_directions(W, None)[0]

    def gradient_and_directions(self, W: Array, a: Array | None) -> tuple[Array, Array]:
        """Also return `(dR/dlog p) a` for each p, if `R` is symmetric: one visit to each tile serves both."""
        gradient = np.zeros(self.n_parameters)
        directions = np.zeros((len(W), self.n_parameters), order="F")
        for rows, columns, pullback in self._pullbacks() if self.n_parameters else ():
            tile = W[rows, columns]
            height, width = tile.shape
            overlap = width if self.symmetric and rows.start == columns.start else 0
            tile[:overlap, :overlap] *= _HALF[:overlap, :overlap]
            gradient += pullback(tile, _ONES[:height], True).sum(axis=0)
            if a is not None:
                directions[rows] += pullback(None, a[columns], False)
                if height > overlap:
                    below = a[rows].copy()
                    below[:overlap] = 0.0
                    directions[columns] += pullback(None, below, True)
        return (2 if self.symmetric else 1) * gradient, directions

    def _pullbacks(self) -> Iterator[tuple[slice, slice, Pullback]]:
        for index, (rows, columns) in enumerate(self._tiling):
            yield rows, columns, self._kept[index] if self._kept else self._tile(rows, columns)[1]


def covariance(kernel: Kernel, values: Array, A: Array, B: Array | None = None) -> Array:
    """Return the whole matrix, when no gradient will be asked for."""
    matrix = Gram(kernel, values, A, B, keep=False).matrix
    return symmetric(matrix) if B is None else matrix


def symmetric(lower: Array) -> Array:
    """Return both triangles, from the lower one."""
    return np.where(np.tri(len(lower), dtype=bool).T, lower.T, lower).T


def diagonal_of(matrix: Array) -> Array:
    """Return the diagonal as a view that can be written to."""
    return matrix.reshape(-1, order="A")[:: len(matrix) + 1]
