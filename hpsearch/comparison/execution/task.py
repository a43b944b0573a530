"""This module defines a unit of work, what it yields, and how a worker of any kind runs it."""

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
from hpsearch.gp.linalg.threads import one_thread
from hpsearch.gp.trace import timer
from hpsearch.search.checkpoints import Checkpointer, Progress


@dataclass(frozen=True)
class Outcome:
    """An outcome is what a task found. Everything in it is stored, and none of it as a pickle."""

    scores: Mapping[str, float] = field(default_factory=dict)
    """The dashboard also shows the scores, as attributes of the task's study."""
    details: Mapping[str, Any] = field(default_factory=dict)
    """The details are anything else that JSON can hold."""
    arrays: Mapping[str, np.ndarray] = field(default_factory=dict)
    """The arrays are bulky, so `Executor.run` leaves them in the store until `Store.arrays` asks for them."""
    failure: str | None = None
    refused: bool = False
    """This is true if the failure was an InputError, and so is the caller's to put right."""
    study_name: str | None = None


@dataclass(frozen=True)
class Task:
    """A task calls `work(shared, checkpointer)` once per database. Its search becomes a study."""

    key: str
    """The key is a fingerprint of everything that the outcome depends on."""
    work: Callable[[Any, Checkpointer], Outcome]
    study: str | None = None
    """This names the study. It is None if the work has no trials to store."""
    attrs: Mapping[str, Any] = field(default_factory=dict)


class Assignment(NamedTuple):
    """An assignment is a task as a worker receives it, with the trials that an earlier attempt stored."""

    key: str
    work: Callable[[Any, Checkpointer], Outcome]
    stored: Progress


class Message(NamedTuple):
    """A worker's message holds a checkpoint, or an outcome with the last progress, or neither if it died."""

    key: str
    progress: Progress | None = None
    outcome: Outcome | None = None


class TaskCancelled(BaseException):
    """This ends a task whose checkpoints have nowhere to go. It is no Exception, as nothing has failed."""


def run_assignment(assignment: Assignment, shared: Any, send: Callable[[Message], None]) -> Message:
    """Do the work, sending checkpoints on the way. A failure is an outcome like any other."""
    last: Progress | None = None

    def checkpoint(progress: Progress) -> None:
        nonlocal last
        if progress.finished:
            last = progress  # travels with the outcome, so that both are stored in one commit
        else:
            send(Message(assignment.key, progress))

    try:
        with _isolated_timing():
            outcome = assignment.work(shared, Checkpointer(assignment.stored, checkpoint))
    except Exception as error:
        outcome = failure(error)
    return Message(assignment.key, last, outcome)


def run_serialized(
    key: str, serialized: bytes, shared: Callable[[], Any], send: Callable[[Message], None]
) -> Message:
    """Run an assignment that came from another process. This one may lack a module that it needs."""
    try:
        assignment, data = cloudpickle.loads(serialized), shared()
    except ImportError as error:
        advice = f"A worker lacks a module that the work needs ({error}). Install it for every worker."
        return Message(key, outcome=failure(InputError(advice)))
    except Exception as error:
        return Message(key, outcome=failure(error))
    return run_assignment(assignment, data, send)


def serialize(value: object) -> bytes:
    """Pickle a value for a worker. Classes and functions defined in a script travel by value."""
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
def _isolated_timing() -> Iterator[None]:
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
