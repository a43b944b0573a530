"""Every warp against finite differences and Monte Carlo."""

import numpy as np
import pytest

from hpsearch import GPRegressor, InputError, warps
from tests.own_parts import Arcsinh

WARPS = [*warps.BY_NAME.values(), warps.Power(0.25), warps.Power(2.0), Arcsinh()]
pytestmark = pytest.mark.parametrize("warp", WARPS, ids=repr)

X = np.linspace(0, 1, 30)[:, None]
y = np.exp(1.5 + np.sin(4 * X[:, 0]) / 2 + 0.1 * np.random.default_rng(0).normal(size=30))
NEW = np.array([[0.3], [0.31], [1.05], [1.1]])


def test_the_inverse_and_the_slope_belong_to_the_warp(warp):
    np.testing.assert_allclose(warp.inverse(warp.forward(y)), y)
    np.testing.assert_allclose(warp.slope(y), (warp.forward(y + 1e-6) - warp.forward(y - 1e-6)) / 2e-6, 1e-6)
    assert np.isfinite(warp.inverse(np.array([-50.0, 0.0, 50.0]))).all()


def test_the_moments_are_those_of_draws(warp):
    mean, joint = np.array([1.5, 2.0]), np.array([[0.09, 0.04], [0.04, 0.06]])
    draws = warp.inverse(np.random.default_rng(0).multivariate_normal(mean, joint, 400_000))
    expectation = warp.expectation(mean, joint.diagonal())
    deviation = warp.deviation(mean, joint.diagonal(), expectation)
    tolerance = 0.01 if type(warp) in (warps.Warp, warps.Log) else 0.07  # the others keep the correlations
    np.testing.assert_allclose(expectation, draws.mean(axis=0), rtol=0.004)
    np.testing.assert_allclose(deviation, draws.std(axis=0), rtol=0.01)
    np.testing.assert_allclose(
        warp.covariance(joint, expectation, deviation), np.cov(draws.T), rtol=tolerance
    )


def test_a_model_predicts_what_a_model_of_the_warped_target_draws(warp):
    model = GPRegressor(target_transform=warp, outliers="keep").fit(X, y)
    inner = GPRegressor(outliers="keep").fit(X, warp.forward(y))
    draws = warp.inverse(inner.sample_y(NEW, 200_000))
    mean, std = model.predict(NEW, return_std=True)
    is_cut_off = (draws == 0).mean(axis=1) > 0.01  # quadrature is rough across the kink of a power at zero
    assert (abs(mean / draws.mean(axis=1) - 1) < np.where(is_cut_off, 0.02, 0.005)).all()
    assert (abs(std / draws.std(axis=1) - 1) < np.where(is_cut_off, 0.05, 0.02)).all()
    lower, median, upper = warp.forward(model.predict_quantiles(NEW[:2]).T)
    np.testing.assert_allclose([median, (lower + upper) / 2], [inner.predict(NEW[:2])] * 2)
    np.testing.assert_allclose(upper - lower, np.ptp(inner.predict_interval(NEW[:2]), axis=0), rtol=0.25)


def test_the_density_is_in_the_targets_own_units(warp):
    grid = np.linspace(0.01, 30, 3000)
    model = GPRegressor(target_transform=warp, outliers="keep").fit(X, y)
    density = np.exp(model.log_density(np.full((len(grid), 1), 0.3), grid)) * (grid[1] - grid[0])
    assert density.sum() == pytest.approx(1, abs=1e-3)
    assert density @ grid == pytest.approx(model.predict([[0.3]])[0], rel=1e-3)


def test_a_target_without_an_image_is_refused_by_its_row(warp):
    model, negative = GPRegressor(target_transform=warp, outliers="keep"), np.append(y[:-1], -1.0)
    if isinstance(warp, warps.Log | warps.Power):
        with pytest.raises(InputError, match="needs a positive target, but row 29 has -1"):
            model.fit(X, negative)
    else:
        assert np.isfinite(model.fit(X, negative).predict(NEW)).all()
