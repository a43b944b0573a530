"""The public names, page by page. The reference shows these, and a test holds their docstrings to account."""

import inspect
from collections.abc import Iterator
from importlib import import_module
from typing import Any

import hpsearch
from hpsearch.analysis.dropping import DropCheck
from hpsearch.comparison.result import Comparison
from hpsearch.gp.part import Part
from hpsearch.search.result import Search
from hpsearch.structure.result import StructureSelection

RESULTS = (Comparison, DropCheck, Search, StructureSelection)

# The other methods of these classes are called by the package, and not by its users.
METHODS_OF_PARTS = {
    "Kernel": ["on", "get_params", "set_params"],
    "Parameter": ["real"],
    "GPObjective": ["value", "value_and_grad"],
}

# A part of the user's own overrides these.
HOOKS = {
    "Kernel": ["prepare", "tiles", "diagonal", "length_scales"],
    "Stationary": ["profile"],
    "Objective": ["score"],
    "Noise": ["prepare", "log_shape"],
    "InputMap": ["prepare", "transform"],
    "Warp": ["forward", "inverse", "slope", "admits"],
}


def pages() -> dict[str, dict[str, Any]]:
    """Return the classes and functions of each page, by the names under which users find them."""
    top = dict(_members("hpsearch"))
    estimators = {name: value for name, value in top.items() if hasattr(value, "fit")}
    modules = [name for name in hpsearch.__all__ if inspect.ismodule(getattr(hpsearch, name))]
    return {
        "estimators": dict(sorted(estimators.items(), key=lambda pair: pair[1] is not hpsearch.GPRegressor)),
        "functions": {name: value for name, value in top.items() if name not in estimators},
        "results": {kind.__name__: kind for kind in RESULTS},
        **{module: dict(_members(f"hpsearch.{module}")) for module in modules},
    }


def methods_of(value: Any) -> list[str]:
    """Return the methods that users call. A preset leaves those that it inherits to `GPRegressor`."""
    if not inspect.isclass(value):
        return []
    if issubclass(value, Part) or value.__name__ in METHODS_OF_PARTS:
        return METHODS_OF_PARTS.get(value.__name__, [])
    is_preset = hasattr(value, "fit") and value is not hpsearch.GPRegressor
    return [
        name
        for name, method in inspect.getmembers(value, inspect.isroutine)
        if _is_ours(name, method) and not (is_preset and name not in vars(value))
    ]


def _members(module_name: str) -> Iterator[tuple[str, Any]]:
    module = import_module(module_name)
    for name in sorted(dir(module), key=str.lower):
        if callable(value := getattr(module, name)) and _is_ours(name, value):
            yield f"{module_name}.{name}", value


def _is_ours(name: str, value: Any) -> bool:
    module = getattr(value, "__module__", None) or ""
    return not name.startswith("_") and module.startswith("hpsearch") and not name.endswith("_request")
