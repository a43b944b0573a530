"""`python -m tests.models.samples.make` saves small models in the current format, with their predictions.

The samples of a format that has been released must never change: users have files like them.
"""

from pathlib import Path

import numpy as np
import pandas as pd

import hpsearch as h
from hpsearch.models.file.archive import FORMAT_VERSION
from tests.own_parts import Arcsinh, Cauchy, Laboratory, Rising, Squashed

FOLDER = Path(__file__).parent


def table():
    X, y = h.problems.example(n=18)
    X = X[["temperature", "time", "catalyst"]].round(2)
    return X.assign(site=["a", "b", "c"] * 6), y


def models():
    X, y = table()
    twice = pd.concat([X, X[:6]], ignore_index=True), np.append(y, y[:6] + np.sin(np.arange(6)))
    slopes = np.random.default_rng(0).normal(size=X.shape) * [0.1, 0.1, 1, 0]
    kernel, keep = h.kernels.RBF() + h.kernels.Linear(), {"outliers": "keep"}
    own = Laboratory(Cauchy(), input_map=Squashed(), noise=Rising(), target_transform=Arcsinh(), **keep)
    return {
        "gp": h.GPRegressor(kernel, noise="varying", target_transform="sqrt", **keep).fit(*twice),
        "kpls": h.KPLSRegressor(n_extra=1).fit(X, y, gradients=slopes),
        "subspace": h.SubspaceGPRegressor(2, n_dimensions=2).fit(X, y),
        "additive": h.AdditiveGPRegressor(20, n_models=2, **keep).fit(X, y),
        "sparse": h.SparseGPRegressor(6, **keep).fit(X, y, np.linspace(0.1, 1, 18)),
        "local": h.LocalGPRegressor(n_neighbours=8, mean="linear", **keep).fit(X, y),
        "functional": h.FunctionalGPRegressor({"f": [0, 1]}, dimension=1, **keep).fit(X, y),
        "auto": h.AutoGPRegressor((0, 100), **keep).fit(X.mask(np.eye(*X.shape, dtype=bool)), y),
        "own": own.fit(X, pd.DataFrame({"a": y, "b": 1.0})),
    }


if __name__ == "__main__":
    recorded = table()[0][:3].assign(time=[20.0, 50.0, 80.0])
    for name, model in models().items():
        model.save(FOLDER / f"format_{FORMAT_VERSION}_{name}.npz")
        mean, std = model.estimators_[0].predict(recorded, return_std=True)
        recorded = recorded.assign(**{f"{name}_mean": mean, f"{name}_std": std})
    recorded.to_csv(FOLDER / f"format_{FORMAT_VERSION}.csv", index=False)
