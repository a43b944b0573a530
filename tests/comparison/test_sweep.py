import numpy as np
import optuna
import pandas as pd
import pytest

import hpsearch
from hpsearch import GPRegressor, HpsearchWarning, InputError, problems
from hpsearch.comparison.sweep import MAX_FITS

OVER = {"rows": [8, 12], "objective": ["lml", "loo"]}
TIMES = ["seconds", "objective_seconds", "sampler_seconds"]


def data(rows, seed, noise=0.1):
    X, y = hpsearch.problems.sines([1.0, 2.0]).sample(rows + 20, noise, seed)
    return X[:rows], y[:rows], X[rows:], y[rows:]


def test_each_row_is_the_fit_that_it_names():
    runs = hpsearch.sweep(data, OVER, "rbf", seeds=[3, 7], measure=lambda model: {"q2": model.q2_})
    assert len(runs.drop_duplicates([*OVER, "seed"])) == len(runs) == 8
    for _, run in runs.iterrows():
        X, y, X_test, y_test = data(run["rows"], run["seed"])
        model = GPRegressor("rbf", objective=run["objective"], random_state=run["seed"], outliers="keep")
        model.fit(X, y)
        assert run[["length_scale[x0]", "length_scale[x1]"]].tolist() == pytest.approx(model.length_scales_)
        assert run["rmse"] == pytest.approx(np.sqrt(np.mean((model.predict(X_test) - y_test) ** 2)))
        assert (run["n_evaluations"], run["q2"]) == (model.search_.n_evaluations, pytest.approx(model.q2_))


def test_a_setting_goes_to_the_functions_that_name_it_and_otherwise_to_the_estimator():
    def noises(model, table=data):
        over = {"rows": 10, "noise": {"loud": 0.25}}
        return hpsearch.sweep(table, over, model, seeds=1, measure=lambda m: {"found": m.noise_variance_})

    assert noises("rbf")["noise"].tolist() == ["loud"]
    assert noises(GPRegressor(noise=0.5))["found"][0] == pytest.approx(0.5)
    assert noises(lambda noise: GPRegressor(noise=noise**2))["found"][0] == pytest.approx(0.0625)
    assert noises("rbf", lambda rows, seed: data(rows, seed))["found"][0] == pytest.approx(0.25)


def test_a_stored_sweep_is_reused_and_extended(url):
    first = hpsearch.sweep(data, OVER, seeds=1, storage=url)
    more = hpsearch.sweep(data, OVER, seeds=2, storage=url)
    pd.testing.assert_frame_equal(more[more["seed"] == 0].reset_index(drop=True), first, check_exact=True)


def test_each_fit_is_an_optuna_study(tmp_path, stock):
    url = f"sqlite:///{tmp_path / 'sweep.db'}"
    runs = hpsearch.sweep(data, OVER, seeds=1, storage=url)
    for run in runs.itertuples():
        study = optuna.load_study(study_name=run.study_name, storage=stock(url))
        assert (len(study.trials), study.best_value) == (run.n_evaluations, pytest.approx(run.best_value))


def test_a_changed_file_is_not_answered_from_storage(tmp_path):
    file, errors = tmp_path / "factor.txt", []

    def scaled(seed):
        X, y, X_test, y_test = data(10, seed)
        return X, y * float(file.read_text()), X_test, y_test * float(file.read_text())

    for factor in ("1", "8"):
        file.write_text(factor)
        errors.append(hpsearch.sweep(scaled, {}, seeds=1, storage=tmp_path / "sweep.db")["rmse"][0])
    assert errors[1] == pytest.approx(8 * errors[0], rel=1e-3)


def test_a_changed_start_is_not_answered_from_storage(tmp_path):
    start = tmp_path / "start.npz"
    for seed in (1, 2):
        similar = GPRegressor().fit(*data(15, seed)[:2])
        similar.save(start)
        model = GPRegressor(start_from=start, sampler=None)
        runs = hpsearch.sweep(data, {"rows": 15}, model, seeds=1, storage=tmp_path / "sweep.db")
        assert runs["length_scale[x0]"][0] == pytest.approx(similar.length_scales_[0])


@pytest.mark.parametrize("where", ["n_jobs", "scheduler"])
def test_workers_find_the_same(where, request):
    workers = 2 if where == "n_jobs" else request.getfixturevalue("scheduler")
    here, there = (hpsearch.sweep(data, OVER, seeds=1, **more) for more in ({}, {where: workers}))
    pd.testing.assert_frame_equal(here.drop(columns=TIMES), there.drop(columns=TIMES))


def test_a_failed_fit_keeps_its_row():
    with pytest.warns(HpsearchWarning, match="1 fit failed"):
        runs = hpsearch.sweep(data, {"rows": 8, "sampler": ["gradient", "gradiant"]}, seeds=1)
    assert runs["rmse"].notna().tolist() == runs["failure"].isna().tolist() == [True, False]


def test_a_constant_target_costs_nothing():
    runs = hpsearch.sweep(lambda: (problems.sines().sample(5)[0], np.ones(5)), {}, seeds=1)
    assert runs["n_evaluations"].tolist() == [0]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"over": {"rows": 8, "objectve": "lml"}}, "Did you mean 'objective'"),
        ({"over": {"rows": []}}, "rows is empty"),
        ({"over": {"rows": [8, 8]}}, "2 times"),
        ({"over": {"rows": 8, "seed": [1]}}, "another name"),
        ({"over": {"objective": "lml"}}, "'rows'"),
        ({"over": ["rows"]}, "must be a dict"),
        ({"over": {"rows": 8, "target_transform": "auto"}}, "one search"),
        ({"over": {"rows": 8, "objective": "none"}}, "Every fit failed"),
        ({"over": {"rows": range(10**12)}}, f"{MAX_FITS:,}"),
        ({"seeds": 10**12}, f"{MAX_FITS:,}"),
        ({"seeds": [-1]}, "seed must be"),
        ({"seeds": [None]}, "seed must be"),
        ({"data": data(8, 0)}, "must be a function"),
        ({"data": lambda rows: np.ones((rows, 2))}, "must return"),
        ({"data": lambda rows: (np.ones((rows, 2)),) * 2}, "one target"),
        ({"measure": lambda model: {"rows": 1}}, "both a setting and a result"),
    ],
)
def test_bad_input_names_its_cause(arguments, message):
    with pytest.raises(InputError, match=message):
        hpsearch.sweep(**{"data": data, "over": {"rows": 8}, "seeds": 1} | arguments)
