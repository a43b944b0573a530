"""This module says what the executor needs of a pool of workers, and defines the simplest pool."""

from collections.abc import Callable
from typing import Any, Protocol

from hpsearch.comparison.execution.task import Assignment, Message, TaskCancelled, run_assignment

CheckpointHandler = Callable[[Message], None]

POLL_SECONDS = 0.25


class WorkerPool(Protocol):
    """Each worker holds the shared data and does one assignment at a time."""

    def size(self) -> int: ...

    def has_idle_worker(self) -> bool: ...

    def submit(self, assignment: Assignment) -> None: ...

    def poll(self, on_checkpoint: CheckpointHandler) -> Message | None:
        """Wait a moment for an assignment to end, by its outcome or by the death of its worker."""

    def close(self) -> None:
        """Stop whatever is under way, and leave nothing running."""


class SerialPool:
    """This pool's only worker is the calling process, which does the work when it is polled."""

    def __init__(self, shared: Any) -> None:
        self._shared = shared
        self._waiting: list[Assignment] = []

    def size(self) -> int:
        return 1

    def has_idle_worker(self) -> bool:
        return not self._waiting

    def submit(self, assignment: Assignment) -> None:
        self._waiting.append(assignment)

    def poll(self, on_checkpoint: CheckpointHandler) -> Message:
        def send(message: Message) -> None:
            try:
                on_checkpoint(message)
            except Exception as error:
                raise TaskCancelled(error) from error

        try:
            return run_assignment(self._waiting.pop(), self._shared, send)
        except TaskCancelled as cancelled:
            raise cancelled.args[0] from None

    def close(self) -> None:
        self._waiting.clear()
