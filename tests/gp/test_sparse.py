"""The sparse GP's mathematics, against dense formulas and finite differences."""

import tracemalloc

import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.stats import multivariate_normal

from hpsearch.gp import kernels
from hpsearch.gp.inference.exact.loss import ExactLoss
from hpsearch.gp.inference.sparse import statistics
from hpsearch.gp.inference.sparse.inducing import inducing_points
from hpsearch.gp.inference.sparse.loss import SparseLoss
from hpsearch.gp.inference.sparse.posterior import SparsePosterior
from hpsearch.gp.inference.sparse.statistics import SufficientStatistics
from hpsearch.gp.inputs import Inputs
from hpsearch.gp.linalg.gram import covariance
from hpsearch.gp.model import Model
from hpsearch.gp.objectives import LML, MAP
from hpsearch.gp.observations import observe

KERNELS = {
    "matern52": kernels.Matern52(),
    "matern12-iso": kernels.Matern12(ard=False),
    "rational": kernels.RationalQuadratic(),
    "sum": kernels.Matern32() + kernels.Linear(),
    "product": kernels.Periodic(columns=[0]) * kernels.Matern12(),
}


@pytest.fixture(autouse=True)
def several_chunks(monkeypatch):
    monkeypatch.setattr(statistics, "CHUNK_ROWS", 110)


def exact_loss(kernel=KERNELS["matern52"], objective=LML, n=150, known=False, **options):
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.uniform(size=(n, 2)), rng.integers(3, size=n)])
    y = np.sin(5 * X[:, 0]) + X[:, 1] * X[:, 2] + 0.2 * rng.standard_normal(n)
    rows, _ = observe(X, y, rng.uniform(0.01, 0.1, n) if known else None)
    inputs = Inputs.of(rows.X, rows.y, categorical=np.array([False, False, True]))
    return ExactLoss(Model.of(kernel, inputs, rows, **options), objective(), rows)


def bound_of(exact, Z):
    return SparseLoss(exact.model, exact.objective, exact.observations, Z)


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize(
    "options", [{}, {"known": True, "mean": "linear"}, {"signal_variance": 2.0, "mean": "zero"}]
)
def test_the_gradient_matches_finite_differences(kernel, options):
    exact = exact_loss(KERNELS[kernel], MAP, **options)
    loss = bound_of(exact, exact.observations.X[::7])
    theta = loss.start + np.random.default_rng(1).uniform(-0.5, 0.5, len(loss.start))
    central = (approx_fprime(theta, loss.value, 1e-5) + approx_fprime(theta, loss.value, -1e-5)) / 2
    np.testing.assert_allclose(loss.value_and_grad(theta)[1], central, rtol=1e-5, atol=1e-5)


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("known", [False, True])
def test_the_bound_tightens_until_it_is_the_exact_loss(kernel, known):
    exact = exact_loss(KERNELS[kernel], known=known)
    X, theta = exact.observations.X, exact.start
    bounds = [bound_of(exact, X[::step]).value(theta) for step in (16, 4, 2, 1)]
    assert (np.diff(bounds) < 0).all()
    value, gradient = exact.value_and_grad(theta)
    assert bounds[-1] == pytest.approx(value, abs=1e-7)
    np.testing.assert_allclose(bound_of(exact, X).value_and_grad(theta)[1], gradient, atol=1e-6)


def test_the_bound_and_the_posterior_match_the_dense_formulas():
    exact = exact_loss(known=True, mean="zero")
    model, rows, values = exact.model, exact.observations, exact.values_at(exact.start)
    Z, new, y = rows.X[::8], rows.X[:5] + np.array([0.03, 0.05, 0]), rows.y - model.mean.offset

    def k(A, B):
        return values[-1] * covariance(model.kernel, values[:-2], A, B)

    def q(A, B):
        return k(A, Z) @ np.linalg.solve(k(Z, Z), k(Z, B))

    noise = values[-2] * values[-1] + rows.noise
    C = q(rows.X, rows.X) + np.diag(noise)
    left_over = (k(rows.X, rows.X) - q(rows.X, rows.X)).diagonal()
    posterior = SparsePosterior(SufficientStatistics.of(model, values, Z, rows), rows)
    bound = multivariate_normal(cov=C).logpdf(y) - (left_over / noise).sum() / 2
    assert posterior.log_marginal_likelihood == pytest.approx(bound)
    gain = np.linalg.solve(C, q(rows.X, new)).T
    joint = k(new, new) - gain @ q(rows.X, new)
    np.testing.assert_allclose(posterior.moments(new), [gain @ y + model.mean.offset, joint.diagonal()])
    np.testing.assert_allclose(posterior.covariance(new), joint, atol=1e-9)


def test_leaving_a_row_out_matches_a_refit_without_it():
    exact = exact_loss(known=True, mean="linear")
    model, rows, values = exact.model, exact.observations, exact.values_at(exact.start)
    Z = rows.X[::8]
    mean, variance = SparsePosterior(SufficientStatistics.of(model, values, Z, rows), rows).left_out()
    for row in (0, 13, 149):
        others = rows.take(np.delete(np.arange(len(rows)), row))
        refit = SparsePosterior(SufficientStatistics.of(model, values, Z, others), others)
        np.testing.assert_allclose(np.ravel(refit.moments(rows.X[[row]])), [mean[row], variance[row]])


def test_memory_does_not_grow_with_the_rows():
    peaks = []
    for n in (1000, 10_000):
        exact = exact_loss(n=n)
        loss = bound_of(exact, exact.observations.X[:: n // 50])
        tracemalloc.start()
        loss.value_and_grad(loss.start)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.2 * peaks[0]


def test_inducing_points_reach_a_small_distant_cluster():
    rng = np.random.default_rng(0)
    X = np.vstack([rng.normal(0, 0.1, (700, 2)), rng.normal(20, 0.1, (3, 2))])
    model = Model.of(kernels.RBF([1.0, 1.0]), Inputs.of(X, X[:, 0]), observe(X, X[:, 0])[0])
    for seed in range(5):
        Z = inducing_points(model, model.values_of({}), X, 48, seed)
        assert len(np.unique(Z, axis=0)) == 48
        assert Z.max() > 10
