import math
import pickle
import sqlite3
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import optuna
import pytest

from hpsearch import GPObjective, InputError, problems
from hpsearch.search.checkpoints import Checkpointer
from hpsearch.search.storage.database import Database
from hpsearch.search.storage.progress import load_progress, open_checkpointer, save_progress
from hpsearch.search.trials import suggest_theta
from tests.search.toys import OWN, Bowl, outline, run_search


def stored_search(url, problem, sampler="random", fingerprint="f", **options):
    with open_checkpointer(url, "bowl", fingerprint) as checkpointer:
        return run_search(problem, sampler, checkpointer=checkpointer, **{"n_trials": 24, **options})


def interrupted(url, patience, sampler="random", **options):
    with pytest.raises(KeyboardInterrupt):
        stored_search(url, Bowl(patience=patience), sampler, **options)


def load(stock, url, name="bowl"):
    return optuna.load_study(study_name=name, storage=stock(url))


def continue_with_stock_optuna(study):
    problem = Bowl()
    study.optimize(lambda trial: problem.value(suggest_theta(trial, problem)), n_trials=2)


@pytest.mark.parametrize("starts", [[], [Bowl().centre + 1]], ids=["cold", "warm"])
@pytest.mark.parametrize("sampler", [*OWN, optuna.samplers.CmaEsSampler(seed=1)], ids=lambda s: str(s))
def test_an_interrupted_search_resumes_to_the_same_trials_and_redoes_nothing(sqlite, stock, sampler, starts):
    whole = run_search(Bowl(), sampler, n_trials=24, starts=starts)
    interrupted(sqlite, 1, sampler, starts=starts)
    interrupted(sqlite, whole.n_evaluations - 3, sampler, starts=starts)
    problem = Bowl()
    resumed = stored_search(sqlite, problem, sampler, starts=starts)
    assert problem.calls == 2
    assert outline(load(stock, sqlite)) == outline(resumed.study) == outline(whole.study)
    assert {key for trial in load(stock, sqlite).trials for key in trial.system_attrs} == {"hpsearch:step"}


class Interruptible(GPObjective):
    patience = math.inf

    def evaluate(self, theta):
        self.patience -= 1
        if self.patience < 0:
            raise KeyboardInterrupt
        return super().evaluate(theta)


@pytest.mark.parametrize(("sampler", "rows"), [("gradient", 400), ("lbfgs", 40), ("gp", 40), ("ants", 40)])
def test_a_search_of_a_real_objective_resumes_to_the_bit(sqlite, stock, sampler, rows):
    objective = Interruptible(*problems.friedman().sample(rows, noise=1.0), objective="lml")
    whole = run_search(objective, sampler, n_trials=40)
    objective.patience = sum(step.rows is None for step in whole.trace.steps) // 2
    with pytest.raises(KeyboardInterrupt):
        stored_search(sqlite, objective, sampler, n_trials=40)
    objective.patience = math.inf
    stored_search(sqlite, objective, sampler, n_trials=40)
    assert outline(load(stock, sqlite)) == outline(whole.study)


def test_a_database_of_format_1_is_reused_and_resumed(tmp_path):
    path = tmp_path / "studies.db"
    with closing(sqlite3.connect(path)) as database:
        database.executescript((Path(__file__).parent / "samples" / "format_1.sql").read_text())
    assert stored_search(path, Bowl(1, patience=0), fingerprint="finished").n_evaluations == 2
    problem = Bowl(1)
    resumed = stored_search(path, problem, "lbfgs", fingerprint="interrupted")
    assert problem.calls == resumed.n_evaluations - 2
    assert resumed.best_value == pytest.approx(0, abs=1e-8)


def test_a_finished_search_is_reused_with_its_cost_and_notes(url, stock):
    first = stored_search(url, Bowl(wall=1.0), "grid", n_trials=8)
    again = stored_search(url, Bowl(patience=0), "grid", n_trials=8)
    assert (again.seconds, again.notes, again.best_params) == (first.seconds, first.notes, first.best_params)
    assert outline(load(stock, url)) == outline(again.study) == outline(first.study)
    assert load(stock, url).user_attrs["notes"] == first.notes[0]


def test_a_study_that_lost_trials_is_refused(sqlite):
    stored_search(sqlite, Bowl())
    with Database(sqlite) as database, database.transaction() as sql:
        sql.exec_driver_sql("DELETE FROM trials WHERE number = 3")
    with pytest.raises(InputError, match="damaged"):
        stored_search(sqlite, Bowl())


def test_another_fingerprint_gets_a_study_of_its_own(sqlite, stock):
    searches = [stored_search(sqlite, Bowl(n), fingerprint=str(n)) for n in (2, 3)]
    assert searches[0].name == "bowl" != searches[1].name
    for search in searches:
        assert outline(load(stock, sqlite, search.name)) == outline(search.study)


def test_trials_that_a_user_adds_are_kept_and_change_no_result(url, stock):
    whole = run_search(Bowl(), "tpe", n_trials=24)
    interrupted(url, 12, "tpe")
    continue_with_stock_optuna(load(stock, url))
    assert outline(stored_search(url, Bowl(), "tpe").study) == outline(whole.study)
    continue_with_stock_optuna(load(stock, url))
    assert outline(stored_search(url, Bowl(patience=0), "tpe").study) == outline(whole.study)
    assert [trial.number for trial in load(stock, url).trials] == list(range(28))


def test_a_search_that_leaves_its_stored_path_is_reused_as_it_ended(sqlite, stock):
    interrupted(sqlite, 5, seed=1)
    ended = stored_search(sqlite, Bowl(), seed=2)
    assert outline(stored_search(sqlite, Bowl(patience=0)).study) == outline(ended.study)
    assert len(load(stock, sqlite).trials) == 5 + 24


@pytest.mark.parametrize(
    "order",
    [[0, 1, 2, -1], [0, 1, 0, 1, 2, 2, -1, -1], [0, 2, 3, -1], [-1, 0, 1]],
    ids=["in order", "twice", "lost", "late"],
)
def test_a_workers_progress_is_stored_once_however_it_arrives(sqlite, stock, order):
    sent = []
    search = run_search(Bowl(), "random", n_trials=6, checkpointer=Checkpointer(send=sent.append, interval=0))
    with Database(sqlite) as database:
        name = database.claim("bowl", "f")
        for index in order:
            save_progress(database, name, pickle.loads(pickle.dumps(sent[index])))
    assert outline(load(stock, sqlite)) == outline(search.study)


def test_a_checkpoint_keeps_derivatives_to_the_bit(url):
    sent = []
    run_search(Bowl(), "gradient", checkpointer=Checkpointer(send=sent.append, interval=0))
    with Database(url) as database:
        name = database.claim("bowl", "f")
        save_progress(database, name, sent[0])
        (stored,), (step,) = load_progress(database, name).steps, sent[0].steps
    for array in ("theta", "gradient", "curvature"):
        assert getattr(stored, array).tolist() == getattr(step, array).tolist()
    assert replace(stored, theta=0, gradient=0, curvature=0) == replace(
        step, theta=0, gradient=0, curvature=0
    )
