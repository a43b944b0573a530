import os
import platform
import re
import signal
import subprocess
import sys
import threading
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import optuna
import pytest

from hpsearch import InputError, __version__
from hpsearch.comparison.execution import writer
from hpsearch.comparison.execution.executor import Executor
from hpsearch.comparison.execution.store import Store
from hpsearch.comparison.execution.task import Outcome, Task
from studies.local_cluster import local_cluster
from tests.comparison.tasks import Search, Shared, searches

ROOT = Path(__file__).parents[2]


@contextmanager
def executor_on(storage=None, **options):
    with Store(storage) as store, Executor(store, Shared(), **options) as executor:
        yield executor


def scores(outcomes):
    return {key: (outcome.scores, outcome.study_name) for key, outcome in outcomes.items()}


def serial(tasks):
    with executor_on() as executor:
        return scores(executor.run(tasks))


def test_stock_optuna_reads_the_trials_and_scores(tmp_path):
    with executor_on(tmp_path / "s.db") as executor:
        outcome = executor.run(searches(2))["key 1"]
        theta = executor.store.arrays("key 1")["theta"]
    storage = optuna.storages.RDBStorage(f"sqlite:///{tmp_path}/s.db")
    study = optuna.load_study(study_name=outcome.study_name, storage=storage)
    assert len(study.trials) == 10
    assert study.best_value == study.user_attrs["best"] == pytest.approx(((theta - 0.5) ** 2).sum())
    storage.engine.dispose()


def test_successes_are_reused_but_not_failures_or_deleted_studies():
    calls = []

    def work(name):
        def run(shared, checkpointer):
            calls.append(name)
            return Outcome({"x": 1 / (name != "fails")})

        return run

    tasks = [Task(name, work(name), name) for name in ("stays", "fails", "deleted")]
    with executor_on() as executor:
        first = executor.run(tasks)
        executor.store.delete("deleted")
        assert executor.run(tasks) == first
    assert calls == ["stays", "fails", "deleted", "fails", "deleted"]
    assert first["fails"].failure == "ZeroDivisionError: division by zero"


def test_a_skipped_task_has_no_outcome_and_no_study():
    with executor_on() as executor:
        assert list(executor.run(searches(3), skip=lambda task: task.key == "key 1")) == ["key 0", "key 2"]
        assert list(executor.store.studies()) == ["search 0", "search 2"]


def test_a_fault_of_the_store_stops_the_run_and_is_no_failure_of_the_task(monkeypatch):
    def full(*arguments):
        raise InputError("disk is full")

    with executor_on() as executor:
        monkeypatch.setattr(writer, "COMMIT_SECONDS", 0)
        monkeypatch.setattr(writer, "save_progress", full)
        with pytest.raises(InputError, match="disk is full"):
            executor.run(searches(1, pause=0.01))
        assert executor.store.outcomes(["key 0"]) == {}


def test_progress_shows_the_count_and_time_on_stderr(capsys):
    with executor_on(progress=True) as executor:
        executor.run(searches(3), "Searching")
    out, err = capsys.readouterr()
    assert not out
    assert "Searching" in err and "3/3" in err


def test_work_that_cannot_travel_is_refused():
    lock = threading.Lock()
    with executor_on(n_jobs=2) as executor, pytest.raises(InputError, match="n_jobs=1"):
        executor.run([Task("key", lambda shared, checkpointer: lock)])


@pytest.fixture(params=["processes", "dask"])
def parallel(request):
    return (
        {"n_jobs": 2} if request.param == "processes" else {"scheduler": request.getfixturevalue("scheduler")}
    )


def test_workers_get_the_data_once_equal_a_serial_run_and_survive_a_death(parallel, tmp_path):
    slow = {"n_trials": 40, "pause": 0.01}
    dying = Task("dying", Search(9, dies_at=30, mark=tmp_path / "mark", **slow), "dying")
    with executor_on(**parallel) as executor:
        first = executor.run(searches(4))
        outcomes = executor.run(searches(8))
        resumed = executor.run([dying])["dying"]
        assert executor.store.count_trials("dying") == 40
    assert scores(outcomes) == serial(searches(8))
    assert first.items() <= outcomes.items()
    copies = {(outcome.details["process"], outcome.details["copy"]) for outcome in outcomes.values()}
    assert len(copies) == len(dict(copies)) == 2
    assert (tmp_path / "mark").exists()
    assert resumed.details["evaluated"] < 30, "the worker's checkpoints should have been replayed"
    assert resumed.scores == serial([Task("dying", Search(9, n_trials=40))])["dying"][0]


def test_a_task_that_always_kills_its_worker_fails_alone():
    def fatal(shared, checkpointer):
        import os

        os._exit(1)

    def chatty(shared, checkpointer):
        print("what a task prints stays out of the pipe")
        return Outcome({"x": 1})

    with executor_on(n_jobs=2) as executor:
        outcomes = executor.run([Task("fatal", fatal), Task("chatty", chatty)])
    assert "died 3 times" in outcomes["fatal"].failure
    assert outcomes["chatty"].scores == {"x": 1}


def in_a_local_worker(function):
    with executor_on(n_jobs=2) as executor:
        outcome = executor.run([Task("key", lambda shared, checkpointer: Outcome(details=function()))])["key"]
    assert outcome.failure is None
    return outcome.details


def test_the_work_finds_no_pipe_on_stdin():
    """On Windows, loading SciPy hangs while another thread reads a pipe that is also stdin."""

    def stdin():
        is_null = os.path.samestat(os.fstat(0), Path(os.devnull).stat())
        return {"text": sys.stdin.read() if is_null else "a pipe"}

    assert in_a_local_worker(stdin) == {"text": ""}


def test_a_local_worker_starts_every_blas_with_one_thread(monkeypatch):
    names = ["OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "BLIS_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"]
    for name in names:
        monkeypatch.setenv(name, "8")
    assert in_a_local_worker(lambda: {name: os.environ[name] for name in names}) == dict.fromkeys(names, "1")


def test_a_module_that_the_workers_lack_is_named(parallel, monkeypatch):
    module = type(sys)("only_on_this_machine")
    exec("def work(shared, checkpointer): ...", vars(module))
    monkeypatch.setitem(sys.modules, module.__name__, module)
    with executor_on(**parallel) as executor:
        outcome = executor.run([Task("key", module.work)])["key"]
    assert outcome.refused
    assert "lacks a module that the work needs (No module named 'only_on_this_machine')" in outcome.failure


def test_an_error_that_dask_reports_is_not_taken_for_a_death(scheduler):
    def work(shared, checkpointer):
        return Outcome(details={"lock": threading.Lock()})

    with executor_on(scheduler=scheduler) as executor:
        assert "cannot pickle" in executor.run([Task("key", work)])["key"].failure


NOT_INSTALLED = "raise ModuleNotFoundError(\"No module named 'hpsearch'\")"


@pytest.mark.parametrize(
    ("machine", "module", "source", "message"),
    [
        (
            "scheduler",
            "hpsearch",
            NOT_INSTALLED,
            "scheduler cannot import hpsearch .No module named 'hpsearch'",
        ),
        ("worker", "hpsearch", NOT_INSTALLED, r"worker at tcp://127.0.0.1:\d+ cannot import hpsearch"),
        (
            "worker",
            "hpsearch",
            "__version__ = '0.0.1'",
            f"has hpsearch 0.0.1. Install hpsearch {__version__}",
        ),
        ("worker", "threadpoolctl", "import not_installed", "cannot import hpsearch .*'not_installed'"),
    ],
    ids=["scheduler", "worker", "version", "dependency"],
)
def test_a_dask_machine_without_this_hpsearch_is_named(tmp_path, machine, module, source, message):
    pytest.importorskip("distributed")
    (tmp_path / f"{module}.py").write_text(source)  # hides the installed one
    with (
        local_cluster(1, tmp_path, **{f"{machine}_cwd": tmp_path}) as address,
        executor_on(scheduler=address) as executor,
        pytest.raises(InputError, match=message),
    ):
        executor.run(searches(1))


def test_the_local_cluster_listens_on_this_machine_alone(scheduler):
    import psutil
    from distributed import Client

    with Client(scheduler, set_as_default=False) as client:
        client.wait_for_workers(2)
        workers, nannies = client.run(os.getpid).values(), client.run(os.getpid, nanny=True).values()
        processes = {client.run_on_scheduler(os.getpid), *workers, *nannies}
    sockets = [socket for pid in processes for socket in psutil.Process(pid).net_connections()]
    hosts = [socket.laddr.ip for socket in sockets if socket.status == psutil.CONN_LISTEN]
    assert hosts == ["127.0.0.1"] * 8, "the scheduler and two workers have two ports each, two nannies one"


def test_the_manual_gives_an_address_for_every_port_of_dask():
    manual = (ROOT / "docs" / "scaling-out.md").read_text("utf-8")
    scheduler, worker = re.findall(r"^dask .*", manual, re.MULTILINE)
    for command in (scheduler, worker):
        assert "--host 127.0.0.1 " in command and "--dashboard-address 127.0.0.1:" in command


def test_workers_do_not_outlive_a_coordinator_killed_in_the_middle_of_their_tasks(tmp_path):
    script = f"""
import os, signal
from studies.local_cluster import local_cluster
from tests.comparison.tasks import Shared, searches
from hpsearch.comparison.execution.executor import Executor, Store
store = Store({str(tmp_path / "s.db")!r})
with store.lock("work"), Executor(store, Shared(), n_jobs=2) as executor:
    store.study_of = lambda *arguments: os.kill(os.getpid(), signal.SIGKILL)
    executor.run(searches(2, n_trials=10_000, pause=0.02))
"""
    # The workers share the coordinator's stderr, so this returns only when all of them have gone.
    ended = subprocess.run([sys.executable, "-c", script], cwd=ROOT, capture_output=True, timeout=60)
    assert (ended.returncode, ended.stderr) == (-signal.SIGKILL, b"")
    with Store(tmp_path / "s.db") as store, store.lock("work"):
        assert store.studies() == {}, "the commit that was under way should have left nothing"


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="concerns glibc's allocator")
def test_a_dask_worker_does_not_fault_in_every_matrix_anew(scheduler):
    def allocate(shared, checkpointer):
        import resource

        before = resource.getrusage(resource.RUSAGE_THREAD).ru_minflt
        for _ in range(100):
            np.ones((400, 400))
        return Outcome({"faults": resource.getrusage(resource.RUSAGE_THREAD).ru_minflt - before})

    with executor_on(scheduler=scheduler) as executor:
        faults = executor.run([Task("key", allocate)])["key"].scores["faults"]
    pages_in_a_matrix = 400 * 400 * 8 / 4096
    assert faults < 10 * pages_in_a_matrix
