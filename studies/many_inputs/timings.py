"""Wall-clock times, which need a quiet machine."""

from functools import partial
from importlib.util import find_spec
from itertools import product

import numpy as np
import pandas as pd

import hpsearch
from studies.common import rmse, seconds
from studies.many_inputs.cells import N_TEST, REVIEWED


def chain_times(n_steps: int) -> pd.DataFrame:
    """Whole fits at d = 10 and n = 100."""
    rows = []
    for name, problem in REVIEWED.items():
        fit = partial(hpsearch.AdditiveGPRegressor(n_steps, outliers="keep").fit, *problem(10).sample(100))
        rows.append({"function": name, "steps": n_steps, "seconds": seconds(fit, repeats=3)})
    return pd.DataFrame(rows)


def beside_smt(d: int, n: int) -> pd.DataFrame:
    """Both with two components and their own defaults; no rows if SMT is not installed."""
    pairs = product(REVIEWED, ("KPLS", "GE-KPLS")) if find_spec("smt") else ()
    return pd.DataFrame([_both(name, method, d, n) for name, method in pairs])


def _both(name: str, method: str, d: int, n: int) -> dict:
    problem = REVIEWED[name](d)
    (X, y), (X_test, truth) = problem.sample(n), problem.sample(N_TEST, seed=1000)
    gradients = problem.gradient(X) if method == "GE-KPLS" else None
    ours, theirs = hpsearch.KPLSRegressor(2), _smt(X, y, gradients, problem.bounds)
    our_time = seconds(partial(ours.fit, X, y, gradients=gradients), repeats=3)
    their_time = seconds(theirs.train)
    return {
        "function": name,
        "method": method,
        "seconds": our_time,
        "SMT seconds": their_time,
        "times faster": their_time / our_time,
        "RMSE": rmse(ours.predict(X_test), truth),
        "SMT RMSE": rmse(theirs.predict_values(X_test).ravel(), truth),
    }


def _smt(X: np.ndarray, y: np.ndarray, gradients: np.ndarray | None, bounds: np.ndarray):
    from smt.surrogate_models import GEKPLS, KPLS

    shared = {"n_comp": 2, "print_global": False}
    model = KPLS(**shared) if gradients is None else GEKPLS(xlimits=bounds, **shared)
    model.set_training_values(X, y)
    for j, slopes in enumerate(() if gradients is None else gradients.T):
        model.set_training_derivatives(X, slopes, j)
    return model
