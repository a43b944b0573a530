"""Forecasts against SciPy's distributions, and their calibration against residuals of a known kind."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from hpsearch.gp.calibration import Calibration
from hpsearch.gp.forecast import Component, Forecast
from hpsearch.gp.warps import Log, Warp

MEAN, STD, LEVELS = np.array([1.0, 2.0]), np.array([0.2, 0.4]), np.array([0.025, 0.3, 0.5, 0.9])
NO_TEXT = np.zeros(2, bool)


def component(warp, mean=MEAN, std=STD, weight=1.0):
    return Component(warp, mean, std, std**2, np.full(len(mean), -np.inf), np.full(len(mean), np.inf), weight)


def forecast(*components, **limits):
    return Forecast(np.zeros((len(components[0].mean), 1)), components, **limits)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (forecast(component(Warp())), stats.norm(MEAN, STD)),
        (forecast(component(Log())), stats.lognorm(STD, scale=np.exp(MEAN))),
        (forecast(*[component(Log(), weight=0.5)] * 2), stats.lognorm(STD, scale=np.exp(MEAN))),
        (
            forecast(component(Warp(), weight=0.75), component(Warp(), MEAN + 2, 3 * STD, 0.25)),
            stats.norm(MEAN + 0.5, 1.5 * STD),
        ),
    ],
    ids=["normal", "log-normal", "twice the same", "average of quantiles"],
)
def test_a_forecast_is_the_distribution_that_it_claims(ours, theirs):
    np.testing.assert_allclose(ours.at(stats.norm.ppf(LEVELS)), theirs.ppf(LEVELS[:, None]).T)
    np.testing.assert_allclose([ours.mean, ours.std], [theirs.mean(), theirs.std()])
    np.testing.assert_allclose(ours.log_density(theirs.ppf(0.77)), theirs.logpdf(theirs.ppf(0.77)), atol=0.03)
    np.testing.assert_allclose(ours.widened(np.array([2.0, 3.0])).mean, ours.mean)


def test_limits_give_the_moments_of_clipped_draws():
    bounded = forecast(component(Warp()), low=0.95, high=2.1)
    draws = np.random.default_rng(0).normal(MEAN, STD, (200_000, 2)).clip(0.95, 2.1)
    np.testing.assert_allclose(
        [bounded.mean, bounded.std], [draws.mean(axis=0), draws.std(axis=0)], atol=0.006
    )
    assert bounded.at(np.array([-9.0, 9.0])).tolist() == [[0.95, 2.1]] * 2


@pytest.mark.parametrize("warp", [Warp(), Log()], ids=repr)
def test_only_a_sure_gp_may_leave_the_measured_targets_far_behind(warp):
    seen, mean = np.linspace(10, 50, 100), warp.forward(np.full(3, 400.0))
    variance = warp.forward(seen).var() * np.array([1e-6, 100, 100])
    sure, unsure, farther = forecast(
        Component.of(warp, mean, variance, 0.0, seen, np.array([0, 0, 1.0]))
    ).mean
    assert sure == pytest.approx(400, rel=0.01) and unsure < 100 and unsure < farther < 250


def standard(n, seed):
    rng = np.random.default_rng(seed)
    return replace(forecast(component(Warp(), rng.normal(size=n), np.ones(n))), X=rng.random((n, 2))), rng


@pytest.mark.parametrize(
    "shape", [stats.norm(0, 2), stats.t(3), stats.uniform(-1, 2)], ids=["normal", "t", "flat"]
)
def test_many_residuals_give_their_own_quantiles(shape):
    left_out, rng = standard(4000, 0)
    calibration = Calibration(left_out, shape.rvs(4000, random_state=rng), 4000, NO_TEXT, 1.0)
    np.testing.assert_allclose(calibration.scores(LEVELS), shape.ppf(LEVELS), rtol=0.1, atol=1e-12)
    np.testing.assert_allclose(calibration.scale(left_out), 1, atol=0.15)
    assert (np.diff(calibration.scores(np.linspace(1e-9, 1 - 1e-9, 999))) > 0).all()


@pytest.mark.parametrize("n", [5, 20, 80])
def test_few_residuals_still_cover_what_they_should(n):
    def covered(seed):
        left_out, rng = standard(n, seed)
        calibration = Calibration(left_out, rng.normal(size=n), n, NO_TEXT, 1.0)
        reach = calibration.scale(standard(50, 999)[0]) * calibration.scores(np.array([0.975]))
        return np.mean(2 * stats.norm.cdf(reach) - 1)

    assert 0.935 < np.mean([covered(seed) for seed in range(40)]) < 0.995


def test_the_scale_follows_an_input_and_a_category():
    def draw(n, seed):
        points, rng = standard(n, seed)
        points.X[:, 1] = points.X[:, 1] < 0.5
        return points, np.exp(2 * points.X[:, 0] + points.X[:, 1]), rng

    left_out, size, rng = draw(1000, 0)
    calibration = Calibration(left_out, rng.normal(0, size), 1000, np.array([False, True]), 1.0)
    new, size, _ = draw(300, 1)
    np.testing.assert_allclose(
        calibration.scale(new) * calibration.scores(np.array([0.975])), 1.96 * size, rtol=0.3
    )
