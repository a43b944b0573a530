"""What every fitted GP offers, whatever approximation lies behind it."""

from abc import ABC, abstractmethod
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from hpsearch.gp.maps.base import InputMap
from hpsearch.gp.problem import Array

CHUNK_CELLS = 2**21  # of a cross-covariance, so that memory does not grow with the number of queries


class Predictive(ABC):
    """This is the distribution of the noise-free function at new points."""

    signal_variance: float
    noise_variance: float
    """A new measurement at a typical point adds this to the function's variance."""
    jitter = 0.0
    """This variance was added to the noise for the sake of the factorisation."""

    def noise_at(self, X: Array) -> Array:
        """Return what a new measurement at each row adds to the function's variance."""
        return np.full(len(X), self.noise_variance)

    @abstractmethod
    def moments(self, X: Array) -> tuple[Array, Array]:
        """Return the mean and the variance at each row."""

    def mean(self, X: Array) -> Array:
        return self.moments(X)[0]

    @abstractmethod
    def covariance(self, X: Array) -> Array: ...

    @abstractmethod
    def left_out(self) -> tuple[Array, Array]:
        """Return the mean and the variance at each training point, given only the others.

        Intervals are calibrated on these. NaN where a model scores only a sample of its rows, or
        where the other rows leave a coefficient of the mean open.
        """

    def left_out_at(self, points: NDArray[np.intp]) -> tuple[Array, Array]:
        """Return the same for chosen training points, whether or not they are in that sample."""
        mean, variance = self.left_out()
        return mean[points], variance[points]

    def cost(self, n_rows: int) -> int:
        """Return about how many kernel values one predicted mean takes, for a model of `n_rows` rows."""
        return n_rows

    def length_scales(self) -> dict[int, float]:
        """Return the length scales, by the position of each column that has one."""
        return {}


class Flat(Predictive):
    """This is the prediction for a target that never varies."""

    signal_variance = 0.0
    log_marginal_likelihood = np.inf

    def __init__(self, level: float, n_rows: int, noise_variance: float = 0.0) -> None:
        self.level, self.n_rows, self.noise_variance = level, n_rows, noise_variance

    def moments(self, X: Array) -> tuple[Array, Array]:
        return np.full(len(X), self.level), np.zeros(len(X))

    def covariance(self, X: Array) -> Array:
        return np.zeros((len(X), len(X)))

    def left_out(self) -> tuple[Array, Array]:
        return np.full(self.n_rows, self.level), np.zeros(self.n_rows)


class Mapped(Predictive):
    """This is a GP of the features that a map gives, asked about the table's own columns."""

    def __init__(self, gp: Predictive, input_map: InputMap, X: Array) -> None:
        """The length scales are read off at the rows of `X`."""
        self.gp, self.input_map, self.X = gp, input_map, X
        self.signal_variance, self.noise_variance = gp.signal_variance, gp.noise_variance

    def mean(self, X: Array) -> Array:
        return self.gp.mean(self.input_map.apply(X))

    def moments(self, X: Array) -> tuple[Array, Array]:
        return self.gp.moments(self.input_map.apply(X))

    def covariance(self, X: Array) -> Array:
        return self.gp.covariance(self.input_map.apply(X))

    def noise_at(self, X: Array) -> Array:
        return self.gp.noise_at(self.input_map.apply(X))

    def left_out(self) -> tuple[Array, Array]:
        return self.gp.left_out()

    def left_out_at(self, points: NDArray[np.intp]) -> tuple[Array, Array]:
        return self.gp.left_out_at(points)

    def cost(self, n_rows: int) -> int:
        return self.gp.cost(n_rows)

    def length_scales(self) -> dict[int, float]:
        by_feature = self.gp.length_scales()
        return self.input_map.length_scales(by_feature, self.X) if by_feature else {}


def chunks(X: Array, n_training: int) -> Iterator[Array]:
    size = max(256, CHUNK_CELLS // n_training)
    return (X[start : start + size] for start in range(0, len(X), size))
