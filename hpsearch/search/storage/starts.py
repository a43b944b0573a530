"""This module reads a warm start from a stored study."""

from typing import Any

from hpsearch.errors import InputError, unknown_name
from hpsearch.search.options import params_from
from hpsearch.search.storage import schema
from hpsearch.search.storage.address import Storage
from hpsearch.search.storage.database import Database


def stored_params(storage: Storage, study: str | None = None) -> dict[str, Any]:
    """Return the best parameters of the named study, or by default of the newest that has any.

    As with Optuna's `best_trial`, a trial that breaks a constraint is never the best. Each trial of
    the automatic model is a whole fit, and the first is a plain GP, whose values suit either kind of model.
    """
    with Database(storage, create=False) as database, database.transaction(write=False) as connection:
        studies = schema.single_objective_studies(connection)
        if study is not None and study not in studies:
            raise unknown_name("single-objective study", study, studies)
        for name in studies if study is None else [study]:
            if (params := schema.best_params(connection, *studies[name])) is not None:
                if list(params) == ["form"]:
                    params = schema.first_attr(connection, studies[name][0], "params") or params
                return params_from(params)
    where = database.address if study is None else f"Study {study!r}"
    raise InputError(f"{where} has no complete trial to start from, or none that meets its constraints.")
