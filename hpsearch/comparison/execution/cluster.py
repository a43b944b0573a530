"""These workers run on a Dask cluster. They need hpsearch installed, and no access to the database."""

import contextlib
import ctypes
import logging
import os
import pickle
import pkgutil
import platform
import time
import uuid
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from queue import Empty, SimpleQueue
from threading import Lock
from typing import Any

from hpsearch.comparison.execution.task import (
    Assignment,
    Message,
    TaskCancelled,
    failure,
    run_serialized,
    serialize,
)
from hpsearch.comparison.execution.workers import POLL_SECONDS, CheckpointHandler
from hpsearch.errors import InputError
from hpsearch.version import __version__

try:
    import distributed
except ImportError as error:
    raise InputError("A scheduler needs Dask: pip install 'hpsearch[dask]'.") from error

CONNECT_SECONDS = 10
REFRESH_SECONDS = 1.0
M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3  # from glibc's malloc.h
DEFAULT_MMAP_THRESHOLD, MAX_MMAP_THRESHOLD = 128 << 10, 32 << 20

_log = logging.getLogger(__name__)
# A task changes process-wide settings (BLAS threads, the collector, the allocator), so only one may run.
_task_lock = Lock()


class DaskPool:
    """Each worker gets its own copy of the data, once, and then tasks by name. Workers may come and go."""

    def __init__(self, shared: Any, scheduler: "str | distributed.Client") -> None:
        self._shared = serialize(shared)
        self._client = scheduler if isinstance(scheduler, distributed.Client) else _connect(scheduler)
        self._owns_client = self._client is not scheduler
        self._copies: dict[str, distributed.Future] = {}
        self._running: dict[str, tuple[str, distributed.Future]] = {}
        self._inbox: SimpleQueue[Message | distributed.Future] = SimpleQueue()
        self._addresses: list[str] = []
        self._topic = f"hpsearch-{uuid.uuid4().hex}"
        self._client.subscribe_topic(self._topic, lambda event: self._inbox.put(pickle.loads(event[1])))
        try:
            self._refresh_workers()
            with contextlib.suppress(OSError):  # the next refresh reports a scheduler that has gone
                _check_installation("The Dask scheduler", self._client.run_on_scheduler)
        except BaseException:
            self.close()
            raise
        if not self._addresses:
            _log.warning("The scheduler has no workers; waiting for one to join.")

    def size(self) -> int:
        return max(len(self._addresses), 1)

    def has_idle_worker(self) -> bool:
        return bool(self._idle())

    def submit(self, assignment: Assignment) -> None:
        address = self._idle()[0]
        if address not in self._copies:
            try:
                _check_installation(f"The Dask worker at {address}", partial(self._run_on, address))
                self._copies[address] = self._client.scatter(
                    _SharedData(self._shared), workers=[address], hash=False, timeout=CONNECT_SECONDS
                )
            except OSError:  # it has left since the last refresh
                self._addresses.remove(address)
                self._inbox.put(Message(assignment.key))
                return
        arguments = (assignment.key, serialize(assignment), self._copies[address], self._topic)
        future = self._client.submit(_work, *arguments, workers=[address], key=f"hpsearch-{uuid.uuid4().hex}")
        self._running[address] = (assignment.key, future)
        future.add_done_callback(self._inbox.put)

    def poll(self, on_checkpoint: CheckpointHandler) -> Message | None:
        if time.monotonic() > self._next_refresh:
            self._refresh_workers()
        try:
            item = self._inbox.get(timeout=POLL_SECONDS)
        except Empty:
            return None
        if isinstance(item, distributed.Future):
            return self._collect(item)
        if item.progress is None:
            return item
        on_checkpoint(item)
        return None

    def close(self) -> None:
        with contextlib.suppress(Exception):  # the scheduler may be what went wrong
            self._client.cancel([*(future for _, future in self._running.values()), *self._copies.values()])
            self._client.unsubscribe_topic(self._topic)
        if self._owns_client:
            self._client.close()

    def _idle(self) -> list[str]:
        return [address for address in self._addresses if address not in self._running]

    def _run_on(self, address: str, function: Callable[[str], Any], argument: str) -> Any:
        return self._client.run(function, argument, workers=[address])[address]

    def _collect(self, future: "distributed.Future") -> Message | None:
        address = next((address for address, (_, f) in self._running.items() if f is future), None)
        if address is None:
            return None
        key, _ = self._running.pop(address)
        try:
            return pickle.loads(future.result(timeout=CONNECT_SECONDS))
        except (Exception, distributed.CancelledError) as error:
            self._copies.pop(address, None)
            self._refresh_workers()
            died = isinstance(error, distributed.KilledWorker | distributed.CancelledError | OSError)
            return Message(key, outcome=None if died else failure(error))

    def _refresh_workers(self) -> None:
        try:
            self._addresses = sorted(self._client.nthreads())
        except Exception as error:
            raise InputError(
                f"The Dask scheduler no longer answers ({error}). Finished studies are stored: "
                "start it again and repeat the same command to resume."
            ) from error
        self._next_refresh = time.monotonic() + REFRESH_SECONDS
        for address in self._running.keys() - self._addresses:
            key, future = self._running.pop(address)
            future.cancel()
            self._inbox.put(Message(key))
        for address in self._copies.keys() - self._addresses:
            del self._copies[address]


class _SharedData:
    """This holds the shared data on one worker, and deserializes it when it is first needed."""

    def __init__(self, serialized: bytes) -> None:
        self.serialized = serialized

    @cached_property
    def value(self) -> Any:
        return pickle.loads(self.serialized)


def _work(key: str, serialized: bytes, copy: _SharedData, topic: str) -> bytes:
    worker = distributed.get_worker()
    state = worker.state.tasks[worker.get_current_task()]

    def send(message: Message) -> None:
        if state.state == "cancelled":  # Dask cannot stop a running task, even when its client is killed
            raise TaskCancelled
        worker.log_event(topic, pickle.dumps(message))

    with _task_lock, _without_malloc_trimming(), contextlib.suppress(TaskCancelled):
        return pickle.dumps(run_serialized(key, serialized, lambda: copy.value, send))
    return pickle.dumps(Message(key))


@contextlib.contextmanager
def _without_malloc_trimming() -> Iterator[None]:
    """Suspend Dask's allocator setting, in favour of the limits that glibc would settle on by itself.

    It returns every freed matrix to the system, and the page faults that follow more than double a cost.
    """
    setting = os.environ.get("MALLOC_TRIM_THRESHOLD_", "")
    if not setting.isdigit() or platform.libc_ver()[0] != "glibc":
        yield
        return
    mallopt = ctypes.CDLL(None).mallopt
    mallopt(M_MMAP_THRESHOLD, MAX_MMAP_THRESHOLD)
    mallopt(M_TRIM_THRESHOLD, 2 * MAX_MMAP_THRESHOLD)
    try:
        yield
    finally:
        mallopt(M_MMAP_THRESHOLD, DEFAULT_MMAP_THRESHOLD)
        mallopt(M_TRIM_THRESHOLD, int(setting))


def _check_installation(machine: str, run: Callable[..., Any]) -> None:
    """Refuse a machine that cannot import this module from this version of hpsearch.

    Dask unpickles a task on the scheduler and on its worker, and a failure at either can look like a lost
    worker. So the question is put beforehand, by a function of the standard library.
    """
    advice = f"Install hpsearch {__version__} with its `dask` extra on every machine, and restart Dask there."
    for module in ("hpsearch", __name__):  # the package alone imports none of its dependencies
        try:
            version = run(pkgutil.resolve_name, f"{module}:__version__")
        except OSError:  # the connection is lost, which says nothing about the installation
            raise
        except Exception as error:
            raise InputError(f"{machine} cannot import hpsearch ({error}). {advice}") from error
        if version != __version__:
            raise InputError(f"{machine} has hpsearch {version}. {advice}")


def _connect(address: object) -> "distributed.Client":
    try:
        return distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address!r} ({error}). Give the address that `dask scheduler` "
            "prints, such as tcp://127.0.0.1:8786, or a distributed.Client."
        ) from error
