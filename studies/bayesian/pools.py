"""Experiments needed to reach the best candidate of a materials table."""

from pathlib import Path

import numpy as np
import pandas as pd
from optuna.trial import TrialState

from studies import common
from studies.bayesian import contenders
from studies.bayesian.functions import box, started_study

N_INITIAL = 2
SIGNS = {"Perovskite": 1, "P3HT": -1, "AgNP": 1}


def materials(data: Path, name: str) -> tuple[np.ndarray, np.ndarray]:
    """The distinct settings, and the mean of each as a loss."""
    X, y = common.real_table(data, name)
    settings, which = np.unique(X, axis=0, return_inverse=True)
    return settings, SIGNS[name] * np.bincount(which, y) / np.bincount(which)


def order_tried(X: np.ndarray, y: np.ndarray, name: str, seed: int, **options: object) -> np.ndarray:
    """Rows in the order of their experiments, up to the best.

    A sampler that takes no pool proposes a point in the box, and the nearest untried row is measured.
    """
    order = np.random.default_rng([seed, 1]).permutation(len(y)).tolist()
    if name == "random":
        return np.array(order[: order.index(int(y.argmin())) + 1])
    bounds = np.column_stack([X.min(axis=0), X.max(axis=0)])
    space, tried = box(bounds), order[:N_INITIAL]
    if name in contenders.OURS:
        options["candidates"] = pd.DataFrame(X, columns=list(space))
    sampler = contenders.make(name, seed, n_startup_trials=N_INITIAL, **options)
    study = started_study(sampler, bounds, X[tried], y[tried])
    while y.argmin() not in tried:
        trial = study.ask(space)
        distances = np.linalg.norm((X - list(trial.params.values())) / np.ptp(X, axis=0), axis=1)
        distances[tried] = np.inf
        row = int(distances.argmin())
        tried.append(row)
        if distances[row]:  # the sampler is told where the measurement was really made
            study.tell(trial, state=TrialState.FAIL)
            study.enqueue_trial(dict(zip(space, X[row].tolist(), strict=True)))
            trial = study.ask(space)
        study.tell(trial, y[row])
    return np.array(tried[: tried.index(int(y.argmin())) + 1])
