"""The contract every kernel keeps."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from numbers import Real
from typing import Self

import numpy as np
from scipy.linalg import blas

from hpsearch.gp.kernels.inputs import Columns, Inputs
from hpsearch.gp.part import Part
from hpsearch.gp.problem import Array, Parameter

Pullback = Callable[[Array | None, Array, bool], Array]
"""`pullback(W, v, transposed)` has one column for each parameter p: `(W * dR/dlog p) @ v`.

`W` is applied elementwise, None standing for ones; `transposed` multiplies by the tile's transpose.
With `W = dLoss/dR` and `v` all ones, the columns sum to the gradient. With no `W` and `v = a`, they
are the directions from which curvature is built. No n x n x p tensor is ever formed.
"""

Tiles = Callable[[slice, slice], tuple[Array, Pullback]]
"""From rows of one set of points and rows of another: their covariance, and its pull-back."""


class Kernel(Part, ABC):
    """A covariance function. Combine kernels with `+` and `*`, and restrict one with `on`.

    A kernel as the user writes it only stores its arguments. `bind` returns a copy that has met the
    data and so has `parameters`; the `values` that its methods take follow their order.
    """

    columns: Columns = None
    parameters: tuple[Parameter, ...] = ()
    n_matrices = 1
    """How many tile-sized arrays a pull-back keeps alive."""
    has_amplitude = False
    """Whether a parameter scales the whole kernel, so that a sum need not add a weight."""

    def bind(self, inputs: Inputs) -> "Kernel":
        bound = copy.copy(self)
        bound.parameters = tuple(bound.prepare(inputs))
        return bound

    @abstractmethod
    def prepare(self, inputs: Inputs) -> Iterable[Parameter]:
        """Keep what the kernel needs of the data, and name its parameters."""

    @abstractmethod
    def tiles(self, values: Array, A: Array, B: Array | None) -> Tiles:
        """Covariances between the rows of `A` and `B`, or among the rows of `A` if `B` is None."""

    def diagonal(self, values: Array, X: Array) -> Array:
        return np.ones(len(X))

    def length_scales(self, values: Array) -> dict[int, float]:
        """By the position of each column that has one."""
        return {}

    def leaves(self) -> list["Kernel"]:
        """The kernels this one is made of."""
        return [self]

    def names_its_columns(self) -> bool:
        """Whether no part of it takes whichever columns the table has."""
        return self.columns is not None

    def on(self, columns: Columns) -> Self:
        """The same kernel, seeing only `columns` (names or positions)."""
        restricted = copy.copy(self)
        restricted.columns = columns
        return restricted

    def __add__(self, other: "Kernel | float") -> "Kernel":
        from hpsearch.gp.kernels.combined import Sum

        return Sum(*_operands(Sum, self, other))

    def __mul__(self, other: "Kernel | float") -> "Kernel":
        from hpsearch.gp.kernels.combined import Product

        return Product(*_operands(Product, self, other))

    __radd__, __rmul__ = __add__, __mul__


def _operands(kind: type, *operands: Kernel | float) -> list[Kernel]:
    from hpsearch.gp.kernels.constant import Constant

    flat: list[Kernel] = []
    for operand in operands:
        if not isinstance(operand, Kernel | Real):
            raise TypeError(f"A kernel combines with a kernel or a number, not with {operand!r}.")
        kernel = operand if isinstance(operand, Kernel) else Constant(float(operand))
        mergeable = type(kernel) is kind and kernel.columns is None
        flat += vars(kernel)["parts"] if mergeable else [kernel]
    return flat


def weighted(matrix: Array, W: Array | None) -> Array:
    return matrix if W is None else matrix * W


def pullback_of(derivatives: Callable[[], Iterable[Array]]) -> Pullback:
    """The pull-back of a kernel that yields `dR/dlog p` for one parameter after another."""

    def pullback(W: Array | None, v: Array, transposed: bool) -> Array:
        return np.array([times(weighted(D, W), v, transposed) for D in derivatives()]).T

    return pullback


def side_by_side(pulled: Iterable[Array]) -> Array:
    """Results of pull-backs as one. A kernel whose columns are all constant may have no parameter."""
    filled = [columns for columns in pulled if columns.size]
    return np.column_stack(filled) if filled else np.empty(0)


def times(matrix: Array, v: Array, transposed: bool) -> Array:
    return blas.dgemv(1.0, matrix, v, trans=transposed)


def differences(a: Array, b: Array) -> Array:
    """`a_i - b_j`, in Fortran order like every tile."""
    return (a - b[:, None]).T
