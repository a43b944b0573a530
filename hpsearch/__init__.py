"""Tune Gaussian-process surrogates, and compare objectives and samplers on cost and accuracy."""

from importlib import import_module
from typing import Any

__version__ = "0.2.0.dev0"

# Names are imported on first use: scikit-learn alone takes over a second to load.
_MODULES = ("kernels", "objectives", "plots", "problems", "samplers")
_HOMES = {
    "AdditiveGPRegressor": "models.additive",
    "FunctionalGPRegressor": "models.functional",
    "GPObjective": "models.objective",
    "GPRegressor": "models.regressor",
    "HpsearchWarning": "errors",
    "InputError": "errors",
    "KPLSRegressor": "models.kpls",
    "LocalGPRegressor": "models.local",
    "SparseGPRegressor": "models.sparse",
    "SubspaceGPRegressor": "models.subspace",
    "check_data": "data.check",
    "check_file": "data.check",
    "compare": "comparison.compare",
    "list_comparisons": "comparison.loading",
    "load": "models.saving",
    "load_comparison": "comparison.loading",
    "optimize": "search.optimize",
    "predict_file": "data.prediction",
    "read_table": "data.tables",
    "select_structure": "models.structure",
    "suggest": "models.suggest",
    "sweep": "comparison.sweep",
}
__all__ = sorted([*_MODULES, *_HOMES])


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return import_module(f"{__name__}.{name}")
    if name in _HOMES:
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
