"""A search's link to storage: stored steps come in to be replayed, and new ones go out in batches."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from hpsearch.gp.problem import Space
from hpsearch.gp.trace import Step, Trace

CHECKPOINT_SECONDS = 2.0


@dataclass(frozen=True)
class Progress:
    """Progress is a stretch of a search, as a plain record that can travel between processes.

    A checkpoint holds the steps since the last one, with their derivatives. A finished search's record
    holds every step and no derivatives, so it is complete even if checkpoints were lost on the way.
    """

    steps: Sequence[Step] = ()
    first: int = 0
    """This is the position of `steps[0]` in the search."""
    finished: bool = False
    notes: Sequence[str] = ()
    space: Space | None = None
    """This turns the steps into trials. It is not needed to replay them."""
    ended: float = field(default_factory=time.time)


@dataclass
class Checkpointer:
    """It replays what is `stored`, and hands new progress to `send`. It can be pickled if `send` can."""

    stored: Progress = field(default_factory=Progress)
    send: Callable[[Progress], None] = field(default_factory=lambda: _discard)
    name: str = "search"
    interval: float = field(default_factory=lambda: CHECKPOINT_SECONDS)

    def run(
        self,
        space: Space,
        drive: Callable[[Trace], Sequence[str] | None],
        n_trials: int | None,
        timeout: float | None,
        setup_seconds: float = 0.0,
        extendable: bool = False,
    ) -> tuple[Trace, Sequence[str]]:
        """Return the trace and notes of the search: as stored if it is finished, else by driving it on.

        An `extendable` search is never stored as finished, so that a larger budget carries it further.
        """
        if self.stored.finished:
            trace = Trace()
            trace.steps = list(self.stored.steps)
            return trace, self.stored.notes

        unsent: list[Step] = []
        first, due = 0, time.monotonic() + self.interval

        def checkpoint() -> None:
            nonlocal due
            steps, unsent[:] = unsent[:], []
            self.send(Progress(steps, first, space=space))
            due = time.monotonic() + self.interval

        def on_step(step: Step) -> None:
            nonlocal first
            if not unsent:
                first = len(trace.steps) - 1
            unsent.append(step)
            if time.monotonic() >= due:
                checkpoint()

        trace = Trace(n_trials, timeout, self.stored.steps, on_step, setup_seconds)
        try:
            notes = drive(trace) or ()
        except BaseException:  # Ctrl-C included
            if unsent:
                checkpoint()
            raise
        steps = [replace(step, gradient=None, curvature=None) for step in trace.steps]
        self.send(Progress(steps, finished=not extendable, notes=notes, space=space))
        return trace, notes


def _discard(progress: Progress) -> None:
    """Drop progress that nobody stores."""
