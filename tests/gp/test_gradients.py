"""Every gradient against finite differences, for every kernel, objective, mean and noise mode."""

import numpy as np
import pytest

from hpsearch.gp import kernels, objectives
from hpsearch.gp.inference.exact.loss import ExactLoss
from hpsearch.gp.inputs import Inputs
from hpsearch.gp.model import Model
from hpsearch.gp.noise import ConstantNoise
from hpsearch.gp.observations import observe

NOISE_MODES = ["learned", "fixed", "fixed signal", "both fixed", "per row", "replicates", "nugget"]


def make_loss(kernel, objective, mean, noise, n=23):
    rng = np.random.default_rng(1)
    X = np.column_stack([rng.normal(size=n), 100 * rng.uniform(size=n)])
    if kernel == "categorical":
        X = np.column_stack([rng.integers(6, size=n), rng.integers(9, size=n)]).astype(float)
    if noise == "replicates":
        X = np.vstack([X, X[:9]])
    y = 5 + np.sin(2 * X[:, 0]) + X[:, 1] / 50 + 0.2 * rng.normal(size=len(X))
    known = rng.uniform(0.01, 0.1, len(X)) if noise == "per row" else None
    fixed = {"fixed": 0.05, "both fixed": 0.05, "nugget": 0.0}.get(noise)
    observations, _ = observe(X, y, known, fixed)
    model = Model.of(
        kernels.make(kernel),
        Inputs.of(observations.X, observations.y),
        observations,
        mean=mean,
        noise=ConstantNoise(fixed, 0.01 if noise == "nugget" else None),
        signal_variance=2.0 if noise in ("fixed signal", "both fixed") else None,
    )
    return ExactLoss(model, objectives.make(objective), observations)


def assert_gradient_matches(loss, n_directions):
    rng = np.random.default_rng(2)
    theta = loss.start + 0.3 * rng.normal(size=len(loss.start))
    value, gradient = loss.value_and_grad(theta)
    assert np.isfinite(value)
    for direction in rng.normal(size=(n_directions, len(theta))):
        measured = (loss.value(theta + 1e-6 * direction) - loss.value(theta - 1e-6 * direction)) / 2e-6
        assert gradient @ direction == pytest.approx(measured, rel=1e-4, abs=1e-5)


@pytest.mark.parametrize("objective", objectives.BY_NAME)
@pytest.mark.parametrize("kernel", kernels.BY_NAME)
def test_gradient_in_every_mode(kernel, objective):
    for mean in ("zero", "constant", "linear"):
        for noise in NOISE_MODES:
            assert_gradient_matches(make_loss(kernel, objective, mean, noise), n_directions=2)


@pytest.mark.parametrize("objective", objectives.BY_NAME)
@pytest.mark.parametrize("kernel", ["matern52", "matern12", "additive+full"])
def test_gradient_across_many_tiles(kernel, objective):
    assert_gradient_matches(make_loss(kernel, objective, "constant", "learned", n=431), n_directions=1)


@pytest.mark.parametrize("noise", ["learned", "per row"])
def test_curvature_is_the_average_information(noise):
    loss = make_loss("matern32", "lml", "zero", noise, n=230)
    evaluation = loss.evaluate(loss.start)
    scale, r = evaluation.data.score.scale, loss.targets[:, -1]

    def covariance(theta):
        values = loss.values_at(theta[: len(loss.start)])
        lower = np.tril(loss.model.unit_covariance(values, loss.observations).matrix)
        return (lower + np.tril(lower, -1).T) * np.exp(theta[-1])

    theta = np.append(loss.start, np.log(scale)) if loss.model.profiled else loss.start
    Q = np.linalg.inv(covariance(theta))
    U = np.array([(covariance(theta + h) - covariance(theta - h)) @ Q @ r / 2e-6 for h in 1e-6 * np.eye(4)])
    H = U @ Q @ U.T / 2
    if loss.model.profiled:
        H = H[:-1, :-1] - np.outer(H[-1, :-1], H[-1, :-1]) / H[-1, -1]
    np.testing.assert_allclose(evaluation.derivatives()[1], H, rtol=1e-4)
