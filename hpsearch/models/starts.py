"""Where a search starts from: a model, a study, a dict, or a file that holds one of them."""

import os
import re
from pathlib import Path
from typing import Any

from hpsearch.errors import InputError
from hpsearch.models.file.archive import read_params
from hpsearch.search.options import params_from


def start_params(start_from: Any, study: str | None = None) -> dict[str, Any]:
    """Return trial parameters. In a database, `study` names the one to take; by default the newest."""
    is_stored = isinstance(start_from, str | os.PathLike)
    if is_stored and not _is_archive(os.fspath(start_from)):
        from hpsearch.search.storage.starts import stored_params

        return stored_params(start_from, study)
    if study is not None:
        raise InputError("--study names a study in the database given as --start-from.")
    if start_from is None:
        return {}
    by_target: Any = read_params(start_from) if is_stored else getattr(start_from, "target_names_", ())
    if len(by_target) > 1:
        raise InputError("start_from has several targets: pass one of its estimators_.")
    return params_from(by_target[0] if is_stored else start_from)


def for_a_single_gp(params: dict[str, Any]) -> dict[str, Any]:
    """Take each of the automatic model's values from the heaviest member that has it."""
    members = [re.fullmatch(r"[^[]+?: (.+)", name, re.DOTALL) for name in params]
    if not all(members):
        return params
    return {match[1]: params[match[0]] for match in reversed(members) if match}


def _is_archive(source: str) -> bool:
    """A damaged model file counts too, so that it is reported as that and not as a damaged database."""
    if "://" in source or not Path(source).is_file():
        return source.endswith(".npz") and "://" not in source
    with Path(source).open("rb") as file:
        return file.read(2) == b"PK"
