"""Main effects and all their interactions, at two parameters an input."""

from collections.abc import Iterator
from functools import cache

import numpy as np

from hpsearch.gp.inputs import ColumnSelection, Inputs
from hpsearch.gp.kernels.base import Kernel
from hpsearch.gp.kernels.pullback import Pullback, Tiles
from hpsearch.gp.kernels.radial import Matern52
from hpsearch.gp.kernels.stationary import Stationary
from hpsearch.gp.parameters import Array, Parameter

LENGTH_IN_DEVIATIONS = 3.0
WEIGHT_SPREAD = 2.5
CATEGORY_RATE = 1e3  # puts any two codes too far apart to be correlated


class ANOVA(Kernel):
    """`prod_j (1 + weight_j k_j) - 1`: a term for each input, for each pair of them, and so on.

    Small weights leave a sum of main effects, and large ones a product, so the data decides how much the
    inputs interact. It takes categories too.

    Parameters
    ----------
    shape : Stationary, optional
        The kernel `k_j` of each input, which must have no parameter but its length scale. By default
        `Matern52()`.
    ard : bool, default True
        Whether each input has its own length scale, or all share one in their standard deviations.
    total_weight : float, default 0.3
        The sum of the weights at the start of a search, and at the centre of the prior.
    columns : str, int or list of them, optional
        The columns that it sees; by default all.

    Examples
    --------
    >>> import hpsearch
    >>> model = hpsearch.GPRegressor(hpsearch.kernels.ANOVA()).fit(*hpsearch.problems.example(n=40))
    >>> "weight[time]" in model.params_
    True
    """

    def __init__(
        self,
        shape: Stationary | None = None,
        *,
        ard: bool = True,
        total_weight: float = 0.3,
        columns: ColumnSelection = None,
    ) -> None:
        self.shape = shape
        self.ard = ard
        self.total_weight = total_weight
        self.columns = columns

    def names_its_columns(self) -> bool:
        return True

    def prepare(self, inputs: Inputs) -> Iterator[Parameter]:
        chosen = (
            range(len(inputs.names))
            if self.columns is None
            else inputs.positions(self.columns, categorical=True)
        )
        self.positions = inputs.varying(list(chosen))
        self.n_matrices = 4 * len(self.positions)
        categorical = inputs.categorical[self.positions]
        self.units = np.where(categorical, 1 / CATEGORY_RATE, inputs.deviation[self.positions])
        # Between two levels a length scale would only say again what the weight says.
        self.scaled = np.flatnonzero(
            ~categorical & (inputs.has_curvature[self.positions] | (not self.ard))
        ).tolist()
        start = self.total_weight / max(len(self.positions), 1)
        for j in self.positions:
            yield Parameter(f"weight[{inputs.names[j]}]", start, 1e-7, 1e3, start, WEIGHT_SPREAD)
        for k in self.scaled if self.ard else self.scaled[:1]:
            owner, unit = (inputs.names[self.positions[k]], float(self.units[k])) if self.ard else ("", 1.0)
            name, start = f"length_scale[{owner}]" if owner else "length_scale", LENGTH_IN_DEVIATIONS * unit
            yield Parameter(
                name,
                start,
                0.05 * unit,
                100 * unit,
                start,
                probes=(0.2, 3.0),
                role="length_scale",
                owner=owner,
            )

    def diagonal(self, values: Array, X: Array) -> Array:
        return np.full(len(X), np.expm1(np.log1p(values[: len(self.positions)]).sum()))

    def length_scales(self, values: Array) -> dict[int, float]:
        """Return those of a product kernel with the same mean squared slope in each input."""
        weights = values[: len(self.positions)]
        shares = weights / (1 + weights) / -np.expm1(-np.log1p(weights).sum())
        scales = np.where(self.units == 1 / CATEGORY_RATE, 1.0, self._scales(values))
        return dict(zip(self.positions, (scales / np.sqrt(shares)).tolist(), strict=True))

    def tiles(self, values: Array, A: Array, B: Array | None) -> Tiles:
        shape, weights = self.shape or Matern52(), values[: len(self.positions), None, None]
        rates = shape.stretch**0.5 / self._scales(values)
        a = ((A[:, self.positions] - A[0, self.positions]) * rates).T
        b = a if B is None else ((B[:, self.positions] - A[0, self.positions]) * rates).T

        def tile(rows: slice, columns: slice) -> tuple[Array, Pullback]:
            # By input, column and row, so that the transposed result is in Fortran order.
            s = b[:, columns, None] - a[:, None, rows]
            np.minimum(np.square(s, out=s), shape.negligible / 2, out=s)
            k, slope = shape.profile(s.copy())[:2]
            terms = weights * k
            factors = terms + 1
            product = factors.prod(axis=0)

            @cache
            def derivatives() -> Array:
                others = np.divide(product, factors, out=factors)
                by_scale = (np.multiply(s, slope, out=s) * others * weights)[self.scaled]
                by_scale = by_scale if self.ard or not self.scaled else by_scale.sum(axis=0, keepdims=True)
                return np.concatenate([np.multiply(terms, others, out=terms), by_scale])

            def pullback(W: Array | None, v: Array, transposed: bool) -> Array:
                D = derivatives()
                if W is None:
                    return (D @ v if transposed else v @ D).T
                return (
                    np.einsum("pcr,cr->cp", D, W.T * v)
                    if transposed
                    else np.einsum("pcr,cr->rp", D, (W * v).T)
                )

            return (product - 1).T, pullback

        return tile

    def _scales(self, values: Array) -> Array:
        scales = self.units.copy()
        scales[self.scaled] = values[len(self.positions) :] * (1.0 if self.ard else scales[self.scaled])
        return scales
