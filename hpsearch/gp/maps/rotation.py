"""Given directions in place of the inputs."""

import numpy as np

from hpsearch.gp.maps.base import InputMap
from hpsearch.gp.parameters import Array


class Rotation(InputMap):
    """The features are `(X - centre) @ matrix`."""

    def __init__(self, centre: Array, matrix: Array) -> None:
        self.centre = centre
        self.matrix = matrix

    def transform(self, X: Array) -> Array:
        return (X - self.centre) @ self.matrix

    def length_scales(self, by_feature: dict[int, float], X: Array) -> dict[int, float]:
        rates = np.linalg.norm(self.matrix[:, list(by_feature)] / list(by_feature.values()), axis=1)
        return {j: float(1 / rates[j]) for j in np.flatnonzero(rates).tolist()}
