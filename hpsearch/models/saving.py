"""The model file: an .npz archive of arrays and one JSON description."""

import copy
import json
import os
import zipfile
from dataclasses import replace
from typing import Any, BinaryIO, cast

import numpy as np

from hpsearch import __version__, outputs
from hpsearch.errors import InputError
from hpsearch.models.base import Surrogate
from hpsearch.models.codec import decode, encode
from hpsearch.models.tuning import seed_of, start_params

FORMAT_VERSION = 1


def save(model: Surrogate, path: str | os.PathLike[str]) -> None:
    _require_loadable(model)
    with outputs.MODEL.writing(path) as file:
        write(model, file)


def _require_loadable(model: Surrogate) -> None:
    """A class of the user's that loading could not find is refused while the model is still at hand."""
    arrays: list[Any] = []
    decode(encode([getattr(model, option, None) for option in ("kernel", "objective")], arrays), arrays)


def write(model: Surrogate, file: BinaryIO) -> None:
    arrays: list[Any] = []
    description = {
        "written_by": __version__,
        "model": encode(_portable(model), arrays),
        "arrays": len(arrays),
    }
    text = np.frombuffer(json.dumps(description).encode(), dtype=np.uint8)
    np.savez(file, *arrays, hpsearch_format=FORMAT_VERSION, description=text)


def load(path: str | os.PathLike[str] | BinaryIO) -> Any:
    """The model that `save` wrote. Loading runs no code from the file."""
    name = path if isinstance(path, str | os.PathLike) else "The stored model"
    try:
        with np.lib.npyio.NpzFile(cast(BinaryIO, path), allow_pickle=False) as archive:
            return _read(archive, name)
    except InputError:
        raise
    except (FileNotFoundError, IsADirectoryError, NotADirectoryError, PermissionError) as error:
        raise InputError(f"Cannot read {name}: {error.strerror}.") from error
    except Exception as error:  # damage can surface in the archive, the JSON or the model's own code
        raise InputError(
            f"{name} is damaged, or is not an hpsearch model ({type(error).__name__}: {error}). "
            "Copy it again, or fit the model anew."
        ) from error


def _read(archive: Any, name: object) -> Surrogate:
    if any(member.compress_type != zipfile.ZIP_STORED for member in archive.zip.infolist()):
        raise ValueError("it is compressed, so its size in memory is unknown")
    version = int(archive["hpsearch_format"])
    if version > FORMAT_VERSION:
        raise InputError(
            f"{name} is in format {version}, newer than the format {FORMAT_VERSION} that hpsearch "
            f"{__version__} reads. Upgrade hpsearch."
        )
    description = json.loads(archive["description"].tobytes())
    model = decode(description["model"], [archive[f"arr_{index}"] for index in range(description["arrays"])])
    for fit in model.fits_:
        vars(fit.data.columns).setdefault("units", [""] * len(fit.data.columns.names))
        fit.posterior.mean(fit.data.X[:1])  # a file whose parts do not fit fails here, not in later use
    return model


def _portable(model: Surrogate) -> Surrogate:
    """Without what belongs to one process or one person: the study, a sampler object, a database URL."""
    light = copy.copy(model)
    light._fits = [replace(fit, learned=replace(fit.learned, search=None)) for fit in model.fits_]
    options: dict[str, Any] = light.__dict__
    if "storage" in options:
        options["storage"] = None
    if options.get("start_from") is not None:
        is_file = isinstance(options["start_from"], str | os.PathLike)  # which may be gone by now
        options["start_from"] = (
            model.fits_[0].learned.params if is_file else start_params(options["start_from"])
        )
    if not isinstance(options.get("sampler"), str | None):
        options["sampler"] = "gradient"
    if options.get("random_state") is not None:
        options["random_state"] = seed_of(copy.deepcopy(options["random_state"]))
    return light
