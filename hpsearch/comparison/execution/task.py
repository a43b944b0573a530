"""A unit of work, what it yields, and how a worker of any kind performs it."""

import gc
import time
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import cloudpickle
import numpy as np

from hpsearch.errors import HpsearchWarning, InputError
from hpsearch.gp.threads import one_thread
from hpsearch.gp.trace import timer
from hpsearch.search.journal import Journal, Progress


@dataclass(frozen=True)
class Outcome:
    """What a task found. Everything in it is stored, and none of it as a pickle."""

    scores: Mapping[str, float] = field(default_factory=dict)
    """Also shown by the dashboard, as attributes of the task's study."""
    details: Mapping[str, Any] = field(default_factory=dict)
    """Anything else that JSON can hold."""
    arrays: Mapping[str, np.ndarray] = field(default_factory=dict)
    """The bulky part, which `Executor.run` leaves in the store until `Store.arrays` asks for it."""
    failure: str | None = None
    refused: bool = False
    """Whether the failure was an InputError, and so the caller's to put right."""
    study_name: str | None = None


@dataclass(frozen=True)
class Task:
    """`work(shared, journal)`, done once per database. A search through the journal becomes a study."""

    key: str
    """A fingerprint of everything that the outcome depends on."""
    work: Callable[[Any, Journal], Outcome]
    study: str | None = None
    """What to call the study; None if the work has no trials to store."""
    attrs: Mapping[str, Any] = field(default_factory=dict)


class Assignment(NamedTuple):
    """A task as a worker receives it, with the trials that an earlier attempt stored."""

    key: str
    work: Callable[[Any, Journal], Outcome]
    stored: Progress


class Message(NamedTuple):
    """From a worker: a checkpoint, an outcome with the last progress, or neither if the worker died."""

    key: str
    progress: Progress | None = None
    outcome: Outcome | None = None


class Abandoned(BaseException):
    """Ends a task whose checkpoints have nowhere to go. No Exception, as it is no failure of the task."""


def perform(assignment: Assignment, shared: Any, send: Callable[[Message], None]) -> Message:
    """Do the work, sending checkpoints on the way. A failure is an outcome like any other."""
    last: Progress | None = None

    def checkpoint(progress: Progress) -> None:
        nonlocal last
        if progress.finished:
            last = progress  # travels with the outcome, so that both are stored in one commit
        else:
            send(Message(assignment.key, progress))

    try:
        with _undisturbed():
            outcome = assignment.work(shared, Journal(assignment.stored, checkpoint))
    except Exception as error:
        outcome = failure(error)
    return Message(assignment.key, last, outcome)


def perform_packed(
    key: str, packed: bytes, shared: Callable[[], Any], send: Callable[[Message], None]
) -> Message:
    """`perform` in another process, which may lack a module that the assignment needs."""
    try:
        assignment, data = cloudpickle.loads(packed), shared()
    except ImportError as error:
        advice = f"A worker lacks a module that the work needs ({error}). Install it for every worker."
        return Message(key, outcome=failure(InputError(advice)))
    except Exception as error:
        return Message(key, outcome=failure(error))
    return perform(assignment, data, send)


def pack(value: object) -> bytes:
    """For another process of this run. Classes and functions defined in a script travel by value."""
    try:
        return cloudpickle.dumps(value)
    except Exception as error:
        raise InputError(
            f"The work cannot be sent to another process ({error}). Use n_jobs=1 and no scheduler, or "
            "keep open files, locks and connections out of the objects you pass."
        ) from error


def failure(error: Exception) -> Outcome:
    if isinstance(error, InputError):
        return Outcome(failure=str(error), refused=True)
    return Outcome(failure=f"{type(error).__name__}: {error}")


@contextmanager
def _undisturbed() -> Iterator[None]:
    """Keep out of a task's processor time what is not its doing.

    That is BLAS threads spinning, and the collector walking every imported module, which takes longer
    than a small search. One thread also makes the arithmetic the same wherever the task runs.
    """
    gc.freeze()
    token = timer.set(time.thread_time)
    try:
        with one_thread("blas", "openmp"), warnings.catch_warnings():
            warnings.simplefilter("ignore", HpsearchWarning)  # a model keeps them, as its notes
            yield
    finally:
        timer.reset(token)
        gc.unfreeze()
