"""Writing and reading the file: an .npz archive of arrays and one JSON description."""

import json
import os
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, BinaryIO, cast

import numpy as np

from hpsearch.errors import InputError
from hpsearch.models.columns import Columns
from hpsearch.models.file.fits import fit_from, fit_record
from hpsearch.models.file.format_1 import from_format_1
from hpsearch.models.file.parts import record_of, value_of
from hpsearch.models.file.posteriors import (
    Record,
    floats,
    require,
)
from hpsearch.models.result import FitResult
from hpsearch.version import __version__

FORMAT_VERSION = 2

Source = str | os.PathLike[str] | BinaryIO


@dataclass(frozen=True)
class StoredModel:
    estimator: str
    """This is the name of one of ours, or "module:Class" for the user's own."""
    options: dict[str, Any]
    fits: list[FitResult]


def write(model: StoredModel, file: BinaryIO) -> None:
    data = model.fits[0].data
    columns = data.columns
    document = {
        "written_by": __version__,
        "estimator": model.estimator,
        "options": {name: record_of(value) for name, value in model.options.items()},
        "columns": [
            {"name": name, "kind": kind, "levels": levels, "unit": unit}
            for name, kind, levels, unit in zip(
                columns.names, columns.kinds, columns.levels, columns.units, strict=True
            )
        ],
        "named": columns.named,
        "allows_gaps": columns.allows_gaps,
        "X": data.X,
        "gaps": data.gaps,
        "targets": [fit_record(fit) for fit in model.fits],
    }
    arrays: dict[int, tuple[int, np.ndarray]] = {}

    def reference(value: np.ndarray | np.generic) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        number, _ = arrays.setdefault(id(value), (len(arrays), value))
        return {"array": number, "shape": value.shape, "type": value.dtype.kind}

    text = np.frombuffer(json.dumps(document, default=reference).encode(), dtype=np.uint8)
    np.savez(file, *(array for _, array in arrays.values()), hpsearch_format=FORMAT_VERSION, description=text)


def read(source: Source) -> StoredModel:
    """Read a file of this format or an earlier one. Whatever is wrong with it shows now, not in later use."""
    with _document(source) as document:
        described = document["columns"]
        names, kinds, levels, units = (
            [column[key] for column in described] for key in ("name", "kind", "levels", "unit")
        )
        X = floats(document, "X", None, len(described))
        gaps = document.get("gaps")
        require(gaps is None or (gaps.dtype, gaps.shape) == (bool, X.shape), "the gaps")
        for j, kind in enumerate(kinds):
            known = X[:, j] if gaps is None else X[~gaps[:, j], j]
            require(kind in ("number", "date") or np.isin(known, range(len(levels[j]))).all(), names[j])
        columns = Columns(names, kinds, levels, bool(document["named"]), X.min(axis=0), X.max(axis=0), units)
        columns = replace(columns, allows_gaps=bool(document.get("allows_gaps")))
        fits = [fit_from(target, columns, X, gaps) for target in document["targets"]]
        require(fits, "the list of targets")
        options = {name: value_of(record) for name, record in document["options"].items()}
        return StoredModel(str(document["estimator"]), options, fits)


def read_params(source: Source) -> list[dict[str, Any]]:
    """Return each target's trial parameters, which need none of the model's parts."""
    with _document(source) as document:
        return [dict(target["params"]) for target in document["targets"]]


@contextmanager
def _document(source: Source) -> Iterator[Record]:
    """Yield the description with its arrays in place. Any fault, then or in its use, names the file."""
    name = source if isinstance(source, str | os.PathLike) else "The stored model"
    try:
        with np.lib.npyio.NpzFile(cast(BinaryIO, source), allow_pickle=False) as archive:
            yield _unpacked(archive, name)
    except InputError:
        raise
    except (FileNotFoundError, IsADirectoryError, NotADirectoryError, PermissionError) as error:
        raise InputError(f"Cannot read {name}: {error.strerror}.") from error
    except Exception as error:  # damage can surface in the archive, the JSON or the model's own code
        raise InputError(
            f"{name} is damaged, or is not an hpsearch model ({type(error).__name__}: {error}). "
            "Copy it again, or fit the model anew."
        ) from error


def _unpacked(archive: Any, name: object) -> Record:
    if any(member.compress_type != zipfile.ZIP_STORED for member in archive.zip.infolist()):
        raise ValueError("it is compressed, so its size in memory is unknown")
    version = int(archive["hpsearch_format"])
    if version > FORMAT_VERSION:
        raise InputError(
            f"{name} is in format {version}, newer than the format {FORMAT_VERSION} that hpsearch "
            f"{__version__} reads. Upgrade hpsearch."
        )
    arrays: dict[int, np.ndarray] = {}

    def resolved(node: Record) -> Any:
        if not isinstance(number := node.get("array"), int) or not node.keys() <= {"array", "shape", "type"}:
            return node
        if number not in arrays:
            arrays[number] = archive[f"arr_{number}"]
        array = arrays[number]
        require(
            version == 1 or (node["shape"], node["type"]) == (list(array.shape), array.dtype.kind),
            f"array {number}",
        )
        return array

    document = json.loads(archive["description"].tobytes(), object_hook=resolved)
    return from_format_1(document) if version == 1 else document
