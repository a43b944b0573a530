"""This package makes samplers by name. A new one is a file here and a line in `REGISTRY`."""

import sys
from importlib import import_module
from typing import TYPE_CHECKING, Any, TypeGuard

from hpsearch.errors import InputError, unknown_name

if TYPE_CHECKING:
    from optuna.samplers import BaseSampler

__all__ = ["OPTIMISERS", "REGISTRY", "copy_of", "make", "names"]

# These follow derivatives, which Optuna's sampler interface cannot carry, so they own their loop.
OPTIMISERS = {"gradient": "multistart", "lbfgs": "lbfgs"}

# Each name leads to a module, a class and its options. A module is imported when its sampler is made.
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
    """List every name that ``sampler=`` accepts.

    Returns
    -------
    list of str
        The gradient searches come first, and then the black-box samplers, which `make` can build.

    Examples
    --------
    >>> from hpsearch import samplers
    >>> samplers.names()[:4]
    ['gradient', 'lbfgs', 'grid', 'random']
    """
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
    """Copy a sampler object, even one that holds a lock, as Optuna's NSGA samplers do.

    Estimators and searches do this themselves. Call it where another library has to copy or pickle the
    sampler, as scikit-learn's ``GridSearchCV`` does with the values of its grid.

    Parameters
    ----------
    sampler : optuna.samplers.BaseSampler or object
        This is the sampler to copy. Anything else, such as a name or None, is returned as it is.

    Returns
    -------
    optuna.samplers.BaseSampler or object
        The copy has the original's settings and random state, and can be copied and pickled in turn.

    Raises
    ------
    InputError
        The sampler holds something else that cannot be copied, such as an open file.

    Examples
    --------
    >>> import pickle
    >>> import optuna
    >>> from hpsearch import samplers
    >>> genetic = samplers.copy_of(optuna.samplers.NSGAIISampler(population_size=10, seed=0))
    >>> pickle.loads(pickle.dumps(genetic)).population_size
    10
    """
    # Optuna is slow to import, and until it is imported nothing can be one of its samplers.
    if "optuna" not in sys.modules or not isinstance(sampler, import_module("optuna.samplers").BaseSampler):
        return sampler
    from hpsearch.search.samplers.copying import copy_sampler

    return copy_sampler(sampler)


def make(name: "str | BaseSampler", seed: int | None = 0, **options: Any) -> "BaseSampler":
    """Build a black-box sampler, which works in any Optuna study.

    Parameters
    ----------
    name : str or optuna.samplers.BaseSampler
        This is one of `names`, other than "gradient" and "lbfgs". A sampler object is returned as it is.
    seed : int or None, default=0
        Random numbers follow from the seed and each trial's number, so a resumed study does not repeat its
        points. None draws a seed.
    **options
        These go to the sampler's constructor. For example, "grid" takes ``n_trials``, ``search_space`` and
        ``stop``, "cmaes" takes ``population_size``, and "gp" takes ``n_startup_trials`` and ``candidates``.

    Returns
    -------
    optuna.samplers.BaseSampler
        Pass it to ``optuna.create_study``, or as ``sampler=`` to an estimator.

    Raises
    ------
    InputError
        The name is unknown, or is that of a gradient search, which `hpsearch.optimize` runs.

    Examples
    --------
    >>> import optuna
    >>> from hpsearch import samplers
    >>> study = optuna.create_study(sampler=samplers.make("grid", n_trials=5))
    >>> study.optimize(lambda trial: (trial.suggest_int("depth", 1, 5) - 4) ** 2, n_trials=20)
    >>> study.best_params, len(study.trials)
    ({'depth': 4}, 5)
    """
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
