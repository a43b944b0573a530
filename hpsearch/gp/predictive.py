"""What every fitted GP offers, whatever approximation lies behind it."""

from abc import ABC, abstractmethod
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from hpsearch.gp.problem import Array

CHUNK_CELLS = 2**21  # of a cross-covariance, so that memory does not grow with the number of queries


class Predictive(ABC):
    """The distribution of the noise-free function at new points."""

    signal_variance: float
    noise_variance: float
    """What a new measurement adds to the function's variance."""

    @abstractmethod
    def moments(self, X: Array) -> tuple[Array, Array]:
        """The mean and the variance at each row."""

    def mean(self, X: Array) -> Array:
        return self.moments(X)[0]

    @abstractmethod
    def covariance(self, X: Array) -> Array: ...

    @abstractmethod
    def left_out(self) -> tuple[Array, Array]:
        """The mean and the variance at each training point, given only the others.

        Intervals are calibrated on these. NaN where a model scores only a sample of its rows, or
        where the other rows leave a coefficient of the mean open.
        """

    def left_out_at(self, points: NDArray[np.intp]) -> tuple[Array, Array]:
        """The same for chosen training points, whether or not they are in that sample."""
        mean, variance = self.left_out()
        return mean[points], variance[points]

    def cost(self, n_rows: int) -> int:
        """The kernel values behind one predicted mean, about, for a model of `n_rows` rows."""
        return n_rows

    def length_scales(self) -> dict[int, float]:
        """By the position of each column that has one."""
        return {}


class Flat(Predictive):
    """The prediction for a target that never varies."""

    signal_variance = noise_variance = 0.0

    def __init__(self, level: float, n_rows: int) -> None:
        self.level, self.n_rows = level, n_rows

    def moments(self, X: Array) -> tuple[Array, Array]:
        return np.full(len(X), self.level), np.zeros(len(X))

    def covariance(self, X: Array) -> Array:
        return np.zeros((len(X), len(X)))

    def left_out(self) -> tuple[Array, Array]:
        return np.full(self.n_rows, self.level), np.zeros(self.n_rows)


def chunks(X: Array, n_training: int) -> Iterator[Array]:
    size = max(256, CHUNK_CELLS // n_training)
    return (X[start : start + size] for start in range(0, len(X), size))
