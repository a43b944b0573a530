import json

import numpy as np
import optuna
import pandas as pd
import pytest

from hpsearch import AutoGPRegressor, GPRegressor, load, problems
from hpsearch.estimators import catalogue

X, y = problems.example(50)
SINGLE = ("--model", "matern52")


@pytest.fixture(autouse=True)
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    X.join(y).to_csv("runs.csv", index=False)


def test_the_model_is_the_one_that_python_fits(run):
    status, out, err = run("fit", "runs.csv", "--target", "YIELD", "--out", "new/m.npz")
    assert status == 0 and "Using all 50 rows" in err
    assert "Q2" in out and out.splitlines()[-1].split()[0] == "stirring"
    expected = AutoGPRegressor().fit(X, y).predict(X)
    np.testing.assert_allclose(load("new/m.npz").predict(X), expected, rtol=1e-6)


@pytest.mark.parametrize(
    "option", ["--objective map", "--sampler gradient", "--trials 40", "--model matern52"]
)
def test_an_option_of_a_single_gp_asks_for_one(run, option):
    assert run("fit", "runs.csv", *option.split()).status == 0
    assert type(load("model.npz")) is GPRegressor


def test_the_members_and_the_honest_accuracy_are_printed(run):
    out, model = run("fit", "runs.csv", "--model", "AUTO").out, load("model.npz")
    assert all(words in out for words in model.members_["member"])
    assert f"Q2 {model.q2_:.4f}" in out and model.q2_ < model.loo_q2_
    found = json.loads(run("fit", "runs.csv", "--format", "json").out)
    assert found["members"] == model.members_.to_dict("records")
    assert [found[key] for key in ("q2", "rmse", "accuracy_method")] == pytest.approx(model.accuracies_[0])


@pytest.mark.parametrize("model", [(), SINGLE])
@pytest.mark.parametrize(("given", "kept"), [("0 100", (0, 100)), ("-5 none", (-5, None))])
def test_a_target_range_reaches_the_model(run, model, given, kept):
    assert run("fit", "runs.csv", *model, "--target-range", *given.split()).status == 0
    assert tuple(load("model.npz").target_range) == kept


def test_rows_with_gaps_count_for_the_automatic_model_alone(run):
    X.assign(time=X["time"].mask(X.index % 10 == 1)).join(y).to_csv("runs.csv", index=False)
    assert "Using 45 of 50 rows" in run("fit", "runs.csv", *SINGLE).err
    assert "Kept 5 rows with a missing or infinite value in 'time'" in run("fit", "runs.csv").err
    assert load("model.npz").training_data()[0]["time"].isna().sum() == 5


@pytest.mark.parametrize("start", ["first.npz", "first.db"])
@pytest.mark.parametrize("first", [(), SINGLE])
@pytest.mark.parametrize("second", [(), SINGLE])
def test_either_kind_of_model_starts_from_either(run, start, first, second):
    run("fit", "runs.csv", *first, "--out", "first.npz", "--storage", "first.db")
    assert run("fit", "runs.csv", *second, "--start-from", start).status == 0
    assert load("model.npz").q2_ > 0.9


def test_the_stored_study_says_what_it_holds(run):
    run("fit", "runs.csv", "--storage", "s.db")
    storage = optuna.storages.RDBStorage("sqlite:///s.db")
    study = optuna.load_study(study_name="AutoGPRegressor", storage=storage)
    assert study.metric_names == ["leave-one-out RMSE, charged for tuning"]
    assert set(load("model.npz").members_["member"]) <= {trial.user_attrs["words"] for trial in study.trials}
    assert AutoGPRegressor(start_from=study).fit(X, y).q2_ > 0.9
    storage.engine.dispose()


def test_the_logarithm_is_chosen_unless_turned_off(run):
    X.assign(rate=np.exp(y / 8)).to_csv("runs.csv", index=False)
    assert json.loads(run("fit", "runs.csv", *SINGLE, "--format", "json").out)["target_transform"] == "log"
    assert run("fit", "runs.csv", *SINGLE, "--transform", "none").status == 0
    assert load("model.npz").target_transform_ is None


def test_options_reach_the_model_and_the_study(run):
    options = (
        "--model rbf --objective loo --sampler random --trials 7 --seed 3 --transform none --outliers keep"
    )
    finished = run(
        "fit",
        "runs.csv",
        "--inputs",
        "time,catalyst",
        *options.split(),
        "--storage",
        "s.db",
        "--format",
        "csv",
    )
    assert finished.out.startswith("input,length_scale,importance")
    model = load("model.npz")
    assert (model.kernel, model.objective, model.sampler, model.random_state) == ("rbf", "loo", "random", 3)
    assert model.input_names_ == ["time", "catalyst"]
    storage = optuna.storages.RDBStorage("sqlite:///s.db")
    assert [summary.n_trials for summary in optuna.get_all_study_summaries(storage)] == [7]
    storage.engine.dispose()


@pytest.mark.parametrize("start", ["first.npz", "first.db", "sqlite:///first.db"])
def test_a_start_from_an_earlier_fit_needs_next_to_no_search(run, start):
    plain = ["fit", "runs.csv", *SINGLE, "--transform", "none", "--outliers", "keep"]
    run(*plain, "--out", "first.npz", "--storage", "first.db")
    assert run(*plain, "--start-from", start, "--sampler", "random", "--trials", 2).status == 0
    assert load("model.npz").objective_value_ == pytest.approx(load("first.npz").objective_value_)


def test_a_large_table_gets_a_scalable_model_and_is_told_so(run, monkeypatch):
    monkeypatch.setattr(catalogue, "MAX_ROWS_FOR_EXACT", 40)
    assert "approximate model" not in run("fit", "runs.csv").err
    assert "approximate model 'local'" in run("fit", "runs.csv", "--objective", "map").err
    assert type(load("model.npz")).__name__ == "LocalGPRegressor"


@pytest.fixture
def spectra():
    rng = np.random.default_rng(0)
    height, idle = rng.uniform(size=(2, 30))
    curves = pd.DataFrame(np.outer(height, np.linspace(1, 2, 6))).add_prefix("nm_")
    table = curves.assign(idle=idle, y=np.sin(3 * height) + rng.normal(0, 0.01, 30))
    table.rename_axis("id").to_csv("spectra.csv")


@pytest.mark.parametrize("columns", ["nm_*", "nm_0:nm_5", "2:7"])
def test_a_curve_is_a_pattern_or_a_range(run, spectra, columns):
    assert (
        run("fit", "spectra.csv", "--curve", f"nir={columns}", "--basis", "pca", "--dimension", 1).status == 0
    )
    model = load("model.npz")
    assert model.curves == {"nir": [f"nm_{i}" for i in range(6)]} and model.q2_ > 0.99
    assert (model.basis, model.dimension) == ("pca", 1)
    assert run("predict", "model.npz", "spectra.csv").out.count("\n") == 31


def test_the_automatic_model_takes_curves(run, spectra):
    assert run("fit", "spectra.csv", "--curve", "nir=nm_*").status == 0
    model = load("model.npz")
    assert isinstance(model, AutoGPRegressor) and model.q2_ > 0.99
    assert list(model.relevance().index) == ["nir", "idle"]


def test_selecting_the_structure_reports_a_held_out_score(run, spectra):
    options = "--curve nir=nm_* --select-structure --trials 4 --basis pca --dimension 1 --model rbf"
    finished = run("fit", "spectra.csv", *options.split())
    assert "Chosen: " in finished.out and "held-out Q2" in finished.out
    assert load("model.npz").q2_ > 0.99


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--out runs.csv", "overwrite"),
        ("--out link.npz", "overwrite"),
        ("--out s.db --storage sqlite:///s.db", "overwrite"),
        ("--start-from model.npz", "overwrite"),
        ("--out .", "folder"),
        ("--out runs.csv/m.npz", "not a writable folder"),
        ("--target yeld", "Did you mean 'yield'"),
        ("--model matern", "Unknown model"),
        ("--sampler tpee", "Did you mean 'tpe'"),
        ("--transform cube", "cube"),
        ("--start-from absent.npz", "absent.npz"),
        ("--start-from absent.db", "absent.db"),
        ("--study a", "--start-from"),
        ("--basis pca", "applies to curves"),
        ("--curve time", "--curve takes"),
        ("--model auto --sampler tpe", "--sampler is an option of a single GP"),
        ("--model auto --select-structure", "--select-structure is an option of a single GP"),
        ("--target-range low 5", "takes two numbers"),
        ("--target-range 5 0", "target_range"),
        ("--target-range 0 5", "outside the target_range"),
        ("--target-range 0 100 --select-structure", "only the automatic model takes"),
    ],
)
def test_bad_input_is_refused_and_nothing_is_written(run, tmp_path, options, message):
    (tmp_path / "link.npz").symlink_to("runs.csv")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    status, out, err = run("fit", "runs.csv", *options.split())
    assert (status, out) == (2, "") and message in err.splitlines()[-1]
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_names_are_neither_markup_nor_terminal_commands(run):
    X.rename(columns={"time": "[red]t[/red]\x1b[2J"}).join(y).to_csv("runs.csv", index=False)
    finished = run("fit", "runs.csv")
    assert "[red]t[/red]\\x1b[2J" in finished.out and "\x1b" not in finished.out + finished.err
