import numpy as np
import pytest
from sklearn.decomposition import PCA

from hpsearch import SubspaceGPRegressor, problems
from hpsearch.gp.inference.exact.posterior import Posterior

X, y = problems.friedman(8).sample(92, noise=0.5)


@pytest.fixture(scope="module")
def average():
    return SubspaceGPRegressor(3, n_dimensions=8, eta=2).fit(X, y).fits_[0].posterior


def test_subsets_are_disjoint_and_weighted_by_size_and_dimension(average):
    assert sorted(np.concatenate([member.rows for member in average.members])) == list(range(92))
    odds = np.array([31, 31, 30]) ** 2 * np.array([8, 6, 4]) ** 2
    np.testing.assert_allclose(average.weights, odds / odds.sum())


def test_each_subset_has_its_own_principal_components(average):
    member = average.members[2]
    axes = PCA(4).fit(member.X[member.rows] / X.std(axis=0)).components_
    np.testing.assert_allclose(np.abs(member.input_map.matrix.T * X.std(axis=0)), np.abs(axes), atol=1e-8)


def test_the_moments_are_those_of_draws_from_the_mixture(average):
    rng, points = np.random.default_rng(0), X[:3] + 0.1
    counts = rng.multinomial(100_000, average.weights)
    each = zip(average.members, counts, strict=True)
    draws = np.vstack([rng.multivariate_normal(m.mean(points), m.covariance(points), k) for m, k in each])
    mean, variance = average.moments(points)
    np.testing.assert_allclose(mean, draws.mean(axis=0), atol=0.05)
    np.testing.assert_allclose(variance, draws.var(axis=0), rtol=0.03)
    np.testing.assert_allclose(average.covariance(points), np.cov(draws.T), atol=0.03 * variance.max())


def test_leave_one_out_equals_a_refit_without_the_row(average):
    first, *others = average.members
    gp, row = first.gp, first.rows[0]
    rest = Posterior(gp.model, gp.values, gp.observations.take(np.arange(1, len(first.rows))))
    means = [rest.mean(gp.observations.X[:1]), *(other.mean(first.X[[row]]) for other in others)]
    assert average.left_out()[0][row] == pytest.approx(average.weights @ np.ravel(means))


def test_a_study_chooses_the_settings_left_open():
    model = SubspaceGPRegressor(projection=None, eta=None, n_trials=12).fit(X, y)
    best = model.study_.best_params
    assert set(best) == {"n_subsets", "n_dimensions", "projection", "eta"}
    assert model.settings_ == best
    assert model.objective_value_ == pytest.approx((1 - model.loo_q2_) * y.var())
    given = SubspaceGPRegressor(**model.settings_).fit(X, y)
    np.testing.assert_allclose(given.predict(X), model.predict(X))
    assert model.loo_q2_ > SubspaceGPRegressor(4, n_dimensions=4).fit(X, y).loo_q2_


def test_a_gradient_sampler_says_that_it_left_the_settings_to_tpe():
    assert "TPE chose" in " ".join(SubspaceGPRegressor(sampler="gradient", n_trials=2).fit(X, y).notes_)


def test_subsets_whose_target_or_projection_is_flat_do_no_harm():
    rare = np.column_stack([np.arange(30.0), np.arange(30) == 0])
    model = SubspaceGPRegressor(10, n_dimensions=1, projection="random").fit(rare, rare[:, 1])
    assert np.isfinite(model.loo()).all(axis=None)
    assert np.abs(model.predict(rare)).max() < 1
