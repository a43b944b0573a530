"""The contract that every kernel keeps, and the sums, products and constants that `+` and `*` make.

A sum forwards `W` to its terms, and a product scales it.
"""

import copy
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import reduce
from itertools import accumulate, pairwise
from numbers import Real
from typing import Any, Self

import numpy as np

from hpsearch.gp.inputs import ColumnSelection, Inputs
from hpsearch.gp.kernels.pullback import Pullback, Tiles, pullback_of, side_by_side, times, weighted
from hpsearch.gp.parameters import Array, Parameter, Setting, configured
from hpsearch.gp.part import Part

MIN_PRODUCT = 1e-40  # added to a product of many factors, which could otherwise turn subnormal


class Kernel(Part, ABC):
    """A kernel is a covariance function. Combine kernels with `+` and `*`, and restrict one with `on`.

    A kernel as the user writes it only stores its arguments. `bind` returns a copy that has met the data
    and so has `parameters`; the `values` that its methods take follow their order. A subclass gives
    `prepare` and `tiles`.

    Attributes
    ----------
    columns : str, int, a list of them, or None
        The columns that the kernel sees. None stands for all of the kind that it takes.
    parameters : tuple of Parameter
        The hyperparameters, once the kernel has met the data.

    Examples
    --------
    >>> from hpsearch import kernels
    >>> isinstance(kernels.RBF() + kernels.Linear(), kernels.Kernel)
    True
    """

    columns: ColumnSelection = None
    parameters: tuple[Parameter, ...] = ()
    n_matrices = 1
    """A pull-back keeps this many tile-sized arrays alive."""
    has_amplitude = False
    """This says whether a parameter scales the whole kernel, so that a sum need not add a weight."""

    def bind(self, inputs: Inputs) -> "Kernel":
        bound = copy.copy(self)
        bound.parameters = tuple(bound.prepare(inputs))
        return bound

    @abstractmethod
    def prepare(self, inputs: Inputs) -> Iterable[Parameter]:
        """Keep what the kernel needs of the data, and name its parameters."""

    @abstractmethod
    def tiles(self, values: Array, A: Array, B: Array | None) -> Tiles:
        """Return covariances between the rows of `A` and `B`, or among the rows of `A` if `B` is None."""

    def diagonal(self, values: Array, X: Array) -> Array:
        """Return the prior variance at each row of `X`, over the signal variance."""
        return np.ones(len(X))

    def length_scales(self, values: Array) -> dict[int, float]:
        """Return the length scales, by the position of each column that has one."""
        return {}

    def leaves(self) -> list["Kernel"]:
        """Return the kernels this one is made of."""
        return [self]

    def names_its_columns(self) -> bool:
        """Return whether no part of it takes whichever columns the table has."""
        return self.columns is not None

    def on(self, columns: ColumnSelection) -> Self:
        """Restrict the kernel to some of the columns.

        Parameters
        ----------
        columns : str, int or a list of them
            Their names or positions.

        Returns
        -------
        Kernel
            A copy that sees only those columns.

        Examples
        --------
        >>> from hpsearch import kernels
        >>> kernels.RBF().on(["time"])
        RBF(columns=['time'])
        """
        restricted = copy.copy(self)
        restricted.columns = columns
        return restricted

    def __add__(self, other: "Kernel | float") -> "Kernel":
        return Sum(*_operands(Sum, self, other))

    def __mul__(self, other: "Kernel | float") -> "Kernel":
        return Product(*_operands(Product, self, other))

    __radd__, __rmul__ = __add__, __mul__


def _operands(kind: type, *operands: Kernel | float) -> list[Kernel]:
    flat: list[Kernel] = []
    for operand in operands:
        if not isinstance(operand, Kernel | Real):
            raise TypeError(f"A kernel combines with a kernel or a number, not with {operand!r}.")
        kernel = operand if isinstance(operand, Kernel) else Constant(float(operand))
        mergeable = type(kernel) is kind and kernel.columns is None
        flat += vars(kernel)["parts"] if mergeable else [kernel]
    return flat


class Constant(Kernel):
    """This kernel is `level` for every pair of rows: an offset in a sum, and an amplitude in a product.

    Parameters
    ----------
    level : float, Fixed or Bounded, optional
        The covariance, as a ratio of the signal variance. It starts at 1.

    Examples
    --------
    >>> from hpsearch import kernels
    >>> 2.0 * kernels.RBF()
    RBF() * Constant(level=2.0)
    """

    has_amplitude = True
    default = Parameter("constant", start=1.0, low=1e-6, high=1e6, spread=2.5)

    def __init__(self, level: Setting = None) -> None:
        self.level = level

    def prepare(self, inputs: Inputs) -> list[Parameter]:
        return [configured(self.default, self.level)]

    def names_its_columns(self) -> bool:
        return True

    def pattern(self, rows: Array, columns: Array, same_points: bool) -> Array:
        return np.ones((len(rows), len(columns)), order="F")

    def tiles(self, values: Array, A: Array, B: Array | None) -> Tiles:
        left, right = np.arange(len(A), dtype=float), np.arange(len(A if B is None else B), dtype=float)

        def tile(rows: slice, columns: slice) -> tuple[Array, Pullback]:
            matrix = values[0] * self.pattern(left[rows], right[columns], B is None)
            return matrix, pullback_of(lambda: [matrix])

        return tile

    def diagonal(self, values: Array, X: Array) -> Array:
        return np.full(len(X), values[0])


class Combination(Kernel):
    """The parts of a combination each take their own slice of the values."""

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
        """Where several parts see a column, return the shortest."""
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
    """A sum of kernels, `sum_t weight_t k_t`, models effects that add up. `+` makes one.

    A term without an amplitude of its own gets a learned weight, which starts at 1.

    Parameters
    ----------
    *parts : Kernel
        The terms.

    Examples
    --------
    >>> from hpsearch import kernels
    >>> kernels.Sum(kernels.RBF(), kernels.Linear())
    RBF() + Linear()
    """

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
    """A product of kernels, `prod_t k_t`, models effects that interact. `*` makes one.

    Parameters
    ----------
    *parts : Kernel
        The factors.

    Examples
    --------
    >>> from hpsearch import kernels
    >>> kernels.Product(kernels.RBF(), kernels.Periodic())
    RBF() * Periodic()
    """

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

            return reduce(np.multiply, matrices) + MIN_PRODUCT, pullback

        return tile

    def diagonal(self, values: Array, X: Array) -> Array:
        return np.prod([part.diagonal(own, X) for part, own in self.split(values)], axis=0)

    def __repr__(self) -> str:
        factors = (f"({part!r})" if type(part) is Sum else repr(part) for part in self.parts)
        return self._restricted(" * ".join(factors))


def _running_products(so_far: Array | None, matrices: Sequence[Array]) -> Iterator[Array | None]:
    yield so_far
    for matrix in matrices:
        so_far = weighted(matrix, so_far)
        yield so_far


def _label(term: Kernel, inputs: Inputs) -> str:
    if term.columns is None:
        return type(term).__name__
    groups = inputs.scale_groups(inputs.positions(term.columns, categorical=True))
    return ", ".join(label[1:-1] for _, label in groups)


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
