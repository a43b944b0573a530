"""These workers are child processes of this one, each at the end of its own pair of pipes.

A pool with shared queues cannot say whose task a dead worker held, and outlives a parent killed with -9.
Here either side learns of the other's death when its pipe closes. Nothing is forked and the user's script
is not imported again, so it needs no `if __name__ == "__main__"`.
"""

import contextlib
import os
import pickle
import subprocess
import sys
from collections.abc import Callable
from functools import cache, partial
from queue import Empty, SimpleQueue
from threading import Thread
from typing import IO, Any

from hpsearch.comparison.execution.task import Assignment, Message, run_serialized, serialize
from hpsearch.comparison.execution.workers import POLL_SECONDS, CheckpointHandler

ONE_THREAD = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "BLIS_NUM_THREADS": "1",
    "VECLIB_MAXIMUM_THREADS": "1",  # Apple's Accelerate
}


class ProcessPool:
    """This pool has up to `size` children, and starts each when there is first work for it."""

    def __init__(self, shared: Any, size: int) -> None:
        self._shared, self._size = serialize(shared), size
        self._children: list[_Child] = []
        self._inbox: SimpleQueue[tuple[_Child, Message | None]] = SimpleQueue()

    def size(self) -> int:
        return self._size

    def has_idle_worker(self) -> bool:
        return sum(child.key is not None for child in self._children) < self._size

    def submit(self, assignment: Assignment) -> None:
        child = next((child for child in self._children if child.key is None), None)
        if child is None:
            child = _Child(self._shared, self._inbox)
            self._children.append(child)
        child.key = assignment.key
        child.outbox.put((assignment.key, serialize(assignment)))

    def poll(self, on_checkpoint: CheckpointHandler) -> Message | None:
        try:
            child, message = self._inbox.get(timeout=POLL_SECONDS)
        except Empty:
            return None
        if message is None:
            self._children.remove(child)
            child.end()
            return None if child.key is None else Message(child.key)
        if message.outcome is None:
            on_checkpoint(message)
            return None
        child.key = None
        return message

    def close(self) -> None:
        while self._children:
            self._children.pop().end()


class _Child:
    """A child is a process with a thread for each of its pipes, so that the parent never waits on either."""

    def __init__(self, shared: bytes, inbox: "SimpleQueue[tuple[_Child, Message | None]]") -> None:
        self.key: str | None = None
        self.outbox: SimpleQueue[object] = SimpleQueue()
        self.outbox.put(shared)
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**os.environ, **ONE_THREAD, "PYTHONPATH": os.pathsep.join(map(str, sys.path))},
            # Ctrl-C is for the parent, which ends its children. POSIX reads one option, Windows the other.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        self._threads = [
            Thread(target=self._feed, args=[self._process.stdin], daemon=True),
            Thread(
                target=_read, args=[self._process.stdout, lambda got: inbox.put((self, got))], daemon=True
            ),
        ]
        for thread in self._threads:
            thread.start()

    def end(self) -> None:
        self._process.kill()
        self._process.wait()
        self.outbox.put(None)
        for thread in self._threads:
            thread.join()

    def _feed(self, pipe: IO[bytes]) -> None:
        with contextlib.suppress(OSError), pipe:  # the reader reports a death
            for item in iter(self.outbox.get, None):
                _write(pipe, item)


def serve() -> None:
    """Run the assignments that the parent sends, until it has gone. This is a child's main function."""
    from_parent, to_parent = _take_pipes()
    inbox: SimpleQueue[Any] = SimpleQueue()

    def receive(item: object) -> None:
        if item is None:
            os._exit(0)  # the parent is gone: stop at once, even in the middle of a task
        inbox.put(item)

    def send(message: Message) -> None:
        try:
            _write(to_parent, message)
        except OSError:
            os._exit(0)

    Thread(target=_read, args=[from_parent, receive], daemon=True).start()
    shared = cache(partial(pickle.loads, inbox.get()))
    while True:
        key, serialized = inbox.get()
        send(run_serialized(key, serialized, shared, send))


def _take_pipes() -> tuple[IO[bytes], IO[bytes]]:
    """Move the pipes from and to the parent off the standard streams, where any code could reach them.

    What the work prints then goes to stderr, and what it reads is empty. That also prevents a deadlock on
    Windows: a library with a Fortran runtime, such as SciPy's BLAS, inspects stdin as it is loaded, and
    waits there for as long as another thread is reading the same pipe (numpy/numpy#24290).
    """
    stdin, stdout = sys.stdin.fileno(), sys.stdout.fileno()
    pipes = os.fdopen(os.dup(stdin), "rb"), os.fdopen(os.dup(stdout), "wb")
    nothing = os.open(os.devnull, os.O_RDONLY)
    os.dup2(nothing, stdin)  # on Windows, this replaces the process's standard handle as well
    os.close(nothing)
    os.dup2(sys.stderr.fileno(), stdout)
    return pipes


def _write(pipe: IO[bytes], item: object) -> None:
    pickle.dump(item, pipe)
    pipe.flush()


def _read(pipe: IO[bytes], deliver: Callable[[Any], None]) -> None:
    """Deliver each item, and then None when the other side has gone."""
    try:
        with contextlib.suppress(EOFError, pickle.UnpicklingError), pipe:
            while True:
                deliver(pickle.load(pipe))
    finally:
        deliver(None)
