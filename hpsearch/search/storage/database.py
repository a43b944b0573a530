"""Our studies in an Optuna database, beside any of the user's own, which are never touched."""

import hashlib
import itertools
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from sqlalchemy import Connection

from hpsearch.errors import InputError
from hpsearch.search.storage import schema
from hpsearch.search.storage.address import Storage
from hpsearch.search.storage.connection import Connector

if TYPE_CHECKING:
    from optuna.trial import FrozenTrial

FORMAT = 1
FORMAT_KEY = "hpsearch:format"
IDENTITY_KEY = "hpsearch:identity"
NOTE_PIECE = 2045  # optuna-dashboard keeps a note in system attrs of this many characters


@dataclass(frozen=True)
class StoredStudy:
    attrs: dict[str, Any]
    system_attrs: dict[str, Any]
    """The dashboard does not show these."""


class Database(Connector):
    """A database is at a URL or in an SQLite file.

    Without `create`, it must exist and is opened unchanged.
    """

    def __init__(self, storage: Storage, *, create: bool = True) -> None:
        super().__init__(storage, create=create)
        try:
            self._check_or_create(create)
        except BaseException:
            self.close()
            raise

    def claim(
        self,
        name: str,
        fingerprint: str,
        attrs: Mapping[str, Any] | None = None,
        directions: Sequence[str] = ("minimize",),
        metric_names: Sequence[str] | None = None,
    ) -> str:
        """Find the study with this name and fingerprint, or create it, and return its stored name.

        That has a suffix if `name` belongs to a study of other data or settings, or to one of the user's.
        """
        identity = hashlib.sha256(f"{name}\n{fingerprint}".encode()).hexdigest()
        stem = name[: schema.MAX_NAME_LENGTH - 20]
        with self.transaction() as connection:
            free = None
            for attempt in itertools.count():
                candidate = f"{stem} #{identity[: 5 + attempt]}" if attempt else stem
                study = schema.find_study(connection, candidate)
                if study is None:
                    free = free or candidate
                    if attempt:  # the plain name may have come free since ours was stored
                        break
                elif (
                    schema.attrs_of(connection, schema.STUDY_SYSTEM_ATTRS, study).get(IDENTITY_KEY)
                    == identity
                ):
                    return candidate
            assert free is not None
            study = schema.add_study(connection, free, directions)
            marks: dict[str, Any] = {FORMAT_KEY: FORMAT, IDENTITY_KEY: identity}
            if metric_names is not None:
                marks["study:metric_names"] = list(metric_names)
            schema.set_attrs(connection, schema.STUDY_SYSTEM_ATTRS, study, marks)
            schema.set_attrs(connection, schema.STUDY_ATTRS, study, attrs or {})
        return free

    def studies(self) -> dict[str, StoredStudy]:
        """Return our studies by name, oldest first, without their trials."""
        with self.transaction(write=False) as connection:
            hidden = schema.attrs_by_study(connection, schema.STUDY_SYSTEM_ATTRS, FORMAT_KEY)
            shown = schema.attrs_by_study(connection, schema.STUDY_ATTRS, FORMAT_KEY)
        return {name: StoredStudy(shown.get(name, {}), attrs) for name, attrs in hidden.items()}

    def set_attrs(self, name: str, attrs: Mapping[str, Any], *, system: bool = False) -> None:
        """Values are anything JSON holds, and NumPy's numbers and arrays."""
        with self.study(name) as (connection, study):
            schema.set_attrs(
                connection, schema.STUDY_SYSTEM_ATTRS if system else schema.STUDY_ATTRS, study, attrs
            )

    def set_note(self, name: str, markdown: str) -> None:
        """Set the note that optuna-dashboard shows for the study."""
        with self.study(name) as (connection, study):
            stored = schema.attrs_of(connection, schema.STUDY_SYSTEM_ATTRS, study)
            note: dict[str, Any] = {key: "" for key in stored if key.startswith("dashboard:note_str:")}
            for piece, start in enumerate(range(0, len(markdown), NOTE_PIECE)):
                note[f"dashboard:note_str:{piece}"] = markdown[start : start + NOTE_PIECE]
            note["dashboard:note_ver"] = stored.get("dashboard:note_ver", 0) + 1
            schema.set_attrs(connection, schema.STUDY_SYSTEM_ATTRS, study, note)

    def append(self, name: str, trials: Sequence["FrozenTrial"]) -> None:
        with self.study(name) as (connection, study):
            schema.append_trials(connection, study, trials)

    def count_trials(self, name: str) -> int:
        with self.study(name, write=False) as (connection, study):
            return schema.count_trials(connection, study)

    def delete(self, name: str) -> None:
        with self.study(name) as (connection, study):
            schema.delete_study(connection, study)

    @contextmanager
    def study(self, name: str, *, write: bool = True) -> Iterator[tuple[Connection, int]]:
        """Yield a transaction, and the id of a study that must be ours."""
        with self.transaction(write=write) as connection:
            study = schema.find_study(connection, name)
            if study is None or FORMAT_KEY not in schema.attrs_of(
                connection, schema.STUDY_SYSTEM_ATTRS, study
            ):
                raise InputError(
                    f"{self.address} has no hpsearch study named {name!r}. "
                    "If it was deleted or renamed while in use, run again to make it anew."
                )
            yield connection, study

    def _check_or_create(self, create: bool) -> None:
        with self.transaction(write=False) as connection:
            if schema.exists(connection, self.address):
                self._check_format(connection)
                return
        if not create:
            raise InputError(f"{self.address} holds no studies. Check that it is the database you meant.")
        with self.transaction() as connection:
            if not schema.exists(connection, self.address):  # another process may have been quicker
                schema.create(connection)

    def _check_format(self, connection: Connection) -> None:
        for found in schema.distinct_system_attr(connection, FORMAT_KEY):
            if not isinstance(found, int) or found > FORMAT:
                raise InputError(
                    f"{self.address} was written by a newer hpsearch (format {found}; this one reads up to "
                    f"{FORMAT}). Upgrade hpsearch, or use another database."
                )
