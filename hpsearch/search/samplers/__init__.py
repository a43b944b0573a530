"""Samplers by name. A new one is a file in this package and a line in `REGISTRY`."""

import sys
from importlib import import_module
from typing import TYPE_CHECKING, Any, TypeGuard

from hpsearch.errors import InputError, unknown_name

if TYPE_CHECKING:
    from optuna.samplers import BaseSampler

__all__ = ["OPTIMISERS", "REGISTRY", "copy_of", "make", "names"]

# These follow derivatives, which Optuna's sampler interface cannot carry, so they own their loop.
OPTIMISERS = {"gradient": "multistart", "lbfgs": "lbfgs"}

# Name: module, class, options. A module is imported when its sampler is made.
REGISTRY: dict[str, tuple[str, str, dict[str, Any]]] = {
    "grid": ("grid", "GridSampler", {}),
    "random": ("uniform", "RandomSampler", {}),
    "sobol": ("sobol", "SobolSampler", {}),
    "tpe": ("tpe", "TPESampler", {}),
    "cmaes": ("cma", "CMASampler", {}),
    "gp": ("bayesian", "GPSampler", {"acquisition": "ei"}),
    "gp-ucb": ("bayesian", "GPSampler", {"acquisition": "gp-ucb"}),
    "rgp-ucb": ("bayesian", "GPSampler", {"acquisition": "rgp-ucb"}),
    "irgp-ucb": ("bayesian", "GPSampler", {"acquisition": "irgp-ucb"}),
    "ants": ("ants", "AntColonySampler", {}),
}


def names() -> list[str]:
    """Every name that `sampler=` accepts."""
    return [*OPTIMISERS, *REGISTRY]


def follows_gradients(sampler: object) -> TypeGuard[str]:
    """Tell whether `sampler` names a gradient search. A sampler object need not be hashable."""
    return isinstance(sampler, str) and sampler in OPTIMISERS


def check(sampler: object) -> None:
    """Refuse anything but a known name or an Optuna sampler."""
    if isinstance(sampler, str):
        if sampler not in OPTIMISERS and sampler not in REGISTRY:
            raise unknown_name("sampler", sampler, names())
        return
    from optuna.samplers import BaseSampler

    if not isinstance(sampler, BaseSampler):
        raise InputError(
            "A sampler must be a name such as 'tpe' or an Optuna sampler object such as "
            f"optuna.samplers.TPESampler(); got {sampler!r}."
        )


def copy_of(sampler: Any) -> Any:
    """Return a sampler object as a copy that can be copied and pickled, and anything else as it is."""
    # Optuna is slow to import, and until it is imported nothing can be one of its samplers.
    if "optuna" not in sys.modules or not isinstance(sampler, import_module("optuna.samplers").BaseSampler):
        return sampler
    from hpsearch.search.samplers.copying import copy_sampler

    return copy_sampler(sampler)


def make(name: "str | BaseSampler", seed: int | None = 0, **options: Any) -> "BaseSampler":
    """The Optuna sampler of this name, for any study. `options` go to its constructor."""
    check(name)
    if not isinstance(name, str):
        return name
    if name in OPTIMISERS:
        raise InputError(
            f"{name!r} follows gradients, which an Optuna sampler cannot see. Run it in your study with "
            f"hpsearch.optimize(study, objective, sampler={name!r})."
        )
    module, kind, preset = REGISTRY[name]
    return getattr(import_module(f"{__name__}.{module}"), kind)(**{**preset, **options}, seed=seed)
