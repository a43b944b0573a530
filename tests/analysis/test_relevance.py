import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

from hpsearch import FunctionalGPRegressor, GPRegressor, HpsearchWarning, InputError
from hpsearch.analysis.collinearity import find_groups
from hpsearch.analysis.dropping import DropCheck
from hpsearch.analysis.probe import Probe
from hpsearch.analysis.swaps import PlainSwap, Swaps
from hpsearch.estimators.catalogue import make_model
from hpsearch.models import evaluate


def uniform(n, names, seed=0):
    return pd.DataFrame(np.random.default_rng(seed).random((n, len(names))), columns=list(names))


def noise(n, size=0.05, seed=0):
    return np.random.default_rng([seed, 1]).normal(0, size, n)


def friedman(n, d, seed):
    X = np.random.default_rng(seed).random((n, d))
    a, b, c, e, f = X[:, -5:].T
    return X, 10 * np.sin(np.pi * a * b) + 20 * (c - 0.5) ** 2 + 10 * e + 5 * f + noise(n, 1.0, seed)


def correlated(n, r):
    """Return standard normal columns, of which a and b have the correlation `r`, exactly so in the sample."""
    draws = np.random.default_rng(0).normal(size=(n, 3))
    a, other, c = np.sqrt(n) * np.linalg.qr(draws - draws.mean(axis=0))[0].T
    return pd.DataFrame({"a": a, "b": r * a + np.sqrt(1 - r**2) * other, "c": c})


def importance(X, y):
    return fitted(X, y + noise(len(y), 0.02 * y.std())).relevance()["importance"][X.columns]


def fitted(X, y, **options):
    return GPRegressor(n_restarts=0, **options).fit(X, y)


def groups_of(table):
    values = np.asarray(table, dtype=float)
    return find_groups(values, np.ptp(values, axis=0) > 0, np.zeros(values.shape[1], bool))


@pytest.fixture(scope="module")
def additive():
    """A strong straight input, a weak wiggly one, and one that does nothing."""
    X = uniform(150, ["wiggly", "idle", "straight"])
    return fitted(X, 4 * X["straight"] + 0.5 * np.sin(12 * X["wiggly"]) + noise(150))


def test_five_relevant_inputs_among_twenty_rank_first_in_nine_seeds_of_ten():
    leaders = [set(GPRegressor().fit(*friedman(200, 20, seed)).relevance().index[:5]) for seed in range(10)]
    assert leaders.count({f"x{j}" for j in range(15, 20)}) >= 9


def test_a_strong_linear_input_outranks_a_wiggly_one_with_a_shorter_length_scale(additive):
    table = additive.relevance()
    assert list(table.index) == ["straight", "wiggly", "idle"]
    assert table.loc["wiggly", "length_scale"] < table.loc["straight", "length_scale"]
    assert table.loc["wiggly", "length_scale"] == additive.length_scales_[0]
    assert table["group"].isna().all()


def test_the_effect_of_an_additive_term_is_its_standard_deviation(additive):
    X, y = additive.training_data()
    terms = np.array([np.std(4 * X["straight"]), np.std(0.5 * np.sin(12 * X["wiggly"])), 0])
    table = additive.relevance()
    assert table["effect"].to_numpy() == pytest.approx(terms, rel=0.05, abs=0.01)
    assert table["importance"].to_numpy() == pytest.approx(terms**2 / y.var(ddof=0), rel=0.1, abs=1e-3)


def test_importance_matches_the_total_effects_of_ishigami_s_function():
    X = np.pi * (2 * uniform(400, "abc") - 1)
    y = np.sin(X["a"]) * (1 + 0.1 * X["c"] ** 4) + 7 * np.sin(X["b"]) ** 2
    found = fitted(X, y).relevance()["importance"][["a", "b", "c"]]
    assert found.to_numpy() == pytest.approx([0.558, 0.442, 0.244], abs=0.07)


def test_the_uncertainty_is_that_of_importance_among_posterior_draws():
    X = uniform(20, "ab")
    y = 2 * X["a"] + X["b"] + noise(20, 0.4)
    model = fitted(X, y)
    rows, donors = (X.sample(200, replace=True, random_state=seed) for seed in (1, 2))
    draws = model.sample_y(pd.concat([rows, rows.assign(a=donors["a"].to_numpy())]), 2000, latent=True)
    shares = np.mean((draws[:200] - draws[200:]) ** 2, axis=0) / (2 * y.var(ddof=0))
    assert model.relevance().loc["a", "importance_std"] == pytest.approx(shares.std(), rel=0.3)


@pytest.mark.parametrize("scale", [1e-9, 1e9])
def test_importance_does_not_depend_on_units(additive, scale):
    X, y = additive.training_data()
    table, rescaled = additive.relevance(), fitted(X * [1e-6, 1, 1e5] + [0, 0, 1.7e9], y * scale).relevance()
    shares = ["importance", "importance_std"]
    assert rescaled[shares].to_numpy() == pytest.approx(table[shares].to_numpy(), abs=2e-3)
    assert rescaled["effect"].iloc[0] == pytest.approx(scale * table["effect"].iloc[0], rel=1e-2)


def test_copies_of_a_column_form_a_group_and_each_has_the_whole_effect():
    X = uniform(80, ["celsius", "other"])
    y = 2 * X["celsius"] + X["other"] + noise(80)
    table = fitted(X.assign(copy=X["celsius"], fahrenheit=32 + 1.8 * X["celsius"]), y).relevance()
    assert table["group"].fillna(0).tolist() == [1, 1, 1, 0]
    assert table["effect"][:3].to_numpy() == pytest.approx(np.std(2 * X["celsius"]), rel=0.06)


def test_parts_of_a_whole_form_a_group_and_are_only_asked_about_real_mixtures():
    parts = 100 * np.random.default_rng(0).dirichlet(np.ones(4), 80)
    X = pd.DataFrame(parts.round(1), columns=list("abcd")).assign(heat=uniform(80, "h")["h"])
    model = fitted(X, X["c"] / 20 + X["heat"] + noise(80))
    table = model.relevance()
    assert table.index[0] == "c"
    assert set(table.index[table["group"] == 1]) == set("abcd")
    moved = Probe(model.fits_[0]).moved(X.to_numpy(), 0, 70.0)[:, :4]
    assert moved.min() >= 0
    assert moved.sum(axis=1) == pytest.approx(100, abs=0.2)


def test_separate_dependencies_are_separate_groups_and_moves_keep_them():
    X = uniform(60, "abcdef") - 0.5
    X = X.assign(total=X["a"] + 2 * X["b"], near=X["e"] + noise(60, 0.01))
    assert groups_of(X) == [[0, 1, 6], [4, 7]]
    moved = Probe(fitted(X, X["total"] + noise(60)).fits_[0]).moved(X.to_numpy(), 0, 0.4)
    assert moved[:, 6] == pytest.approx(0.4 + 2 * moved[:, 1])


@pytest.mark.parametrize("r", [0.5, 0.9, 0.999])
def test_a_difference_of_correlated_inputs_has_the_conditional_total_effect(r):
    """Var(a | b) is 1 - r², and Var(a - b) is 2 - 2r."""
    X = correlated(200, r)
    found = importance(X, X["a"] - X["b"])
    assert found.to_numpy() == pytest.approx([(1 + r) / 2, (1 + r) / 2, 0], abs=0.1)


def test_a_driver_keeps_its_share_beside_a_correlated_input_that_does_nothing():
    X = correlated(150, 0.9)
    assert importance(X, X["a"] + 0.5 * X["c"]).to_numpy() == pytest.approx([0.8, 0, 0.2], abs=0.05)


def test_correlated_inputs_that_add_up_have_the_variances_of_their_terms():
    X = correlated(200, 0.9)
    terms = pd.DataFrame({"a": 0.5 * np.sin(3 * X["a"]), "b": X["b"], "c": 0.5 * X["c"]})
    y = terms.sum(axis=1)
    assert importance(X, y).to_numpy() == pytest.approx((terms.var() / y.var()).to_numpy(), rel=0.15)


@pytest.mark.parametrize("extra", [{}, {"mean": "(inlet + outlet) / 2"}, {"f": "1.8 * inlet + 32"}])
def test_a_difference_of_collinear_inputs_is_seen_whatever_else_is_in_their_group(extra):
    u = uniform(100, "abc")
    X = pd.DataFrame({"inlet": 20 + 180 * u["a"], "outlet": 20 + 180 * u["a"] - 20 * u["b"], "idle": u["c"]})
    X = X.assign(**{name: X.eval(formula) for name, formula in extra.items()})
    found = importance(X, X["inlet"] - X["outlet"])
    assert found[["inlet", "outlet", "idle"]].to_numpy() == pytest.approx([1, 1, 0], abs=0.15)


def test_importance_is_measured_where_the_rows_are():
    """Past the edge of the rows the target falls steeply. Given b, a is uniform up to that edge."""

    def target(a, b):
        return -np.exp(7 * (a - b))

    X = uniform(400, "abc").query("a - b < 0.15")
    many = uniform(200_000, "abu", seed=1).query("a - b < 0.15")
    before, after = (
        target(many["a"], many["b"]),
        target(many["u"] * (many["b"] + 0.15).clip(upper=1), many["b"]),
    )
    found = importance(X, target(X["a"], X["b"]))
    assert found["a"] == pytest.approx(np.mean((after - before) ** 2) / (2 * before.var()), abs=0.15)
    assert found.max() < 1


def test_a_part_with_a_narrow_range_stays_in_it():
    u = uniform(80, "ab")
    X = pd.DataFrame({"a": 10 + 40 * u["a"], "b": 30 + 2 * u["b"]}).eval("c = 100 - a - b")
    found = importance(X, X["b"])
    assert found["b"] == pytest.approx(1, abs=0.1)
    assert found.max() < 1.1
    moved = Probe(fitted(X, X["b"]).fits_[0]).moved(X.to_numpy(), 0, 15.0)
    assert moved.sum(axis=1) == pytest.approx(100)
    assert 30 <= moved[:, 1].min() < moved[:, 1].max() <= 32


def test_parts_that_span_the_simplex_keep_their_proportions_however_unevenly_it_is_filled():
    parts = np.vstack([np.random.default_rng(0).dirichlet([8, 8, 1], 80), np.eye(3)])
    moved = Probe(fitted(parts, parts[:, 0]).fits_[0]).moved(parts[:80], 0, 0.1)
    assert moved[:, 2] / moved[:, 1] == pytest.approx(parts[:80, 2] / parts[:80, 1], abs=1e-6)


def test_a_switch_that_follows_another_input_keeps_its_levels_and_its_share():
    X = correlated(150, 0).eval("on = 1.0 * (a > 0)")
    assert importance(X, 2 * X["on"] + X["c"])[["on", "a"]].to_numpy() == pytest.approx([0.5, 0], abs=0.08)
    (swap,) = Swaps(Probe(fitted(X, X["c"]).fits_[0])).of(3)
    assert set(swap(X.to_numpy(), X.to_numpy(), np.random.default_rng(0))[:, 3]) == {0, 1}


def test_a_number_stays_in_the_range_that_it_has_in_its_category():
    level, u = np.arange(120) % 3, uniform(120, "u")["u"]
    X = pd.DataFrame({"kind": np.array(["tin", "brass", "steel"])[level], "heat": 2 * level + u})
    probe = Probe(fitted(X, u).fits_[0])
    (swap,) = Swaps(probe).of(1)
    within = swap(probe.values, probe.values, np.random.default_rng(0))[:, 1] - 2 * level
    assert -0.15 < within.min() < within.max() < 1.15


@pytest.mark.parametrize(("n", "d"), [(8, 3), (30, 8), (20, 60), (300, 20)])
def test_independent_inputs_are_nearly_always_swapped_plainly(n, d):
    kinds = []
    for seed in range(10):
        X = uniform(n, range(d), seed)
        swaps = Swaps(Probe(GPRegressor(sampler=None).fit(X, X[0]).fits_[0]))
        kinds += [isinstance(swaps.of(i)[0], PlainSwap) for i in range(d)]
    assert np.mean(kinds) >= 0.9


@pytest.mark.parametrize(("n", "d"), [(3, 5), (5, 3), (8, 6), (22, 20), (20, 200), (300, 20)])
def test_independent_columns_are_rarely_grouped(n, d):
    assert sum(bool(groups_of(uniform(n, range(d), seed))) for seed in range(40)) <= 3


def test_categories_dates_and_constant_columns():
    rng = np.random.default_rng(0)
    days, kind = rng.integers(0, 365, 90), rng.choice(["steel", "brass", "tin"], 90)
    X = pd.DataFrame(
        {"fixed": 7.0, "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(days, "D"), "kind": kind}
    )
    X["code"] = X["kind"].map({"steel": 5, "brass": 1, "tin": 3})
    offsets = {"brass": 3.0, "steel": 0.0, "tin": -1.0}
    model = fitted(X, X["kind"].map(offsets) + days / 365 + noise(90))
    table = model.relevance()
    assert set(table.index[:2]) == set(table.index[table["group"] == 1]) == {"kind", "code"}
    assert table.loc["day", "effect"] == pytest.approx(np.std(days / 365), rel=0.1)
    assert table.loc["fixed", ["length_scale", "importance"]].tolist() == [np.inf, 0]
    curves = model.main_effects(inputs=["kind", "day"])
    levels = curves[curves["input"] == "kind"].set_index("value")["mean"]
    assert dict(levels - levels["steel"]) == pytest.approx(offsets, abs=0.1)
    assert curves["value"].iloc[-1] == X["day"].max()


def test_nothing_is_important_for_a_constant_target_and_little_for_noise():
    X = uniform(100, "abc")
    flat = fitted(X, np.full(100, 0.1))
    assert (flat.relevance()[["importance", "importance_std", "effect"]] == 0).all(axis=None)
    assert flat.main_effects()[["mean", "lower", "upper"]].to_numpy() == pytest.approx(0.1)
    assert fitted(X, noise(100)).relevance()["importance"].max() < 0.1


def test_an_outlier_does_not_hide_the_drivers(additive):
    X, y = additive.training_data()
    with pytest.warns(HpsearchWarning):
        model = fitted(X, y.mask(y.index == 5, 9999))
    assert model.relevance()["importance"].iloc[0] == pytest.approx(
        additive.relevance()["importance"].iloc[0], rel=0.1
    )


def test_each_of_several_targets_has_its_own_importance():
    X = uniform(60, "abc")
    model = fitted(
        X, pd.DataFrame({"big": 1e6 * (X["a"] + noise(60, 0.01)), "small": X["b"] + noise(60, 0.01)})
    )
    table = model.relevance().loc[list("abc")]
    assert table["importance[big]"].to_numpy() == pytest.approx([1, 0, 0], abs=0.1)
    assert table["importance[small]"].to_numpy() == pytest.approx([0, 1, 0], abs=0.1)
    assert table["importance"].to_numpy() == pytest.approx([0.5, 0.5, 0], abs=0.05)
    assert set(model.main_effects(inputs="a")["target"]) == {"big", "small"}
    assert model.drop_check().dropped == ["c"]


def test_the_drivers_are_found_among_more_inputs_than_are_studied_closely():
    X = uniform(120, [f"c{j}" for j in range(40)])
    assert list(fitted(X, 2 * X["c37"] + X["c3"] + noise(120)).relevance().index[:2]) == ["c37", "c3"]


@pytest.mark.parametrize("name", ["kpls", "subspace", "additive", "sparse", "local"])
def test_every_kind_of_model_finds_the_same_drivers(name):
    X = uniform(60, "abcd")
    model = make_model(name).fit(X, 3 * X["c"] + np.sin(4 * X["a"]) + noise(60))
    assert list(model.relevance(n_samples=128).index[:2]) == ["c", "a"]
    ends = model.main_effects(inputs="c", n_points=2)
    assert np.diff(ends["mean"]) == pytest.approx(3 * np.ptp(X["c"]), rel=0.2)
    assert (ends["lower"] < ends["upper"]).all()


def test_a_curve_is_one_input():
    hidden, t = uniform(50, ["height", "idle", "heat"]), np.linspace(1, 2, 8)
    curves = {name: [f"{name}{k}" for k in range(8)] for name in ("height", "idle")}
    parts = [pd.DataFrame(np.outer(hidden[name], t), columns=columns) for name, columns in curves.items()]
    y = 2 * hidden["height"] + hidden["heat"] + noise(50)
    model = FunctionalGPRegressor(curves).fit(pd.concat([*parts, hidden["heat"]], axis=1), y)
    table = model.relevance()
    assert list(table.index) == ["height", "heat", "idle"]
    assert table.loc["height", "effect"] == pytest.approx(np.std(2 * hidden["height"]), rel=0.08)
    assert table["group"].isna().all()
    assert set(model.main_effects()["input"]) == {"heat"}
    check = model.drop_check()
    assert (check.kept, check.dropped) == (["heat", "height"], ["idle"])
    assert check.folds["rmse_kept"].mean() < 0.08


def test_a_main_effect_is_the_average_prediction_and_its_band_that_of_the_average():
    X = uniform(30, "ab")
    model = fitted(X, np.sin(4 * X["a"]) * (1 + X["b"]) + noise(30))
    for row in model.main_effects(inputs="a", n_points=5, level=0.8).itertuples():
        mean, covariance = model.predict(X.assign(a=row.value), return_cov=True, latent=True)
        assert row.mean == pytest.approx(mean.mean())
        assert (row.lower, row.upper) == pytest.approx(
            norm.interval(0.8, mean.mean(), covariance.mean() ** 0.5)
        )


def test_main_effects_of_a_logged_target_are_positive_and_in_its_units():
    X = uniform(80, "ab")
    curves = fitted(X, np.exp(6 * X["a"] + X["b"] + noise(80)), target_transform="log").main_effects()
    curve = curves[curves["input"] == "a"]
    assert curves["input"].iloc[0] == "a"
    assert (curves["lower"] > 0).all()
    assert curve["mean"].to_numpy() == pytest.approx(
        np.exp(6 * curve["value"]) * np.exp(X["b"]).mean(), rel=0.1
    )


def test_dropping_idle_inputs_loses_nothing(additive):
    check = additive.drop_check()
    assert (check.kept, check.dropped, check.loses_accuracy) == (["wiggly", "straight"], ["idle"], False)
    assert check.folds["n_test"].sum() == 150
    assert "loses no accuracy" in str(check)


def test_dropping_a_slight_but_real_input_of_precise_data_loses_accuracy():
    X = uniform(80, "ab")
    check = fitted(X, X["a"] + 0.05 * X["b"] + noise(80, 0.002)).drop_check()
    assert (check.dropped, check.loses_accuracy) == (["b"], True)
    assert check.folds["rmse_kept"].mean() == pytest.approx(0.05 / 12**0.5, rel=0.25)


def test_no_fold_sees_the_rows_it_is_tested_on(monkeypatch):
    X = uniform(40, "abc").loc[np.repeat(range(40), 2)].reset_index(drop=True)
    y, batches = X["a"] + noise(80), np.arange(80) // 8
    model = GPRegressor(start_from=fitted(X, y), sampler=None).fit(X, y)
    seen, fit = [], evaluate.fit

    def recording(spec, data, options):
        assert not options.start
        seen.append(set(data.y))
        return fit(spec, data, options)

    monkeypatch.setattr(evaluate, "fit", recording)
    model.drop_check(groups=batches)
    unseen = {frozenset(np.flatnonzero(~y.isin(rows))) for rows in seen}
    assert sorted(row for rows in unseen for row in rows) == list(range(80))
    assert all(len(rows) == 8 * len(set(batches[list(rows)])) for rows in unseen)


def test_inputs_that_fit_noise_by_chance_are_not_credited_with_a_gain():
    """Chosen once on all the rows, the lucky inputs would seem to beat the mean when cross-validated."""
    y = noise(40, 1.0)
    folds = fitted(uniform(40, range(25)), y, objective="lml").drop_check().folds
    assert folds["dropped"].map(tuple).nunique() == 5
    assert np.sqrt(np.mean(folds["rmse_kept"] ** 2)) > 0.95 * y.std()


def test_the_check_says_when_it_tested_nothing_or_only_a_sample(additive):
    X = uniform(40, "ab")
    assert "Every input matters" in str(fitted(X, X["a"] + X["b"]).drop_check())
    few = fitted(X[:8], X["a"][:8]).drop_check()
    assert few.loses_accuracy is None
    assert "too few rows" in str(few)
    assert "not enough time" in str(additive.drop_check(timeout=1e-9))
    assert "sample of about 30 rows" in str(additive.drop_check(max_settings=30))


@pytest.mark.parametrize(
    ("interval", "loses"), [((-0.1, 0.04), False), ((-0.1, 0.3), None), ((0.02, 0.3), True)]
)
def test_a_wide_interval_is_not_taken_for_no_loss(interval, loses):
    assert DropCheck(["a"], ["b"], interval=interval).loses_accuracy is loses


@pytest.mark.parametrize(
    ("method", "options", "message"),
    [
        ("relevance", {"n_samples": 0}, "n_samples"),
        ("main_effects", {"inputs": ["wigly"]}, "Did you mean 'wiggly'"),
        ("main_effects", {"level": 95}, "level"),
        ("drop_check", {"threshold": 5}, "threshold"),
        ("drop_check", {"groups": [1, 2]}, "150 rows"),
    ],
)
def test_bad_options_are_named(additive, method, options, message):
    with pytest.raises(InputError, match=message):
        getattr(additive, method)(**options)
