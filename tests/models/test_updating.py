"""Each update against a fresh fit that is told the same hyperparameters."""

import numpy as np
import pandas as pd
import pytest

from hpsearch import GPRegressor, HpsearchWarning, InputError, kernels, load, problems
from hpsearch.gp.inference.exact import posterior

X, y = problems.example(70)
NEW = problems.example(20, seed=1)[0]


@pytest.fixture(scope="module")
def model():
    return GPRegressor().fit(X[:60], y[:60])


def assert_same_as_fresh(updated, source, X, y, compare_rows=True, **options):
    options = {"start_from": source.params_ | {"signal_variance": source.signal_variance_}} | options
    fresh = GPRegressor(sampler=None, **options).fit(X, y)
    np.testing.assert_allclose(updated.predict(NEW, return_std=True), fresh.predict(NEW, True), rtol=1e-7)
    if compare_rows:
        np.testing.assert_allclose(updated.loo(), fresh.loo(), rtol=1e-6, atol=1e-8)
    assert updated.log_marginal_likelihood_ == pytest.approx(fresh.log_marginal_likelihood_)


def test_added_rows_only_extend_the_factor(model, monkeypatch):
    before, sizes, cholesky = model.predict(NEW), [], posterior.cholesky
    monkeypatch.setattr(posterior, "cholesky", lambda C: sizes.append(len(C)) or cholesky(C))
    updated = model.update(X[60:67], y[60:67]).update(X[67:], y[67:])
    assert sizes == [7, 3]
    assert_same_as_fresh(updated, model, X, y)
    np.testing.assert_array_equal(model.predict(NEW), before)


def test_an_empty_batch_changes_nothing(model):
    np.testing.assert_allclose(model.update(X[:0], y[:0]).predict(NEW), model.predict(NEW))


def test_an_added_replicate_joins_its_setting(model):
    more_X, more_y = X.iloc[[3]], [y[3] + 1]
    assert_same_as_fresh(model.update(more_X, more_y), model, pd.concat([X[:60], more_X]), [*y[:60], *more_y])


def test_rows_are_deleted_and_replaced(model):
    assert_same_as_fresh(model.update(delete=[0, 5]), model, X[:60].drop([0, 5]), y[:60].drop([0, 5]))
    rows = np.r_[0, 65, 2:60]
    assert_same_as_fresh(model.update(X[65:66], y[65:66], replace=[1]), model, X.iloc[rows], y.iloc[rows])
    assert_same_as_fresh(
        model.update(y=[50.0], replace=2), model, X[:60], y[:60].mask(y[:60].index == 2, 50.0)
    )


def test_hyperparameters_are_set(model):
    updated = model.update(
        params={"length_scale[time]": 9.0, "signal_variance": 100.0, "noise_variance": 3.0}
    )
    start = model.params_ | {"length_scale[time]": 9.0, "signal_variance": 100.0}
    assert_same_as_fresh(updated, model, X[:60], y[:60], start_from=start, noise=3.0)


@pytest.mark.parametrize("name", ["length_scale[time]", "length_scale", "signal_variance", "noise_ratio"])
def test_only_the_named_hyperparameters_are_estimated_again(name):
    model = GPRegressor(objective="lml").fit(X[:60], y[:60])

    def state(m):
        return pd.Series(m.params_ | {"signal_variance": m.signal_variance_})

    spoiled = model.update(params={name: 0.5})
    mended = spoiled.update(reestimate=name)
    untouched = ~state(model).index.str.startswith(name)
    np.testing.assert_allclose(state(mended)[untouched], state(model)[untouched], rtol=1e-12)
    assert mended.log_marginal_likelihood_ == pytest.approx(model.log_marginal_likelihood_, abs=0.2)
    assert spoiled.log_marginal_likelihood_ < model.log_marginal_likelihood_ - 5


def test_estimating_everything_again_reaches_a_fresh_fit(model):
    updated = model.update(X[60:], y[60:], reestimate=True)
    assert updated.objective_value_ == pytest.approx(GPRegressor().fit(X, y).objective_value_, abs=0.05)


def test_a_new_category_and_several_targets():
    table, targets = X.assign(site=["a", "b"] * 33 + ["c"] * 4), pd.DataFrame({"p": y, "q": -y})
    updated = GPRegressor().fit(table[:66], targets[:66]).update(table[66:], targets[66:][["q", "p"]])
    assert not updated.outside_range(table).any(axis=None)
    pd.testing.assert_frame_equal(updated.training_data()[1], targets)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"X": X[60:]}, "both X and y"),
        ({"delete": [60]}, "positions from 0 to 59"),
        ({"delete": range(59)}, "at least 2 rows"),
        ({"X": X[60:], "y": y[60:], "replace": [1]}, "names 1 rows"),
        ({"params": {"length": 1.0}}, "Unknown parameter"),
        ({"params": {"length": 1.0}, "reestimate": True}, "Unknown parameter"),
        ({"params": {"noise_variance": 1.0}, "reestimate": "noise"}, "noise once"),
        ({"noise_variance": 3.0}, "name them in replace="),
        ({"X": X[60:], "y": y[60:][::-1]}, "different orders"),
        ({"params": {"signal_variance": 0.0}}, "positive"),
    ],
)
def test_bad_changes_are_refused(model, change, message):
    with pytest.raises(InputError, match=message):
        model.update(**change)


def test_a_fixed_noise_that_is_estimated_again_is_replaced_and_not_added_to(model):
    mended = model.update(params={"noise_variance": 500.0}).update(reestimate="noise_variance")
    assert mended.noise_variance_ == pytest.approx(model.noise_variance_, rel=0.1)
    told = model.update(params={"noise": 500.0})
    assert told.noise_variance_ == 500.0
    told = told.update(params={"noise_ratio": 0.01})
    assert told.noise_variance_ == pytest.approx(0.01 * model.signal_variance_)


def test_an_updated_model_can_be_started_from(model):
    told = model.update(params={"noise_variance": 3.0})
    again = GPRegressor(noise=3.0, start_from=told, sampler=None).fit(X[:60], y[:60])
    np.testing.assert_allclose(again.predict(NEW, True), told.predict(NEW, True))


def test_the_name_of_a_family_leaves_a_fixed_member_alone():
    kernel = kernels.RBF([kernels.Fixed(4.0), 30.0], columns=["temperature", "time"])
    fitted = GPRegressor(kernel).fit(X, y)
    assert fitted.update(reestimate="length_scale").length_scales_[0] == pytest.approx(4.0)
    assert fitted.update(reestimate="length_scale[temperature]").length_scales_[0] > 10


@pytest.mark.parametrize("objective", ["map", "loo"])
def test_a_chain_of_updates_that_cancel_leaves_the_predictions(objective, tmp_path):
    fitted = GPRegressor(objective=objective).fit(X[:60], y[:60], noise_variance=4.0)
    fitted.update(X[60:], y[60:], 4.0).save(tmp_path / "model.npz")
    grown = load(tmp_path / "model.npz")
    np.testing.assert_allclose(grown.update(delete=[]).predict(NEW, True), grown.predict(NEW, True))
    back = grown.update(delete=range(60, 70))
    np.testing.assert_allclose(back.predict(NEW, True), fitted.predict(NEW, True))


def test_an_outlier_stays_aside_until_it_is_replaced(model):
    slipped = y[:60].mask(y[:60].index == 7, 10 * y[7])
    with pytest.warns(HpsearchWarning, match="row 7"):
        fitted = model.update(y=slipped, replace=range(60), reestimate=True)
    moved = fitted.update(X[60:], y[60:]).update(delete=[0, 1])
    assert moved.outliers_.tolist() == [5]
    assert_same_as_fresh(moved, fitted, X.drop([0, 1, 7]), y.drop([0, 1, 7]), compare_rows=False)
    assert not moved.update(y=y[7], replace=5).outliers_.size


def test_a_column_or_category_emptied_by_deleting_is_described_truly():
    table = X.assign(rare=X.index == 3, site=["a", "b", "c", "a", "c"] * 14)
    fitted = GPRegressor().fit(table, y)
    fewer = fitted.update(delete=[3, *range(1, 70, 5)])
    assert not any("Ignored" in note for note in fewer.notes_)
    assert fewer.outside_range(table)["site"].tolist() == (table["site"] == "b").tolist()
    assert fewer.update(table[3:4], y[3:4]).length_scales_ == pytest.approx(fitted.length_scales_)
    with pytest.raises(InputError, match="'rare' was constant"):
        GPRegressor().fit(table[4:], y[4:]).update(table[:4], y[:4])


def test_each_target_takes_its_own_known_errors():
    targets, errors = pd.DataFrame({"p": y, "q": -y}), pd.DataFrame({"q": 9.0, "p": 1.0}, index=y.index)
    fitted = GPRegressor().fit(X[:60], targets[:60], errors[:60]).update(X[60:], targets[60:], errors[60:])
    assert [set(fit.data.noise_variance) for fit in fitted.fits_] == [{1.0}, {9.0}]


def test_an_update_adds_jitter_where_the_kept_values_no_longer_factorise():
    smooth = GPRegressor(kernels.Constant(1.0) * kernels.RBF(), sampler=None).fit(X, y)
    updated = smooth.update(delete=[0], params={"constant": 1e6, "length_scale": 1e6, "noise_ratio": 0.0})
    assert updated.jitter_ > 0 and any("jitter" in note for note in updated.notes_)
    assert np.isfinite(updated.predict(NEW, return_std=True)).all()
