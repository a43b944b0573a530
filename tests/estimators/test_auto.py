"""The automatic model as a user meets it. Which forms it tries, and their weights, are left open."""

import pickle

import numpy as np
import optuna
import pandas as pd
import pytest
from sklearn.base import clone

import hpsearch
from hpsearch import AutoGPRegressor, GPRegressor, HpsearchWarning, InputError
from hpsearch.models.auto import selection


def truth(X):
    return 20 + 5 * np.sin(4 * X["a"]) + 6 * X["b"] ** 2


def table(n, seed=0, noise=0.2):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.random((n, 3)), columns=list("abc"))
    return X, (truth(X) + rng.normal(0, noise, n)).rename("strength")


X, y = table(40)
NEW, MEASURED = table(200, seed=1)
FEW = NEW[:6]


@pytest.fixture(scope="module")
def model():
    return AutoGPRegressor().fit(X, y)


def assert_same(first, second, rows=FEW, rtol=1e-6):
    pd.testing.assert_frame_equal(first.predict_table(rows), second.predict_table(rows), rtol=rtol)


def assert_usable(model, rows, folder):
    """Everything that can be asked of a model is finite, and the same after saving."""
    mean, std = model.predict(rows, return_std=True)
    lower, upper = model.predict_interval(rows)
    joint, draws = model.predict(rows, return_cov=True)[1], model.sample_y(rows, 3)
    for figures in (mean, std, lower, upper, joint, draws, model.q2_, model.loo()["mean"]):
        assert np.isfinite(figures).all()
    assert (lower <= upper).all()
    np.testing.assert_allclose(model.predict(rows), mean)
    assert np.isfinite(model.relevance(n_samples=10)["importance"]).all()
    assert "AutoGPRegressor" in model.summary()
    model.save(folder / "model.npz")
    loaded = hpsearch.load(folder / "model.npz")
    assert_same(loaded, model, rows)
    assert loaded.notes_ == model.notes_


def test_it_predicts_well_and_says_what_it_is_made_of(model, tmp_path):
    assert model.score(NEW, MEASURED) > 0.98
    assert 0.95 < model.q2_ <= model.loo_q2_
    weights = model.members_["weight"]
    assert weights.sum() == pytest.approx(1) and weights.is_monotonic_decreasing and weights.min() > 0
    assert all(words in model.summary() for words in model.members_["member"])
    assert set(model.members_["member"]) <= {trial.user_attrs["words"] for trial in model.study_.trials}
    assert list(model.relevance().index) == ["a", "b", "c"]
    assert len(model.main_effects("a", n_points=4)) == 4
    assert_usable(model, FEW, tmp_path)


def test_a_pickle_and_a_second_fit_are_the_same_model(model):
    assert_same(pickle.loads(pickle.dumps(model)), model, rtol=1e-12)
    assert_same(clone(model).fit(X, y), model, rtol=1e-12)


def test_a_row_is_predicted_alike_whatever_comes_with_it(model):
    singly = pd.concat([model.predict_table(FEW[i : i + 1]) for i in range(len(FEW))])
    pd.testing.assert_frame_equal(singly, model.predict_table(FEW), rtol=1e-6)


@pytest.mark.parametrize("latent", [False, True])
def test_the_deviation_the_covariance_and_the_draws_agree(model, latent):
    rows = pd.concat([FEW, FEW[:1] + 0.01])
    mean, std = model.predict(rows, return_std=True, latent=latent)
    joint, draws = (
        model.predict(rows, return_cov=True, latent=latent)[1],
        model.sample_y(rows, 20_000, latent=latent),
    )
    np.testing.assert_allclose(joint.diagonal(), std**2)
    assert (abs(draws.mean(axis=1) - mean) < 0.1 * std).all()
    np.testing.assert_allclose(draws.std(axis=1), std, rtol=0.03)
    np.testing.assert_allclose(np.corrcoef(draws), joint / np.outer(std, std), atol=0.03)
    assert (joint[0, -1] > 0.7 * std[0] * std[-1]) == latent


def test_the_density_has_the_reported_mean_and_deviation(model):
    (mean,), (std,) = model.predict(FEW[:1], return_std=True)
    grid = mean + std * np.linspace(-7, 7, 1401)
    shares = np.exp(model.log_density(FEW.iloc[[0] * len(grid)], grid)) * (grid[1] - grid[0])
    assert shares.sum() == pytest.approx(1, abs=0.01)
    assert shares @ grid == pytest.approx(mean, abs=0.1 * std)
    assert shares @ (grid - mean) ** 2 == pytest.approx(std**2, rel=0.05)


def test_categories_dates_and_replicates(tmp_path):
    def mixed(X, y):
        k = np.arange(len(y)) % 4
        days = pd.Timestamp("2024-01-01") + pd.to_timedelta(300 * X["b"], "D")
        return X.assign(b=days, c=np.array(list("pqrs"))[k]), y + np.array([0, 0, 4, 4])[k]

    (rows, values), (new, measured) = mixed(X, y), mixed(NEW, MEASURED)
    again = values[:12] + np.random.default_rng(2).normal(0, 0.2, 12)
    model = AutoGPRegressor().fit(pd.concat([rows, rows[:12]], ignore_index=True), np.append(values, again))
    assert model.score(new, measured) > 0.97
    assert "The 52 rows are 40 distinct settings." in model.notes_
    known, unseen = (model.predict(rows, return_std=True)[1] for rows in (new[:6], new[:6].assign(c="t")))
    assert (unseen > 2 * known).all()
    assert model.update(new[:6].assign(c="t"), measured[:6]).score(new, measured) > 0.95
    assert_usable(model, new[:6], tmp_path)


SITES = pd.DataFrame({"site": list("pqrst") * 8, "shift": ["day"] * 20 + ["night"] * 20})
AWKWARD = {
    **{f"{n} rows": (X[:n], y[:n]) for n in range(2, 7)},
    "7 rows of 30 inputs": (pd.DataFrame(np.random.default_rng(0).random((7, 30))), y[:7]),
    "two settings": (X.iloc[[0, 1] * 5].reset_index(drop=True), y[:10]),
    "a constant target": (X, 0 * y + 3),
    "a target of two values": (X[:20], (y[:20] > y.median()) * 1.0),
    "one event": (X[:20], (y[:20].index == 3) * 1.0),
    "constant columns": (X[:20].assign(c=1.0, site="p"), y[:20]),
    "a repeated column": (X[:20].assign(c=X["a"]), y[:20]),
    "one input": (X[["a"]], y),
    "a line without noise": (X[["a"]][:20], 2 * X["a"][:20]),
    "only categories": (SITES, y + 9 * (SITES["site"] == "q")),
    "levels without noise": (
        SITES.assign(dose=np.arange(40) % 4, lid=np.arange(40) % 3 == 0),
        SITES["site"].map({"p": 0.1, "q": 0.7, "r": 0.73, "s": 1.0, "t": 1.0}),
    ),
    "one row unlike the others": (pd.DataFrame({"a": X.index == 1}), y + 90 * (X.index == 1)),
    "one category": (SITES[["site"]], y),
    "a label for each row": (X[:20].assign(c=[f"run {i}" for i in range(20)]), y[:20]),
}


@pytest.mark.parametrize("name", AWKWARD)
def test_an_awkward_table_gives_a_usable_model(name, tmp_path):
    rows, values = AWKWARD[name]
    model = AutoGPRegressor().fit(rows, values)
    assert_usable(model, rows[:5], tmp_path)
    assert (abs(model.predict(rows) - values.mean()) <= np.ptp(values) + 1e-12).all()
    assert np.isfinite(model.update(rows[:1], values[:1] + 0.5).predict(rows)).all()


@pytest.mark.parametrize(("of_inputs", "of_target"), [(1e12, 1e-12), (1e-12, 1e15)])
def test_units_do_not_matter(model, of_inputs, of_target):
    other = AutoGPRegressor().fit(X * of_inputs, y * of_target)
    found, expected = other.predict_table(FEW * of_inputs) / of_target, model.predict_table(FEW)
    np.testing.assert_allclose(found, expected, atol=0.03)
    assert other.q2_ == pytest.approx(model.q2_, abs=1e-3)


def test_a_row_with_a_large_known_error_counts_for_little(tmp_path):
    is_rough = np.arange(40) % 4 == 0
    rough = y + is_rough * np.random.default_rng(3).normal(0, 3, 40)
    model = AutoGPRegressor().fit(X, rough, np.where(is_rough, 9.0, 0.0))
    assert model.score(NEW, MEASURED) > 0.97
    assert model.update(FEW, MEASURED[:6] + 5, 1e4).score(NEW, MEASURED) > 0.97
    assert_usable(model, FEW, tmp_path)


def test_each_of_several_targets_gets_its_own_model(model, tmp_path):
    both = AutoGPRegressor().fit(X, pd.DataFrame({"strength": y, "flat": 1.0}))
    assert_same(both.estimators_[0], model)
    assert both.predict_quantiles(FEW, [0.1, 0.5, 0.9]).shape == (6, 3, 2)
    assert len(both.members_) == len(both.q2_) == 2
    assert_usable(both.estimators_[1], FEW, tmp_path)
    both.update(delete=[0]).save(tmp_path / "both.npz")
    assert_same(hpsearch.load(tmp_path / "both.npz"), both.update(delete=[0]))


def test_a_slipped_decimal_is_set_aside_and_stays_so(tmp_path):
    with pytest.warns(HpsearchWarning, match="row 7"):
        model = AutoGPRegressor().fit(X, y.mask(y.index == 7, 10 * y))
    assert model.outliers_.tolist() == [7] and model.score(NEW, MEASURED) > 0.98
    assert model.update(delete=[0]).outliers_.tolist() == [6]
    assert model.update(y=[y[7]], replace=[7]).outliers_.tolist() == []
    assert_usable(model, FEW, tmp_path)


@pytest.mark.parametrize("kind", [GPRegressor, AutoGPRegressor])
def test_a_lone_high_result_is_kept_and_named(kind):
    model = kind().fit(X, y.mask(y.index == 7, 83.0))
    assert not model.outliers_.size
    assert any(note.startswith("Kept") and "83" in note for note in model.notes_)


# Gaps


@pytest.fixture(scope="module")
def gappy():
    rows, values = table(60)
    rows = rows.assign(c=rows["a"] + np.random.default_rng(1).normal(0, 0.02, 60), site=list("pqr") * 20)
    rows = rows.mask(np.random.default_rng(2).random(rows.shape) < 0.1)
    return AutoGPRegressor().fit(rows, values), rows, NEW.assign(c=NEW["a"], site="p")


def test_rows_with_gaps_count_and_keep_their_gaps(gappy, tmp_path):
    model, rows, new = gappy
    assert model.score(new, MEASURED) > 0.95
    assert any(f"{rows.isna().sum().sum()} missing cells" in note for note in model.notes_)
    assert_usable(model, rows[rows.isna().any(axis=1)], tmp_path)
    for each in (model, hpsearch.load(tmp_path / "model.npz")):
        pd.testing.assert_frame_equal(each.training_data()[0].isna(), rows.isna())


def test_a_gap_widens_a_prediction_unless_another_column_fills_it(gappy):
    model, _, new = gappy
    whole, filled, unknown = (
        model.predict(rows, return_std=True)[1].mean()
        for rows in (new, new.assign(a=np.nan), new.assign(b=np.nan))
    )
    assert model.score(new.assign(a=np.nan), MEASURED) > 0.9
    assert filled < unknown > 1.5 * whole
    lower, upper = model.predict_interval(new.assign(b=np.nan))
    assert MEASURED.between(lower, upper).mean() > 0.85


def test_gaps_may_first_come_at_prediction_or_in_an_update(model, tmp_path):
    rows = FEW.assign(b=[np.nan, 0.5] * 3, c=None)
    assert_usable(model, rows, tmp_path)
    assert not model.outside_range(rows)[["b", "c"]].any(axis=None)
    updated = model.update(NEW[:6].assign(b=np.nan), MEASURED[:6])
    assert updated.score(NEW, MEASURED) > 0.97
    assert_usable(updated, rows, tmp_path)
    assert_same(updated.update(delete=range(40, 46)), model, rtol=1e-4)


def test_a_model_with_gaps_is_unchanged_by_an_empty_update(gappy):
    model, rows, new = gappy
    assert_same(model.update(delete=[]), model, new)
    assert model.update(delete=np.flatnonzero(rows.isna().any(axis=1))).score(new, MEASURED) > 0.95


# Updating and starting


def test_an_update_keeps_the_members_and_follows_the_rows(model):
    assert_same(model.update(delete=[]), model)
    more = model.update(NEW[:60], MEASURED[:60])
    pd.testing.assert_frame_equal(more.members_, model.members_)
    assert more.params_ == model.params_ and len(more.loo()) == 100
    assert more.score(NEW[60:], truth(NEW[60:])) > model.score(NEW[60:], truth(NEW[60:]))
    assert_same(more.update(delete=range(40, 100)), model)
    assert model.update(y=[y[3] + 1], replace=[3]).predict(X[3:4]) > model.predict(X[3:4])


def test_leaving_a_row_out_is_deleting_it(model):
    refits = [model.update(delete=[i]).predict(X[i : i + 1])[0] for i in range(4)]
    np.testing.assert_allclose(model.loo()["mean"][:4], refits, rtol=1e-4)


def test_an_update_takes_targets_far_beyond_those_seen(model):
    rows, values = NEW[:10].assign(b=NEW["b"][:10] + 2), np.linspace(-40, -30, 10)
    assert model.update(rows, values).predict(rows).max() < 0


def test_estimating_again_searches_anew(model):
    again = model.update(NEW[:10], MEASURED[:10], reestimate=True)
    assert len(again.study_.trials) > 1 and again.score(NEW, MEASURED) > 0.98
    for options in ({"reestimate": "noise"}, {"params": {"length_scale": 1.0}}):
        with pytest.raises(InputError, match="reestimate=True"):
            model.update(**options)


@pytest.mark.parametrize("source", ["model", "file", "single", "study"])
def test_a_search_starts_from_an_earlier_model(model, source, tmp_path):
    model.save(tmp_path / "start.npz")
    start = {"model": model, "file": tmp_path / "start.npz", "single": GPRegressor().fit(X, y)}
    start["study"] = model.study_
    started = AutoGPRegressor(start_from=start[source]).fit(NEW[:25], MEASURED[:25])
    assert started.score(X, y) > 0.95
    assert_usable(started, FEW, tmp_path)


def test_a_study_of_forms_is_a_start_but_the_name_of_one_is_not(model):
    assert AutoGPRegressor(start_from=model.study_).fit(X, y).q2_ == pytest.approx(model.q2_, abs=0.02)
    with pytest.raises(InputError, match="the model or its file"):
        AutoGPRegressor(start_from=model.study_.best_params).fit(X, y)


def test_a_start_with_other_columns_is_harmless(model):
    renamed = X.set_axis(list("uvw"), axis=1)
    assert AutoGPRegressor(start_from=model).fit(renamed, y).q2_ > 0.95


# Storing and stopping


@pytest.fixture
def searched(monkeypatch):
    """This lists the forms that were searched, and not merely factorised at stored values."""
    calls, fit = [], selection.fit

    def counting(spec, data, options, *others):
        calls.extend([spec] if options.sampler else [])
        return fit(spec, data, options, *others)

    monkeypatch.setattr(selection, "fit", counting)
    return calls


@pytest.mark.filterwarnings("ignore::hpsearch.HpsearchWarning")
@pytest.mark.parametrize("flaw", ["none", "outlier and gap", "lone high result", "floor"])
def test_a_stored_search_gives_the_same_model_and_fits_nothing_again(flaw, searched, tmp_path):
    rows, values = {
        "none": (X, y),
        "outlier and gap": (X.assign(b=X["b"].mask(X.index == 2)), y.mask(y.index == 7, 10 * y)),
        "lone high result": (X, y.mask(y.index == 7, 83.0)),
        "floor": (X, y.clip(lower=y.quantile(0.3))),
    }[flaw]
    first = AutoGPRegressor(storage=tmp_path / "studies.db").fit(rows, values)
    assert searched
    searched.clear()
    second = clone(first).fit(rows, values)
    assert not searched
    assert_same(second, first)
    assert second.q2_ == pytest.approx(first.q2_) and set(first.notes_) <= set(second.notes_)


def test_an_interrupted_search_goes_on_where_it_stopped(model, searched, tmp_path, monkeypatch):
    stored, fit = AutoGPRegressor(storage=tmp_path / "studies.db"), selection.fit

    def interrupted(*arguments):
        if len(searched) == 4:
            raise KeyboardInterrupt
        return fit(*arguments)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(selection, "fit", interrupted)
        stored.fit(X, y)
    assert_same(stored.fit(X, y), model)
    assert len(searched) == len(model.study_.trials)


@pytest.mark.parametrize("rows", [X, X.assign(b=X["b"].mask(X.index == 2))], ids=["whole", "gap"])
def test_a_timeout_leaves_a_model_and_says_so(rows, tmp_path):
    hurried = AutoGPRegressor(timeout=1e-4).fit(rows, y)
    assert len(hurried.study_.trials) == 1
    assert any("time ran out" in note for note in hurried.notes_)
    assert_usable(hurried, FEW, tmp_path)


def test_a_timeout_before_all_rows_were_reached_says_so(monkeypatch):
    monkeypatch.setattr(selection, "MAX_FORM_SETTINGS", 30)
    assert any("learned from only" in note for note in AutoGPRegressor(timeout=1e-4).fit(X, y).notes_)


def test_a_search_cut_short_is_finished_with_more_time(model, tmp_path):
    hurried = AutoGPRegressor(timeout=1e-4, storage=tmp_path / "studies.db").fit(X, y)
    assert_same(hurried.set_params(timeout=None).fit(X, y), model)


def test_forms_chosen_on_some_rows_go_on_to_all(monkeypatch, tmp_path):
    for name, value in {"FORM": 40, "RETUNED": 60, "EXACT": 90}.items():
        monkeypatch.setattr(selection, f"MAX_{name}_SETTINGS", value)
    monkeypatch.setattr(selection, "N_INDUCING", 30)
    rows, values = table(130, seed=5)
    model = AutoGPRegressor(storage=tmp_path / "studies.db").fit(rows, values)
    assert model.score(NEW, truth(NEW)) > 0.997
    assert_usable(model, FEW, tmp_path)
    assert_same(clone(model).fit(rows, values), model)
    assert_usable(model.update(X, y), FEW, tmp_path)


# Options


def test_a_given_scale_is_that_of_every_member():
    model = AutoGPRegressor(target_transform="sqrt").fit(X[:20], y[:20])
    assert model.members_["member"].str.contains("square root of the target").all()
    assert (
        not AutoGPRegressor(target_transform=None)
        .fit(X[:20], np.exp(y[:20] / 3))
        .members_["member"]
        .str.contains("target")
        .any()
    )


@pytest.mark.parametrize("given", [True, False])
def test_a_curve_is_one_input(given, tmp_path):
    rng, grid = np.random.default_rng(0), np.linspace(0, 1, 24)
    heights = rng.normal(size=(70, 3))
    rows = pd.DataFrame(heights @ np.cos(np.outer(range(3), 2 * grid))).add_prefix("nm")
    values = heights[:, 1] + np.sin(heights[:, 2]) + rng.normal(0, 0.03, 70)
    model = AutoGPRegressor(curves={"spectrum": "nm*"} if given else None).fit(rows[:40], values[:40])
    assert list(model.curves_.values()) == [list(rows)] and len(model.relevance()) == 1
    assert model.score(rows[40:], values[40:]) > 0.95
    assert_usable(model.update(rows[40:45], values[40:45]), rows[45:50], tmp_path)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target_range": (5, 1)}, "target_range takes a lower and a higher"),
        ({"target_range": 100}, "target_range takes"),
        ({"target_range": (0, 22)}, "outside the target_range"),
        ({"timeout": -1}, "timeout"),
        ({"outliers": "drop"}, "outliers"),
        ({"target_transform": "lg"}, "lg"),
        ({"curves": {"f": ["a", "z"]}}, "z"),
        ({"curves": 3}, "curves"),
        ({"random_state": "x"}, "random_state"),
        ({"start_from": "absent.npz"}, "absent.npz"),
    ],
)
def test_a_bad_option_is_refused_by_name(options, message):
    with pytest.raises(InputError, match=message):
        AutoGPRegressor(**options).fit(X, y)


@pytest.mark.parametrize(
    ("rows", "values", "message"),
    [
        (X.assign(c=np.nan), y, "'c' is empty"),
        (X.assign(c=np.inf), y, "'c'"),
        (X, y.mask(y.index == 3), "strength"),
        (X[:1], y[:1], "at least 2 rows"),
        (0 * X, y, "same inputs"),
    ],
)
def test_a_table_with_nothing_to_learn_is_refused(rows, values, message):
    with pytest.raises(InputError, match=message):
        AutoGPRegressor().fit(rows, values)


def test_gradients_are_refused_and_not_ignored():
    with pytest.raises(InputError, match="gradients"):
        AutoGPRegressor().fit(X, y, gradients=X)


def test_the_stored_study_has_the_weights(tmp_path):
    model = AutoGPRegressor(storage=tmp_path / "s.db").fit(*hpsearch.problems.example(n=30))
    study = optuna.load_study(study_name=None, storage=f"sqlite:///{tmp_path / 's.db'}")
    weights = study.user_attrs["weights"]
    assert list(weights.values()) == model.members_["weight"].tolist()
    assert weights.keys() <= {trial.params["form"] for trial in study.trials}
