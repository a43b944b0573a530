"""The search for a high score: screen many points, then improve the most promising."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hpsearch.gp.problem import Array

N_UNIFORM = 384
N_NEARBY = 128
N_STARTS = 8
NEAREST, FARTHEST = 1e-3, 0.3
START_SPACING = 0.1
N_NEIGHBOURS = 24
WANDER_RADII = (0.3, 0.2, 0.1, 0.05, 0.02, 0.005)
SAME_POINT = 1e-9


@dataclass(frozen=True)
class Region:
    """A region holds the points of the unit cube that may be chosen."""

    snap: Callable[[Array], Array]
    """This moves each row to an allowed point near it."""
    continuous: NDArray[np.bool_]
    """These coordinates can take any value, whatever the others do."""
    categorical: NDArray[np.bool_]

    def uniform(self, count: int, rng: np.random.Generator) -> Array:
        return self.snap(rng.random((count, len(self.continuous))))

    def around(self, centres: Array, radius: Array | float, rng: np.random.Generator) -> Array:
        """Return a neighbour of each centre.

        Some of its coordinates move, so that the good ones can be kept.
        """
        d = centres.shape[1]
        moves = rng.random(centres.shape) < max(1 / d, min(0.5, 4 / d))
        shifted = centres + radius * rng.standard_normal(centres.shape)
        moved = np.where(self.categorical, rng.random(centres.shape), shifted.clip(0.0, 1.0))
        return self.snap(np.where(moves, moved, centres))

    def distances(self, points: Array, point: Array) -> Array:
        """Return the largest difference in any coordinate; two categories are 1 apart."""
        gaps = np.abs(np.subtract(points, point, order="F"))  # reducing along rows is slow in C order
        gaps[:, self.categorical] = gaps[:, self.categorical] > SAME_POINT
        return gaps.max(axis=1)


def ranked_points(
    score: Callable[[Array], Array],
    region: Region,
    leaders: Array,
    rng: np.random.Generator,
    climb: Callable[[Array], tuple[Array, Array]] | None = None,
    effort: int = 1,
) -> Array:
    """Return allowed points, the highest score first.

    `leaders` are the best points known, near which the score has peaks too narrow to hit by chance.
    `climb` improves the continuous coordinates of some starts; random moves see to the rest.
    """
    radii = np.exp(rng.uniform(np.log(NEAREST), np.log(FARTHEST), (effort * N_NEARBY, 1)))
    nearby = region.around(leaders[np.arange(len(radii)) % len(leaders)], radii, rng)
    screened = np.vstack([region.uniform(effort * N_UNIFORM, rng), nearby])
    values = score(screened)
    starts = _spaced(screened, values, region)
    peaks, heights = screened[starts], values[starts]
    if climb is None or not region.continuous.all():
        for radius in np.repeat(WANDER_RADII, effort):
            peaks, heights = _wander(score, region, peaks, heights, radius, rng)
    if climb is not None:
        peaks, heights = climb(peaks)
    return np.vstack([peaks, screened])[np.argsort(-np.concatenate([heights, values]), kind="stable")]


def _spaced(points: Array, values: Array, region: Region) -> list[int]:
    """Return the best points that lie apart, and so are likely to climb different peaks."""
    order = np.argsort(-values, kind="stable")
    chosen: list[int] = []
    while len(order) and len(chosen) < N_STARTS:
        chosen.append(order[0])
        order = order[region.distances(points[order], points[order[0]]) > START_SPACING]
    return chosen


def _wander(
    score: Callable[[Array], Array],
    region: Region,
    points: Array,
    values: Array,
    radius: float,
    rng: np.random.Generator,
) -> tuple[Array, Array]:
    """Move each point to the best of some random neighbours, if that is better."""
    neighbours = region.around(np.repeat(points, N_NEIGHBOURS, axis=0), radius, rng)
    found = score(neighbours)
    best = found.reshape(len(points), -1).argmax(axis=1) + N_NEIGHBOURS * np.arange(len(points))
    better = found[best] > values
    return np.where(better[:, None], neighbours[best], points), np.where(better, found[best], values)
