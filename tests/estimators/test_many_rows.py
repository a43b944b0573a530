"""The sparse and the local GP, as a user meets them."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.utils.estimator_checks import check_estimator

import hpsearch
from hpsearch import (
    GPRegressor,
    HpsearchWarning,
    InputError,
    LocalGPRegressor,
    SparseGPRegressor,
    kernels,
    problems,
)
from hpsearch.estimators.catalogue import model_for_size
from hpsearch.gp.inference.local.posterior import LocalPosterior

SMALL = {
    "local": LocalGPRegressor(n_neighbours=40, neighbourhood_size=80, n_neighbourhoods=6),
    "sparse": SparseGPRegressor(60, n_tuning_rows=400),
}
WAVE = problems.sines([1.0, 2.0, np.inf])
X, y = WAVE.sample(600, noise=0.1)
X_NEW, Y_NEW = WAVE.sample(600, noise=0.1, seed=1)


@pytest.fixture(params=SMALL)
def model(request):
    return clone(SMALL[request.param])


@pytest.fixture(params=SMALL, scope="module")
def fitted(request):
    return clone(SMALL[request.param]).fit(X, y)


def error(model, inputs=X_NEW):
    """Against the noise-free function."""
    return np.sqrt(np.mean((model.predict(inputs) - WAVE(X_NEW)) ** 2))


def coverage(model):
    lower, upper = model.predict_interval(X_NEW)
    return np.mean((lower < Y_NEW) & (upper > Y_NEW))


def test_it_finds_the_function_the_noise_and_the_inputs_that_matter(fitted):
    assert error(fitted) < 0.04
    assert fitted.noise_variance_**0.5 == pytest.approx(0.1, rel=0.15)
    assert 0.92 < coverage(fitted) < 0.98
    importance = fitted.relevance(n_samples=100)["importance"]
    assert list(importance.index) == ["x0", "x1", "x2"]
    assert importance["x2"] < 0.005
    assert "approximation" in fitted.notes_[0]


def test_samples_follow_the_joint_covariance(fitted):
    points = X_NEW[:1] + np.array([[0.0], [0.1], [1.5]])
    mean, joint = fitted.predict(points, return_cov=True, latent=True)
    np.testing.assert_allclose(
        joint.diagonal() ** 0.5, fitted.predict(points, True, latent=True)[1], rtol=1e-4
    )
    draws = fitted.sample_y(points, 20_000, latent=True)
    np.testing.assert_allclose(draws.mean(axis=1), mean, atol=0.003)
    np.testing.assert_allclose(np.cov(draws), joint, atol=0.05 * joint.max())


def test_a_saved_model_and_a_refit_at_its_parameters_predict_the_same(fitted, tmp_path):
    fitted.save(tmp_path / "model.npz")
    refit = clone(fitted).set_params(start_from=fitted.params_, sampler=None).fit(X, y)
    for other in (hpsearch.load(tmp_path / "model.npz"), refit):
        pd.testing.assert_frame_equal(other.predict_table(X_NEW[:50]), fitted.predict_table(X_NEW[:50]))


def test_units_and_the_order_of_rows_change_nothing(fitted):
    scale, shift = np.array([1e-6, 1e5, 1.0]), np.array([0, 0, 1.7e9])
    other = clone(fitted).fit((X * scale + shift)[::-1], (1e6 * y + 273.15)[::-1])
    predicted = (other.predict(X_NEW[:50] * scale + shift) - 273.15) / 1e6
    np.testing.assert_allclose(predicted, fitted.predict(X_NEW[:50]), atol=1e-3)


def test_duplicated_rows_and_a_constant_column_change_nothing(fitted):
    other = clone(fitted).fit(np.tile(np.column_stack([X, np.ones(600)]), (2, 1)), np.tile(y, 2))
    predicted = other.predict(np.column_stack([X_NEW[:50], np.arange(50)]))
    np.testing.assert_allclose(predicted, fitted.predict(X_NEW[:50]), atol=1e-3)
    assert "constant in training: x3" in other.notes_[0]


def test_close_replicates_are_as_good_as_their_means(fitted):
    scatter = 1e-3 * np.random.default_rng(0).standard_normal(1800)
    other = clone(fitted).fit(np.tile(X, (3, 1)), np.tile(y, 3) + scatter)
    assert error(other) < 1.1 * error(fitted)
    assert 0.92 < coverage(other) < 0.98


def test_known_errors_keep_bad_rows_from_counting(model):
    known = np.where(np.arange(600) % 3, 0.0, 4.0)
    spoiled = y + known**0.5 * np.random.default_rng(0).standard_normal(600)
    assert error(model.fit(X, spoiled, noise_variance=known)) < 0.05
    assert error(model.fit(X, spoiled)) > 0.1


def test_categories_are_learned_and_an_unseen_one_is_less_certain(model):
    sign = np.where(np.arange(600) % 2, 1, -1)
    table = pd.DataFrame({"x": X[:, 0], "batch": np.where(sign > 0, "a", "b")})
    model.fit(table, sign * np.sin(X[:, 0]) + y - WAVE(X))
    mean, std = model.predict(pd.DataFrame({"x": np.pi / 2, "batch": ["a", "b", "c"]}), return_std=True)
    np.testing.assert_allclose(mean[:2], [1, -1], atol=0.1)
    assert std[2] > 2 * std[:2].max()


def test_categories_alone_will_do(model):
    levels = np.random.default_rng(0).integers(6, size=(600, 3))
    table = pd.DataFrame(levels).map("level {}".format)
    assert model.fit(table, levels[:, 0] + y - WAVE(X)).q2_ > 0.98


@pytest.mark.parametrize("options", [{}, {"noise": 0.0}, {"kernel": "rbf", "noise": 0.0}])
def test_a_noise_free_function_is_followed_closely(model, options):
    model.set_params(**options).fit(X, WAVE(X))
    assert error(model) < 0.003
    assert np.isfinite(model.predict(X[:50], return_std=True)).all()


def test_a_target_that_is_flat_in_most_places(model):
    model.fit(X, np.maximum(X[:, 0] - 5, 0))
    assert model.score(X_NEW, np.maximum(X_NEW[:, 0] - 5, 0)) > 0.99


def test_a_slipped_decimal_is_set_aside_though_only_a_sample_is_scored(model, monkeypatch):
    monkeypatch.setattr(LocalPosterior, "max_left_out", 30)
    row = int(y.argmax())
    with pytest.warns(HpsearchWarning, match=f"row {row} "):
        model.fit(X, np.where(np.arange(600) == row, 100 * y, y))
    assert error(model) < 0.04


def test_scores_and_intervals_can_rest_on_a_sample(monkeypatch):
    monkeypatch.setattr(LocalPosterior, "max_left_out", 300)
    model = clone(SMALL["local"]).fit(X, y)
    assert model.loo()["mean"].notna().sum() == 300
    assert 0.92 < coverage(model) < 0.98
    assert "a random 300 rows" in model.summary()
    assert "nan" not in model.summary()


@pytest.mark.parametrize("estimator", [LocalGPRegressor, SparseGPRegressor])
@pytest.mark.parametrize("options", [{}, {"mean": "linear", "noise": 0.02}, {"kernel": "additive+full"}])
@pytest.mark.parametrize("n", [8, 100])
def test_on_a_small_table_it_equals_the_exact_gp(estimator, options, n):
    """The sparse model takes no short cut here: its inducing points are the data."""
    exact = GPRegressor(**options).fit(X[:n], y[:n])
    same = estimator(**options, start_from=exact, sampler=None).fit(X[:n], y[:n])
    assert same.objective_value_ == pytest.approx(exact.objective_value_, abs=1e-4)
    pd.testing.assert_frame_equal(same.predict_table(X_NEW), exact.predict_table(X_NEW), atol=1e-6)
    pd.testing.assert_frame_equal(same.loo(), exact.loo(), atol=1e-6)
    assert "exact" in same.notes_[0]


def test_the_sparse_search_finds_the_exact_optimum():
    exact, sparse = (estimator().fit(X[:80], y[:80]) for estimator in (GPRegressor, SparseGPRegressor))
    assert sparse.objective_value_ == pytest.approx(exact.objective_value_, abs=0.05)
    np.testing.assert_array_equal(sparse.inducing_points_, np.unique(X[:80], axis=0))


def test_neighbourhoods_follow_the_length_scales():
    """With neighbours found in the inputs' own units, eight idle inputs would hide the two fast ones."""
    fast = problems.sines([0.3, 0.3, *[np.inf] * 8])
    model = clone(SMALL["local"]).set_params(neighbourhood_size=150).fit(*fast.sample(3000, noise=0.05))
    assert model.score(*fast.sample(300, seed=1)) > 0.99


def test_many_inputs_are_left_to_the_sparse_model():
    assert [model_for_size(10**5, d) for d in (9, 30)] == ["local", "sparse"]
    model = clone(SMALL["local"]).fit(*problems.sines([1.5] * 30).sample(600, noise=0.1))
    assert any("the sparse model may predict much better" in note for note in model.notes_)


def test_dense_noisy_rows_do_not_shrink_the_length_scales():
    model = clone(SMALL["local"]).set_params(outliers="keep", n_neighbourhoods=30)
    model.fit(*WAVE.sample(30_000, noise=1.0))
    assert model.length_scales_.min() > 0.5
    assert error(model) < 1.2 / 40**0.5


@pytest.mark.parametrize("objective", ["lml", "clml", "loo", "loo_density", "kfold"])
def test_the_local_gp_takes_every_objective(objective):
    model = clone(SMALL["local"]).set_params(objective=objective).fit(X, y)
    assert error(model) < 0.045
    assert 0.92 < coverage(model) < 0.98


@pytest.mark.parametrize("sampler", ["lbfgs", "random", "cmaes"])
def test_other_samplers_keep_to_their_budget(model, sampler):
    model.set_params(sampler=sampler, n_trials=15).fit(X, y)
    assert len(model.study_.trials) <= 15
    assert model.study_.best_value == model.objective_value_
    # Predicting the mean errs by 0.42. Over six seeds, 15 black-box trials erred by 0.02 to 0.27.
    assert error(model) < {"lbfgs": 0.04, "cmaes": 0.15, "random": 0.3}[sampler]


def test_a_stored_search_is_reused(model, tmp_path):
    first, second = (clone(model).set_params(storage=tmp_path / "studies.db").fit(X, y) for _ in range(2))
    assert second.search_.objective_seconds == pytest.approx(first.search_.objective_seconds, rel=1e-9)
    np.testing.assert_allclose(second.predict(X_NEW[:20]), first.predict(X_NEW[:20]))


def test_both_are_models_of_a_comparison(tmp_path):
    options = {"objectives": ["map"], "samplers": ["gradient"], "n_repeats": 1, "storage": tmp_path / "s.db"}
    runs = hpsearch.compare(X[:100], y[:100], models=["local", "sparse"], **options).runs
    assert sorted(runs["model"]) == ["local", "sparse"]
    assert (runs["rmse"] < 0.2).all()


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (SparseGPRegressor(objective="loo"), "'map' or 'lml'.*LocalGPRegressor"),
        (SparseGPRegressor(objective="clml"), "'map' or 'lml'"),
        (SparseGPRegressor(kernel=kernels.RBF() + kernels.White()), "White"),
        (SparseGPRegressor(0), "n_inducing"),
        (SparseGPRegressor(5001), "limited to 5,000"),
        (SparseGPRegressor(n_tuning_rows=0.5), "n_tuning_rows"),
        (LocalGPRegressor(n_neighbours=3, mean="linear"), "n_neighbours.*from 5 to"),
        (LocalGPRegressor(n_neighbours=10**6), "n_neighbours"),
        (LocalGPRegressor(neighbourhood_size=6000), "limited to"),
        (LocalGPRegressor(n_neighbourhoods="all"), "n_neighbourhoods"),
        (LocalGPRegressor(sampler="gradiant"), "Did you mean 'gradient'"),
        (LocalGPRegressor(timeout=-1), "timeout"),
    ],
)
def test_options_that_cannot_be_served_are_refused(estimator, message):
    with pytest.raises(InputError, match=message):
        estimator.fit(*WAVE.sample(7000))


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize(
    "estimator",
    [LocalGPRegressor(n_neighbours=16, neighbourhood_size=40, n_trials=5), SparseGPRegressor(24, n_trials=5)],
    ids=["local", "sparse"],
)
@pytest.mark.filterwarnings("ignore:Set aside as an outlier")
def test_scikit_learn_accepts_it(estimator):
    check_estimator(estimator)
