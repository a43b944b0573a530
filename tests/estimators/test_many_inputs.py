"""What KPLS, subspace averaging and the additive GP must all do."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.utils.estimator_checks import check_estimator

import hpsearch
from hpsearch import AdditiveGPRegressor, InputError, KPLSRegressor, SubspaceGPRegressor, problems
from hpsearch.estimators.catalogue import with_options

MODELS = {
    "kpls": KPLSRegressor(),
    "kplsk": KPLSRegressor(refine=True),
    "subspace": SubspaceGPRegressor(n_trials=3, sampler="random"),
    "random subspace": SubspaceGPRegressor(2, n_dimensions=2, projection="random"),
    "additive": AdditiveGPRegressor(n_steps=20),
}
each_model = pytest.mark.parametrize("model", MODELS.values(), ids=MODELS)


def mixed_table(n, seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"a": rng.uniform(size=n), "b": rng.uniform(size=n), "fixed": 7.0})
    X["kind"] = rng.choice(["p", "q", "r"], n)
    return X, 2 * X["a"] + 3 * (X["kind"] == "q") + 0.1 * rng.normal(size=n)


@pytest.mark.parametrize(
    "model",
    [KPLSRegressor(n_restarts=0), SubspaceGPRegressor(sampler=None), AdditiveGPRegressor(n_steps=4)],
    ids=["kpls", "subspace", "additive"],
)
def test_scikit_learn_checks(model):
    check_estimator(with_options(model, outliers="keep"), on_skip=None)


@each_model
def test_categories_replicates_and_constants_survive_saving(model, tmp_path):
    X, y = mixed_table(60, 0)
    X, y = pd.concat([X, X[:20]], ignore_index=True), pd.concat([y, y[:20] + 0.1], ignore_index=True)
    model = clone(model).fit(X, y)
    X_new, y_new = mixed_table(300, 1)
    assert model.score(X_new, y_new) > 0.9
    lower, upper = model.predict_interval(X_new)
    assert np.mean((lower < y_new) & (y_new < upper)) > 0.85
    assert list(model.relevance().index[:2]) == ["kind", "a"]
    assert model.length_scales_[2] == np.inf

    X_new.loc[0, "kind"] = "unseen"
    mean, std = model.predict(X_new[:9], return_std=True)
    assert std[0] > std[1:].max()
    np.testing.assert_allclose(model.predict(X_new[:9], return_cov=True)[1].diagonal(), std**2, rtol=1e-6)
    model.save(tmp_path / "model.npz")
    loaded = hpsearch.load(tmp_path / "model.npz")
    np.testing.assert_allclose(loaded.predict(X_new[:9], return_std=True), (mean, std), rtol=1e-6)
    assert loaded.summary() == model.summary()


@each_model
def test_units_and_row_order_change_nothing(model):
    X, y = problems.friedman(6).sample(50, noise=1.0)
    units = 10.0 ** np.arange(-3, 3)
    plain = clone(model).fit(X, y).predict(X + 0.01)
    other = clone(model).fit((X * units + 5)[::-1], 1e3 * y[::-1]).predict((X + 0.01) * units + 5)
    np.testing.assert_allclose(other / 1e3, plain, atol=0.05)


@each_model
def test_a_fit_can_be_rebuilt_from_its_parameters_or_its_storage(model, tmp_path):
    X, y = problems.friedman(6).sample(50, noise=1.0)
    stored = clone(model).set_params(storage=tmp_path / "studies.db")
    fitted = clone(stored).fit(X, y)
    rebuilt = clone(model).set_params(start_from=fitted.params_, sampler=None)
    for again in (rebuilt, stored):
        np.testing.assert_allclose(again.fit(X, y).predict(X), fitted.predict(X), rtol=1e-6)


@pytest.mark.parametrize("kind", [KPLSRegressor, SubspaceGPRegressor, AdditiveGPRegressor])
@pytest.mark.parametrize(
    "X",
    [[[0.0], [1.0], [2.0], [3.0]], pd.DataFrame({"kind": list("abcd")}), np.eye(4, 30)],
    ids=["one", "text", "wide"],
)
def test_tiny_tables(kind, X):
    mean, std = kind().fit(X, [0.0, 1.0, 3.0, 2.0]).predict(X, return_std=True)
    assert ((mean > -0.5) & (mean < 3.5) & (std > 0) & (std < 10)).all()


@pytest.mark.parametrize("kind", [KPLSRegressor, SubspaceGPRegressor, AdditiveGPRegressor])
def test_what_cannot_be_learned_or_held_is_refused(kind):
    with pytest.raises(InputError, match="same inputs"):
        kind().fit(np.ones((5, 2)), np.arange(5.0))
    rows = np.arange(100_001.0)
    with pytest.raises(InputError, match="LocalGPRegressor"):
        kind().fit(rows[:, None], rows)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (KPLSRegressor(0), "n_components"),
        (KPLSRegressor(kernel="periodic"), "matern52"),
        (KPLSRegressor(n_extra=1), "gradients="),
        (KPLSRegressor(extra_step=0), "extra_step"),
        (KPLSRegressor(refine=True, timeout="1"), "timeout"),
        (SubspaceGPRegressor(11), "at most 10"),
        (SubspaceGPRegressor(2.5), "whole number"),
        (SubspaceGPRegressor(n_dimensions=6), "at most 5"),
        (SubspaceGPRegressor(projection="pcb"), "Did you mean 'pca'"),
        (SubspaceGPRegressor(eta=-1), "eta"),
        (SubspaceGPRegressor(sampler="tpf"), "Did you mean 'tpe'"),
        (AdditiveGPRegressor(-1), "n_steps"),
        (AdditiveGPRegressor(n_models=0), "n_models"),
        (AdditiveGPRegressor(start="one"), "one_block"),
        (AdditiveGPRegressor(merge_cost=np.nan), "merge_cost"),
        (AdditiveGPRegressor(chain_rows=10**6), "chain_rows"),
        (AdditiveGPRegressor(random_state=-1), "random_state"),
    ],
)
def test_bad_options_are_named(model, message):
    with pytest.raises(InputError, match=message):
        model.fit(*problems.friedman().sample(30))


@pytest.mark.parametrize(
    "model", [KPLSRegressor(refine=True), SubspaceGPRegressor(), AdditiveGPRegressor(20)]
)
def test_a_black_box_search_never_ends_behind_its_start(model):
    X, y = problems.friedman(6).sample(50, noise=1.0)
    start, searched = (clone(model).set_params(sampler=s, n_trials=2).fit(X, y) for s in (None, "random"))
    assert searched.objective_value_ <= start.objective_value_ + 1e-9


def test_all_three_can_be_compared():
    X, y = problems.friedman(6).sample(40, noise=0.5)
    models = {name: MODELS[name] for name in ("kpls", "subspace", "additive")}
    options = {"objectives": ["loo"], "samplers": ["gradient", "random"], "n_trials": 4, "n_repeats": 2}
    runs = hpsearch.compare(X, y, models=models, storage=None, **options).runs
    assert len(runs) == 12
    assert np.isfinite(runs["rmse"]).all()
