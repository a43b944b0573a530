"""Sums and products of kernels. A sum forwards `W` to its terms; a product scales it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import reduce
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from hpsearch.gp.kernels.base import Kernel, Pullback, Tiles, side_by_side, times, weighted
from hpsearch.gp.kernels.inputs import Columns, Inputs
from hpsearch.gp.part import Part
from hpsearch.gp.problem import Array, Parameter

SMALLEST_PRODUCT = 1e-40  # added to a product of many factors, which could otherwise turn subnormal


class Combination(Kernel):
    """Parts that each take their own slice of the values."""

    def __init__(self, *parts: Kernel) -> None:
        self.parts = list(parts)

    def bind_parts(self, inputs: Inputs) -> list[Parameter]:
        seen = [part.on(self.columns) if part.columns is None else part for part in self.parts]
        self.parts = [part.bind(inputs) for part in seen]
        self.offsets = [0, *accumulate(len(part.parameters) for part in self.parts)]
        self.n_matrices = sum(part.n_matrices + 1 for part in self.parts)
        return [parameter for part in self.parts for parameter in part.parameters]

    def split(self, values: Array) -> Iterator[tuple[Kernel, Array]]:
        for part, (start, stop) in zip(self.parts, pairwise(self.offsets), strict=True):
            yield part, values[start:stop]

    def length_scales(self, values: Array) -> dict[int, float]:
        """Where several parts see a column, the shortest."""
        found = [pair for part, own in self.split(values) for pair in part.length_scales(own).items()]
        return dict(sorted(found, key=lambda pair: -pair[1]))

    def leaves(self) -> list[Kernel]:
        return [leaf for part in self.parts for leaf in part.leaves()]

    def names_its_columns(self) -> bool:
        return self.columns is not None or all(part.names_its_columns() for part in self.parts)

    def _arguments(self) -> dict[str, Any]:
        """The parts are called k1, k2, ..., as in scikit-learn's sums and products."""
        return {f"k{number}": part for number, part in enumerate(self.parts, start=1)}

    def _assign(self, arguments: dict[str, Any]) -> None:
        self.parts = list(arguments.values())

    def _restricted(self, text: str) -> str:
        return text if self.columns is None else f"({text}).on({self.columns!r})"


class Sum(Combination):
    """`sum_t weight_t k_t`. A term without an amplitude of its own gets a learned weight, from 1."""

    has_amplitude = True

    def prepare(self, inputs: Inputs) -> list[Parameter]:
        parameters = self.bind_parts(inputs)
        self.weighted = [t for t, part in enumerate(self.parts) if not part.has_amplitude]
        labels = [_label(self.parts[t], inputs) for t in self.weighted]
        weights = [Parameter(f"weight[{label}]", 1.0, 1e-8, 1e3, spread=2.0) for label in labels]
        return _distinctly_named(parameters + weights)

    def weights(self, values: Array) -> Array:
        weights = np.ones(len(self.parts))
        weights[self.weighted] = values[self.offsets[-1] :]
        return weights

    def tiles(self, values: Array, A: Array, B: Array | None) -> Tiles:
        terms = [part.tiles(own, A, B) for part, own in self.split(values)]
        weights = self.weights(values)

        def tile(rows: slice, columns: slice) -> tuple[Array, Pullback]:
            matrices, pullbacks = zip(*(term(rows, columns) for term in terms), strict=True)
            total = weights[0] * matrices[0]
            for weight, matrix in zip(weights[1:], matrices[1:], strict=True):
                total += weight * matrix

            def pullback(W: Array | None, v: Array, transposed: bool) -> Array:
                inner = [pull(W, w * v, transposed) for w, pull in zip(weights, pullbacks, strict=True)]
                outer = [times(weighted(matrices[t], W), weights[t] * v, transposed) for t in self.weighted]
                return side_by_side(inner + outer)

            return total, pullback

        return tile

    def diagonal(self, values: Array, X: Array) -> Array:
        return self.weights(values) @ np.array([part.diagonal(own, X) for part, own in self.split(values)])

    def __repr__(self) -> str:
        return self._restricted(" + ".join(map(repr, self.parts)))


class Product(Combination):
    """`prod_t k_t`."""

    def prepare(self, inputs: Inputs) -> list[Parameter]:
        parameters = self.bind_parts(inputs)
        self.has_amplitude = any(part.has_amplitude for part in self.parts)
        return _distinctly_named(parameters)

    def tiles(self, values: Array, A: Array, B: Array | None) -> Tiles:
        factors = [part.tiles(own, A, B) for part, own in self.split(values)]

        def tile(rows: slice, columns: slice) -> tuple[Array, Pullback]:
            matrices, pullbacks = zip(*(factor(rows, columns) for factor in factors), strict=True)

            def pullback(W: Array | None, v: Array, transposed: bool) -> Array:
                # Running products from both ends give each factor all the others, without dividing.
                before = _running_products(W, matrices[:-1])
                after = list(_running_products(None, matrices[:0:-1]))[::-1]
                return side_by_side(
                    pull(first if last is None else weighted(last, first), v, transposed)
                    for pull, first, last in zip(pullbacks, before, after, strict=True)
                )

            return reduce(np.multiply, matrices) + SMALLEST_PRODUCT, pullback

        return tile

    def diagonal(self, values: Array, X: Array) -> Array:
        return np.prod([part.diagonal(own, X) for part, own in self.split(values)], axis=0)

    def __repr__(self) -> str:
        factors = (f"({part!r})" if type(part) is Sum else repr(part) for part in self.parts)
        return self._restricted(" * ".join(factors))


class _Blockwise(Combination):
    """A copy of `kernel` for each column, or for each of the `blocks` of columns."""

    def __init__(self, kernel: Kernel, *, blocks: Sequence[Columns] | None = None, columns: Columns = None):
        super().__init__(kernel)
        self.kernel = kernel
        self.blocks = blocks
        self.columns = columns

    def spread_out(self, inputs: Inputs) -> Inputs:
        """Make the parts, and return the inputs as they are to see them."""
        chosen = inputs.positions(self.kernel.columns if self.columns is None else self.columns)
        blocks = [[j] for j in inputs.varying(chosen)] if self.blocks is None else self.blocks
        self.parts = [self.kernel.on(block) for block in blocks] or [self.kernel]
        return replace(inputs, enclosing=chosen)

    def names_its_columns(self) -> bool:
        return self.blocks is not None or super().names_its_columns()

    __repr__, _arguments, _assign = Part.__repr__, Part._arguments, Part._assign


class Additive(_Blockwise, Sum):
    """A sum of one kernel per input, or per block of inputs: effects that do not interact."""

    def prepare(self, inputs: Inputs) -> list[Parameter]:
        return super().prepare(self.spread_out(inputs))


class Separable(_Blockwise, Product):
    """A product of one kernel per input, or per block of inputs, as in classical kriging."""

    def prepare(self, inputs: Inputs) -> list[Parameter]:
        inputs = self.spread_out(inputs)
        return super().prepare(replace(inputs, n_factors=inputs.n_factors * len(self.parts)))


def _running_products(so_far: Array | None, matrices: Sequence[Array]) -> Iterator[Array | None]:
    yield so_far
    for matrix in matrices:
        so_far = weighted(matrix, so_far)
        yield so_far


def _label(term: Kernel, inputs: Inputs) -> str:
    if term.columns is None:
        return type(term).__name__
    return ", ".join(inputs.names[j] for j in inputs.positions(term.columns, categorical=True))


def _distinctly_named(parameters: list[Parameter]) -> list[Parameter]:
    """Number the later bearers of a name: length_scale[x], length_scale[x] 2, ..."""
    taken: Counter[str] = Counter()
    named = []
    for parameter in parameters:
        name = parameter.name
        while taken[name]:
            taken[parameter.name] += 1
            name = f"{parameter.name} {taken[parameter.name]}"
        taken[name] += 1
        named.append(replace(parameter, name=name))
    return named
