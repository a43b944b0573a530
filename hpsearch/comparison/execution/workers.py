"""What the executor needs of a set of workers, and the simplest such set: this process."""

from collections.abc import Callable
from typing import Any, Protocol

from hpsearch.comparison.execution.task import Abandoned, Assignment, Message, perform

Listener = Callable[[Message], None]

PATIENCE_SECONDS = 0.25


class Workers(Protocol):
    """Each worker holds the shared data and does one assignment at a time."""

    def size(self) -> int: ...

    def has_room(self) -> bool: ...

    def start(self, assignment: Assignment) -> None: ...

    def listen(self, on_checkpoint: Listener) -> Message | None:
        """Wait a moment for an assignment to end, by its outcome or by the death of its worker."""

    def close(self) -> None:
        """Stop whatever is under way, and leave nothing running."""


class ThisProcess:
    """Works while it is listened to."""

    def __init__(self, shared: Any) -> None:
        self._shared = shared
        self._waiting: list[Assignment] = []

    def size(self) -> int:
        return 1

    def has_room(self) -> bool:
        return not self._waiting

    def start(self, assignment: Assignment) -> None:
        self._waiting.append(assignment)

    def listen(self, on_checkpoint: Listener) -> Message:
        def send(message: Message) -> None:
            try:
                on_checkpoint(message)
            except Exception as error:
                raise Abandoned(error) from error

        try:
            return perform(self._waiting.pop(), self._shared, send)
        except Abandoned as abandoned:
            raise abandoned.args[0] from None

    def close(self) -> None:
        self._waiting.clear()
