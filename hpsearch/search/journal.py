"""A search's link to storage: stored steps come in to be replayed, and new ones go out in batches."""

import os
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from hpsearch.gp.trace import Step, Trace
from hpsearch.search.result import Space

CHECKPOINT_SECONDS = 2.0


@dataclass(frozen=True)
class Progress:
    """A stretch of a search, as a plain record that can travel between processes.

    A checkpoint holds the steps since the last one, with their derivatives. A finished search's record
    holds every step and no derivatives, so it is complete even if checkpoints were lost on the way.
    """

    steps: Sequence[Step] = ()
    first: int = 0
    """The position of `steps[0]` in the search."""
    finished: bool = False
    notes: Sequence[str] = ()
    space: Space | None = None
    """What turns the steps into trials; not needed to replay them."""
    ended: float = field(default_factory=time.time)


@dataclass
class Journal:
    """Replays what is `stored`, and hands new progress to `send`. Picklable if `send` is."""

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
    ) -> tuple[Trace, Sequence[str]]:
        """The trace and notes of the search: as stored if it is finished, else by driving it to its end."""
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

        trace = Trace(n_trials, timeout, self.stored.steps, on_step)
        try:
            notes = drive(trace) or ()
        except BaseException:  # Ctrl-C included
            if unsent:
                checkpoint()
            raise
        steps = [replace(step, gradient=None, curvature=None) for step in trace.steps]
        self.send(Progress(steps, finished=True, notes=notes, space=space))
        return trace, notes


def _discard(progress: Progress) -> None:
    """Where progress goes when nobody stores it."""


@contextmanager
def open_journal(
    storage: str | os.PathLike[str], name: str, fingerprint: str, attrs: Mapping[str, Any] | None = None
) -> Iterator[Journal]:
    """The journal of one study in the database at `storage`, a URL or the path of an SQLite file.

    `fingerprint` must change with anything that changes the search: data, model, sampler, budget, seed.
    Another process that opens the same study waits here, and then finds it finished.
    """
    from hpsearch.search.storage.database import Database
    from hpsearch.search.storage.progress import load_progress, save_progress

    with Database(storage) as database, database.lock(f"{name} {fingerprint}"):
        name = database.claim(name, fingerprint, attrs)
        yield Journal(load_progress(database, name), partial(save_progress, database, name), name)
