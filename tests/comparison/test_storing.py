"""Reuse, resuming and loading."""

import json
import pickle
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import numpy as np
import optuna
import pandas as pd
import pytest
from sqlalchemy import Engine, event, make_url

from hpsearch import InputError, kernels, load_comparison
from hpsearch.comparison.execution.store import FORMAT
from hpsearch.comparison.loading import list_comparisons
from hpsearch.comparison.protocol.runs import Run
from hpsearch.fingerprint import fingerprint
from hpsearch.gp.acquisition.batch import Batch
from hpsearch.gp.inference.exact.loss import ExactLoss
from tests.comparison.conftest import without_timings
from tests.comparison.formats.make import SAMPLERS


def query(file, sql):
    with closing(sqlite3.connect(file)) as connection, connection:
        return connection.execute(sql).fetchall()


def trials(file):
    joined = "studies JOIN trials USING (study_id) JOIN trial_params USING (trial_id)"
    return query(file, f"SELECT study_name, number, param_name, param_value FROM {joined} ORDER BY 1, 2, 3")


@pytest.fixture
def runs_done(monkeypatch):
    done, do = [], Run.__call__

    def counted(run, *arguments):
        done.append((run.method.names["sampler"], run.repeat))
        return do(run, *arguments)

    monkeypatch.setattr(Run, "__call__", counted)
    return done


def test_the_database_alone_gives_everything_back(compare, table, url, stock, tmp_path):
    optuna.create_study(study_name="the user's", storage=stock(url)).optimize(lambda trial: 1.0, n_trials=1)
    result = compare(storage=url)
    loaded = load_comparison(url)
    for part in ("runs", "anytime", "held_out", "baselines", "length_scales"):
        pd.testing.assert_frame_equal(getattr(loaded, part), getattr(result, part))
    pd.testing.assert_frame_equal(loaded.summary(), result.summary())
    assert loaded.recommendation == result.recommendation
    assert loaded.model.predict(table[0]).tolist() == result.model.predict(table[0]).tolist()

    assert set(optuna.get_all_study_names(stock(url))) == {
        "the user's",
        result.name,
        *result.runs["study_name"],
    }
    assert len(optuna.load_study(study_name="the user's", storage=stock(url)).trials) == 1
    summary = optuna.load_study(study_name=result.name, storage=stock(url))
    assert [trial.values for trial in summary.trials] == result.runs[["seconds", "rmse"]].to_numpy().tolist()
    assert summary.user_attrs["verdict"] == result.verdict
    if password := make_url(url).password:
        assert f":{password}@" not in str(pickle.dumps(loaded)) and ":***@" in loaded.command


def test_finished_studies_are_reused_when_more_is_asked(compare, tmp_path, runs_done):
    file = tmp_path / "studies.db"
    first = compare(storage=file)
    stored, runs_done[:] = trials(file), []
    again = compare(storage=file)
    assert (runs_done, trials(file)) == ([], stored)
    pd.testing.assert_frame_equal(again.runs, first.runs)

    more = compare(storage=file, samplers=["grid", "random"], n_repeats=3)
    assert sorted(runs_done) == [("grid", 0), ("grid", 1), ("grid", 2), ("random", 2)]
    assert list_comparisons(file)["name"].tolist() == [first.name, more.name]
    assert load_comparison(file).name == more.name
    pd.testing.assert_frame_equal(load_comparison(file, first.name).runs, first.runs)


def test_other_data_or_settings_never_share_a_study(compare, table, tmp_path):
    X, y = table
    variants = [
        ((X, y), {}),
        ((X, y.mask(y.index == 0, y[0] + 1e-9)), {}),
        ((X.rename(columns={"time": "minutes"}), y), {}),
        ((X, y), {"random_state": 1}),
        ((X, y), {"n_trials": 3}),
        ((X, y), {"groups": X.index // 2}),
        ((X, y), {"target_transform": "log"}),
        ((X, y), {"models": {"k": kernels.RBF()}}),
        ((X, y), {"models": {"k": kernels.Matern32()}}),
    ]
    cheap = {
        "samplers": "random",
        "n_trials": 2,
        "n_repeats": 1,
        "target_transform": None,
        "outliers": "keep",
    }
    names = [
        compare(*data, **cheap | options, storage=tmp_path / "s.db").runs["study_name"][0]
        for data, options in variants
    ]
    assert len(set(names)) == len(variants)


def test_a_fingerprint_follows_the_users_code():
    def made(source):
        namespace = {"__name__": "__main__"}
        exec(source, namespace)
        return namespace["Mine"]()

    source = "K = [2]\nclass Mine:\n def f(self, xs):\n  super().f()\n  return [K[0] * x + 1 for x in xs]"
    edits = [source, source.replace("+ 1", "+ 2"), source.replace("[2]", "[3]"), source.replace("*", "/")]
    assert fingerprint(made(source)) == fingerprint(made(source))
    assert len({fingerprint(made(edit)) for edit in edits}) == 4
    lock = threading.Lock()
    assert fingerprint(lock) != fingerprint(lock)


def test_ctrl_c_in_the_middle_of_a_study_loses_and_duplicates_nothing(compare, tmp_path, monkeypatch):
    options = {"samplers": ["gradient", "tpe"], "n_trials": 14, "target_transform": None, "outliers": "keep"}
    whole, file = compare(storage=tmp_path / "whole.db", **options), tmp_path / "broken.db"
    evaluate, calls = ExactLoss.evaluate, []

    def interrupted(loss, theta):
        calls.append(theta)
        if len(calls) in (6, 36):
            raise KeyboardInterrupt
        return evaluate(loss, theta)

    monkeypatch.setattr(ExactLoss, "evaluate", interrupted)
    for _ in range(2):
        before = len(trials(file)) if file.exists() else 0
        with pytest.raises(KeyboardInterrupt):
            compare(storage=file, **options)
        assert len(trials(file)) > before
    with pytest.raises(InputError, match="run the same command again"):
        load_comparison(file)
    pd.testing.assert_frame_equal(without_timings(compare(storage=file, **options)), without_timings(whole))
    assert trials(file) == trials(tmp_path / "whole.db")


def test_a_full_disk_is_named_and_the_same_call_resumes(compare, tmp_path, runs_done, monkeypatch):
    monkeypatch.setattr("hpsearch.comparison.execution.writer.COMMIT_SECONDS", 0)
    whole, file = compare(storage=tmp_path / "whole.db", n_trials=30), tmp_path / "full.db"
    ((pages,),) = query(tmp_path / "whole.db", "PRAGMA page_count")

    def shrink(connection, record):
        connection.execute(f"PRAGMA max_page_count = {pages - 20}")

    event.listen(Engine, "connect", shrink)
    try:
        with pytest.raises(InputError, match="free some space"):
            compare(storage=file, n_trials=30)
    finally:
        event.remove(Engine, "connect", shrink)
    assert query(file, "PRAGMA integrity_check") == [("ok",)]
    runs_done.clear()
    pd.testing.assert_frame_equal(without_timings(compare(storage=file, n_trials=30)), without_timings(whole))
    assert len(runs_done) < 4


def test_local_processes_give_the_runs_of_a_serial_comparison(compare):
    pd.testing.assert_frame_equal(
        without_timings(compare(n_jobs=2)), without_timings(compare()), check_exact=True
    )


def test_dask_gives_the_runs_of_a_serial_comparison(compare, scheduler, url):
    from distributed import Client

    with Client(scheduler, set_as_default=False) as client:
        result = compare(scheduler=client, storage=url)
        assert client.status == "running"
    pd.testing.assert_frame_equal(without_timings(result), without_timings(compare()), check_exact=True)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("SET format = 99", "newer hpsearch"),
        ("SET body = substr(body, 1, 50)", "damaged"),
        ('SET body = \'{"details": {"surprise": 1}}\'', "damaged"),
        ("SET arrays = x'80044e2e'", "damaged"),  # a pickle
    ],
)
def test_a_newer_or_damaged_result_is_refused(compare, tmp_path, change, message):
    compare(storage=tmp_path / "s.db", samplers="random", n_trials=2, n_repeats=1)
    query(tmp_path / "s.db", f"UPDATE hpsearch_results {change}")
    with pytest.raises(InputError, match=message):
        load_comparison(tmp_path / "s.db")


def test_loading_a_missing_database_makes_no_file(tmp_path):
    with pytest.raises(InputError, match="no database"):
        load_comparison(tmp_path / "s.db")
    assert not list(tmp_path.iterdir())


def test_two_comparisons_at_once_share_their_studies(compare, url, runs_done):
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(lambda _: compare(storage=url), range(2))
    pd.testing.assert_frame_equal(first.runs, second.runs)
    assert len(runs_done) == 4


def restored(file, sample):
    with closing(sqlite3.connect(file)) as connection:
        connection.executescript(Path(__file__).with_name("formats").joinpath(sample).read_text("utf-8"))
    return file


@pytest.mark.parametrize("version", range(1, FORMAT + 1))
def test_a_database_of_every_format_still_loads(version, sqlite, stock, tmp_path):
    restored(tmp_path / "studies.db", f"{version}.sql")
    result, x = load_comparison(sqlite), np.array([1.0, 2.5, 4.0])
    assert result.runs[["sampler", "repeat"]].to_numpy().tolist() == [
        [s, r] for s in SAMPLERS for r in (0, 1)
    ]
    assert result.model.predict(pd.DataFrame({"x": x})) == pytest.approx(np.sin(x), abs=0.05)
    assert str(result.recommendation) in result.report(tmp_path / "report.html").read_text("utf-8")
    for run in result.runs.itertuples():
        assert optuna.load_study(
            study_name=run.study_name, storage=stock(sqlite)
        ).best_value == pytest.approx(run.best_value)
    assert result.drop_check == "Every input matters, so there is none to leave out."
    assert len(result.held_out) == 6
    listed = list_comparisons(sqlite).iloc[0]
    assert (listed["name"], listed["n_runs"], listed["recommended"]) == (result.name, 4, result.recommended)


def test_format_1_keeps_its_verdict_and_suggestions_and_is_not_rewritten(tmp_path):
    file = restored(tmp_path / "studies.db", "1.sql")
    assert load_comparison(file).suggestions is None
    directed = """replace(body, '"direction": null', '"direction": "maximize"')"""
    query(file, f"UPDATE hpsearch_results SET body = {directed}")
    before = query(file, "SELECT * FROM hpsearch_results")
    result = load_comparison(file)
    ((verdict,),) = query(file, "SELECT value_json FROM study_user_attributes WHERE key = 'verdict'")
    assert result.verdict == json.loads(verdict)
    assert result.suggestions["x"][0] == pytest.approx(np.pi / 2, abs=0.1)
    assert query(file, "SELECT * FROM hpsearch_results") == before


@pytest.fixture(scope="module")
def advised(compare, table, tmp_path_factory):
    """Store a comparison that has every kind of column, an input to drop, and a direction."""
    X, y = table
    X = X.assign(
        kind=np.resize(["a", "b", "null"], len(X)),
        day=pd.Timestamp("2024-01-01") + pd.to_timedelta(X.index * 7 % 23, "D"),
        count=X.index % 5,
    )
    file = tmp_path_factory.mktemp("advised") / "studies.db"
    return compare(X, y, direction="maximize", storage=file), file


def test_suggestions_come_back_with_their_types(advised):
    result, file = advised
    assert {dtype.kind for dtype in result.suggestions.dtypes} == set("fiMO")
    pd.testing.assert_frame_equal(load_comparison(file).suggestions, result.suggestions, check_exact=True)


def test_a_report_fits_and_searches_nothing_and_is_the_same_every_time(advised, tmp_path, monkeypatch):
    result, file = advised

    def refuse(*arguments, **options):
        pytest.fail("A report may not fit or search.")

    monkeypatch.setattr(type(result.model), "fit", refuse)
    monkeypatch.setattr(ExactLoss, "evaluate", refuse)
    monkeypatch.setattr(Batch, "__init__", refuse)
    pages = [
        each.report(tmp_path / "r.html").read_bytes() for each in (result, result, load_comparison(file))
    ]
    assert pages[0] == pages[1] == pages[2]
    assert b"Each of 5 folds chose its inputs anew" in pages[0] and b"Chosen to maximize" in pages[0]


def test_running_again_reuses_the_advice_unless_the_direction_changes(compare, tmp_path, monkeypatch):
    file = tmp_path / "studies.db"
    high = compare(storage=file, direction="maximize")
    monkeypatch.setattr(
        type(high.model), "fit", lambda *arguments, **options: pytest.fail("It was refitted.")
    )
    again, low, neither = (compare(storage=file, direction=way) for way in ("maximize", "minimize", None))
    pd.testing.assert_frame_equal(again.suggestions, high.suggestions)
    assert low.suggestions["yield_mean"].max() < high.suggestions["yield_mean"].min()
    assert neither.suggestions is None and load_comparison(file).suggestions is None
    assert low.drop_check == high.drop_check != ""
