"""The rules against their definitions, and the search for their maximum against brute force."""

import numpy as np
import pytest
from scipy import integrate, optimize, stats

from hpsearch import InputError, kernels
from hpsearch.gp.acquisition import rules, tracker
from hpsearch.gp.acquisition.ascent import ascend
from hpsearch.gp.acquisition.batch import Batch
from hpsearch.gp.acquisition.surface import Slopes, scores
from hpsearch.gp.acquisition.tracker import Tracker, TrackerOptions, observed
from hpsearch.gp.acquisition.warping import excess
from hpsearch.gp.inference.exact.posterior import Posterior

RNG = np.random.default_rng


def draws(rule, **stage):
    rng, stage = RNG(0), rules.Stage(**{"iteration": 7, "n_inputs": 4, "best": 0.0, **stage})
    return np.array([rule.confidence(stage, rng) for _ in range(4000)])


def table(n, categories=False):
    X = RNG(1).random((n, 3))
    if categories:
        X[:, 1] = np.where(X[:, 1] < 0.5, 0.25, 0.75)
    return X, np.sin(6 * X[:, 0]) + X[:, 1] * np.cos(5 * X[:, 2])


def new_tracker(kernel="matern52", categories=False, **settings):
    return Tracker(TrackerOptions(kernels.make(kernel), **settings), np.array([False, categories, False]))


def test_gp_ucb_has_a_confidence_that_grows_with_the_iteration():
    assert draws(rules.GPUCB()) == pytest.approx(0.8 * np.log(14))
    assert draws(rules.GPUCB(), iteration=50, n_inputs=2) == pytest.approx(0.4 * np.log(100))


@pytest.mark.parametrize(
    ("rule", "stage", "law"),
    [
        (rules.RGPUCB(), {}, stats.gamma(0.8 * np.log(14))),
        (rules.RGPUCB(), {"iteration": 1, "n_inputs": 2}, stats.gamma(0.4 * np.log(2))),
        (rules.IRGPUCB(), {}, stats.expon(2, 2)),
        (rules.IRGPUCB(), {"iteration": 5000}, stats.expon(2, 2)),
        (rules.IRGPUCB(0.3), {}, stats.expon(0.3, 2)),
        (rules.IRGPUCB("theory"), {"n_candidates": 100}, stats.expon(2 * np.log(50), 2)),
    ],
)
def test_random_confidences_have_their_distributions(rule, stage, law):
    found = draws(rule, **stage)
    assert stats.kstest(found, law.cdf).pvalue > 0.01
    assert stats.kstest(1.25 * found, law.cdf).pvalue < 0.01


def test_a_bound_lies_the_root_of_the_confidence_from_the_mean():
    score = rules.GPUCB().score(rules.Stage(7, 4, 0.0), RNG(0))
    assert score(np.array([3.0]), np.array([2.0]))[0] == pytest.approx(2 * np.sqrt(0.8 * np.log(14)) - 3)


def test_bad_rules_are_refused():
    with pytest.raises(InputError, match="finite pool"):
        draws(rules.IRGPUCB("theory"))
    with pytest.raises(InputError, match="shift"):
        rules.IRGPUCB(-1)
    with pytest.raises(InputError, match="Did you mean 'irgp-ucb'"):
        rules.make("irgp_ucb")


@pytest.mark.parametrize("z", [8.0, 0.5, 0.0, -2.0, -40.0, -999.0, -1001.0, -1e5])
def test_log_expected_improvement_equals_its_integral_far_into_the_tail(z):
    rate = max(-z, 1.0)
    integral = integrate.quad(lambda u: u * np.exp(z * u / rate - (u / rate) ** 2 / 2), 0, 60)[0] / rate**2
    score = rules.ExpectedImprovement().score(rules.Stage(1, 1, best=1.0), RNG(0))
    found = score(np.array([1 - 3 * z]), np.array([3.0]))[0]
    assert found - stats.norm.logpdf(z) == pytest.approx(np.log(3 * integral), abs=1e-4)


@pytest.mark.parametrize("rule", ["ei", "irgp-ucb"])
@pytest.mark.parametrize("kernel", ["matern52", "rbf", "rational_quadratic"])
@pytest.mark.parametrize("categories", [False, True])
def test_gradients_equal_finite_differences(rule, kernel, categories):
    X, y = table(20, categories)
    posterior = new_tracker(kernel, categories, noise_ratio=1e-3).posterior(X[:15], y[:15])
    score = rules.make(rule).score(rules.Stage(3, 3, -1.0), RNG(0))
    values, gradients = Slopes(posterior, score)(X[15:])
    assert values == pytest.approx(scores(posterior, score, X[15:]))
    for j in (0, 2) if categories else range(3):
        ahead, behind = (scores(posterior, score, X[15:] + h * np.eye(3)[j]) for h in (1e-6, -1e-6))
        assert gradients[:, j] == pytest.approx((ahead - behind) / 2e-6, rel=1e-4, abs=1e-5)


def test_ascent_reaches_a_bounded_maximum_and_leaves_held_coordinates():
    H, centre = np.array([[30.0, 20, 0], [20, 20, 3], [0, 3, 5]]), np.array([0.3, 1.2, 0.5])

    def slopes(X):
        return -np.einsum("ij,jk,ik->i", X - centre, H, X - centre) / 2, -(X - centre) @ H

    starts = np.column_stack([RNG(0).random((6, 2)), np.full(6, 0.1)])
    peaks, heights = ascend(slopes, starts, np.array([0.5, 0.5, 0.0]))
    best = optimize.minimize(lambda x: -slopes(x[None])[0][0], starts[0], bounds=[(0, 1), (0, 1), (0.1, 0.1)])
    assert heights.max() == pytest.approx(-best.fun, abs=1e-3)
    assert peaks[heights.argmax()] == pytest.approx(best.x, abs=0.01)
    assert (peaks[:, 2] == 0.1).all()


def test_added_rows_give_the_posterior_that_a_new_factorisation_does():
    X, y = table(40)
    following = new_tracker(refit_every=100)
    first, *_, last = (following.posterior(X[:n], y[:n]) for n in range(20, 31))
    assert (first.values[:-1] == last.values[:-1]).all()
    afresh = Posterior(last.model, last.values, last.observations)
    assert np.array(last.moments(X[30:])) == pytest.approx(np.array(afresh.moments(X[30:])), abs=1e-7)


def test_parameters_are_refitted_at_the_interval_given():
    X, y = table(21)
    following = new_tracker(refit_every=5)
    fitted = [following.posterior(X[:n], y[:n]).values[0] for n in range(6, 22)]
    assert (np.flatnonzero(np.diff(fitted)) + 7).tolist() == [11, 16, 21]


def test_a_long_study_is_thinned_but_keeps_its_best_points(monkeypatch):
    monkeypatch.setattr(tracker, "MAX_POINTS", 20)
    X, y = table(60)
    kept = new_tracker().posterior(X, y).observations.X
    assert len(kept) == 20
    assert {*X[np.argsort(y)[:10], 0], X[y.argmax(), 0]} <= {*kept[:, 0]}


def test_a_logarithm_is_modelled_only_where_it_helps():
    X, y = table(60)
    plain, heavy = (new_tracker().posterior(X, values).observations.y for values in (y, np.exp(5 * y)))
    assert np.corrcoef(plain, y)[0, 1] > 0.9999
    assert np.corrcoef(heavy, y)[0, 1] > 0.9 > np.corrcoef(np.exp(5 * y), y)[0, 1]


@pytest.mark.parametrize(
    ("losses", "expected"),
    [
        ([1, 3, np.inf, np.nan, -np.inf, 2], [0, 1, 1, 1, 0, 0.5]),
        ([-1.7e308, 0, 1.7e308], [0, 0.5, 1]),
        ([0, 1e-305, 2e-305], [0, 0.5, 1]),
        ([5, 5, np.inf], [0, 0, 1]),
        ([5, 5, -np.inf], [1, 1, 0]),
        ([5, 5], [0, 0]),
    ],
)
def test_any_losses_become_finite_and_keep_their_order(losses, expected):
    assert excess(np.array(losses, dtype=float)) == pytest.approx(expected)


def test_a_batch_scores_as_if_its_points_had_been_measured():
    X, y = table(30)
    posterior = new_tracker(noise_ratio=1e-9).posterior(X[:12], y[:12])
    batch = Batch(posterior, 1, X[:12], np.ones(3))
    for point in X[12:15]:
        batch.add(point)
    told = posterior.extended(observed(X[12:15], posterior.mean(X[12:15])))
    score = rules.GPUCB().score(rules.Stage(15, 3, 0.0), RNG(0))
    assert batch.value(rules.GPUCB(), RNG(0))(X[15:]) == pytest.approx(scores(told, score, X[15:]), abs=1e-4)
