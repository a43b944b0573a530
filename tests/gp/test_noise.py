"""Noise that varies, against finite differences, dense formulas and a planted truth."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import multivariate_normal, rankdata, zscore
from sklearn.gaussian_process.kernels import Matern

from hpsearch import GPRegressor, InputError, inference, kernels, noise, objectives
from hpsearch.gp.inference.exact.loss import ExactLoss
from hpsearch.gp.inference.local.loss import LocalLoss
from hpsearch.gp.inference.sparse.loss import SparseLoss
from hpsearch.gp.inputs import Inputs
from hpsearch.gp.linalg.gram import symmetric
from hpsearch.gp.model import Model
from hpsearch.gp.observations import observe
from tests.own_parts import Rising

BLOCKS = [np.arange(20), np.arange(10, 30)]
ROWS = ["distinct", "replicates", "known"]


def loss_of(kind, objective, rows, shape=noise.VaryingNoise):
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.uniform(size=(30, 2)), np.arange(30) % 3])
    X = np.vstack([X, X[:12], X[:4]]) if rows == "replicates" else X
    y = np.sin(4 * X[:, 0]) + X[:, 2] / 3 + (0.05 + 0.3 * X[:, 1]) * rng.normal(size=len(X))
    settings, _ = observe(X, y, rng.uniform(0.01, 0.1, len(X)) if rows == "known" else None)
    inputs = Inputs.of(settings.X, settings.y, categorical=np.arange(3) == 2)
    given = (
        Model.of(kernels.Matern52(), inputs, settings, noise=shape()),
        objectives.make(objective),
        settings,
    )
    if kind == "exact":
        return ExactLoss(*given)
    return LocalLoss(*given, BLOCKS) if kind == "local" else SparseLoss(*given, settings.X[::3])


def off_start(loss):
    return loss.start + np.random.default_rng(1).uniform(-0.5, 0.5, len(loss.start))


def slopes(function, theta):
    return np.array([(function(theta + h) - function(theta - h)) / 2e-5 for h in 1e-5 * np.eye(len(theta))])


@pytest.mark.parametrize("shape", [noise.VaryingNoise, Rising])
@pytest.mark.parametrize("rows", ROWS)
@pytest.mark.parametrize(
    ("kind", "objective"),
    [(kind, name) for kind in ("exact", "local") for name in objectives.BY_NAME]
    + [("sparse", "map"), ("sparse", "lml")],
)
def test_the_gradient_matches_finite_differences_and_the_curvature_is_valid(kind, objective, rows, shape):
    loss = loss_of(kind, objective, rows, shape)
    gradient, curvature = loss.evaluate(theta := off_start(loss)).derivatives()
    np.testing.assert_allclose(gradient, slopes(loss.value, theta), rtol=1e-5, atol=1e-6)
    if curvature is not None:
        np.testing.assert_allclose(curvature, curvature.T, atol=1e-10)
        assert np.linalg.eigvalsh(curvature).min() > -1e-9


def information_of_means(loss, theta):
    """Return the average information, from finite differences of the covariance."""
    model, rows, size = loss.model, loss.observations, len(theta)

    def covariance(point):  # whose last coordinate is the signal variance, searched or not
        unit = model.unit_covariance(loss.values_at(point[:size]), rows).matrix
        return symmetric(unit) * np.exp(point[-1])

    point = np.append(theta, np.log(loss.evaluate(theta).data.score.scale)) if model.profiled else theta
    Q = np.linalg.inv(covariance(point))
    residual = rows.y - (Q @ rows.y).sum() / Q.sum()
    U = slopes(covariance, point) @ Q @ residual
    H = U @ Q @ U.T / 2
    return H[:-1, :-1] - np.outer(H[-1, :-1], H[-1, :-1]) / H[-1, -1] if model.profiled else H


def information_of_scatter(loss, theta):
    """Each degree of freedom within a setting tells 1/2 about the logarithm of its variance."""
    rows = loss.observations

    def log_variance(point):
        values = loss.values_at(point)
        values[[p.role == "noise_ratio" for p in loss.model.parameters]] = 0.0
        return np.log(loss.model.measurement_noise(values, rows, rows.X))

    if rows.counts is None:
        return 0.0
    U = slopes(log_variance, theta)
    return (U * (rows.counts - 1)) @ U.T / 2


@pytest.mark.parametrize("rows", ROWS)
@pytest.mark.parametrize("kind", ["exact", "local"])
def test_the_curvature_is_the_information_of_the_means_and_of_the_scatter(kind, rows):
    loss = loss_of(kind, "lml", rows)
    theta = off_start(loss)
    expected = sum(information_of_means(part, theta) for part in getattr(loss, "parts", [loss]))
    expected += information_of_scatter(loss, theta)
    np.testing.assert_allclose(loss.evaluate(theta).derivatives()[1], expected, rtol=1e-4, atol=1e-7)


SETTINGS = np.random.default_rng(0).uniform(size=16)
GIVEN = {"noise_slope[x0]": 0.8, "noise_bend[x0]": -0.3, "noise_ratio": 0.02, "replicate_noise": 1.7}


def dense(x, y, new, given):
    """Return the covariance of the rows, theirs with the new ones, and that of the new ones, by hand."""
    distinct, setting = np.unique(x, return_inverse=True)

    def shape(points):
        rank = np.interp(points, distinct, zscore(rankdata(distinct)))
        return np.exp(given["noise_slope[x0]"] * rank + given["noise_bend[x0]"] * (rank**2 - 1))

    means = pd.Series(y).groupby(setting).transform("mean")
    within = given["replicate_noise"] * ((y - means) ** 2).sum() / max(len(x) - len(distinct), 1)
    k, between = 2.0 * Matern(0.4, nu=2.5), 2.0 * given["noise_ratio"]
    K = k(x[:, None]) + shape(x) * (between * (x[:, None] == x) + within * np.eye(len(x)))
    return K, k(new[:, None], x[:, None]), k(new[:, None]) + np.diag((between + within) * shape(new))


def kept_as_given(x, y, given, **options):
    given = {name: value for name, value in given.items() if len(x) > 16 or name != "replicate_noise"}
    options |= {"objective": "lml", "mean": "zero", "normalize": False, "signal_variance": 2.0}
    model = GPRegressor(kernels.Matern52([0.4]), noise="varying", sampler=None, start_from=given, **options)
    return model.fit(x[:, None], y)


def measured(n_repeats):
    x = np.concatenate([SETTINGS, *[SETTINGS[:9]] * n_repeats])
    return x, np.sin(5 * x) + 0.2 * np.random.default_rng(1).normal(size=len(x))


@pytest.mark.parametrize("kind", ["exact", "sparse", "local"])
@pytest.mark.parametrize("n_repeats", [0, 2])
def test_predictions_match_the_dense_formulas(kind, n_repeats):
    (x, y), new = measured(n_repeats), np.array([-0.5, 0.13, 0.5, 0.52, 1.4])
    K, cross, prior = dense(x, y, new, GIVEN)
    mean, joint = kept_as_given(x, y, GIVEN, inference=kind).predict(new[:, None], return_cov=True)
    np.testing.assert_allclose(mean, cross @ np.linalg.solve(K, y), atol=1e-6)
    np.testing.assert_allclose(joint, prior - cross @ np.linalg.solve(K, cross.T), atol=1e-6)


@pytest.mark.parametrize("n_repeats", [0, 2])
def test_the_objective_is_the_density_of_all_the_rows_but_for_a_constant(n_repeats):
    x, y = measured(n_repeats)
    gaps = [
        kept_as_given(x, y, given).objective_value_
        + multivariate_normal(cov=dense(x, y, x, given)[0]).logpdf(y)
        for given in (GIVEN, dict(zip(GIVEN, [-0.4, 0.2, 0.1, 0.6], strict=True)))
    ]
    assert gaps[0] == pytest.approx(gaps[1], abs=1e-8)


@pytest.mark.parametrize("kind", ["exact", inference.Sparse(25), inference.Local(60, neighbourhood_size=100)])
@pytest.mark.parametrize("n_repeats", [1, 3])
def test_a_planted_noise_is_recovered(kind, n_repeats):
    def deviation(X):
        return 0.05 * np.exp(2 * X["a"]) * np.where(X["site"] == "far", 2.0, 1.0)

    rng = np.random.default_rng(0)
    X = pd.DataFrame({"a": rng.uniform(size=360 // n_repeats)}).assign(
        site=["near", "far"] * (180 // n_repeats)
    )
    X = pd.concat([X] * n_repeats, ignore_index=True)
    y = np.sin(4 * X["a"]) + deviation(X) * rng.normal(size=360)
    model = GPRegressor(inference=kind, noise="varying", outliers="keep").fit(X, y)
    new = pd.DataFrame({"a": [0.15, 0.5, 0.85] * 2, "site": ["near"] * 3 + ["far"] * 3})
    total, latent = (model.predict(new, return_std=True, latent=latent)[1] for latent in (False, True))
    np.testing.assert_allclose(np.sqrt(total**2 - latent**2), deviation(new), rtol=0.25)


def test_a_noise_that_varies_cannot_also_be_fixed():
    x, y = measured(0)
    with pytest.raises(InputError, match="A nugget fixes the noise"):
        GPRegressor(noise="varying", nugget=0.1).fit(x[:, None], y)
    with pytest.raises(InputError, match="no one variance to set"):
        kept_as_given(x, y, GIVEN).update(params={"noise_variance": 0.1})
