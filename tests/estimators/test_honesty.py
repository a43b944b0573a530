"""Every estimator's accuracy, quantiles and limits mean what they say."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

import hpsearch as h
from hpsearch.analysis.accuracy import near_replicates
from hpsearch.models.training import Training

pytestmark = pytest.mark.filterwarnings("ignore::hpsearch.HpsearchWarning")
both = pytest.mark.parametrize("kind", [h.AutoGPRegressor, h.GPRegressor])
ESTIMATORS = [
    h.AutoGPRegressor(),
    h.GPRegressor(),
    h.GPRegressor(target_transform="sqrt"),
    h.SparseGPRegressor(15),
    h.LocalGPRegressor(n_neighbours=20),
    h.KPLSRegressor(),
    h.AdditiveGPRegressor(20, n_models=2),
    h.SubspaceGPRegressor(),
]


def smooth(n, seed):
    rng = np.random.default_rng(seed)
    X = rng.random((n, 2))
    return X, 6 + 3 * np.sin(4 * X[:, 0]) + 2 * X[:, 1] + rng.normal(0, 0.4, n)


def covered(model, X, y):
    lower, upper = model.predict_interval(X)
    return np.mean((lower <= y) & (y <= upper))


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)
def test_quantiles_and_q2_hold_on_new_rows(estimator):
    model, (X, y) = clone(estimator).fit(*smooth(100, 0)), smooth(1000, 1)
    levels = [0.025, 0.25, 0.5, 0.75, 0.975]
    quantiles = model.predict_quantiles(X, levels)
    assert (np.diff(quantiles) > 0).all()
    np.testing.assert_allclose((y[:, None] < quantiles).mean(axis=0), levels, atol=0.12)
    np.testing.assert_allclose(quantiles[:, [0, -1]].T, model.predict_interval(X))
    assert (np.ptp(model.predict_quantiles(X, levels, latent=True), axis=1) < np.ptp(quantiles, axis=1)).all()
    assert model.q2_ == pytest.approx(model.score(X, y), abs=0.05)


@pytest.mark.parametrize("levels", [[0.5, 1.0], [0], [50], ["half"], [np.nan], None])
def test_a_level_that_is_no_probability_is_refused(levels):
    X, y = smooth(10, 0)
    with pytest.raises(h.InputError, match="level"):
        h.GPRegressor().fit(X, y).predict_quantiles(X, levels)


@both
def test_nothing_is_predicted_outside_a_declared_range(kind, tmp_path):
    X = np.linspace(0, 1, 25)[:, None]
    y = 1 + 98 * X[:, 0] + 0.9 * np.sin(90 * X[:, 0])
    kind(target_range=(0, 100)).fit(X[1:], y[1:]).update(X[:1], y[:1]).save(tmp_path / "model.npz")
    model, far = h.load(tmp_path / "model.npz"), np.linspace(-1, 2, 30)[:, None]
    tables = (
        model.predict_table(far),
        model.loo()[["mean", "lower", "upper"]],
        model.main_effects().iloc[:, 3:],
    )
    for figures in (model.predict(far), model.predict_quantiles(far), model.sample_y(far, 20), *tables):
        assert 0 <= np.min(figures) <= np.max(figures) <= 100
    with pytest.raises(h.InputError, match="outside the target_range"):
        model.update(X[:1], [101.0])


@both
def test_noise_seldom_looks_like_skill(kind):
    rng = np.random.default_rng(11)
    claims = [
        kind().fit(rng.random((n, d)), rng.normal(size=n)).q2_ for n, d in [(14, 3), (20, 9), (32, 12)] * 4
    ]
    assert np.sum(np.array(claims) >= 0.2) <= 1


def test_directions_taken_from_the_target_are_not_skill():
    rng = np.random.default_rng(1)
    model = h.KPLSRegressor().fit(rng.random((40, 200)), rng.normal(size=40))
    assert model.q2_ < 0.2 < model.loo_q2_
    assert "folds" in model.accuracies_[0].method


@both
def test_rows_that_nearly_repeat_are_held_out_together(kind):
    rng = np.random.default_rng(2)
    X = rng.random((18, 3)).repeat(3, axis=0) + rng.normal(0, 4e-4, (54, 3))
    model = kind().fit(X, rng.normal(size=18).repeat(3) + rng.normal(0, 0.03, 54))
    assert model.q2_ < 0.3 and model.loo_q2_ > 0.9
    labels = near_replicates(model.fits_[0].data).reshape(18, 3)
    assert (labels[:, 0] == labels.T).all() and len(set(labels[:, 0])) == 18


@pytest.mark.parametrize(
    "X",
    [
        np.linspace(0, 1, 500)[:, None],
        smooth(300, 0)[0][:, :1],
        smooth(3000, 0)[0],
        smooth(9, 0)[0].repeat(4, axis=0),
    ],
    ids=["grid", "line", "plane", "exact replicates"],
)
def test_rows_that_are_merely_dense_are_no_near_replicates(X):
    assert near_replicates(Training.of(X, X[:, 0])) is None


@both
def test_limits_widen_with_the_scatter(kind):
    def draw(n, seed):
        rng = np.random.default_rng(seed)
        load = rng.uniform(0, 10, (n, 1))
        return load, load[:, 0] ** 2 * rng.normal(2, 1.5, n)

    model, (X, y) = kind().fit(*draw(300, 0)), draw(4000, 1)
    light, heavy = np.ptp(model.predict_interval([[1.5], [9.5]]), axis=0)
    assert heavy > 5 * light
    assert covered(model, X[X[:, 0] > 8], y[X[:, 0] > 8]) > 0.88


@both
def test_two_levels_leave_the_curvature_between_them_in_doubt(kind):
    def truth(X):
        return np.prod(X ** np.array([0.6, -0.4, 0.5, 0.8, 0.1, 0.3]), axis=1)

    corners = 1 + 0.7 * np.indices([2] * 6).reshape(6, -1).T
    inside = np.random.default_rng(0).uniform(1, 1.7, (300, 6))
    assert covered(kind().fit(corners, truth(corners)), inside, truth(inside)) > 0.8


def few_shapes():
    """Ten shapes differ in steps, and their measures go together. A GP swings wildly between them."""
    rng = np.random.default_rng(0)
    size = np.sort(rng.uniform(0.6, 1, 10)).repeat(8)
    X = pd.DataFrame({"size": size, "area": 500 / size, "wall": rng.uniform(2, 4, 10).repeat(8)})
    X = X.assign(glass=np.tile([0, 0.1, 0.25, 0.4], 20), side=np.tile([0, 0, 0, 0, 1, 1, 1, 1], 10))
    return X, rng.uniform(12, 38, 10).repeat(8) * (1 + 0.8 * X["glass"]) + rng.normal(0, 0.05, 80)


@pytest.mark.parametrize(
    "estimator",
    [
        h.AutoGPRegressor(),
        h.AutoGPRegressor(target_transform="log"),
        h.GPRegressor(objective="loo", target_transform="log", n_restarts=2),
        h.GPRegressor("rbf", objective="loo", target_transform="log", n_restarts=2),
        h.GPRegressor("rbf", objective="kfold", target_transform=h.warps.Power(0.1), n_restarts=1),
        h.GPRegressor("polynomial", target_transform="log"),
        h.GPRegressor(mean="linear", target_transform="log"),
        h.GPRegressor("rbf", target_transform="log", signal_variance=1e6, sampler=None),
        h.KPLSRegressor(objective="loo", target_transform="log", n_restarts=1),
        h.SparseGPRegressor(15, target_transform="log"),
        h.LocalGPRegressor(n_neighbours=20, objective="loo", target_transform="log", n_restarts=0),
    ],
    ids=lambda estimator: " ".join(repr(estimator).split()),
)
def test_no_warp_or_objective_gives_an_absurd_figure(estimator):
    X, y = few_shapes()
    model = clone(estimator).fit(X, y)
    inside = pd.DataFrame(np.random.default_rng(1).uniform(X.min(), X.max(), (60, 5)), columns=X.columns)
    for rows, most in ((inside, 2.7), (3 * inside - 2 * inside.mean(), 1e6)):
        joint = model.predict(rows, return_cov=True)[1]
        for figures in (model.predict_table(rows), model.sample_y(rows, 20), np.sqrt(joint.diagonal())):
            assert np.max(np.abs(figures)) < most * y.max()
    assert model.main_effects(n_points=5).iloc[:, 3:].max(axis=None) < 2 * y.max()
    assert model.relevance(n_samples=50)["importance"].max() < 10
