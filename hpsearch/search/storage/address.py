"""Where a database is, and how to say so without giving away its password."""

import os
import re
from pathlib import Path

from sqlalchemy import URL, make_url
from sqlalchemy.exc import ArgumentError

from hpsearch.errors import InputError

Storage = str | os.PathLike[str] | URL

_LOOKS_LIKE_URL = re.compile(r"://|^(sqlite|postgres(ql)?)(\+\w+)?:|\bpassword=", re.IGNORECASE)
_FORMS = "Give a file name, sqlite:///studies.db or postgresql://user:password@host/database."


def url_of(storage: Storage) -> URL:
    """Return the URL for a URL, a path or an Optuna RDBStorage.

    No error quotes it: it may hold a password.
    """
    storage = getattr(storage, "url", storage)
    if isinstance(storage, os.PathLike) or (isinstance(storage, str) and not _LOOKS_LIKE_URL.search(storage)):
        return URL.create("sqlite", database=str(Path(storage).expanduser().absolute()))
    if not isinstance(storage, str | URL):
        raise InputError(f"Studies cannot be stored in a {type(storage).__name__}. {_FORMS}")
    if re.search(r"://[^:/]*:.*@.*@", str(storage)):  # part of the password would pass for the host
        raise InputError("The storage URL has more than one @. In a password, write @ as %40.")
    try:
        url = make_url(storage)
    except (ArgumentError, ValueError):
        raise InputError(f"The storage URL cannot be read. {_FORMS}") from None
    if url.drivername in ("postgres", "postgresql"):
        return url.set(drivername="postgresql+psycopg")
    if url.get_backend_name() not in ("sqlite", "postgresql"):
        raise InputError(
            f"Studies are stored in SQLite or PostgreSQL, not {url.get_backend_name()}. {_FORMS}"
        )
    if url.get_backend_name() == "sqlite" and (url.host or url.username):
        raise InputError(
            "An SQLite URL has three slashes before the file's name, as in sqlite:///studies.db."
        )
    return url


def file_of(url: URL) -> Path | None:
    """Return the database's file, or None for a server and for SQLite in memory."""
    if url.get_backend_name() != "sqlite" or url.database in (None, "", ":memory:"):
        return None
    name = str(url.database)
    return Path(name.removeprefix("file:") if "uri" in url.query else name).resolve()
