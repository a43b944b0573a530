"""A kernel for inputs whose effect repeats."""

from collections.abc import Iterator

import numpy as np

from hpsearch.gp.inputs import ColumnSelection, Inputs
from hpsearch.gp.kernels.base import Kernel
from hpsearch.gp.kernels.pullback import Pullback, Tiles, differences, pullback_of
from hpsearch.gp.kernels.radial import MAX_DECAY
from hpsearch.gp.parameters import Settings, configured
from hpsearch.gp.problem import Array, Parameter

PERIODOGRAM_ROWS = 600


class Periodic(Kernel):
    """This kernel suits inputs whose effect repeats.

    It is `exp(-2 sum_j sin^2(pi (x_j - x_j') / period_j) / length_scale_j^2)`. Each column has a factor of
    its own, because the sine of a joint distance is not positive semi-definite.

    Parameters
    ----------
    length_scale : float, Fixed, Bounded or a list of them, optional
        How smooth the function is within one period. It has no unit.
    period : float, Fixed, Bounded or a list of them, optional
        The period, in the column's units. By default it starts at the strongest one in the target.
    columns : str, int or a list of them, optional
        The names or positions of the columns that the kernel sees. By default it sees all numeric ones.

    Examples
    --------
    >>> import numpy as np
    >>> from hpsearch import GPRegressor, kernels
    >>> x = np.linspace(0, 20, 50)
    >>> model = GPRegressor(kernels.Periodic()).fit(x[:, None], np.sin(2 * np.pi * x / 3))
    >>> round(model.params_["period[x0]"], 2)
    3.0
    """

    def __init__(
        self, length_scale: Settings = None, period: Settings = None, *, columns: ColumnSelection = None
    ):
        self.length_scale = length_scale
        self.period = period
        self.columns = columns

    def prepare(self, inputs: Inputs) -> Iterator[Parameter]:
        chosen = inputs.positions(self.columns)
        self.positions = inputs.varying(chosen)
        scales, periods = inputs.per_column(self.length_scale, chosen), inputs.per_column(self.period, chosen)
        for j in self.positions:
            name, extent = inputs.names[j], inputs.extent[j]
            guess = _strongest_period(inputs, j)
            yield configured(Parameter(f"periodic_length_scale[{name}]", 1.5, 0.02, 1e3, 1.5), scales[j])
            yield configured(
                Parameter(f"period[{name}]", guess, inputs.gap[j], 10 * extent, guess), periods[j]
            )

    def tiles(self, values: Array, A: Array, B: Array | None) -> Tiles:
        other = A if B is None else B
        factors = list(zip(self.positions, values[::2], values[1::2], strict=True))

        def tile(rows: slice, columns: slice) -> tuple[Array, Pullback]:
            def angles() -> Iterator[tuple[Array, float]]:
                for j, scale, period in factors:
                    yield differences(A[rows, j], other[columns, j]) * (np.pi / period), 2 / scale**2

            decay = np.zeros((len(A[rows]), len(other[columns])), order="F")
            for angle, rate in angles():
                decay += rate * np.sin(angle) ** 2
            matrix = np.exp(-np.minimum(decay, MAX_DECAY))

            def derivatives() -> Iterator[Array]:
                for angle, rate in angles():
                    yield matrix * (2 * rate * np.sin(angle) ** 2)
                    yield matrix * (rate * angle * np.sin(2 * angle))

            return matrix, pullback_of(derivatives)

        return tile

    def length_scales(self, values: Array) -> dict[int, float]:
        """Return the length scales of the RBF kernel that it resembles at short distances."""
        return dict(zip(self.positions, (values[::2] * values[1::2] / (2 * np.pi)).tolist(), strict=True))


def _strongest_period(inputs: Inputs, j: int) -> float:
    """Return the peak of the periodogram once a trend is removed: a search from elsewhere rarely finds it."""
    first = np.argsort(inputs.X[:, j], kind="stable")[:PERIODOGRAM_ROWS]
    x, y = inputs.X[first, j], inputs.y[first]
    span, n_distinct = np.ptp(x), len(np.unique(x))
    if n_distinct < 6:
        return float(2 * inputs.extent[j])
    x = (x - x[0]) / span
    wiggle = y - np.polynomial.Polynomial.fit(x, y, deg=2)(x)
    cycles = np.arange(1, (n_distinct - 1) / 2, 0.1)
    power = np.abs(np.exp(2j * np.pi * np.outer(cycles, x)) @ wiggle)
    return float(span / cycles[power.argmax()])
