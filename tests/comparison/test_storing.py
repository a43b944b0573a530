"""Reuse, resuming and loading."""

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
from hpsearch.comparison.loading import list_comparisons
from hpsearch.comparison.protocol.runs import Run
from hpsearch.fingerprint import fingerprint
from hpsearch.gp.loss import Loss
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
        assert f":{password}@" not in repr(loaded.record) and ":***@" in loaded.record.command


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
    evaluate, calls = Loss.evaluate, []

    def interrupted(loss, theta):
        calls.append(theta)
        if len(calls) in (6, 36):
            raise KeyboardInterrupt
        return evaluate(loss, theta)

    monkeypatch.setattr(Loss, "evaluate", interrupted)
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


def test_a_database_of_format_1_still_loads(sqlite, stock, tmp_path):
    with closing(sqlite3.connect(tmp_path / "studies.db")) as connection:
        connection.executescript(Path(__file__).with_name("formats").joinpath("1.sql").read_text("utf-8"))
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
