"""The samplers compared, and a cache for the slow one."""

import hashlib
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import optuna
from optuna.samplers import BaseSampler

import hpsearch

UCB = ("gp-ucb", "rgp-ucb", "irgp-ucb")
OURS = ("gp", *UCB)
OPTUNA_GP = "Optuna GPSampler"


def names(quick: bool) -> list[str]:
    """Optuna's GPSampler needs torch, which comes with the `bench` extra and takes seconds to load."""
    return [*OURS, "random", "tpe", *([OPTUNA_GP] if find_spec("torch") and not quick else [])]


def make(name: str, seed: int, **options: object) -> BaseSampler:
    if name == OPTUNA_GP:
        return optuna.samplers.GPSampler(seed=seed, **options)
    return hpsearch.samplers.make(name, seed, **options)


def cached(folder: Path | None, name: str, key: object, run: Callable[[], np.ndarray]) -> np.ndarray:
    """Only Optuna's runs are kept: they are slow, and do not change with this package."""
    if folder is None or name != OPTUNA_GP:
        return run()
    path = folder / f"{hashlib.sha256(repr((optuna.__version__, key)).encode()).hexdigest()[:16]}.npy"
    if not path.exists():
        folder.mkdir(parents=True, exist_ok=True)
        np.save(path, run())
    return np.load(path)


def fingerprint(problem: hpsearch.problems.SyntheticProblem) -> list[str]:
    """Changes whenever the function, its box or its minimum does."""
    return [f"{number:.6g}" for number in (*problem.bounds.flat, *problem.sample(5)[1], problem.minimum)]
