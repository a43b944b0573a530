"""From an estimator's search options to a finished search."""

import os
import secrets
from collections import defaultdict
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

import numpy as np

from hpsearch.errors import InputError
from hpsearch.gp.problem import Array, Problem
from hpsearch.models.training import Training
from hpsearch.search.journal import Journal, open_journal
from hpsearch.search.run import Search, check_budget, params_from, run_search

BUDGET = ("n_trials", "n_restarts", "timeout", "tol", "n_jobs")
NOT_OF_THE_RESULT = ("storage", "n_jobs", "start_from", "sampler")
MEANINGS = {
    ("length_scale", "upper"): ", so as smooth as is allowed (by default, all but ignored)",
    ("length_scale", "lower"): ", so the target may vary faster than the rows can show",
    ("noise_ratio", "upper"): ", so the target looks like pure noise",
    ("noise_ratio", "lower"): ", so the target looks free of noise",
}


def tune(
    estimator: Any, problem: Problem, data: Training, journal: Journal | None, spent: float = 0.0
) -> Search:
    """Search `problem` with those of `sampler`, `start_from`, `storage`, `random_state` and the budget
    options that the estimator has. `spent` seconds of its timeout have gone into preparing."""
    starts = warm_starts(getattr(estimator, "start_from", None), problem)
    budget: dict[str, Any] = {name: getattr(estimator, name, None) for name in BUDGET}
    if spent and (timeout := budget["timeout"]):
        budget["timeout"] = max(timeout - spent, 1e-9)
    seed = seed_of(estimator.random_state)
    with nullcontext(journal) if journal else _own_journal(estimator, data, starts, seed) as opened:
        return run_search(problem, estimator.sampler, seed=seed, starts=starts, journal=opened, **budget)


def seed_of(random_state: Any) -> int:
    """A whole number stands for itself; None or a generator yields a fresh one."""
    if isinstance(random_state, np.random.RandomState):
        return int(random_state.randint(2**31 - 1))
    if random_state is None or isinstance(random_state, np.random.Generator):
        return int(np.random.default_rng(random_state).integers(2**31))
    check_budget(seed=random_state)
    return random_state


def start_params(start_from: Any, study: str | None = None) -> dict[str, float]:
    """From a fitted model, a study or a dict of trial parameters, or from a model file or a database.

    In a database, `study` names the one to start from; by default it is the newest.
    """
    is_stored = isinstance(start_from, str | os.PathLike)
    if is_stored and not _is_model_file(os.fspath(start_from)):
        from hpsearch.search.storage.starts import stored_params

        return stored_params(start_from, study)
    if study is not None:
        raise InputError("--study names a study in the database given as --start-from.")
    if is_stored:
        from hpsearch.models.saving import load

        start_from = load(start_from)
    if len(getattr(start_from, "target_names_", ())) > 1:
        raise InputError("start_from has several targets: pass one of its estimators_.")
    return params_from(start_from)


def _is_model_file(source: str) -> bool:
    """By its first bytes: a database that stores a model would pass `zipfile.is_zipfile` too."""
    if "://" in source or not Path(source).is_file():
        return source.endswith(".npz")
    with Path(source).open("rb") as file:
        return file.read(2) == b"PK"


def warm_starts(start_from: Any, problem: Problem) -> list[Array]:
    params = {} if start_from is None else start_params(start_from)
    if not params or not problem.parameters:
        return []
    if not any(parameter.name in params for parameter in problem.parameters):
        raise InputError(
            f"start_from names {list(params)[:5]}, but this model's parameters are "
            f"{[p.name for p in problem.parameters][:5]}. "
            "They are matched by column name: rename the columns."
        )
    return [problem.theta_of(params)]


def notes_on_bounds(problem: Problem, theta: Array) -> list[str]:
    """Name the parameters that the search would have moved further."""
    by_meaning = defaultdict(list)
    for side, bound in (("lower", problem.lower), ("upper", problem.upper)):
        for parameter, gap in zip(problem.parameters, theta - bound, strict=True):
            if abs(gap) < 0.01:
                by_meaning[side, MEANINGS.get((parameter.name.partition("[")[0], side), "")].append(
                    parameter.name
                )
    return [
        f"Left on the {side} bound{meaning}: {', '.join(names[:10])}"
        + (f" and {len(names) - 10} more." if len(names) > 10 else ".")
        for (side, meaning), names in by_meaning.items()
    ]


def _own_journal(
    estimator: Any, data: Training, starts: Sequence[Array], seed: int
) -> AbstractContextManager[Journal | None]:
    if getattr(estimator, "storage", None) is None:
        return nullcontext()
    from hpsearch.fingerprint import fingerprint

    options = {k: v for k, v in estimator.get_params(deep=False).items() if k not in NOT_OF_THE_RESULT}
    named = estimator.sampler is None or isinstance(estimator.sampler, str)
    # Nothing tells whether two sampler objects would do the same, so their studies are never reused.
    sampler = estimator.sampler if named else secrets.token_hex(16)
    key = fingerprint(
        [type(estimator).__name__, options | {"random_state": seed}, sampler, data, list(starts)]
    )
    objective = getattr(estimator, "objective", "")
    parts = (type(estimator).__name__, getattr(objective, "name", objective), sampler if named else "custom")
    return open_journal(estimator.storage, " / ".join(str(part) for part in parts if part), key)
