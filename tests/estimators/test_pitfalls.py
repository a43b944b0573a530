"""Inputs on which GP tools go wrong, each under default settings."""

import tracemalloc
from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hpsearch import GPObjective, GPRegressor, HpsearchWarning, InputError, kernels, problems


def surface(X):
    return 10 + np.sin(5 * X[:, 0]) + 2 * X[:, 1] ** 2


def table(n=50, noise=0.05, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.uniform(size=(n, 2))
    return X, surface(X) + noise * rng.normal(size=n)


NEW, MEASURED = table(400, seed=99)


def error(model, X=NEW):
    return np.sqrt(np.mean((model.predict(X) - surface(NEW)) ** 2))


def coverage(model, X, y):
    lower, upper = model.predict_interval(X)
    return np.mean((lower <= y) & (y <= upper))


@given(
    powers=st.tuples(st.integers(-9, 9), st.integers(-9, 9)),
    objective=st.sampled_from(["map", "lml"]),
    ard=st.booleans(),
)
def test_units_of_the_inputs_do_not_matter(powers, objective, ard):
    (X, y), units = table(), 10.0 ** np.array(powers)
    plain = GPRegressor(objective=objective, ard=ard).fit(X, y)
    raw = GPRegressor(objective=objective, ard=ard).fit((X + 1e4) * units, y)
    np.testing.assert_allclose(raw.predict((NEW + 1e4) * units), plain.predict(NEW), atol=1e-3)
    np.testing.assert_allclose(raw.length_scales_, plain.length_scales_ * units, rtol=0.05)


def test_timestamps_and_dates_are_inputs_like_any_other():
    X, y = table()
    expected = GPRegressor().fit(X, y).predict(X)
    seconds = X * [3600, 1] + [1.7e9, 0]
    dated = pd.DataFrame({"when": pd.to_datetime(seconds[:, 0], unit="s"), "b": X[:, 1]})
    for inputs in (seconds, dated):
        np.testing.assert_allclose(GPRegressor().fit(inputs, y).predict(inputs), expected, atol=1e-5)


@pytest.mark.parametrize(("scale", "shift"), [(1, 273.15), (1e-9, 0), (1e9, 0)])
@pytest.mark.parametrize("objective", ["map", "clml", "loo"])
def test_units_of_the_target_do_not_matter(scale, shift, objective):
    X, y = table()
    plain, moved = (GPRegressor(objective=objective).fit(X, v) for v in (y, scale * y + shift))
    restored = (np.array(moved.predict_interval(NEW)) - shift) / scale
    np.testing.assert_allclose(restored, plain.predict_interval(NEW), atol=1e-4)


@given(seed=st.integers(0, 1000), objective=st.sampled_from(["map", "clml"]))
def test_the_order_of_rows_does_not_matter(seed, objective):
    (X, y), order = table(25), np.random.default_rng(seed).permutation(25)
    first, second = (
        GPRegressor(objective=objective, n_restarts=0).fit(X[o], y[o]) for o in (order, order[::-1])
    )
    np.testing.assert_array_equal(first.predict(NEW), second.predict(NEW))


def test_a_constant_target_is_predicted_and_named():
    model = GPRegressor(target_transform="auto").fit(table()[0], np.full(50, 0.3))
    assert (model.predict(NEW) == 0.3).all()
    assert (np.array(model.predict_interval(NEW)) == 0.3).all()
    assert "target is constant" in model.summary()


def test_a_column_constant_in_training_is_ignored_and_named():
    X, y = table()
    setpoint = np.where(np.arange(50) % 2, 0.1 + 0.2, 0.3)
    model = GPRegressor(mean="linear").fit(np.column_stack([X, setpoint]), y)
    assert error(model, np.column_stack([NEW, np.arange(400)])) < 0.05
    assert model.length_scales_[2] == np.inf
    assert "constant in training: x2" in model.notes_[0]


@pytest.mark.parametrize("mean", ["constant", "linear"])
def test_collinear_columns_fit(mean):
    def widened(X):
        return np.column_stack([X, X[:, 0], 100 - X.sum(axis=1)])

    X, y = table()
    assert error(GPRegressor(mean=mean).fit(widened(X), y), widened(NEW)) < 0.06


def test_repeatable_replicates_are_as_good_as_their_means():
    X, y = table(40, noise=0.2)
    repeated = np.repeat(y, 3) + 0.002 * np.random.default_rng(1).normal(size=120)
    model = GPRegressor().fit(np.repeat(X, 3, axis=0), repeated)
    assert error(model) < 1.02 * error(GPRegressor().fit(X, y))
    assert model.noise_variance_**0.5 == pytest.approx(0.2, rel=0.3)
    assert coverage(model, *table(400, noise=0.2, seed=5)) > 0.88
    assert model.search_.space.n_rows == 40


def test_a_new_measurement_has_the_scatter_within_settings_too():
    X = np.repeat(table(30)[0], 20, axis=0)
    model = GPRegressor().fit(X, surface(X) + 0.3 * np.random.default_rng(1).normal(size=600))
    assert model.noise_variance_**0.5 == pytest.approx(0.3, rel=0.1)
    assert 0.92 < coverage(model, *table(400, noise=0.3, seed=5)) < 0.99


def test_exact_duplicates_change_nothing():
    (X, y), rows = table(noise=0.2), np.r_[0:50, 0:20, 0:5]
    duplicated = GPRegressor().fit(X[rows], y[rows]).predict(NEW, return_std=True)
    np.testing.assert_allclose(duplicated, GPRegressor().fit(X, y).predict(NEW, return_std=True), rtol=1e-6)


@pytest.mark.parametrize("options", [{}, {"kernel": "rbf"}, {"kernel": "rbf", "noise": 0.0}])
def test_close_noise_free_points_fit(options):
    X = table(800)[0]
    X[:20] = X[20:40] + 1e-8
    model = GPRegressor(**options).fit(X, surface(X))
    assert error(model) < 1e-3
    mean, std = model.predict(X, return_std=True, latent=True)
    assert np.isfinite(std).all() and (std >= 0).all()
    np.testing.assert_allclose(mean, surface(X), atol=1e-3)
    if "noise" in options:
        assert 0 < model.jitter_ < 1e-7
        assert any("jitter" in note for note in model.notes_)


def test_a_periodic_kernel_fits_a_grid():
    def waves(X):
        return np.sin(2 * np.pi * X[:, 0] / 3) * (2 + np.cos(2 * np.pi * X[:, 1] / 5)) + np.cos(
            0.4 * np.pi * X[:, 1]
        )

    grid = np.stack(np.meshgrid(np.arange(0, 10, 0.7), np.arange(0, 12, 0.9)), axis=-1).reshape(-1, 2)
    model = GPRegressor("periodic").fit(grid, waves(grid))
    assert [model.params_[f"period[x{j}]"] for j in (0, 1)] == pytest.approx([3, 5], rel=1e-3)
    np.testing.assert_allclose(model.predict(grid + 20), waves(grid + 20), atol=0.02)


@pytest.mark.parametrize("kernel", ["matern52", kernels.Matern52([1e4]), kernels.RBF([1e-4])])
@pytest.mark.parametrize("seed", range(4))
def test_a_wiggly_curve_is_found_from_any_start(kernel, seed):
    X, y = problems.sines(0.25).sample(30, noise=0.2, seed=seed)
    model = GPRegressor(kernel).fit(X, y)
    objective = GPObjective(X, y, kernel=kernel)
    scan = product(np.linspace(-3, 2, 20), np.linspace(-8, 2, 15))
    assert model.objective_value_ < min(objective.value(theta) for theta in scan) + 0.05
    assert model.q2_ > 0.5


@pytest.mark.parametrize("trend", [0, 5])
def test_detail_that_only_all_rows_can_show_is_found(trend):
    X, y = problems.sines(0.02).sample(400, noise=0.2)
    assert GPRegressor().fit(X, y + trend * X[:, 0]).noise_variance_ < 0.08


def test_a_parameter_left_on_a_bound_is_named():
    model = GPRegressor(kernels.RBF([kernels.Bounded(2.0, 9.0), None])).fit(*table())
    assert any("lower bound" in note and "length_scale[x0]" in note for note in model.notes_)


@pytest.mark.parametrize("n", [3, 6, 12, 25])
def test_intervals_allow_for_few_rows(n):
    models = [GPRegressor().fit(*table(n, seed=seed)) for seed in range(30)]
    assert np.mean([coverage(model, NEW, MEASURED) for model in models]) > 0.9


def test_one_row_is_refused():
    with pytest.raises(InputError, match="at least 2 rows"):
        GPRegressor().fit([[1.0]], [2.0])


@pytest.mark.parametrize("slip", [10, 0.1, 1000])
@pytest.mark.parametrize("repeats", [1, 3])
def test_a_slipped_decimal_is_named_and_does_no_harm(slip, repeats):
    X = np.repeat(table()[0], repeats, axis=0)
    y = surface(X) + 0.05 * np.random.default_rng(1).normal(size=len(X))
    clean = error(GPRegressor().fit(X, y))
    y[7] *= slip
    with pytest.warns(HpsearchWarning, match=r"row 7 .* leave-one-out residual"):
        model = GPRegressor().fit(X, y)
    assert model.outliers_.tolist() == [7]
    assert error(model) < 1.2 * clean < error(GPRegressor(outliers="keep").fit(X, y))
    assert abs(model.loo()["z"][7]) > 50


@pytest.mark.parametrize("width", [0.011, 0.015])
def test_a_sharp_peak_with_flanks_survives(width):
    x = np.linspace(0, 1, 61)
    y = (
        np.sin(5 * x)
        + 9 * np.exp(-(((x - 0.5) / width) ** 2) / 2)
        + 0.05 * np.random.default_rng(0).normal(size=61)
    )
    model = GPRegressor().fit(x[:, None], y)
    assert not model.outliers_.size
    assert model.predict([[0.5]])[0] > 7


def test_the_logarithm_is_chosen_only_where_it_predicts_better():
    X, y = table(80, noise=0.2)
    skewed = GPRegressor(target_transform="auto").fit(X, np.exp(2 * y - 20))
    assert skewed.target_transform_ == "log"
    assert (skewed.predict_interval(NEW)[0] > 0).all()
    assert coverage(skewed, NEW, np.exp(2 * table(400, 0.2, seed=99)[1] - 20)) > 0.9
    assert GPRegressor(target_transform="auto").fit(X, y - 8.5).target_transform_ is None


def test_the_mean_of_a_logged_target_stays_sane_far_from_the_data():
    X, y = table(80, noise=0.01)
    model = GPRegressor(target_transform="log").fit(X, np.exp(3 * y - 30))
    median = model.predict_quantiles([[30.0, -30.0]], [0.5])[0, 0]
    assert median <= model.predict([[30.0, -30.0]])[0] < np.exp((3 * y).var()) * median


def test_each_target_has_its_own_scale_and_uncertainty():
    (X, precise), noisy = table(), 1e6 * table(noise=0.5)[1]
    model = GPRegressor().fit(X, pd.DataFrame({"precise": precise, "noisy": noisy}))
    mean, std = model.predict(NEW, return_std=True)
    for column, y in enumerate([precise, noisy]):
        np.testing.assert_allclose(
            [mean[:, column], std[:, column]], GPRegressor().fit(X, y).predict(NEW, True)
        )
    assert model.length_scales_.shape == (2, 2)
    assert model.sample_y(NEW[:5], 3).shape == (5, 2, 3)


def test_columns_are_matched_by_name():
    X, y = problems.example()
    model = GPRegressor().fit(X, y)
    np.testing.assert_array_equal(model.predict(X.iloc[:, ::-1].assign(extra="text")), model.predict(X))
    with pytest.raises(InputError, match=r"\['time'\]"):
        model.predict(X.drop(columns="time"))


def test_rows_outside_the_training_range_are_flagged():
    flags = GPRegressor().fit(*table()).outside_range([[0.5, 0.5], [0.5, 7.0]])
    assert flags.to_numpy().tolist() == [[False, False], [False, True]]


@pytest.mark.parametrize(("value", "word"), [(np.nan, "missing"), (np.inf, "infinite")])
def test_a_bad_cell_is_named(value, word):
    X, y = problems.example()
    with pytest.raises(InputError, match=f"Row 5, column 'yield' is {word}"):
        GPRegressor().fit(X, y.mask(y.index == 5, value))
    X.loc[3, "time"] = value
    with pytest.raises(InputError, match=f"Row 3, column 'time' is {word}"):
        GPRegressor().fit(X, y)


def test_a_stray_word_does_not_turn_numbers_into_categories():
    X, y = problems.example()
    X["time"] = X["time"].astype(str).mask(X.index == 4, "n/a")
    with pytest.raises(InputError, match="'time' holds numbers, but row 4 has 'n/a'"):
        GPRegressor().fit(X, y)


def test_an_unseen_category_is_flagged_and_less_certain():
    X, y = table(90)
    known = pd.DataFrame({"a": X[:, 0], "b": X[:, 1], "alloy": ["p", "q", "r"] * 30})
    model = GPRegressor().fit(known, y + np.tile([0.0, 1.0, -2.0], 30))
    new = pd.DataFrame({"a": 0.5, "b": 0.5, "alloy": ["p", "q", "r", "s"]})
    mean, std = model.predict(new, return_std=True)
    assert mean[1:3] - mean[0] == pytest.approx([1, -2], abs=0.15)
    assert std[3] > 5 * std[:3].max()
    assert model.outside_range(new)["alloy"].tolist() == [False, False, False, True]


def test_a_table_too_large_is_refused_before_memory_is_taken():
    X, y = table(100_000)
    tracemalloc.start()
    with pytest.raises(InputError, match="LocalGPRegressor or SparseGPRegressor"):
        GPRegressor().fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20 * X.nbytes


def test_many_rows_of_few_settings_stay_exact():
    X = np.repeat(table(40)[0], 1000, axis=0)
    model = GPRegressor().fit(X, surface(X) + 0.3 * np.random.default_rng(1).normal(size=len(X)))
    assert error(model) < 0.03
