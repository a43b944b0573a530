"""One part of each kind, and an estimator, as a user would write them."""

import numpy as np

import hpsearch


class Cauchy(hpsearch.kernels.Stationary):
    def profile(self, s):
        k = 1 / (1 + s)
        return k, 2 * k**2


class Squashed(hpsearch.maps.InputMap):
    """Each numeric column is standardised, and its tails are drawn in."""

    def __init__(self, width=3.0):
        self.width = width

    def prepare(self, inputs):
        self.numeric = inputs.varying(inputs.positions(None))
        self.centre, self.unit = inputs.centre[self.numeric], self.width * inputs.deviation[self.numeric]

    def transform(self, X):
        X[:, self.numeric] = np.tanh((X[:, self.numeric] - self.centre) / self.unit)
        return X


class Rising(hpsearch.noise.Noise):
    """The variance is a power of a function of the first input. Its one parameter is positive."""

    def prepare(self, inputs):
        self.centre, self.unit = inputs.centre[0], inputs.deviation[0]
        return [hpsearch.noise.Parameter("rise", 0.5, 0.01, 5.0, median=0.5)]

    def log_shape(self, values, X):
        shape = values[0] * np.tanh((X[:, 0] - self.centre) / self.unit)
        return shape, np.array([shape])


class Arcsinh(hpsearch.warps.Warp):
    forward, inverse = np.arcsinh, np.sinh

    def slope(self, y):
        return (1 + y**2) ** -0.5


class Laboratory(hpsearch.GPRegressor):
    def doubled(self, X):
        return 2 * self.predict(X)
