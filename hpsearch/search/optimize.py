"""Run any sampler in a study of the user's own."""

import math
from collections.abc import Sequence

import optuna
from optuna.samplers import BaseSampler
from optuna.storages import RDBStorage
from optuna.trial import FrozenTrial

from hpsearch.errors import InputError
from hpsearch.gp.linalg.threads import threads_for
from hpsearch.gp.problem import Problem
from hpsearch.gp.trace import Step
from hpsearch.search import samplers
from hpsearch.search.checkpoints import Checkpointer, Progress
from hpsearch.search.options import SearchOptions, check_budget, params_from, seed_of
from hpsearch.search.result import Search
from hpsearch.search.run import search
from hpsearch.search.storage import schema
from hpsearch.search.storage.connection import explained
from hpsearch.search.trials import steps_of, trials_of
from hpsearch.text.passwords import redact


def optimize(
    study: optuna.Study,
    objective: Problem,
    sampler: str | BaseSampler = "gradient",
    n_trials: int | None = None,
    *,
    timeout: float | None = None,
    n_restarts: int | None = None,
    tol: float | None = None,
    n_jobs: int | None = None,
    start_from: object = None,
    seed: int | None = 0,
) -> Search:
    """Search a `GPObjective` with any sampler, and add the trials to your own study.

    The search carries on from the study's complete trials: a black-box sampler learns from them all, and a
    gradient search starts from the best. The study's own sampler is not used.

    Parameters
    ----------
    study : optuna.Study
        A study that minimises. It may hold earlier trials of the same objective.
    objective : GPObjective
        What to minimise.
    sampler : str or optuna.samplers.BaseSampler, default "gradient"
        What searches.
    n_trials : int, optional
        The most evaluations to add.
    timeout : float, optional
        The most seconds to take.
    n_restarts : int, optional
        The starts of a gradient search beyond the default one.
    tol : float, optional
        The gain in nats that is too small for a gradient search to pursue.
    n_jobs : int, optional
        The processes that share the restarts, or -1 for every core.
    start_from : estimator, optuna.Study or dict, optional
        Parameters to try first.
    seed : int or None, default 0
        The seed.

    Returns
    -------
    Search
        The evaluations of this call, and their cost.

    Examples
    --------
    >>> import optuna
    >>> import hpsearch
    >>> objective = hpsearch.GPObjective(*hpsearch.problems.example(n=30))
    >>> study = optuna.create_study()
    >>> search = hpsearch.optimize(study, objective, "sobol", n_trials=8)
    >>> search.n_evaluations, len(study.trials)
    (8, 8)
    """
    _check(study, objective)
    check_budget(seed=seed)
    starts = [] if start_from is None else [objective.start_at(params_from(start_from))]
    history = list(steps_of(study, objective))
    if best := min(history, key=lambda step: step.value, default=None):
        _check_same_objective(study, objective, best)
        if samplers.follows_gradients(sampler):
            starts.append(best.theta)
        seed = None if seed is None else seed + len(history)  # new points, restarts included
    appended = 0

    def append_new(progress: Progress) -> None:
        nonlocal appended
        steps, appended = progress.steps[appended - progress.first :], progress.first + len(progress.steps)
        _append(study, trials_of(objective, steps, progress.ended))
        if progress.notes:
            study.set_user_attr("notes", " ".join(progress.notes))

    checkpointer = Checkpointer(send=append_new, name=study.study_name)
    options = SearchOptions(
        sampler, n_trials, n_restarts, timeout, tol, n_jobs, seed_of(seed), checkpointer=checkpointer
    )
    with threads_for(objective.n_rows):
        return search(objective, options, starts=starts, history=history)


def _check(study: optuna.Study, objective: Problem) -> None:
    if not isinstance(study, optuna.Study):
        raise InputError(f"optimize needs a study from optuna.create_study(); got a {type(study).__name__}.")
    if not isinstance(objective, Problem):
        raise InputError(
            f"optimize needs a hpsearch.GPObjective; got a {type(objective).__name__}. For other functions, "
            "create the study with sampler=hpsearch.samplers.make(name) and call study.optimize."
        )
    if study.directions != [optuna.study.StudyDirection.MINIMIZE]:
        raise InputError("A GPObjective is one loss to minimise. Create the study with direction='minimize'.")


def _check_same_objective(study: optuna.Study, objective: Problem, best: Step) -> None:
    value = objective.value(best.theta)
    # Loose, since a nearly singular covariance gives another machine a slightly different value.
    if not math.isclose(value, best.value, rel_tol=1e-3, abs_tol=0.01 / objective.nats_per_unit):
        raise InputError(
            f"Study {study.study_name!r} holds trials of other data or another objective: its best scored "
            f"{best.value:.6g}, and scores {value:.6g} here. "
            "Create a new study, and pass this one as start_from."
        )


def _append(study: optuna.Study, trials: Sequence[FrozenTrial]) -> None:
    """Append in bulk where we know the tables, and otherwise through Optuna."""
    storage = getattr(study._storage, "_backend", study._storage)
    if not isinstance(storage, RDBStorage) or storage.engine.name not in ("sqlite", "postgresql"):
        study.add_trials(trials)
        return
    with explained(redact(storage.engine.url)), storage.engine.begin() as connection:
        schema.append_trials(connection, study._study_id, trials)
