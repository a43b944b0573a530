"""A stationary kernel that learns the scale of each input along with its length scale."""

from dataclasses import replace

import numpy as np

from hpsearch.gp.inputs import Inputs
from hpsearch.gp.kernels.base import Kernel
from hpsearch.gp.kernels.pullback import Pullback, Tiles, weighted
from hpsearch.gp.kernels.stationary import Pairs, Stationary
from hpsearch.gp.parameters import Array, Parameter
from hpsearch.gp.scales import MAX_BEND, evening_bends, shifted_log

BEND_SPREAD = 1.0
MILD_BEND = 4.0
"""Values that are only so uneven may well be so by chance, and the prior goes half way to evening them."""


class WarpedInputs(Kernel):
    """`shape` of the inputs' shifted logarithms. `ranges` has the low and the high end of each column."""

    def __init__(self, shape: Stationary, ranges: Array) -> None:
        self.shape = shape
        self.ranges = ranges

    def prepare(self, inputs: Inputs) -> list[Parameter]:
        bound = self.shape.bind(inputs)
        assert isinstance(bound, Stationary) and bound.n_scales == len(bound.parameters)
        self.shape = bound
        evening = evening_bends(self._unit(inputs.X))
        medians = np.where(evening > MILD_BEND, 1.25 * evening - 0.75 * MILD_BEND, evening / 2).clip(
            max=evening.clip(0)
        )
        medians = np.where(evening < 0, evening / 2, medians)
        self.bent = [k for k, j in enumerate(bound.positions) if inputs.has_curvature[j]]
        bends = (
            replace(
                Parameter.real(f"bend[{inputs.names[bound.positions[k]]}]", MAX_BEND, BEND_SPREAD),
                start=float(medians[k]),
                median=float(medians[k]),
            )
            for k in self.bent
        )
        return [*bound.parameters, *bends]

    def bends(self, values: Array) -> Array:
        """Return one for each column, which is 0 where the kernel has none."""
        bends = np.zeros(self.ranges.shape[1])
        bends[np.array(self.shape.positions, dtype=int)[self.bent]] = values[
            self.shape.n_scales : len(self.parameters)
        ]
        return bends

    def length_scales(self, values: Array) -> dict[int, float]:
        return self.shape.length_scales(values)

    def tiles(self, values: Array, A: Array, B: Array | None) -> Tiles:
        shape, d = self.shape, self.shape.n_scales
        bends = self.bends(values)[shape.positions]
        rates = (
            np.ptp(self.ranges, axis=0)[shape.positions] * shape.inverse_scales(values) * shape.stretch**0.5
        )

        def scaled(X: Array) -> tuple[Array, Array]:
            z, by_bend = shifted_log(self._unit(X), bends)
            z, by_bend = (z - 0.5) * rates, by_bend * rates
            # A product of two differences is a difference of squares, which `Pairs` can sum.
            return z, np.hstack([z, z + by_bend, by_bend])

        left = scaled(A)
        right = left if B is None else scaled(B)
        pairs, triples = Pairs(left[0], right[0], shape.smooth and d > 1), Pairs(left[1], right[1], True)

        def tile(rows: slice, columns: slice) -> tuple[Array, Pullback]:
            s = pairs.squared_distances(rows, columns)
            matrix, slope = shape.profile(s.clip(0.0, shape.negligible, out=s))

            def pullback(W: Array | None, v: Array, transposed: bool) -> Array:
                sums = triples.weighted_squares(rows, columns, weighted(slope, W), v, transposed)
                by_bend = (sums[:, :d] + sums[:, 2 * d :] - sums[:, d : 2 * d]) / 2
                return np.hstack([sums[:, :d], by_bend[:, self.bent]])

            return matrix, pullback

        return tile

    def _unit(self, X: Array) -> Array:
        low, high = self.ranges[:, self.shape.positions]
        return (X[:, self.shape.positions] - low) / (high - low)
