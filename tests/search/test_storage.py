import math
import sqlite3
import traceback
from contextlib import closing
from datetime import datetime

import numpy as np
import optuna
import pytest
from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution
from optuna.trial import TrialState, create_trial
from sqlalchemy import inspect, make_url

from hpsearch.errors import InputError
from hpsearch.search.options import params_from
from hpsearch.search.storage import connection
from hpsearch.search.storage.database import Database
from hpsearch.search.storage.starts import stored_params
from hpsearch.text.passwords import redact

AWKWARD = "x'); DROP TABLE trials; -- 100% :é ?"
SPACE = {
    AWKWARD: FloatDistribution(1e-300, 1e300, log=True),
    "count": IntDistribution(0, 9),
    "kind": CategoricalDistribution(["a", "b"]),
}


def some_trials(n):
    return [
        create_trial(params={"x": 0.5}, distributions={"x": FloatDistribution(0, 1)}, value=i)
        for i in range(n)
    ]


def dump(path):
    with closing(sqlite3.connect(path)) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        return list(database.iterdump())


def test_stock_optuna_reads_back_exactly_what_was_appended(url, stock):
    common = {"params": {AWKWARD: 1 / 3, "count": 4, "kind": "b"}, "distributions": SPACE}
    trials = [
        create_trial(
            values=[0.1 + 0.2, 1e-310], user_attrs={AWKWARD: [1, None]}, system_attrs={"s": 2}, **common
        ),
        create_trial(values=[math.inf, -math.inf], **common),
        create_trial(state=TrialState.PRUNED, **common),
        create_trial(state=TrialState.FAIL),
    ]
    trials[0].datetime_start = datetime(2020, 1, 2, 3, 4, 5)
    with Database(url) as database:
        attrs = {"rows": np.int64(3), "scales": np.array([1.5, 2])}
        name = database.claim(AWKWARD, "f", attrs, ("minimize", "maximize"), ["seconds", "score"])
        database.append(name, trials[:1])
        database.append(name, [])
        database.append(name, trials[1:])
        assert database.count_trials(name) == 4
    study = optuna.load_study(study_name=AWKWARD, storage=stock(url))
    assert [direction.name for direction in study.directions] == ["MINIMIZE", "MAXIMIZE"]
    assert (study.user_attrs, study.metric_names) == ({"rows": 3, "scales": [1.5, 2]}, ["seconds", "score"])
    for number, (trial, stored) in enumerate(zip(trials, study.trials, strict=True)):
        trial.number, trial._trial_id = number, stored._trial_id
        assert stored == trial


def test_our_tables_are_those_that_optuna_creates(sqlite, stock, tmp_path):
    def layout(storage):
        tables = inspect(storage.engine)
        return storage.get_current_version(), {
            name: (
                repr([(c["name"], c["type"], c["nullable"]) for c in tables.get_columns(name)]),
                tables.get_indexes(name),
            )
            for name in tables.get_table_names()
        }

    Database(sqlite).close()
    assert layout(stock(sqlite)) == layout(stock(f"sqlite:///{tmp_path / 'stock.db'}"))


@pytest.mark.filterwarnings(
    "ignore::DeprecationWarning"
)  # the dashboard imports torch, where it is installed
def test_the_dashboard_reads_a_note_and_its_shorter_replacement(url, stock):
    from optuna_dashboard import get_note

    with Database(url) as database:
        name = database.claim("study", "f")
        for note in ("long " * 1000, "short"):
            database.set_note(name, note)
            assert get_note(optuna.load_study(study_name=name, storage=stock(url))) == note


def test_a_users_study_is_never_taken_listed_or_changed(url, stock):
    theirs = optuna.create_study(study_name="study", storage=stock(url))
    theirs.add_trials(some_trials(2))
    before = theirs.trials
    with Database(url) as database:
        name = database.claim("study", "f", {"a": 1})
        database.append(name, some_trials(3))
        database.set_attrs(name, {"a": 2, "b": 3})
        assert {name: study.attrs for name, study in database.studies().items()} == {name: {"a": 2, "b": 3}}
        with pytest.raises(InputError, match="no hpsearch study named 'study'"):
            database.delete("study")
        database.delete(name)
    assert optuna.get_all_study_names(stock(url)) == ["study"]
    assert (theirs.trials, theirs.user_attrs) == (before, {})


def test_a_study_is_found_again_after_the_one_that_took_its_name_is_deleted(sqlite):
    with Database(sqlite) as database:
        first, second = (database.claim("n" * 600, fingerprint) for fingerprint in "ab")
        database.delete(first)
        assert database.claim("n" * 600, "b") == second != first
        assert len(second) <= 512


def test_a_start_is_the_best_trial_of_the_named_or_the_newest_usable_study(url, stock):
    def add(name, values, **options):
        study = optuna.create_study(study_name=name, storage=stock(url), **options)
        for x, value in enumerate(values):
            trial = study.ask()
            trial.suggest_float("x", x, x)
            study.tell(trial, value)

    add("up", [1, 3, 2], direction="maximize")
    add("down", [2, math.inf, 1])
    add("empty", [])
    add("two", [(0, 0)], directions=["minimize"] * 2)
    assert (stored_params(url), stored_params(url, "up")) == ({"x": 2}, {"x": 1})
    for name, hint in [("empty", "no complete trial"), ("two", "single-objective study"), ("dwon", "'down'")]:
        with pytest.raises(InputError, match=hint):
            stored_params(url, name)


@pytest.mark.parametrize(("direction", "sign"), [("minimize", 1), ("maximize", -1)])
@pytest.mark.parametrize(
    "attrs_of",
    [
        lambda amount: {"constraints": [-1.0, amount]},
        lambda amount: {"constraints:a": -1, "constraints:b": amount},
    ],
    ids=["from constraints_func", "from set_constraint"],
)
def test_a_start_meets_the_constraints_of_its_study(url, stock, direction, sign, attrs_of):
    study = optuna.create_study(study_name="limited", storage=stock(url), direction=direction)

    def add(x, attrs):
        space = {"x": FloatDistribution(0, 9)}
        study.add_trial(
            create_trial(params={"x": x}, distributions=space, value=sign * x, system_attrs=attrs)
        )

    add(1.0, attrs_of(1e-9))
    for start in (lambda: stored_params(url), lambda: params_from(study)):
        with pytest.raises(InputError, match="meets its constraints"):
            start()
    for x, attrs in [(4.0, attrs_of(-2.0)), (3.0, attrs_of(0.0)), (2.0, {"constraints_checked": 1})]:
        add(x, attrs)
        assert stored_params(url) == params_from(study) == study.best_params == {"x": x}


def test_a_transaction_is_all_or_nothing(url):
    with Database(url) as database:
        with pytest.raises(KeyboardInterrupt), database.transaction():
            database.append(database.claim("study", "f"), some_trials(1))
            raise KeyboardInterrupt
        assert database.studies() == {}


def test_a_path_may_hold_any_character_and_folders_are_made(tmp_path):
    path = tmp_path / "new {folder}" / "100% a#b?.db"
    with Database(str(path)) as database:
        database.claim("study", "f")
    with Database(path, create=False) as database:
        assert list(database.studies()) == ["study"]
    assert list(path.parent.iterdir()) == [path]


def test_reading_creates_nothing(tmp_path):
    with pytest.raises(InputError, match="no database at"):
        Database(tmp_path / "missing" / "studies.db", create=False)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("change", "hint"),
    [
        (
            "UPDATE study_system_attributes SET value_json = '2' WHERE key = 'hpsearch:format'",
            "newer hpsearch",
        ),
        ("UPDATE alembic_version SET version_num = 'v3.0.0.d'", "optuna storage upgrade"),
        ("DROP TABLE version_info", "not an Optuna database"),
    ],
)
def test_another_format_is_refused_and_left_alone(tmp_path, change, hint):
    path = tmp_path / "studies.db"
    with Database(path) as database, database.transaction() as sql:
        database.claim("study", "f")
        sql.exec_driver_sql(change)
    before = path.read_bytes()
    with pytest.raises(InputError, match=hint):
        Database(path)
    assert path.read_bytes() == before


def test_a_file_that_is_no_database_is_refused_and_left_alone(tmp_path):
    path = tmp_path / "table.csv"
    path.write_text("x,y\n1,2\n" * 50)
    with pytest.raises(InputError, match="some other kind of file"):
        Database(path)
    assert path.read_text() == "x,y\n1,2\n" * 50
    with pytest.raises(InputError, match="Check that it is a file"):
        Database(tmp_path)
    with pytest.raises(InputError, match="folder cannot be made"):
        Database(path / "studies.db")


def test_a_read_only_database_can_be_read_and_refuses_writing(tmp_path):
    path = tmp_path / "studies.db"
    with Database(path) as database:
        database.claim("study", "f")
    with Database(f"sqlite:///file:{path}?mode=ro&uri=true") as database:
        assert list(database.studies()) == ["study"]
        with pytest.raises(InputError, match="read-only"):
            database.append("study", some_trials(1))


def test_a_full_database_says_so_and_keeps_what_it_had(tmp_path):
    path = tmp_path / "studies.db"
    with Database(path) as database:
        database.append(database.claim("study", "f"), some_trials(2))
        before = dump(path)
        with database.transaction() as sql:
            sql.exec_driver_sql("PRAGMA max_page_count = 1")  # stands for a disk with no room to grow
        with pytest.raises(InputError, match="free some space"):
            database.append("study", some_trials(500))
    assert dump(path) == before


def test_a_database_that_another_program_holds_is_a_clear_error(tmp_path, monkeypatch):
    monkeypatch.setattr(connection, "BUSY_SECONDS", 0.01)
    path = tmp_path / "studies.db"
    with Database(path) as database, closing(sqlite3.connect(path)) as other:
        other.execute("BEGIN EXCLUSIVE")
        with pytest.raises(InputError, match="Another program is holding it"):
            database.claim("study", "f")


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://me:s3cret@host/db",
        "postgresql://me:s3@cret@host/db",
        "postgresql://me:s3/cret@host:5432/db",
        "postgresql://me@host:5432/db?sslmode=require&password=s3@cret",
        "host=db password=s3cret",
    ],
)
def test_redact_hides_the_whole_password(url):
    assert "s3" not in redact(url) and "cret" not in redact(url) and "host" in redact(url)


def refusal(storage):
    with pytest.raises(InputError) as caught:
        Database(storage)
    return "".join(traceback.format_exception(caught.value))


@pytest.mark.parametrize(
    "storage",
    [
        "postgresql://me:s3@cret@host/db",
        "postgresql://me:s3cret@host:port/db",
        "postgresql:/me:s3cret@host/db",
        "postgresql+nodriver://me:s3cret@host/db",
        "mysql://me:s3cret@host/db",
        "host=db password=s3cret",
    ],
)
def test_a_malformed_url_is_refused_without_quoting_it(storage):
    assert "cret" not in refusal(storage)


def test_a_wrong_password_is_not_repeated(postgres):
    wrong = "not-" + "this-one"
    message = refusal(make_url(postgres).set(password=wrong).render_as_string(hide_password=False))
    assert "password authentication failed" in message and wrong not in message
    with Database(postgres) as database:
        assert make_url(postgres).password not in database.address
