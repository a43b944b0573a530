"""Workers that share a study keep off each other's points, and end the study when no point is left.

A trial's parameters reach the storage one at a time, as its objective asks for them. Until then, other
workers learn of its point from its reservation, which is one of the trial's system attributes.
"""

import math
import secrets
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from itertools import count
from typing import Any

import numpy as np
from optuna import Study, TrialPruned
from optuna.trial import FrozenTrial, TrialState

Params = Mapping[str, Any]

RESERVATION = "hpsearch:reservation"
PAUSE_SECONDS = 0.02
UNFINISHED = (TrialState.RUNNING, TrialState.WAITING)


def all_trials(study: Study) -> list[FrozenTrial]:
    """Return every trial, by number. Under a Hyperband pruner, `get_trials` shows a sampler only some."""
    return study._storage.get_all_trials(study._study_id, deepcopy=False)


def fixed_params(trial: FrozenTrial) -> Params:
    """Return the values that `enqueue_trial` gave the trial, which override whatever a sampler proposes."""
    return trial.system_attrs.get("fixed_params", {})


def reserved_params(trial: FrozenTrial) -> Params:
    return trial.system_attrs.get(RESERVATION, {})


def expected_params(trial: FrozenTrial) -> Params:
    """Return the parameters that a trial has, together with those that it is going to be given."""
    return {**reserved_params(trial), **fixed_params(trial), **trial.params}


def takes(trial: FrozenTrial, point: Params) -> bool:
    """Tell whether a trial has, or is going to have, all the values of `point`."""
    return _includes(expected_params(trial), point)


def _includes(params: Params, point: Params) -> bool:
    return bool(point) and all(
        name in params and json_value(params[name]) == json_value(point[name]) for name in point
    )


def json_value(value: Any) -> Any:
    """Return a value in a form that is hashable, equals itself, and comes back from JSON unchanged."""
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, str | int) or (isinstance(value, float) and math.isfinite(value)):
        return value
    return repr(value)


def reserve(study: Study, trial: FrozenTrial, choose: Callable[[list[FrozenTrial]], Params]) -> Params:
    """Return the point that `choose` picks, given the study's trials, once no other worker has picked it.

    Optuna's storages offer no lock. So each worker writes its reservation and then reads the others', and
    of two that want one point at least one sees the other. Whoever does withdraws, and chooses again after
    a random pause. `choose` may still repeat a point on purpose, since only new reservations count.
    """
    fixed = fixed_params(trial)
    for attempt in count(1):
        before = all_trials(study)
        # These are copied now, because Optuna goes on writing into a running trial that it has handed out.
        seen = {other.number: expected_params(other) for other in before if other.state in UNFINISHED}
        if not (point := choose(before)):
            break
        reserved = {name: json_value(fixed.get(name, value)) for name, value in point.items()}
        study._storage.set_trial_system_attr(trial._trial_id, RESERVATION, reserved)
        after = all_trials(study)
        rivals = {*seen, *range(len(before), len(after))} - {trial.number}
        if not any(takes(after[n], reserved) and not _includes(seen.get(n, {}), reserved) for n in rivals):
            break
        study._storage.set_trial_system_attr(trial._trial_id, RESERVATION, {})
        time.sleep(secrets.SystemRandom().uniform(0, attempt * PAUSE_SECONDS))
    return point


def stop_study(study: Study) -> None:
    """Let no further trial start. Under ask and tell there is no loop to stop, and nothing happens."""
    with suppress(RuntimeError):
        study.stop()


def cancel_trial(study: Study, reason: str) -> None:
    """Stop `study.optimize`, and prune the trial that it has begun. Under ask and tell, nothing happens."""
    if study._thread_local.in_optimize_loop:
        study.stop()
        raise TrialPruned(reason)
