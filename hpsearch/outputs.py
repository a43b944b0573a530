"""The files that hpsearch writes. Each is written whole or not at all, and replaces only its own kind."""

import os
import secrets
import shutil
import sqlite3
import zipfile
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from hpsearch.errors import InputError

FilePath = str | os.PathLike[str]


@dataclass(frozen=True)
class Output:
    """An output is a kind of file, known by its content: a name says nothing of who wrote it."""

    noun: str
    recognises: Callable[[Path], bool]

    def check(self, path: FilePath) -> None:
        """Refuse a place that cannot be written, or that holds something else. Call it before the work."""
        file = Path(path).expanduser().resolve()
        if file.is_dir():
            raise InputError(f"{path} is a folder. Give the name of a file for the {self.noun}.")
        nearest = next(folder for folder in file.parents if folder.exists())
        if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
            raise InputError(
                f"Cannot write {path}: {nearest} is not a writable folder. Choose another place."
            )
        if not file.exists():
            return
        # An empty file has nothing to lose, and is what `tempfile` hands out.
        if not file.is_file() or (file.stat().st_size and not self.recognises(file)):
            raise InputError(
                f"{path} exists and is not a {self.noun} from hpsearch, so it is not overwritten. "
                "Move it away, or choose another place (--out)."
            )
        if not os.access(file, os.W_OK):
            raise InputError(f"{path} is read-only. Allow writing to it, or choose another place (--out).")

    @contextmanager
    def writing(self, path: FilePath) -> Iterator[BinaryIO]:
        """Whatever happens, `path` holds either what it held before or all that was written."""
        file = Path(path).expanduser().resolve()
        partial = file.with_name(f".hpsearch-{secrets.token_hex(4)}.partial")
        try:
            self.check(path)
            file.parent.mkdir(parents=True, exist_ok=True)
            with partial.open("xb") as stream:
                if file.is_file():  # the new content stays as private as the old
                    shutil.copymode(file, partial)
                yield stream
                stream.flush()
                os.fsync(stream.fileno())
            partial.replace(file)
        except OSError as error:
            raise InputError(
                f"Cannot write {path}: {error.strerror}. What it held is unchanged. Free some space, close "
                "any program that has it open, or choose another place."
            ) from error
        finally:
            with suppress(OSError):  # it is gone once renamed, and may never have been made
                partial.unlink()

    def remove(self, path: FilePath) -> None:
        """Delete an earlier output, if there is one."""
        self.check(path)
        Path(path).expanduser().unlink(missing_ok=True)


def _ends(file: Path, size: int = 400) -> tuple[bytes, bytes]:
    with file.open("rb") as stream:
        head = stream.read(size)
        stream.seek(max(file.stat().st_size - size, 0))
        return head, stream.read()


def is_model_file(file: Path) -> bool:
    # By its first bytes too: a database that stores a model would pass for a zip archive.
    if not _ends(file)[0].startswith(b"PK"):
        return False
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(file) as archive:
        return "hpsearch_format.npy" in archive.namelist()
    return False


def _is_report(file: Path) -> bool:
    head, tail = _ends(file)
    return head.lstrip().startswith(b"<!DOCTYPE html>") and b"<footer>Made with hpsearch " in tail


def _is_table_of_runs(file: Path) -> bool:
    """A column that the user added or removed makes the file theirs."""
    return _ends(file)[0].removeprefix(b"\xef\xbb\xbf").splitlines()[:1] == [_RUNS_HEADER]


def _is_database_of_studies(file: Path) -> bool:
    try:
        with closing(sqlite3.connect(file, timeout=1)) as database:
            tables = {name for (name,) in database.execute("SELECT name FROM sqlite_master")}
    except sqlite3.OperationalError:  # busy or unreadable, which the storage waits for or explains
        return True
    except sqlite3.DatabaseError:
        return False
    return not tables or {"studies", "trials", "version_info"} <= tables


def _is_picture(file: Path) -> bool:
    """Ours have nothing between their size and their pixels: no name of a program, colour profile or date."""
    head = _ends(file)[0]
    return head.startswith(b"\x89PNG") and (head[37:41], head[58:62]) == (b"pHYs", b"IDAT")


_RUNS_HEADER = (
    b"model,objective,sampler,repeat,study_name,n_evaluations,n_gradients,objective_seconds,sampler_seconds,"
    b"seconds,best_value,gap,rmse,mae,nlpd,coverage,failure,method"
)

MODEL = Output("model file", is_model_file)
REPORT = Output("report", _is_report)
RUNS = Output("table of runs", _is_table_of_runs)
PICTURE = Output("picture", _is_picture)
DATABASE = Output("database of studies", _is_database_of_studies)
