"""Which rows are near a point, in units of the kernel's length scales."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from hpsearch.gp.kernels import Categorical
from hpsearch.gp.model import Model
from hpsearch.gp.problem import Array

MAX_AXES_PER_CATEGORY = 16
# The tree may return a row up to 1 + SLACK times as far as the true last neighbour.
SLACK = 0.5
MAX_AXES_FOR_TREE = 14  # of equal spread; with more, a tree visits most rows, and a scan does that faster
SCANNED_CELLS = 2**23


class Neighbours:
    """The rows of `X` are placed so that Euclidean distance is the distance the kernel sees."""

    def __init__(self, model: Model, values: Array, X: Array) -> None:
        scales = model.length_scales(values) or _deviations(X)
        labelled = {
            j for leaf in model.kernel.leaves() if isinstance(leaf, Categorical) for j in leaf.positions
        }
        self.numeric = [j for j in scales if j not in labelled]
        self.origin, self.scales = X[0, self.numeric], np.array([scales[j] for j in self.numeric])
        self.categories = {j: _Categories(X[:, j], scales[j]) for j in sorted(labelled)}
        self.points = self.placed(X)

    def placed(self, X: Array) -> Array:
        numbers = (X.take(self.numeric, axis=1) - self.origin) / self.scales
        return np.hstack([numbers, *(axes.placed(X[:, j]) for j, axes in self.categories.items())])

    def around(self, row: int, count: int) -> NDArray[np.intp]:
        """Return the rows nearest to one of them. For a few such questions a scan beats building a tree."""
        distances = cdist(self.points[row : row + 1], self.points, "sqeuclidean")[0]
        return np.sort(distances.argpartition(count - 1)[:count])

    def nearest(self, X: Array, count: int) -> NDArray[np.intp]:
        """Return that many rows for each row of `X`, nearest first."""
        points = self.placed(X)
        if not self.is_wide:
            return self._tree.query(points, count, eps=SLACK)[1].reshape(len(X), count)
        size = max(SCANNED_CELLS // len(self.points), 1)
        return np.vstack(
            [self._scan(points[start : start + size], count) for start in range(0, len(X), size)]
        )

    def _scan(self, points: Array, count: int) -> NDArray[np.intp]:
        ranks = -2 * points @ self.points.T  # squared distances, less each point's own norm
        ranks += self._norms
        rows = np.array([own.argpartition(count - 1)[:count].copy() for own in ranks])
        return np.take_along_axis(rows, np.take_along_axis(ranks, rows, axis=1).argsort(axis=1), axis=1)

    @cached_property
    def _norms(self) -> Array:
        return np.einsum("ij,ij->i", self.points, self.points)

    @cached_property
    def is_wide(self) -> bool:
        """Return whether so many inputs count that even the nearest rows are far away."""
        spreads = self.points.var(axis=0)
        return bool(spreads.sum() ** 2 > MAX_AXES_FOR_TREE * (spreads**2).sum())

    @cached_property
    def _tree(self) -> KDTree:
        return KDTree(self.points, leafsize=32, balanced_tree=False)


class _Categories:
    """Any two categories lie one unit apart: exactly for a few, and by random directions for many.

    One unseen in training lies at the origin, equally far from all the others.
    """

    def __init__(self, column: Array, length_scale: float) -> None:
        self.levels = np.unique(column)
        corners = np.eye(min(len(self.levels), MAX_AXES_PER_CATEGORY))
        if len(self.levels) > len(corners):
            corners = np.random.default_rng(0).standard_normal((len(self.levels), len(corners)))
        self.corners = corners / (np.linalg.norm(corners, axis=1, keepdims=True) * 2**0.5 * length_scale)

    def placed(self, column: Array) -> Array:
        level = np.searchsorted(self.levels, column).clip(max=len(self.levels) - 1)
        return self.corners[level] * (self.levels[level] == column)[:, None]


def _deviations(X: Array) -> dict[int, float]:
    """Return the standard deviations, which serve a kernel that has no length scales."""
    return {j: float(X[:, j].std()) for j in np.flatnonzero(np.ptp(X, axis=0)).tolist()}
