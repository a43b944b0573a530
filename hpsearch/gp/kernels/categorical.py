"""A kernel for inputs that are labels, not amounts."""

from collections.abc import Iterator

import numpy as np

from hpsearch.gp.inputs import ColumnSelection, Inputs
from hpsearch.gp.kernels.base import Kernel
from hpsearch.gp.kernels.pullback import Pullback, Tiles, pullback_of
from hpsearch.gp.kernels.radial import MAX_DECAY
from hpsearch.gp.parameters import Settings, configured
from hpsearch.gp.problem import Array, Parameter


class Categorical(Kernel):
    """This kernel takes any two categories of a column to be one unit apart.

    It is `exp(-sum_j [x_j != x_j'] / (2 length_scale_j^2))`. A category that training did not have is
    unlike all the others. A model adds this kernel for its text columns by itself.

    Parameters
    ----------
    length_scale : float, Fixed, Bounded or a list of them, optional
        The longer it is, the more alike the categories are.
    columns : str, int or a list of them, optional
        The names or positions of the columns that the kernel sees. By default it sees the text columns.

    Examples
    --------
    >>> from hpsearch import GPRegressor, kernels, problems
    >>> X, y = problems.example(n=30)
    >>> X["line"] = ["north", "south"] * 15
    >>> kernel = kernels.RBF(columns="time") * kernels.Categorical()
    >>> list(GPRegressor(kernel).fit(X, y).params_)
    ['length_scale[time]', 'length_scale[line]', 'noise_ratio']
    """

    def __init__(self, length_scale: Settings = None, *, columns: ColumnSelection = None) -> None:
        self.length_scale = length_scale
        self.columns = columns

    def prepare(self, inputs: Inputs) -> Iterator[Parameter]:
        unlabelled = self.columns is None and not inputs.categorical.any()
        chosen = inputs.positions(self.columns, categorical=not unlabelled)
        self.positions = inputs.varying(chosen)
        settings = inputs.per_column(self.length_scale, chosen)
        start = max(1.0, 0.5 * len(inputs.names) ** 0.5)
        for j in self.positions:
            name = inputs.names[j]
            default = Parameter(
                f"length_scale[{name}]",
                start,
                0.2,
                1000 * start,
                1.65 * start,
                role="length_scale",
                owner=name,
            )
            yield configured(default, settings[j])

    def tiles(self, values: Array, A: Array, B: Array | None) -> Tiles:
        other = A if B is None else B

        def tile(rows: slice, columns: slice) -> tuple[Array, Pullback]:
            def distances() -> Iterator[Array]:
                for j, scale in zip(self.positions, values, strict=True):
                    yield (A[rows, j] != other[columns, j, None]).T / scale**2

            total = sum(distances(), np.zeros((len(A[rows]), len(other[columns])), order="F"))
            matrix = np.exp(-np.minimum(total / 2, MAX_DECAY))
            return matrix, pullback_of(lambda: (matrix * distance for distance in distances()))

        return tile

    def length_scales(self, values: Array) -> dict[int, float]:
        return dict(zip(self.positions, values.tolist(), strict=True))
