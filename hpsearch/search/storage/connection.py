"""Transactions and locks that mean the same on SQLite and PostgreSQL, and faults in plain words."""

import hashlib
import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Self

import filelock
from sqlalchemy import Connection, Engine, NullPool, StaticPool, create_engine, exc, func, select

from hpsearch.errors import InputError
from hpsearch.search.storage.address import Storage, file_of, url_of
from hpsearch.text.passwords import redact

BUSY_SECONDS = 60
CONNECT_SECONDS = 10

_logger = logging.getLogger("hpsearch")

# A phrase in the driver's message, and what to do about it.
_REMEDIES = {
    "not a database": "It is some other kind of file: choose another name.",
    "malformed": "The file is damaged: restore a copy, or choose another name.",
    "full": "What was stored is safe: free some space and run again to resume.",
    "no space": "What was stored is safe: free some space and run again to resume.",
    "i/o error": "The disk may be full. What was stored is safe: free some space and run again to resume.",
    "readonly": "It is read-only: allow writing to it and its folder, or work on a copy.",
    "read-only": "It is read-only: allow writing, or work on a copy.",
    "permission": "Ask for permission to write there, or choose another place.",
    "unable to open": "Check that it is a file, in a folder that you may write to.",
    "locked": "Another program is holding it: close that and run again to resume.",
    "connect": "Check that the server is running, and the host, port, user, password and database name.",
}


@contextmanager
def explained(address: str) -> Iterator[None]:
    """Turn a database's faults into an InputError that names the cause and the remedy."""
    try:
        yield
    except exc.DBAPIError as fault:
        raise _unusable(address, fault.orig) from None


def _unusable(address: str, fault: object) -> InputError:
    cause = str(fault).strip().partition("\n")[0].rstrip(".")
    remedy = next((remedy for phrase, remedy in _REMEDIES.items() if phrase in cause.lower()), "")
    return InputError(f"Cannot use the database {address}: {cause}. {remedy}".strip())


class Connector:
    """A connector serves one database to any number of threads. Close it, or use it in a `with` block."""

    def __init__(self, storage: Storage, *, create: bool = True) -> None:
        url = self._url = url_of(storage)
        self.file = file_of(url)
        self.address = str(self.file or redact(url))
        """The address is safe to show, since it holds no password."""
        self._sqlite = url.get_backend_name() == "sqlite"
        if self.file is not None:
            self._prepare(self.file, create)
        self._engine = self._new_engine(StaticPool if self._sqlite else None)
        self._one_thread = threading.RLock()
        self._open: Connection | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def transaction(self, *, write: bool = True) -> Iterator[Connection]:
        """Write all or nothing, one writer at a time.

        A transaction inside another is part of the outer one.
        """
        with self._one_thread:
            if self._open is not None:
                yield self._open
                return
            with explained(self.address), self._engine.begin() as connection:
                if self._sqlite:
                    connection.exec_driver_sql("BEGIN IMMEDIATE" if write else "BEGIN")
                elif write:
                    connection.execute(select(func.pg_advisory_xact_lock(_number("writing"))))
                try:
                    self._open = connection
                    yield connection
                finally:
                    self._open = None

    @contextmanager
    def lock(self, key: str) -> Iterator[None]:
        """Be the only one doing the work that `key` names, waiting if need be. It dies with its process."""
        if self.file is not None:
            yield from self._file_lock(self.file.with_name(f"{self.file.name}-{_number(key):x}.lock"))
        elif self._sqlite:  # in memory, where no other process can reach
            yield
        else:
            yield from self._server_lock(_number(key))

    def _file_lock(self, path: Path) -> Iterator[None]:
        lock = filelock.FileLock(path)
        try:
            try:
                lock.acquire(blocking=False)
            except filelock.Timeout:
                self._announce_wait()
                lock.acquire()
        except OSError as fault:
            raise _unusable(self.address, fault.strerror) from None
        try:
            yield
        finally:
            with suppress(OSError):  # Windows keeps an open file, and filelock removes it there
                path.unlink()
            lock.release()

    def _server_lock(self, number: int) -> Iterator[None]:
        # Unpooled, so that closing the connection ends the session, and with it the lock.
        engine = self._new_engine(NullPool).execution_options(isolation_level="AUTOCOMMIT")
        with explained(self.address), engine.connect() as connection:
            if not connection.scalar(select(func.pg_try_advisory_lock(number))):
                self._announce_wait()
                connection.execute(select(func.pg_advisory_lock(number)))
            yield

    def _announce_wait(self) -> None:
        _logger.warning("Another process is doing the same work in %s. Waiting for it to end.", self.address)

    def _prepare(self, file: Path, create: bool) -> None:
        if not create and not file.is_file():
            raise InputError(f"There is no database at {file}. Check the path.")
        try:
            file.parent.mkdir(parents=True, exist_ok=True)
        except OSError as fault:
            raise _unusable(self.address, f"its folder cannot be made ({fault.strerror})") from None

    def _new_engine(self, pool: type | None) -> Engine:
        if self._sqlite:  # no isolation level: the driver's own BEGIN would leave table creation outside
            options = {"timeout": BUSY_SECONDS, "isolation_level": None, "check_same_thread": False}
        else:
            options = {} if "connect_timeout" in self._url.query else {"connect_timeout": CONNECT_SECONDS}
        try:
            return create_engine(
                self._url, connect_args=options, poolclass=pool, pool_pre_ping=not self._sqlite
            )
        except (ImportError, exc.NoSuchModuleError):
            raise InputError(
                f"The driver for {self._url.drivername} is not installed. For postgresql:// URLs, run: "
                "pip install 'hpsearch[postgres]'"
            ) from None


def _number(key: str) -> int:
    """Return a number of 63 bits and never fewer than 33, so that it is always a PostgreSQL bigint."""
    return int.from_bytes(hashlib.sha256(f"hpsearch {key}".encode()).digest()[:7]) | 1 << 56
