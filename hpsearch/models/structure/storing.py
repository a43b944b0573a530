"""Keep a structure search in a database, and go on from what is there."""

import copy
import secrets
import time
from collections.abc import Sequence

import optuna
from optuna.trial import FrozenTrial

from hpsearch.fingerprint import fingerprint
from hpsearch.models.structure.exploration import STUDY_NAME, Exploration, Plan
from hpsearch.search.journal import CHECKPOINT_SECONDS
from hpsearch.search.storage.address import Storage, url_of
from hpsearch.search.storage.database import Database


def run_stored(
    exploration: Exploration, storage: Storage, n_trials: int | None, timeout: float | None
) -> None:
    """The budget is no part of a study's identity, so a larger one extends it."""
    plan = exploration.plan
    name = f"{STUDY_NAME} / {plan.sampler if isinstance(plan.sampler, str) else 'custom'}"
    key = _identity(plan)
    with Database(storage) as database, database.lock(f"{name} {key}"):
        name = database.claim(name, key, directions=["maximize"], metric_names=["Q2"])
        if database.count_trials(name):
            exploration.resume(_bare(_load(storage, name)))
        n_saved, due = len(exploration.trials), time.monotonic() + CHECKPOINT_SECONDS

        def save(final: bool = False) -> None:
            nonlocal n_saved, due
            if final or time.monotonic() >= due:
                trials = _bare(exploration.trials[n_saved:])
                database.append(name, trials)
                n_saved, due = n_saved + len(trials), time.monotonic() + CHECKPOINT_SECONDS

        try:
            exploration.run(n_trials, timeout, save)
        finally:  # Ctrl-C included
            save(final=True)


def _identity(plan: Plan) -> str:
    """Nothing tells whether two sampler objects would do the same, so their studies are never reused."""
    options = plan.fitness.template.get_params(deep=False)
    if not isinstance(plan.sampler, str) or not isinstance(options["sampler"], str | None):
        return secrets.token_hex(16)
    scored = [options, plan.fitness.data, plan.fitness.held_out]
    return fingerprint([plan.space, scored, plan.sampler, sorted(plan.colony.items()), plan.seed])


def _load(storage: Storage, name: str) -> list[FrozenTrial]:
    url = url_of(storage).render_as_string(hide_password=False)
    backend = optuna.storages.RDBStorage(url, skip_compatibility_check=True, skip_table_creation=True)
    try:
        return backend.get_all_trials(backend.get_study_id_from_name(name), deepcopy=False)
    finally:
        backend.engine.dispose()


def _bare(trials: Sequence[FrozenTrial]) -> list[FrozenTrial]:
    """The finished trials, without the state that samplers keep in them: some would unpickle it."""
    copies = [copy.copy(trial) for trial in trials if trial.state.is_finished()]
    for trial in copies:
        trial.system_attrs = {}
    return copies
