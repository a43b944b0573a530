"""A sum of one kernel per block of inputs, whose parameters mean the same under every partition."""

import copy
from collections.abc import Callable, Iterable, Iterator
from functools import cache, reduce

import numpy as np
from scipy.linalg import blas

from hpsearch.gp.inputs import ColumnSelection, Inputs
from hpsearch.gp.kernels import Kernel, Stationary
from hpsearch.gp.kernels.metric import MAX_SCALE_IN_STARTS, MIN_SCALE_IN_SPACINGS
from hpsearch.gp.kernels.pullback import Pullback, Tiles, pullback_of
from hpsearch.gp.problem import Array, Parameter

Block = tuple[int, ...]
Partition = tuple[Block, ...]
"""A partition holds positions of columns, sorted within each block and by block, so that equal partitions
compare equal.
"""

START_IN_DEVIATIONS = 1.5


def canonical(blocks: Iterable[Iterable[int]]) -> Partition:
    return tuple(sorted(tuple(sorted(block)) for block in blocks))


def singletons(positions: Iterable[int]) -> Partition:
    return canonical([j] for j in positions)


class PartitionKernel(Kernel):
    """The kernel is `sum_B |B| / d shape(r_B)`, where `r_B` is the scaled distance within block B.

    With these weights a split or a merge leaves every other term, and the diagonal, as they were.
    Any two categories are one unit apart. Once bound, every varying input is a block of its own.

    columns: those it sees, which may hold categories.
    ard: one length scale per input, or a single one in standard deviations.
    """

    def __init__(self, shape: Stationary, columns: ColumnSelection, *, ard: bool) -> None:
        self.shape = shape
        self.columns = columns
        self.ard = ard

    def prepare(self, inputs: Inputs) -> list[Parameter]:
        self.positions = inputs.varying(inputs.positions(self.columns, categorical=True))
        self.partition = singletons(self.positions)
        self.centre, self.categorical = inputs.centre, inputs.categorical
        self.units = np.where(inputs.categorical | (inputs.extent == 0), 1.0, inputs.deviation)
        gaps = np.where(inputs.categorical, 1.0, inputs.gap)
        if not self.ard:
            return [_length_scale("", 1.0, (gaps / self.units)[self.positions].min())]
        self.n_matrices = len(self.positions)
        names = inputs.names
        return [_length_scale(names[j], self.units[j], gaps[j]) for j in self.positions]

    def over(self, partition: Partition) -> "PartitionKernel":
        """Return this kernel with other blocks, which need not hold every input."""
        other = copy.copy(self)
        other.partition = partition
        return other

    def length_scales(self, values: Array) -> dict[int, float]:
        scales = values if self.ard else values[0] * self.units[self.positions]
        return dict(zip(self.positions, scales.tolist(), strict=True))

    def tiles(self, values: Array, A: Array, B: Array | None) -> Tiles:
        scales = np.ones(A.shape[1])
        scales[self.positions] = list(self.length_scales(values).values())
        rates = self.shape.stretch**0.5 / scales
        a, b = (((X - self.centre) * rates).T for X in (A, A if B is None else B))
        farthest = np.ptp(np.hstack([a, b]), axis=1) ** 2
        # [a, 1] . [1, -b] is a - b exactly, and BLAS makes it several times faster than broadcasting.
        left, right = np.ones((*a.shape, 2)), np.ones((*b.shape, 2))
        left[..., 0], right[..., 1] = a, -b

        def tile(rows: slice, columns: slice) -> tuple[Array, Pullback]:
            def squares(j: int) -> Array:
                gaps = blas.dgemm(1.0, left[j, rows].T, right[j, columns].T, trans_a=True)
                return (gaps != 0) * rates[j] ** 2 if self.categorical[j] else np.square(gaps, out=gaps)

            terms = _Terms(self, squares, farthest)
            return terms.matrix(), pullback_of(cache(terms.derivatives))

        return tile


class _Terms:
    """The blocks' terms in a tile are made one at a time, so that hundreds of them stay in the cache."""

    def __init__(self, kernel: PartitionKernel, squares: Callable[[int], Array], farthest: Array) -> None:
        self.kernel, self.squares, self.farthest = kernel, squares, farthest
        n_inputs = sum(map(len, kernel.partition))
        self.weighted = [(len(block) / n_inputs, block) for block in kernel.partition]

    def matrix(self) -> Array:
        return _total((w, self._profile(block, map(self.squares, block))[0]) for w, block in self.weighted)

    def derivatives(self) -> list[Array]:
        if not self.kernel.ard:
            return [_total((weight, derivative) for _, weight, derivative in self._by_input())]
        found = {j: weight * derivative for j, weight, derivative in self._by_input()}
        return [found[j] for j in self.kernel.positions]

    def _by_input(self) -> Iterator[tuple[int, float, Array]]:
        """Each input, its block's weight, and that term's derivative in the input's log scale."""
        for weight, block in self.weighted:
            squares = [self.squares(j) for j in block]
            slope = self._profile(block, [squares[0].copy(order="F"), *squares[1:]])[1]
            for j, square in zip(block, squares, strict=True):
                yield j, weight, np.multiply(square, slope, out=square)

    def _profile(self, block: Block, squares: Iterable[Array]) -> tuple[Array, ...]:
        """Evaluate the kernel of one block, overwriting the first of the `squares`."""
        shape, s = self.kernel.shape, reduce(np.ndarray.__iadd__, squares)
        if sum(self.farthest[j] for j in block) > shape.negligible:
            s.clip(0.0, shape.negligible, out=s)
        return shape.profile(s)


def _total(terms: Iterator[tuple[float, Array]]) -> Array:
    weight, total = next(terms)
    total = np.asfortranarray(weight * total)
    for weight, term in terms:
        blas.daxpy(term.ravel(order="F"), total.ravel(order="F"), a=weight)
    return total


def _length_scale(owner: str, unit: float, gap: float) -> Parameter:
    start = START_IN_DEVIATIONS * float(unit)
    return Parameter(
        f"length_scale[{owner}]" if owner else "length_scale",
        start,
        min(MIN_SCALE_IN_SPACINGS * float(gap), start / 2),
        MAX_SCALE_IN_STARTS * start,
        start,
        role="length_scale",
        owner=owner,
    )
