"""This module holds all we know of Optuna's tables. Optuna's own storage is slow: it commits each trial."""

import json
import math
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime
from functools import cache
from typing import TYPE_CHECKING, Any

from sqlalchemy import Connection, Select, TableClause, Text, cast, column, func, inspect, select, table

from hpsearch.errors import InputError

if TYPE_CHECKING:
    from optuna.trial import FrozenTrial

REVISION = "v3.2.0.a"
MAX_NAME_LENGTH = 512


def _table(name: str, columns: str) -> TableClause:
    return table(name, *map(column, columns.split()))


STUDIES = _table("studies", "study_id study_name")
DIRECTIONS = _table("study_directions", "study_id objective direction")
STUDY_ATTRS = _table("study_user_attributes", "study_id key value_json")
STUDY_SYSTEM_ATTRS = _table("study_system_attributes", "study_id key value_json")
TRIALS = _table("trials", "trial_id study_id number state datetime_start datetime_complete")
PARAMS = _table("trial_params", "trial_id param_name param_value distribution_json")
VALUES = _table("trial_values", "trial_id objective value value_type")
TRIAL_ATTRS = _table("trial_user_attributes", "trial_id key value_json")
TRIAL_SYSTEM_ATTRS = _table("trial_system_attributes", "trial_id key value_json")
INTERMEDIATE_VALUES = _table("trial_intermediate_values", "trial_id")
HEARTBEATS = _table("trial_heartbeats", "trial_id")
VERSION = _table("version_info", "version_info_id schema_version library_version")
ALEMBIC = _table("alembic_version", "version_num")


def exists(connection: Connection, address: str) -> bool:
    """Tell whether Optuna's tables are there. Refuse another version of them, and others' tables so named."""
    needed = {STUDIES.name, TRIALS.name, VERSION.name, ALEMBIC.name}
    found = needed & set(inspect(connection).get_table_names())
    if found and found != needed:
        raise InputError(
            f"{address} is not an Optuna database, and its tables are in the way. Choose another."
        )
    if found and (revision := connection.scalar(select(ALEMBIC))) != REVISION:
        raise InputError(
            f"{address} has version {revision} of Optuna's tables, and hpsearch knows {REVISION}. "
            "If it is older, run `optuna storage upgrade` on it; if newer, upgrade hpsearch."
        )
    return bool(found)


def create(connection: Connection) -> None:
    """Create Optuna's tables in one transaction. RDBStorage takes many, so a kill can leave half of them."""
    import optuna
    from optuna.storages._rdb import models

    models.BaseModel.metadata.create_all(connection)
    connection.exec_driver_sql("CREATE TABLE alembic_version (version_num VARCHAR(32) NOT NULL PRIMARY KEY)")
    _insert(connection, ALEMBIC, [(REVISION,)])
    _insert(connection, VERSION, [(1, models.SCHEMA_VERSION, optuna.__version__)])


def find_study(connection: Connection, name: str) -> int | None:
    return connection.scalar(select(STUDIES.c.study_id).where(STUDIES.c.study_name == name))


def add_study(connection: Connection, name: str, directions: Sequence[str]) -> int:
    study = connection.execute(
        STUDIES.insert().values(study_name=name).returning(STUDIES.c.study_id)
    ).scalar_one()
    _insert(connection, DIRECTIONS, [(study, i, direction.upper()) for i, direction in enumerate(directions)])
    return study


def delete_study(connection: Connection, study: int) -> None:
    for rows in (PARAMS, VALUES, TRIAL_ATTRS, TRIAL_SYSTEM_ATTRS, INTERMEDIATE_VALUES, HEARTBEATS):
        connection.execute(rows.delete().where(rows.c.trial_id.in_(_trial_ids(study))))
    for rows in (TRIALS, DIRECTIONS, STUDY_ATTRS, STUDY_SYSTEM_ATTRS, STUDIES):
        connection.execute(rows.delete().where(rows.c.study_id == study))


def set_attrs(connection: Connection, rows: TableClause, study: int, attrs: Mapping[str, Any]) -> None:
    connection.execute(rows.delete().where(rows.c.study_id == study, rows.c.key.in_(list(attrs))))
    _insert(connection, rows, [(study, key, _json(value)) for key, value in attrs.items()])


def attrs_of(connection: Connection, rows: TableClause, study: int) -> dict[str, Any]:
    found = connection.execute(select(rows.c.key, rows.c.value_json).where(rows.c.study_id == study))
    return {key: json.loads(text) for key, text in found}


def attrs_by_study(connection: Connection, rows: TableClause, marker: str) -> dict[str, dict[str, Any]]:
    """Return the attrs of every study that has the system attr `marker`, by name and oldest first."""
    marks = STUDY_SYSTEM_ATTRS.alias()
    query = (
        select(STUDIES.c.study_name, rows.c.key, rows.c.value_json)
        .join_from(STUDIES, rows, STUDIES.c.study_id == rows.c.study_id)
        .where(STUDIES.c.study_id.in_(select(marks.c.study_id).where(marks.c.key == marker)))
        .order_by(STUDIES.c.study_id)
    )
    attrs: dict[str, dict[str, Any]] = {}
    for name, key, text in connection.execute(query):
        attrs.setdefault(name, {})[key] = json.loads(text)
    return attrs


def distinct_system_attr(connection: Connection, key: str) -> list[Any]:
    query = select(STUDY_SYSTEM_ATTRS.c.value_json).where(STUDY_SYSTEM_ATTRS.c.key == key).distinct()
    return [json.loads(text) for text in connection.scalars(query)]


def trial_system_attr(connection: Connection, study: int, key: str) -> dict[int, Any]:
    """Return the attr `key` of the trials that have it, by trial number and in order."""
    rows = TRIAL_SYSTEM_ATTRS
    query = (
        select(TRIALS.c.number, rows.c.value_json)
        .join_from(TRIALS, rows, TRIALS.c.trial_id == rows.c.trial_id)
        .where(TRIALS.c.study_id == study, rows.c.key == key)
        .order_by(TRIALS.c.number)
    )
    return {number: json.loads(text) for number, text in connection.execute(query)}


def delete_trial_system_attr(connection: Connection, study: int, key: str) -> None:
    rows = TRIAL_SYSTEM_ATTRS
    connection.execute(rows.delete().where(rows.c.key == key, rows.c.trial_id.in_(_trial_ids(study))))


def single_objective_studies(connection: Connection) -> dict[str, tuple[int, str]]:
    """Return the id and direction of every study with one objective, by name and newest first."""
    query = (
        select(STUDIES.c.study_name, STUDIES.c.study_id, DIRECTIONS.c.direction)
        .join_from(STUDIES, DIRECTIONS, STUDIES.c.study_id == DIRECTIONS.c.study_id)
        .where(
            STUDIES.c.study_id.not_in(
                select(DIRECTIONS.c.study_id).where(DIRECTIONS.c.objective > 0).correlate(None)
            )
        )
        .order_by(STUDIES.c.study_id.desc())
    )
    return {name: (study, direction) for name, study, direction in connection.execute(query)}


def best_params(connection: Connection, study: int, direction: str) -> dict[str, Any] | None:
    """Return the parameters of the feasible, complete trial with the best finite value, if there is one."""
    from optuna.distributions import json_to_distribution

    infeasible = _infeasible_trials(connection, study)
    ranked = connection.scalars(
        _trial_ids(study)
        .join(VALUES, VALUES.c.trial_id == TRIALS.c.trial_id)
        .where(cast(TRIALS.c.state, Text) == "COMPLETE", VALUES.c.value.is_not(None))
        .order_by(VALUES.c.value.desc() if direction == "MAXIMIZE" else VALUES.c.value, TRIALS.c.number)
    ).all()
    best = next((trial for trial in ranked if trial not in infeasible), None)
    if best is None:
        return None
    params = connection.execute(select(PARAMS).where(PARAMS.c.trial_id == best))
    return {name: json_to_distribution(text).to_external_repr(value) for _, name, value, text in params}


def first_attr(connection: Connection, study: int, key: str) -> Any:
    """Return a user attribute from the earliest trial that has it, or None."""
    rows = TRIAL_ATTRS.c
    query = select(rows.value_json).where(rows.trial_id.in_(_trial_ids(study)), rows.key == key)
    return json.loads(connection.scalar(query.order_by(rows.trial_id).limit(1)) or "null")


def _infeasible_trials(connection: Connection, study: int) -> set[int]:
    """Return the ids of the trials that break a constraint. Optuna reads them, in both of its formats."""
    from optuna.trial import create_trial

    rows = TRIAL_SYSTEM_ATTRS
    query = select(rows).where(rows.c.trial_id.in_(_trial_ids(study)), rows.c.key.startswith("constraints"))
    attrs: dict[int, dict[str, Any]] = {}
    for trial, key, text in connection.execute(query):
        attrs.setdefault(trial, {})[key] = json.loads(text)
    return {
        trial
        for trial, own in attrs.items()
        if not all(amount <= 0 for amount in create_trial(value=0, system_attrs=own).constraints.values())
    }


def count_trials(connection: Connection, study: int) -> int:
    return connection.execute(select(func.count()).where(TRIALS.c.study_id == study)).scalar_one()


def append_trials(connection: Connection, study: int, trials: Sequence["FrozenTrial"]) -> range:
    """Add finished trials, without their intermediate values, and return the numbers they got."""
    from optuna.distributions import distribution_to_json

    # Optuna locks the study's row to number a trial. An empty update does so on either database.
    connection.execute(
        STUDIES.update().where(STUDIES.c.study_id == study).values(study_name=STUDIES.c.study_name)
    )
    first = count_trials(connection, study)
    heads = [
        (study, number, trial.state.name, _utc(trial.datetime_start), _utc(trial.datetime_complete))
        for number, trial in enumerate(trials, first)
    ]
    _insert(connection, TRIALS, heads, skip=1)
    ids = connection.scalars(_trial_ids(study).where(TRIALS.c.number >= first).order_by(TRIALS.c.number))
    describe = cache(distribution_to_json)
    params, values, attrs, system_attrs = [], [], [], []
    for id_, trial in zip(ids.all(), trials, strict=True):
        params += [
            (id_, name, float(d.to_internal_repr(trial.params[name])), describe(d))
            for name, d in trial.distributions.items()
        ]
        values += [(id_, i, *_stored_value(value)) for i, value in enumerate(trial.values or ())]
        attrs += [(id_, key, _json(value)) for key, value in trial.user_attrs.items()]
        system_attrs += [(id_, key, _json(value)) for key, value in trial.system_attrs.items()]
    _insert(connection, PARAMS, params)
    _insert(connection, VALUES, values)
    _insert(connection, TRIAL_ATTRS, attrs)
    _insert(connection, TRIAL_SYSTEM_ATTRS, system_attrs)
    return range(first, first + len(trials))


def _insert(
    connection: Connection, into: TableClause, rows: Iterable[tuple[Any, ...]], skip: int = 0
) -> None:
    """Send rows straight to the driver. They fill every column after the first `skip`."""
    names = into.c.keys()[skip:]
    marks = ["?" if connection.dialect.paramstyle == "qmark" else "%s"] * len(names)
    if rows := list(rows):
        connection.exec_driver_sql(
            f"INSERT INTO {into.name} ({', '.join(names)}) VALUES ({', '.join(marks)})", rows
        )


def _trial_ids(study: int) -> Select[Any]:
    return select(TRIALS.c.trial_id).where(TRIALS.c.study_id == study)


def _stored_value(value: float) -> tuple[float | None, str]:
    if math.isinf(value):
        return None, "INF_POS" if value > 0 else "INF_NEG"
    return float(value), "FINITE"


def _utc(moment: datetime | None) -> str | None:
    return moment.astimezone(UTC).replace(tzinfo=None).isoformat(" ", "microseconds") if moment else None


_json = json.JSONEncoder(default=lambda numpy_value: numpy_value.tolist()).encode
