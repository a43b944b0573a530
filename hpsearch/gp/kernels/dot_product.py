"""Kernels of the inner product of the scaled inputs."""

from dataclasses import replace
from numbers import Real

import numpy as np
from scipy.linalg import blas

from hpsearch.errors import InputError
from hpsearch.gp.inputs import ColumnSelection, Inputs
from hpsearch.gp.kernels.metric import MetricKernel
from hpsearch.gp.kernels.pullback import Pullback, Tiles, times, weighted
from hpsearch.gp.parameters import Setting, Settings, configured
from hpsearch.gp.problem import Array, Parameter


class Linear(MetricKernel):
    """This kernel, `sum_j x_j x_j' / length_scale_j^2`, gives functions that are linear in the inputs.

    Each input is measured from its mean, unless the estimator has `normalize=False`.

    Parameters
    ----------
    length_scale : float, Fixed, Bounded or a list of them, optional
        Where the search starts, in the columns' own units: one for all columns, or one for each.
    ard : bool, optional
        Whether each column has its own length scale. It has, unless a single value is given.
    columns : str, int or a list of them, optional
        The names or positions of the columns that the kernel sees. By default it sees all numeric ones.
    weights : array of shape (n_columns, n_scales), optional
        They mix the columns' inverse squared length scales from a few shared ones, as KPLS does.

    Examples
    --------
    >>> from hpsearch import GPRegressor, kernels, problems
    >>> kernel = kernels.Linear(columns=["temperature", "time"])
    >>> list(GPRegressor(kernel).fit(*problems.example(n=30)).params_)
    ['length_scale[temperature]', 'length_scale[time]', 'noise_ratio']
    """

    degree = 1

    def prepare(self, inputs: Inputs) -> list[Parameter]:
        origin = inputs if inputs.normalize else replace(inputs, centre=np.zeros_like(inputs.centre))
        return super().prepare(origin)

    def tiles(self, values: Array, A: Array, B: Array | None) -> Tiles:
        left = self.scaled(values, A)
        right = left if B is None else self.scaled(values, B)
        offsets = values[self.n_scales :]

        def tile(rows: slice, columns: slice) -> tuple[Array, Pullback]:
            base = (right[columns] @ left[rows].T).T + offsets.sum()
            slope = self.degree * base ** (self.degree - 1)

            def pullback(W: Array | None, v: Array, transposed: bool) -> Array:
                summed, kept = (left[rows], right[columns])[:: 1 if transposed else -1]
                M = weighted(slope, W)
                by_column = -2 * kept * blas.dgemm(1.0, M, summed * v[:, None], trans_a=transposed)
                by_offset = np.outer(times(M, v, transposed), offsets)
                return np.hstack([self.by_length_scale(values, by_column), by_offset])

            return base**self.degree, pullback

        return tile

    def diagonal(self, values: Array, X: Array) -> Array:
        return (np.square(self.scaled(values, X)).sum(axis=1) + values[self.n_scales :].sum()) ** self.degree


class Polynomial(Linear):
    """This kernel, `(offset + Linear)^degree`, gives polynomials of the inputs.

    Parameters
    ----------
    degree : int, default 2
        The highest power.
    offset : float, Fixed or Bounded, optional
        The larger it is, the more the lower powers count. It starts at 1.
    length_scale : float, Fixed, Bounded or a list of them, optional
        Where the search starts, in the columns' own units: one for all columns, or one for each.
    ard : bool, optional
        Whether each column has its own length scale. It has, unless a single value is given.
    columns : str, int or a list of them, optional
        The names or positions of the columns that the kernel sees. By default it sees all numeric ones.

    Examples
    --------
    >>> from hpsearch import GPRegressor, kernels, problems
    >>> kernel = kernels.Polynomial(3, ard=False)
    >>> list(GPRegressor(kernel).fit(*problems.example(n=30)).params_)
    ['length_scale', 'offset', 'noise_ratio']
    """

    def __init__(
        self,
        degree: int = 2,
        offset: Setting = None,
        length_scale: Settings = None,
        *,
        ard: bool | None = None,
        columns: ColumnSelection = None,
    ) -> None:
        super().__init__(length_scale, ard=ard, columns=columns)
        self.degree = degree
        self.offset = offset

    def prepare(self, inputs: Inputs) -> list[Parameter]:
        if not isinstance(self.degree, Real) or self.degree < 1 or self.degree % 1:
            raise InputError(f"degree must be a whole number of at least 1, but got {self.degree!r}.")
        offset = Parameter("offset", start=1.0, low=1e-4, high=1e4, spread=1.5)
        return [*super().prepare(inputs), configured(offset, self.offset)]
