"""The outcomes of tasks are kept in one table of our own, beside Optuna's tables, which hold their trials.

They are not attributes of the studies because the dashboard loads every study's attributes for each page.
"""

import io
import json
import math
import zipfile
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from sqlalchemy import Column, Integer, LargeBinary, MetaData, String, Table, Text, inspect, select

from hpsearch.comparison.execution.task import Outcome, Task
from hpsearch.errors import InputError
from hpsearch.search.checkpoints import Progress
from hpsearch.search.storage.address import Storage
from hpsearch.search.storage.database import Database
from hpsearch.search.storage.progress import save_progress

FORMAT = 2
"""Formats 1 and 2 differ only in the outcome that holds a whole comparison, which its reader migrates."""
IN_MEMORY = "sqlite://"
KEYS_PER_QUERY = 500
KEY_ATTR = "fingerprint"

RESULTS = Table(
    "hpsearch_results",
    MetaData(),
    Column("key", String(200), primary_key=True),
    Column("format", Integer, nullable=False),
    Column("body", Text, nullable=False),  # JSON
    Column("arrays", LargeBinary),  # an .npz file
)


class Store(Database):
    """A store is a database of studies and outcomes. With `storage=None` it is in memory until closed."""

    def __init__(self, storage: Storage | None, *, create: bool = True) -> None:
        super().__init__(IN_MEMORY if storage is None else storage, create=create)
        try:
            with self.transaction(write=False) as connection:
                self._has_table = inspect(connection).has_table(RESULTS.name)
            if create and not self._has_table:
                with self.transaction() as connection:
                    RESULTS.create(connection, checkfirst=True)
                self._has_table = True
        except BaseException:
            self.close()
            raise

    def study_of(self, task: Task) -> str:
        """Return the name of the task's study, which is created if need be."""
        assert task.study is not None
        return self.claim(task.study, task.key, {**task.attrs, KEY_ATTR: task.key})

    def study_names(self) -> dict[str, str]:
        """Return the name of each task's study, by the task's key."""
        return {
            study.attrs[KEY_ATTR]: name for name, study in self.studies().items() if KEY_ATTR in study.attrs
        }

    def finish(
        self, key: str, outcome: Outcome, study: str | None = None, last: Progress | None = None
    ) -> None:
        """Store an outcome with the last of its trials, all or nothing."""
        body = {
            name: value
            for name, value in vars(replace(outcome, study_name=study)).items()
            if name != "arrays"
        }
        row = {"key": key, "format": FORMAT, "body": _json(body), "arrays": _npz(outcome.arrays)}
        with self.transaction() as connection:
            connection.execute(RESULTS.delete().where(RESULTS.c.key == key))
            connection.execute(RESULTS.insert(), row)
            if study is not None:
                if last is not None:
                    save_progress(self, study, last)
                status = "finished" if outcome.failure is None else f"failed: {outcome.failure}"
                self.set_attrs(study, {"status": status, **json_safe(outcome.scores)})

    def outcomes(self, keys: Iterable[str]) -> dict[str, Outcome]:
        """Return the stored outcomes of these keys, without their arrays."""
        keys = list(keys)
        found: dict[str, Outcome] = {}
        with self.transaction(write=False) as connection:
            for first in range(0, len(keys), KEYS_PER_QUERY):
                wanted = RESULTS.c.key.in_(keys[first : first + KEYS_PER_QUERY])
                rows = connection.execute(
                    select(RESULTS.c.key, RESULTS.c.format, RESULTS.c.body).where(wanted)
                )
                found |= {key: self._decode(version, body) for key, version, body in rows}
        return found

    def successes(self, tasks: Collection[Task]) -> dict[str, Outcome]:
        """Return the outcomes that need no more work. A task whose study was deleted must run again."""
        stored = self.outcomes(task.key for task in tasks)
        study_names = self.study_names()
        return {
            key: outcome
            for key, outcome in stored.items()
            if outcome.failure is None and (outcome.study_name is None or key in study_names)
        }

    def keys(self, prefix: str) -> list[str]:
        if not self._has_table:
            return []
        with self.transaction(write=False) as connection:
            return list(connection.scalars(select(RESULTS.c.key).where(RESULTS.c.key.startswith(prefix))))

    def format_of(self, key: str) -> int | None:
        with self.transaction(write=False) as connection:
            return connection.scalar(select(RESULTS.c.format).where(RESULTS.c.key == key))

    def arrays(self, key: str) -> dict[str, np.ndarray]:
        with self.transaction(write=False) as connection:
            stored = connection.scalar(select(RESULTS.c.arrays).where(RESULTS.c.key == key))
        if stored is None:
            return {}
        try:
            with np.load(io.BytesIO(stored), allow_pickle=False) as arrays:
                return dict(arrays)
        except (ValueError, TypeError, OSError, EOFError, zipfile.BadZipFile):
            raise self.damaged() from None

    def damaged(self) -> InputError:
        return InputError(
            f"A result stored in {self.address} is damaged. Restore a copy, or use a new database."
        )

    def _decode(self, version: int, body: str) -> Outcome:
        if version not in range(1, FORMAT + 1):
            raise InputError(
                f"{self.address} holds results of a newer hpsearch (format {version}; this one reads up to "
                f"{FORMAT}). Upgrade hpsearch, or use another database."
            )
        try:
            return Outcome(**json.loads(body))
        except (ValueError, TypeError):
            raise self.damaged() from None


def json_safe(attrs: Mapping[str, Any]) -> dict[str, Any]:
    """A browser's JSON has no NaN or infinity, so the dashboard gets them as text."""
    return {k: str(v) if isinstance(v, float) and not math.isfinite(v) else v for k, v in attrs.items()}


def _npz(arrays: Mapping[str, Any]) -> bytes | None:
    if not arrays:
        return None
    file = io.BytesIO()
    np.savez(file, **arrays)
    return file.getvalue()


_json = json.JSONEncoder(default=lambda numpy_value: numpy_value.tolist()).encode
