"""Suggestions, against planted optima and the structure of the table."""

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist
from scipy.stats import norm

import hpsearch
from hpsearch import GPRegressor, HpsearchWarning, InputError, suggest
from hpsearch.experiments.mixtures import find_mixtures

RNG = np.random.default_rng


@pytest.fixture(scope="module")
def lab():
    rng = RNG(0)
    X = pd.DataFrame(
        {
            "temp": rng.uniform(20, 80, 40),
            "passes": rng.integers(1, 9, 40),
            "solvent": rng.choice(["water", "ethanol", "oil"], 40),
            "stirred": rng.random(40) < 0.5,
            "rig": 7.5,
        }
    )
    y = 2 * (X.solvent == "oil") + X.stirred - ((X.temp - 55) / 15) ** 2 - ((X.passes - 6) / 3) ** 2
    return X, y.rename("yield")


@pytest.fixture(scope="module")
def model(lab):
    return GPRegressor().fit(*lab)


def recipes(n, decimals, total=100):
    shares = (total * RNG(1).dirichlet([1, 1, 1], n)).round(decimals)
    X = pd.DataFrame(
        {"a": shares[:, 0], "time": RNG(2).uniform(1, 5, n), "b": shares[:, 1], "c": shares[:, 2]}
    )
    return X, X.a * X.b / total**2 + X.time / 20


@pytest.mark.parametrize(("direction", "sign"), [("maximize", 1), ("minimize", -1)])
def test_the_first_suggestion_is_the_planted_optimum_in_the_tables_own_types(lab, direction, sign):
    X, y = lab
    table = suggest(X, sign * y, direction=direction)
    assert list(table) == [*X, "yield_mean", "yield_std", "yield_lower", "yield_upper"]
    assert (table[list(X)].dtypes == X.dtypes).all()
    assert table.iloc[0, :5].tolist() == [pytest.approx(55, abs=3), 6, "oil", True, 7.5]
    assert table.yield_lower[0] < 3 * sign < table.yield_upper[0]


def test_a_fitted_model_gives_its_own_predictions_and_a_seed_repeats(model):
    table = suggest(model=model, level=0.8)
    assert table.yield_mean.to_numpy() == pytest.approx(model.predict(table))
    assert table.yield_upper.to_numpy() == pytest.approx(model.predict_interval(table, 0.8)[1])
    pd.testing.assert_frame_equal(table, suggest(model=model, level=0.8))


def test_a_batch_is_spread_out_and_new_even_when_the_best_row_is_a_corner():
    X = np.vstack([RNG(0).random((15, 2)), [[0, 0], [1, 1]]])
    chosen = suggest(X, X.sum(axis=1), n=6)[["x0", "x1"]].to_numpy()
    assert pdist(chosen, "chebyshev").min() >= 0.05 - 1e-9
    assert np.abs(chosen[:, None] - X).max(axis=2).min() >= 0.01 - 1e-9
    assert ((chosen >= 0) & (chosen <= 1)).all()


def test_candidates_keep_their_index_and_columns_and_the_first_has_most_expected_improvement(lab):
    X, y = lab
    model = GPRegressor(noise=0.3).fit(X, y)
    new = X.assign(temp=X.temp.to_numpy()[::-1] + 0.5, solvent="oil")
    pool = pd.concat([X, new, new]).assign(vial=range(120)).iloc[:, ::-1]
    pool.index = [f"row {i}" for i in range(120)]
    table = suggest(X, y, candidates=pool, n=5, model=model)
    pd.testing.assert_frame_equal(table[list(pool)], pool.loc[table.index])
    assert table.vial.between(40, 79).all()
    mean, std = model.predict(new, return_std=True, latent=True)
    z = (mean - model.predict(X).max()) / std
    assert table.vial.iloc[0] == 40 + np.argmax(std * (norm.pdf(z) + z * norm.cdf(z)))


def test_a_candidate_is_measured_if_only_its_last_digits_differ_however_small_the_values():
    doses = np.logspace(-8, 0, 9)[:, None] / 3
    measured = doses[::2].astype("float32")
    with pytest.warns(HpsearchWarning, match="Only 4"):
        table = suggest(measured, [1, 2, 4, 3, 0], candidates=doses, n=9)
    assert sorted(table.index) == [1, 3, 5, 7]


def test_new_categories_among_the_candidates_are_distinct_and_flagged(lab, model):
    table = suggest(model=model, candidates=lab[0].iloc[[0, 0]].assign(solvent=["acid", "base"]), n=2)
    assert set(table.solvent) == {"acid", "base"}
    assert "solvent" in table.attrs["notes"][0]


def test_bounds_and_steps_are_kept(model):
    bounds = {"temp": (61, 99), "passes": 2, "solvent": ["water", "ethanol"]}
    table = suggest(model=model, n=5, bounds=bounds, steps={"temp": 2.5})
    assert table.temp.isin(np.arange(62.5, 99, 2.5)).all()
    assert (table.passes == 2).all()
    assert table.solvent.isin(["water", "ethanol"]).all()


def test_bounds_filter_candidates(lab, model):
    pool = lab[0].assign(temp=np.linspace(20, 80, 40))
    assert (suggest(model=model, candidates=pool, bounds={"temp": (0, 30)}).temp <= 30).all()


@pytest.mark.parametrize(("decimals", "total"), [(12, 1), (2, 1), (1, 100), (0, 100)])
def test_parts_of_a_mixture_keep_their_total(decimals, total):
    X, y = recipes(25, decimals, total)
    table = suggest(X, y, n=4, bounds={"c": (0.1 * total, 0.5 * total)})
    assert (table.a + table.b + table.c).to_numpy() == pytest.approx(total, abs=1e-9)
    assert table.c.between(0.1 * total, 0.5 * total).all()
    assert table.a[0] == pytest.approx(0.45 * total, abs=0.1 * total)
    assert (table.a.dtype == "int64") == (decimals == 0)
    assert f"a + b + c is kept at {total}." in table.attrs["notes"]


def test_sums_can_be_switched_off_or_named():
    X, y = recipes(25, 1)
    fitted = GPRegressor().fit(X, y)
    assert suggest(model=fitted, sums=[]).eval("abs(a + b + c - 100)").max() > 5
    named = suggest(model=fitted, sums=[["a", "b", "c"]], steps={"a": 5, "b": 5, "c": 5})
    assert (named.eval("a + b + c") == 100).all()
    assert not (named[["a", "b", "c"]] % 5).any(axis=None)
    with pytest.raises(InputError, match="allow only"):
        suggest(model=fitted, bounds={"a": (70, 90), "b": (70, 90)})


@pytest.mark.parametrize("n_rows", [4, 50])
def test_two_mixtures_are_told_apart_and_unrelated_columns_make_none(n_rows):
    rng = RNG(0)
    free = rng.random((n_rows, 6)) * [1e-3, 1, 1, 10, 10, 1e3]
    X = np.hstack([rng.dirichlet([1] * 3, n_rows), 50 * rng.dirichlet([1] * 2, n_rows), free])
    assert [(m.parts, m.total) for m in find_mixtures(X, range(11))] == [([0, 1, 2], 1), ([3, 4], 50)]
    assert find_mixtures(free, range(6)) == []


def test_a_grid_that_runs_out_gives_what_is_left():
    grid = pd.DataFrame([(a, b) for a in range(3) for b in range(3)], columns=["a", "b"])
    y, measured = grid.a - grid.b**2, grid.drop(index=[1, 4])
    with pytest.warns(HpsearchWarning, match="Only 2 of the 3"):
        table = suggest(measured, y[measured.index])
    assert sorted(zip(table.a, table.b, strict=True)) == [(0, 1), (1, 1)]
    with pytest.raises(InputError, match="have been measured"):
        suggest(grid, y, candidates=grid)


def test_a_constant_target_fills_the_largest_gap():
    table = suggest(np.array([[0.0], [0.1], [0.2], [1.0]]), np.ones(4), n=1)
    assert table.x0[0] == pytest.approx(0.6, abs=0.01)
    assert "not varied" in table.attrs["notes"][0]


def test_a_date_stays_at_the_latest(lab):
    X = lab[0][["temp"]].assign(day=pd.date_range("2024-01-01", periods=40))
    assert (suggest(X, lab[1]).day == X.day.max()).all()


@pytest.mark.parametrize("name", ["sparse", "local", "kpls", "subspace"])
def test_other_models_suggest_too(name):
    X, y = hpsearch.problems.branin().sample(30)
    table = suggest(X, y, "minimize", model=name, n=2)
    assert hpsearch.problems.branin()(table[["x0", "x1"]].to_numpy()).min() < np.median(y)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"direction": "maximise"}, "Did you mean 'maximize'"),
        ({"random_state": -1}, "random_state"),
        ({"n": 0}, "whole number"),
        ({"n": 10**9}, "whole number"),
        ({"bounds": {"tmp": (1, 2)}}, "Did you mean 'temp'"),
        ({"bounds": {"temp": (9, 2)}}, r"\(low, high\)"),
        ({"bounds": {"temp": ("cold", 2)}}, "cannot be its bounds"),
        ({"bounds": {"solvent": ["oyl"]}}, "Did you mean 'oil'"),
        ({"bounds": {"passes": (1.2, 1.8)}}, "steps of 1"),
        ({"bounds": [(0, 1)]}, "dict by column"),
        ({"steps": {"solvent": 1}}, "cannot have the step"),
        ({"sums": ["temp", "passes"]}, "list of lists"),
        ({"sums": [["temp", "solvent"]]}, "numeric columns"),
        ({"candidates": pd.DataFrame({"temp": [1.0]})}, "needs the columns"),
        ({"candidates": []}, "no rows"),
        ({"model": None}, "X and y"),
    ],
)
def test_bad_requests_are_refused(model, options, message):
    with pytest.raises(InputError, match=message):
        suggest(**{"model": model, **options})
