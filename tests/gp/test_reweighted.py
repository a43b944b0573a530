"""Heavy tails and censoring, against a textbook GP and a general optimiser."""

import numpy as np
from scipy.optimize import minimize
from sklearn.gaussian_process.kernels import Matern

from hpsearch import GPRegressor
from hpsearch.gp.inference.exact.reweighted import DEGREES_OF_FREEDOM, Censored, HeavyTails

X = np.linspace(0, 1, 40)[:, None]
TRUTH = np.sin(7 * X[:, 0])
y = TRUTH + np.random.default_rng(0).normal(0, 0.05, 40)


def fitted(inference, values):
    """Return a model about zero, with its covariance of the function and its noise variance."""
    model = GPRegressor(inference=inference, mean="zero", normalize=False, outliers="keep").fit(X, values)
    K = model.signal_variance_ * Matern(model.length_scales_, nu=2.5)(X)
    return model, K, model.noise_variance_


def error(model, truth=TRUTH):
    return np.sqrt(np.mean((model.predict(X) - truth) ** 2))


def test_heavy_tails_give_each_row_the_noise_that_its_residual_asks_for():
    wild = y + np.bincount([5, 17, 30], [1.0, -1.5, 1.2], 40)
    model, K, noise = fitted(HeavyTails(), wild)
    C, extra = K + noise * np.eye(40), np.zeros(40)
    for i in range(40):
        rest = np.arange(40) != i
        weights = np.linalg.solve(C[rest][:, rest], C[rest, i])
        excess = (wild[i] - weights @ wild[rest]) ** 2 - (C[i, i] - weights @ C[rest, i])
        extra[i] = max(excess, 0) / (DEGREES_OF_FREEDOM + 1)
    np.testing.assert_allclose(model.predict(X), K @ np.linalg.solve(C + np.diag(extra), wild), atol=1e-6)
    assert error(model) < 0.7 * error(fitted("exact", wild)[0])


def test_censoring_finds_the_likeliest_values_beyond_the_limits():
    cut = y.clip(-0.4, 0.8)
    model, K, noise = fitted(Censored(-0.4, 0.8), cut)
    P = np.linalg.inv(K + noise * np.eye(40))
    bounds = [(None if value == -0.4 else value, None if value == 0.8 else value) for value in cut]
    best = minimize(lambda z: (z @ P @ z / 2, P @ z), cut, jac=True, bounds=bounds, tol=1e-14).x
    np.testing.assert_allclose(model.predict(X), K @ P @ best, atol=2e-3)
    assert error(model) < 0.5 * error(fitted("exact", cut)[0])


def test_censoring_changes_nothing_where_no_row_is_at_a_limit():
    np.testing.assert_allclose(
        fitted(Censored(-9, 9), y)[0].predict(X), fitted("exact", y)[0].predict(X), atol=2e-3
    )
