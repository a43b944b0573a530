"""Noise that changes with the inputs."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from hpsearch.gp.inputs import ColumnSelection, Inputs
from hpsearch.gp.noise.base import Noise
from hpsearch.gp.parameters import Array, Parameter

MAX_WEIGHT = 8.0
SLOPE_SPREAD = 0.7
BEND_SPREAD = 0.4
MAX_LEVELS = 12


class VaryingNoise(Noise):
    """The logarithm of the variance is a parabola in each input, plus a level for each category.

    An input counts by its rank among the training rows, so its scale does not matter, and beyond their
    range the noise stays as it is at the edge. Only the 12 commonest categories of a column have a level.

    Parameters
    ----------
    columns : str, int or list of them, optional
        The inputs on which the noise depends; by default all. One text column gives noise by group.

    Examples
    --------
    >>> import hpsearch
    >>> model = hpsearch.GPRegressor(noise=hpsearch.noise.VaryingNoise("time"))
    >>> [name for name in model.fit(*hpsearch.problems.example(n=30)).params_ if "noise" in name]
    ['noise_slope[time]', 'noise_bend[time]', 'noise_ratio']
    """

    def __init__(self, columns: ColumnSelection = None) -> None:
        self.columns = columns

    def prepare(self, inputs: Inputs) -> Iterator[Parameter]:
        chosen = inputs.positions(
            list(inputs.names) if self.columns is None else self.columns, categorical=True
        )
        self.knots: dict[int, Array] = {}
        """A numeric column has two rows here: some of its values, and their standardised ranks."""
        self.levels: dict[int, Array] = {}
        for j in inputs.varying(chosen):
            if not inputs.categorical[j]:
                self.knots[j] = inputs.ranks(j)
                slope = Parameter.real(f"noise_slope[{inputs.names[j]}]", MAX_WEIGHT, SLOPE_SPREAD)
                yield replace(slope, role="noise_slope", owner=inputs.names[j])
                if self.knots[j].shape[1] > 2:
                    yield Parameter.real(f"noise_bend[{inputs.names[j]}]", MAX_WEIGHT, BEND_SPREAD)
        for j in inputs.varying(chosen):
            if inputs.categorical[j]:
                codes, counts = np.unique(inputs.X[:, j], return_counts=True)
                self.levels[j] = np.sort(codes[np.argsort(-counts, kind="stable")[:MAX_LEVELS]])
                for code in self.levels[j]:
                    yield Parameter.real(f"noise_level[{inputs.names[j]}][{code + 1:.0f}]", MAX_WEIGHT)

    def log_shape(self, values: Array, X: Array) -> tuple[Array, Array]:
        basis = []
        for j, (knots, ranks) in self.knots.items():
            basis.append(rank := np.interp(X[:, j], knots, ranks))
            if len(knots) > 2:
                basis.append(rank**2 - 1)
        for j, codes in self.levels.items():
            basis += list(X[:, j] == codes[:, None])
        slopes = np.array(basis, dtype=float)
        return values @ slopes, slopes
