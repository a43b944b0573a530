"""This module starts a Dask cluster on this machine, with the commands that a user would type."""

import json
import os
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

START_SECONDS = 120
ROOT = Path(__file__).parent.parent


@contextmanager
def local_cluster(
    n_workers: int, folder: Path, *, scheduler_cwd: Path = ROOT, worker_cwd: Path = ROOT
) -> Iterator[str]:
    """Yield the scheduler's address, once its workers have joined. Everything listens on 127.0.0.1 alone.

    The scheduler and the workers look for modules in their working directories first.
    """
    from distributed import Client

    file = folder / "scheduler.json"
    # Dask serves HTTP even with --no-dashboard, and on every interface whatever --host says.
    private = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    with ExitStack() as stack:
        any_port = ["--port", "0", "--scheduler-file", file]
        scheduler = stack.enter_context(_dask("scheduler", *private, *any_port, cwd=scheduler_cwd))
        deadline = time.monotonic() + START_SECONDS
        while not (file.exists() and file.read_text().endswith("}")):
            if scheduler.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError("`dask scheduler` did not start.")
            time.sleep(0.05)
        address = json.loads(file.read_text())["address"]
        workers = ["--nworkers", n_workers, "--nthreads", 1, "--local-directory", folder]
        stack.enter_context(_dask("worker", address, *private, *workers, cwd=worker_cwd))
        with Client(address, set_as_default=False) as client:
            client.wait_for_workers(n_workers, timeout=START_SECONDS)
        yield address


@contextmanager
def _dask(*arguments: object, cwd: Path) -> Iterator[subprocess.Popen]:
    command = [sys.executable, "-m", "dask", *map(str, arguments)]
    with subprocess.Popen(command, cwd=cwd, stderr=subprocess.DEVNULL, start_new_session=True) as process:
        try:
            yield process
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
