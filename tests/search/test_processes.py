"""Several processes on one database, some of them killed."""

import logging
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import optuna

from hpsearch.search.storage.database import Database
from hpsearch.search.storage.progress import open_checkpointer
from tests.search.toys import Bowl, outline, run_search

# Stores ten trials, then hangs with the study's lock held and a write half done.
DOOMED = """
import sys, time
from hpsearch.search.storage.progress import open_checkpointer
from tests.search.toys import run_search
from tests.search.toys import Bowl

with open_checkpointer(sys.argv[1], "bowl", "f") as checkpointer:
    save, checkpointer.interval = checkpointer.send, 0

    def send(progress):
        with save.args[0].transaction():
            save(progress)
            if progress.first == 10:
                print(flush=True)
                time.sleep(60)

    checkpointer.send = send
    run_search(Bowl(), "random", n_trials=20, checkpointer=checkpointer)
"""


def search(url, fingerprint="f"):
    problem = Bowl()
    with open_checkpointer(url, "bowl", fingerprint) as checkpointer:
        run_search(problem, "random", n_trials=20, checkpointer=checkpointer)
    return problem.calls


def test_a_second_command_waits_and_takes_over_from_a_killed_one(url, stock, monkeypatch):
    waiting = threading.Event()
    monkeypatch.setattr(logging.getLogger("hpsearch"), "warning", lambda *message: waiting.set())
    with (
        ThreadPoolExecutor() as pool,
        subprocess.Popen([sys.executable, "-c", DOOMED, url], stdout=subprocess.PIPE) as doomed,
    ):
        try:
            assert doomed.stdout.readline()
            study = optuna.load_study(study_name="bowl", storage=stock(url))
            assert len(study.trials) == 10  # as a dashboard would see it
            second = pool.submit(search, url)
            assert waiting.wait(30) and not second.done()
        finally:
            doomed.kill()
        assert second.result() == 10
    assert outline(study) == outline(run_search(Bowl(), "random", n_trials=20).study)


def test_racing_commands_create_one_schema_and_do_each_search_once(url):
    with ThreadPoolExecutor(6) as pool:
        calls = list(pool.map(search, [url] * 6, "aaabbb"))
    assert sorted(calls) == [0, 0, 0, 0, 20, 20]
    with Database(url) as database:
        assert [database.count_trials(name) for name in database.studies()] == [20, 20]
        assert database.file is None or list(database.file.parent.iterdir()) == [database.file]
