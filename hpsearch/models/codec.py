"""A model as JSON and arrays, and back, without pickle.

An object is stored as the name of its class and its attributes. Reading one never calls anything that
the file names: it only fills an empty instance of a kernel, objective, posterior, estimator or record.
"""

import dataclasses
import sys
from functools import cached_property
from importlib import import_module
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hpsearch.errors import InputError
from hpsearch.gp.kernels import Kernel
from hpsearch.gp.objectives import Objective
from hpsearch.gp.predictive import Predictive
from hpsearch.models.readings import Readings

OWN_PACKAGES = ("hpsearch.gp.", "hpsearch.models.")
SEQUENCES = {"tuple": tuple, "list": list}


def encode(value: Any, arrays: list[NDArray[Any]]) -> Any:
    """JSON in which each array is its position in `arrays`. Cached properties are left out."""
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, np.ndarray) and not value.dtype.hasobject:
        known = [index for index, array in enumerate(arrays) if array is value]
        arrays += [] if known else [value]
        return {"array": known[0] if known else len(arrays) - 1}
    if isinstance(value, dict):
        return {"dict": [encode(pair, arrays)["tuple"] for pair in value.items()]}
    kind = type(value)
    if _is_storable(kind):
        kept = {
            k: v for k, v in vars(value).items() if not isinstance(getattr(kind, k, None), cached_property)
        }
        state = {name: encode(attribute, arrays) for name, attribute in kept.items()}
        return {"class": f"{kind.__module__}:{kind.__name__}", "state": state}
    if isinstance(value, list | tuple | range) or hasattr(value, "tolist"):
        return {"tuple" if isinstance(value, tuple) else "list": [encode(item, arrays) for item in value]}
    raise InputError(f"A {kind.__name__} cannot be stored. Keep only numbers, text and arrays in a model.")


def decode(node: Any, arrays: list[NDArray[Any]]) -> Any:
    if not isinstance(node, dict):
        return node
    if "class" in node:
        value: object = object.__new__(_class_named(node["class"]))
        vars(value).update({name: decode(attribute, arrays) for name, attribute in node["state"].items()})
        return value
    ((tag, content),) = node.items()
    if tag == "array":
        return arrays[content]
    if tag == "dict":
        return {decode(key, arrays): decode(item, arrays) for key, item in content}
    return SEQUENCES[tag](decode(item, arrays) for item in content)


def _is_storable(kind: object) -> bool:
    return isinstance(kind, type) and (
        issubclass(kind, Kernel | Objective | Predictive | Readings)
        or (dataclasses.is_dataclass(kind) and kind.__module__.startswith(OWN_PACKAGES))
    )


def _class_named(name: str) -> type:
    """Only our own modules are imported. A user's class is found if the user has imported it."""
    module_name, _, class_name = name.partition(":")
    module = (
        import_module(module_name) if module_name.startswith(OWN_PACKAGES) else sys.modules.get(module_name)
    )
    kind: Any = vars(module).get(class_name) if module else None
    if not _is_storable(kind):
        raise InputError(
            f"The model needs {name!r}, which is not a known part of a model. "
            "If it is a kernel or objective of your own, define it at the top level of a module, "
            "and import that before loading."
        )
    return kind
