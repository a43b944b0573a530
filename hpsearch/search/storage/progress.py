"""A search's steps as stored trials that can be replayed.

Each trial carries its step, in the optimiser's own coordinates, as a system attr. The study lists which
trials are the search's, in order, so those that a user adds with Optuna never take part in a replay.
"""

import base64
import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
from sqlalchemy import Connection

from hpsearch.errors import InputError
from hpsearch.gp.problem import Array
from hpsearch.gp.trace import Step
from hpsearch.search.checkpoints import Checkpointer, Progress
from hpsearch.search.storage import schema
from hpsearch.search.storage.address import Storage
from hpsearch.search.storage.database import Database

STATE_KEY = "hpsearch:search"
STEP_KEY = "hpsearch:step"
DERIVATIVES_KEY = "hpsearch:derivatives"
ATTRS_KEY = "hpsearch:attrs"


@contextmanager
def open_checkpointer(
    storage: Storage,
    name: str,
    fingerprint: str,
    attrs: Mapping[str, Any] | None = None,
    direction: str = "minimize",
    metric: str | None = None,
) -> Iterator[Checkpointer]:
    """Link a search to its study in the database at `storage`, a URL or the path of an SQLite file.

    `fingerprint` must change with anything that changes the search: data, model, sampler, budget, seed.
    Another process that opens the same study waits here, and then finds it finished.
    """
    with Database(storage) as database, database.lock(f"{name} {fingerprint}"):
        name = database.claim(name, fingerprint, attrs, [direction], [metric] if metric else None)
        yield Checkpointer(load_progress(database, name), partial(save_progress, database, name), name)


def load_progress(database: Database, name: str) -> Progress:
    with database.study(name, write=False) as (connection, study):
        try:
            numbers, finished, notes = _state(connection, study)
            return Progress(_steps(connection, study, numbers), finished=finished, notes=notes)
        except (KeyError, TypeError, ValueError):
            raise InputError(
                f"Study {name!r} in {database.address} is damaged. Delete it and run again."
            ) from None


def save_progress(database: Database, name: str, progress: Progress) -> None:
    """Append the steps that are new. Saving the same progress twice, or too late, changes nothing.

    Where the search has left its stored path, as one with an unseeded sampler does, the stored trials
    stay in the study as the evaluations they are, but the search no longer counts them.
    """
    from hpsearch.search.trials import trials_of

    assert progress.space is not None
    with database.study(name) as (connection, study):
        numbers, finished, _ = _state(connection, study)
        if finished or progress.first > len(numbers):
            return
        known = _count_shared(_steps(connection, study, numbers[progress.first :]), progress.steps)
        steps = progress.steps[known:]
        if not steps and not progress.finished:
            return
        trials = trials_of(progress.space, steps, progress.ended)
        for trial, step in zip(trials, steps, strict=True):
            trial.system_attrs = _encode(step)
        numbers[progress.first + known :] = schema.append_trials(connection, study, trials)
        state = {"trials": _as_ranges(numbers), "finished": progress.finished, "notes": list(progress.notes)}
        schema.set_attrs(connection, schema.STUDY_SYSTEM_ATTRS, study, {STATE_KEY: state})
        if progress.finished:
            schema.delete_trial_system_attr(connection, study, DERIVATIVES_KEY)
        if progress.notes:
            schema.set_attrs(connection, schema.STUDY_ATTRS, study, {"notes": " ".join(progress.notes)})


def _state(connection: Connection, study: int) -> tuple[list[int], bool, list[str]]:
    state = schema.attrs_of(connection, schema.STUDY_SYSTEM_ATTRS, study).get(STATE_KEY)
    if state is None:
        return [], False, []
    return (
        [n for start, stop in state["trials"] for n in range(start, stop)],
        state["finished"],
        state["notes"],
    )


def _as_ranges(numbers: Sequence[int]) -> list[list[int]]:
    ranges: list[list[int]] = []
    for number in numbers:
        if ranges and ranges[-1][1] == number:
            ranges[-1][1] += 1
        else:
            ranges.append([number, number + 1])
    return ranges


def _count_shared(stored: Sequence[Step], steps: Sequence[Step]) -> int:
    for count, (old, new) in enumerate(zip(stored, steps, strict=False)):
        if not old.is_at(new.theta, new.rows):
            return count
    return min(len(stored), len(steps))


def _steps(connection: Connection, study: int, numbers: Sequence[int]) -> list[Step]:
    if not numbers:
        return []
    steps = schema.trial_system_attr(connection, study, STEP_KEY)
    derivatives = schema.trial_system_attr(connection, study, DERIVATIVES_KEY)
    attrs = schema.trial_system_attr(connection, study, ATTRS_KEY)
    return [_decode(steps[number], derivatives.get(number), attrs.get(number, {})) for number in numbers]


def _encode(step: Step) -> dict[str, Any]:
    value = step.value if math.isfinite(step.value) else None  # JSON has no infinity, nor NaN
    attrs: dict[str, Any] = {
        STEP_KEY: [
            [None if math.isnan(x) else x for x in step.theta.tolist()],
            value,
            step.rows,
            step.objective_seconds,
            step.sampler_seconds,
            step.differentiated,
        ]
    }
    if step.attrs:
        attrs[ATTRS_KEY] = step.attrs
    if step.gradient is not None:
        attrs[DERIVATIVES_KEY] = [
            _pack(step.gradient),
            None if step.curvature is None else _pack(step.curvature),
        ]
    return attrs


def _decode(fields: list[Any], derivatives: list[Any] | None, attrs: dict[str, Any]) -> Step:
    theta, value, rows, objective_seconds, sampler_seconds, differentiated = fields
    loss = math.inf if value is None else float(value)
    step = Step(
        np.array(theta, dtype=float),
        loss,
        rows,
        objective_seconds,
        sampler_seconds,
        differentiated,
        attrs=attrs,
    )
    if derivatives is not None:
        gradient, curvature = derivatives
        step.gradient = _unpack(gradient)
        step.curvature = None if curvature is None else _unpack(curvature).reshape(len(theta), len(theta))
    return step


def _pack(array: Array) -> str:
    """Packed numbers are half the size of decimal text and far quicker, which tells on a large curvature."""
    return base64.b64encode(array.astype("<f8").tobytes()).decode()


def _unpack(text: str) -> Array:
    return np.frombuffer(base64.b64decode(text), "<f8").astype(float)
