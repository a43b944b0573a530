import numpy as np
import optuna
import pandas as pd
import pytest
from scipy import stats

from hpsearch import GPObjective, GPRegressor, HpsearchWarning, InputError, kernels, objectives, problems

X, y = problems.example(60)


@pytest.fixture(scope="module")
def model():
    return GPRegressor().fit(X, y)


def test_the_study_has_one_trial_per_evaluation_in_the_users_units(model):
    study = model.study_
    assert len(study.trials) == model.search_.n_evaluations
    assert study.best_value == model.objective_value_
    assert [study.best_params[f"length_scale[{name}]"] for name in X] == pytest.approx(model.length_scales_)


@pytest.mark.parametrize("name", objectives.BY_NAME)
def test_a_plain_optuna_study_hands_over_its_model(name):
    study = optuna.create_study(sampler=optuna.samplers.RandomSampler(0))
    study.optimize(GPObjective(X, y, objective=name), n_trials=5)
    model = GPRegressor(objective=name, start_from=study, sampler=None).fit(X, y)
    assert model.params_ == pytest.approx(study.best_params)
    assert model.objective_value_ == pytest.approx(
        np.exp(study.best_value) if name == "loo" else study.best_value
    )


def test_the_loo_objective_is_the_mean_squared_error_of_loo():
    model = GPRegressor(objective="loo").fit(X, y)
    loo = model.loo()
    assert model.objective_value_ == pytest.approx(((loo["measured"] - loo["mean"]) ** 2).mean())
    assert model.loo_q2_ == pytest.approx(1 - model.objective_value_ / y.var(ddof=0))
    assert (loo["z"] ** 2).mean() == pytest.approx(1)


def test_fixed_values_are_kept_in_the_users_units():
    kernel = kernels.RBF([kernels.Fixed(40.0), None, None, None, None])
    model = GPRegressor(kernel, noise=2.5, signal_variance=300.0).fit(X, y)
    assert (model.length_scales_[0], model.noise_variance_, model.signal_variance_) == (40.0, 2.5, 300.0)
    assert len(model.params_) == 4


def test_one_length_scale_is_shared_in_standard_deviations():
    scales = GPRegressor(ard=False).fit(X, y).length_scales_ / X.std()
    assert scales.tolist() == pytest.approx([scales.iloc[0]] * 5)


def test_a_row_with_a_large_known_error_counts_for_little():
    errors = np.where(np.arange(60) == 4, 1e8, 0.1)
    spoiled = GPRegressor().fit(X, y + 500 * (errors > 1), noise_variance=errors)
    without = GPRegressor().fit(X.drop(4), y.drop(4), noise_variance=0.1)
    np.testing.assert_allclose(spoiled.predict(X), without.predict(X), atol=0.3)


@pytest.mark.parametrize("transform", [None, "log"])
@pytest.mark.parametrize("latent", [False, True])
def test_samples_have_the_predicted_moments(transform, latent):
    model, new = GPRegressor(target_transform=transform).fit(X, y), problems.example(4, seed=3)[0]
    mean, joint = model.predict(new, return_cov=True, latent=latent)
    samples = model.sample_y(new, 40_000, latent=latent)
    np.testing.assert_allclose(samples.mean(axis=1), mean, rtol=0.003)
    np.testing.assert_allclose(np.cov(samples), joint, atol=0.03 * joint.max())
    np.testing.assert_allclose(joint.diagonal() ** 0.5, model.predict(new, return_std=True, latent=latent)[1])


def test_log_density_is_in_the_targets_units(model):
    np.testing.assert_allclose(model.log_density(X, y), stats.norm(*model.predict(X, True)).logpdf(y))
    mean, std = GPRegressor().fit(X, np.log(y)).predict(X, return_std=True)
    logged = GPRegressor(target_transform="log").fit(X, y)
    np.testing.assert_allclose(logged.log_density(X, y), stats.lognorm(std, scale=np.exp(mean)).logpdf(y))


def test_intervals_follow_skewed_tails_when_there_are_rows_enough():
    rng = np.random.default_rng(0)
    x = rng.uniform(size=(4600, 1))
    measured = np.sin(6 * x[:, 0]) + 0.2 * rng.laplace(size=4600)
    model = GPRegressor().fit(x[:600], measured[:600])
    for level in (0.5, 0.95):
        lower, upper = model.predict_interval(x[600:], level)
        assert np.mean((lower < measured[600:]) & (measured[600:] < upper)) == pytest.approx(level, abs=0.03)


def test_predictions_do_not_depend_on_the_chunk(model):
    many = pd.concat([X] * 700)
    table = model.predict_table(many)
    np.testing.assert_allclose(
        table.iloc[-60:].T, [*model.predict(X, True), *model.predict_interval(X)], rtol=1e-9
    )


def test_changing_the_arrays_afterwards_changes_nothing():
    inputs, target = X.to_numpy().copy(), y.to_numpy().copy()
    model = GPRegressor().fit(inputs, target)
    inputs[:], target[:] = 0, 0
    assert model.q2_ > 0.9
    np.testing.assert_array_equal(model.training_data()[0], X)


def test_a_stored_fit_is_reused_and_other_data_is_kept_apart(tmp_path):
    url = f"sqlite:///{tmp_path / 'studies.db'}"
    first, again = (GPRegressor(storage=url).fit(X, y) for _ in range(2))
    assert again.search_.seconds == pytest.approx(first.search_.seconds)
    np.testing.assert_array_equal(again.predict(X), first.predict(X))
    GPRegressor(storage=url).fit(X, y + X["time"])
    GPRegressor(kernels.RBF(), storage=url).fit(X, y)
    assert len(optuna.get_all_study_names(url)) == 3


def test_a_start_is_matched_by_column_name(model):
    moved = GPRegressor(start_from=model, sampler=None).fit(X.iloc[:, ::-1], y)
    np.testing.assert_allclose(moved.length_scales_[::-1], model.length_scales_)
    with pytest.raises(InputError, match="matched by column name"):
        GPRegressor(start_from={"length_scale[z]": 1.0}).fit(X, y)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"kernel": "matern5"}, "Did you mean 'matern52'"),
        ({"objective": "mll"}, "Unknown objective"),
        ({"sampler": "bayes"}, "Unknown sampler"),
        ({"mean": "quadratic"}, "Unknown mean"),
        ({"noise": -1}, "at least 0"),
        ({"noise": [1.0] * 60}, r"fit\(X, y, noise_variance"),
        ({"signal_variance": 0}, "positive"),
        ({"target_transform": "cube"}, "Unknown target_transform"),
        ({"n_trials": 0}, "n_trials"),
    ],
)
def test_bad_options_name_their_remedy(options, message):
    with pytest.raises(InputError, match=message):
        GPRegressor(**options).fit(X, y)


def test_bad_targets_name_their_remedy():
    with pytest.raises(InputError, match="positive target"):
        GPRegressor(target_transform="log").fit(X, y - y.median())
    with pytest.raises(InputError, match="60 rows but"):
        GPRegressor().fit(X, y[:50])
    with pytest.raises(InputError, match="different orders"):
        GPRegressor().fit(X.sort_values("time"), y.sort_values())
    with pytest.raises(InputError, match="must hold numbers"):
        GPRegressor().fit(X, ["high"] * 60)


@pytest.mark.parametrize("options", [{}, {"objective": "loo"}, {"noise": 0.0}])
def test_a_linear_mean_copes_with_a_feature_that_one_row_has(options):
    table = X.assign(rare=X.index == 3)
    fitted = GPRegressor(mean="linear", **options).fit(table, y)
    left_out = fitted.loo()["mean"]
    assert np.flatnonzero(left_out.isna()).tolist() == [3]
    assert left_out[9] == pytest.approx(fitted.update(delete=9).predict(table[9:10])[0])
    assert np.isfinite([fitted.q2_, *np.ravel(fitted.predict_interval(table))]).all()


def test_given_variances_hold_for_a_constant_target():
    given = GPRegressor(kernels.RBF(30.0), sampler=None, signal_variance=2.0, noise=0.1)
    expected = given.fit(X, y).predict(X + 9, return_std=True)[1]
    np.testing.assert_allclose(given.fit(X, 0 * y).predict(X + 9, return_std=True), [0 * y, expected])
    np.testing.assert_allclose(GPRegressor(noise=0.25).fit(X, 0 * y).predict(X, return_std=True)[1], 0.5)


def test_a_signal_variance_in_the_start_is_kept(model):
    kept = GPRegressor(sampler=None, start_from=model.params_ | {"signal_variance": 4.0}).fit(X, y)
    assert kept.signal_variance_ == 4.0
    with pytest.raises(InputError, match="give a variance as noise="):
        GPRegressor(sampler=None, start_from=model.params_ | {"noise_variance": 4.0}).fit(X, y)


def test_copied_rows_leave_the_likelihood_of_a_logged_target():
    once = GPRegressor(target_transform="log").fit(X, y).log_marginal_likelihood_
    twice = GPRegressor(target_transform="log").fit(pd.concat([X, X]), [*y, *y]).log_marginal_likelihood_
    assert twice == pytest.approx(once)


def test_log_density_pairs_each_measurement_with_its_row_and_target(model):
    targets = pd.DataFrame({"p": y, "q": y**2})
    both = GPRegressor().fit(X, targets)
    np.testing.assert_allclose(both.log_density(X, targets[["q", "p"]])[:, 0], model.log_density(X, y))
    for fitted, measured, message in [
        (model, y[:1], "one value per row"),
        (model, y * np.nan, "missing"),
        (both, y, "a column for each"),
    ]:
        with pytest.raises(InputError, match=message):
            fitted.log_density(X, measured)


@pytest.mark.parametrize(
    "kernel",
    [
        2 * kernels.RBF(columns=X.columns[1:2]),
        kernels.Additive(kernels.RBF(), columns="time"),
        (kernels.RBF() + kernels.Linear()).on("time"),
        kernels.RBF(columns="time") + kernels.Periodic(columns="flat") * kernels.Linear(columns="flat"),
        kernels.RBF(columns="time") + kernels.RationalQuadratic(columns="flat"),
    ],
    ids=repr,
)
def test_a_kernel_that_names_its_columns_uses_no_other(kernel):
    fitted = GPRegressor(kernel).fit(X.assign(flat=1.0, site=["a", "b"] * 30), y)
    assert np.flatnonzero(np.isfinite(fitted.length_scales_)).tolist() == [1]


def test_periods_and_iso_text_are_dates():
    months = pd.date_range("2020-01", periods=60, freq="MS")
    expected = GPRegressor().fit(X.assign(month=months), y).length_scales_
    for column in (months.to_period(), months.astype(str), months.tz_localize("UTC").astype(str)):
        np.testing.assert_allclose(GPRegressor().fit(X.assign(month=column), y).length_scales_, expected)


def test_a_one_column_table_is_one_target_of_a_study():
    plain = GPObjective(X, y)
    assert GPObjective(X, y.to_frame()).value(plain.start) == plain.value(plain.start)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda gp: gp.predict_table(X[:0]), "no rows"),
        (lambda gp: gp.predict_interval(X, "95%"), "between 0 and 1"),
        (lambda gp: gp.sample_y(X, -1), "n_samples"),
        (lambda gp: gp.sample_y(X, 1, "a"), "random_state"),
        (lambda gp: gp.save(f"{__file__}/model.npz"), "Cannot write"),
        (lambda gp: GPRegressor().fit(X.to_dict("list"), y), "DataFrame"),
        (lambda gp: GPRegressor().fit(X, [[1, 2], [3]]), "differ in length"),
        (lambda gp: GPRegressor().fit(X, pd.concat([y, -y], axis=1)), "Several columns"),
        (lambda gp: GPRegressor().fit(X, pd.date_range("2024", periods=60)), "dates or durations"),
        (lambda gp: GPRegressor().fit(X[::-1], y[::-1], y.sort_values()), "noise_variance have their rows"),
        (lambda gp: GPRegressor().fit(np.ma.masked_greater(X.to_numpy(), 100), y), "missing"),
        (lambda gp: GPRegressor().fit(X, np.ma.masked_greater(y.to_numpy(), 60)), "missing"),
        (lambda gp: GPRegressor().fit(np.arange(60).astype("M8[D]")[:, None], y), "array of dates"),
        (lambda gp: objectives.CLML(n_subsets=2.5), "1 to 10,000 subsets"),
        (lambda gp: objectives.KFold(seed=None), "whole seed"),
    ],
)
def test_bad_arguments_name_their_remedy(model, call, message):
    with pytest.raises(InputError, match=message):
        call(model)


def test_values_meant_for_another_kernel_are_not_dropped_silently(model):
    with pytest.warns(HpsearchWarning, match="Left at their default starts: length_scale\\."):
        GPRegressor(ard=False, start_from=model, sampler=None).fit(X, y)
    fewer = GPRegressor(start_from=model, sampler=None).fit(X.drop(columns="time"), y)
    assert "Not used, being no free parameter of this model: length_scale[time]." in fewer.notes_


def test_the_score_matches_targets_by_name():
    targets = pd.DataFrame({"p": y, "q": y**2})
    assert GPRegressor().fit(X, targets).score(X, targets[["q", "p"]]) > 0.9


@pytest.mark.parametrize("name", ["loo", "loo_density", "kfold"])
def test_held_out_objectives_stay_smooth_with_a_feature_that_one_row_has(name):
    objective = GPObjective(X.assign(rare=X.index == 3), y, name, mean="linear")
    theta, steps = objective.start, 1e-5 * np.eye(len(objective.start))
    slopes = [(objective.value(theta + step) - objective.value(theta - step)) / 2e-5 for step in steps]
    np.testing.assert_allclose(objective.value_and_grad(theta)[1], slopes, atol=1e-5)
