"""Fits of every estimator whose predictions and trials are on record.

`python cases.py` writes the record anew. Do that only for a change that is meant to move them.
"""

import json
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

import hpsearch as h
from hpsearch import kernels

RECORD = Path(__file__).with_name("record.json")

X, y = h.problems.example(n=90)
MIXED = X.assign(vessel=["glass", "steel", "lined"] * 30, day=pd.date_range("2024-01-01", periods=90))
TWICE = pd.concat([X[:30], X[:30]], ignore_index=True), np.tile(y[:30], 2) + np.sin(np.arange(60))
SLIPPED = X, y.mask(y.index == 7, 10 * y)
TANG = h.problems.styblinski_tang(6)
WIDE = TANG.sample(50)
PLANTED = h.problems.planted_partition([2, 2, 1]).sample(70, noise=0.05)
CURVES, BB3 = {"f1": "f1_*", "f2": "f2_*"}, h.problems.bb3().sample(40, noise=0.05)
LOCAL = {"n_neighbours": 20, "neighbourhood_size": 30}

FITS = {
    "exact": lambda: h.GPRegressor().fit(X, y),
    "exact, categories and a linear mean": lambda: h.GPRegressor("rbf", mean="linear").fit(MIXED, y),
    "exact, raced": lambda: h.GPRegressor().fit(*h.problems.friedman(5).sample(330, noise=1.0)),
    "exact, sum": lambda: h.GPRegressor(kernels.RBF(ard=False) + kernels.Linear()).fit(X, y),
    "exact, replicates": lambda: h.GPRegressor(objective="loo").fit(*TWICE),
    "exact, known noise": lambda: h.GPRegressor(noise=1.0).fit(X, y, np.linspace(0, 2, 90)),
    "exact, outlier": lambda: h.GPRegressor(target_transform="auto").fit(*SLIPPED),
    "exact, logarithm": lambda: h.GPRegressor(target_transform="log", sampler="tpe", n_trials=15).fit(X, y),
    "exact, updated": lambda: h.GPRegressor(ard=False).fit(X[:60], y[:60]).update(X[60:], y[60:], delete=[3]),
    "kpls": lambda: h.KPLSRegressor().fit(MIXED, y),
    "kpls, refined": lambda: h.KPLSRegressor(refine=True).fit(*WIDE),
    "kpls, gradients": lambda: h.KPLSRegressor(n_extra=1).fit(*WIDE, gradients=TANG.gradient(WIDE[0])),
    "additive": lambda: h.AdditiveGPRegressor(60, merge_cost=0).fit(*PLANTED),
    "additive, random": lambda: h.AdditiveGPRegressor(20, sampler="random", n_trials=6).fit(MIXED, y),
    "subspace": lambda: h.SubspaceGPRegressor().fit(*WIDE),
    "subspace, given": lambda: h.SubspaceGPRegressor(3, n_dimensions=3, projection="random").fit(MIXED, y),
    "sparse": lambda: h.SparseGPRegressor(25).fit(MIXED, y),
    "sparse, random": lambda: h.SparseGPRegressor(10, sampler="random", n_trials=8, noise=2.0).fit(X, y),
    "local": lambda: h.LocalGPRegressor(**LOCAL).fit(MIXED, y),
    "local, linear mean": lambda: h.LocalGPRegressor(**LOCAL, mean="linear", objective="loo").fit(X, y),
    "functional": lambda: h.FunctionalGPRegressor(CURVES).fit(*BB3),
    "functional, by index": lambda: h.FunctionalGPRegressor(
        CURVES, distance={"f1": "by_index"}, basis="pca", derivative={"f2": 1}, mean="linear", ignore=["x2"]
    ).fit(*BB3),
    "functional, like funGp": lambda: h.FunctionalGPRegressor.like_fungp(CURVES, n_restarts=0).fit(*BB3),
}


def queries(model):
    """Points between the training rows."""
    rows = model.training_data()[0]
    between, numbers = rows[:4].copy(), rows.select_dtypes("number").columns
    between[numbers] = (rows[numbers][:4].to_numpy() + rows[numbers][4:8].to_numpy()) / 2
    return between


def observed(name):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", h.HpsearchWarning)
        model = FITS[name]()
    trials = model.search_.trace.steps if hasattr(model, "search_") else []
    return {
        "mean_and_std": np.array(model.predict(queries(model), return_std=True)).tolist(),
        "left_out": model.loo()["mean"][:4].tolist(),
        "first_trials": [float(f"{step.value:.8g}") for step in trials[:8]],
    }


if __name__ == "__main__":
    lines = (f" {json.dumps(name)}: {json.dumps(observed(name))}" for name in FITS)
    RECORD.write_text("{\n" + ",\n".join(lines) + "\n}\n")
