import numpy as np
import optuna
import pandas as pd
import pytest
from scipy import stats

from hpsearch import GPObjective, GPRegressor, InputError, kernels, objectives, problems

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
    assert model.q2_ == pytest.approx(1 - model.objective_value_ / y.var(ddof=0))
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
        ({"target_transform": "sqrt"}, "Unknown target_transform"),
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
