"""The method of the thesis, after its Algorithms 2 to 4: a scikit-learn fit for each point and subset."""

import warnings
from collections.abc import Callable
from itertools import product

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from sklearn.exceptions import ConvergenceWarning
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF
from threadpoolctl import threadpool_limits

from hpsearch import objectives
from hpsearch.gp.trace import clock
from studies.reproduction import protocol


def loss(objective: str, X: np.ndarray, y: np.ndarray, noise: float, scale: float) -> float:
    """Minus the CLML, or the mean squared leave-one-out error."""

    def fitted(rows: np.ndarray) -> GaussianProcessRegressor:
        return GaussianProcessRegressor(RBF(scale), alpha=noise, optimizer=None).fit(X[rows], y[rows])

    every = np.arange(len(y))
    if objective == "loo":
        return np.mean([(fitted(every != row).predict(X[[row]])[0] - y[row]) ** 2 for row in every])
    given = [fitted(rows).log_marginal_likelihood_value_ for rows in objectives.CLML().subsets(len(y))]
    return np.mean(given) - fitted(every).log_marginal_likelihood_value_


def by_refitting(objective: str, X: np.ndarray, y: np.ndarray, noise: float) -> float:
    """One descent from 1.0, by L-BFGS-B with its default settings."""
    if objective == "lml":
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            model = GaussianProcessRegressor(RBF(1.0, protocol.BOUNDS), alpha=noise).fit(X, y)
        return model.kernel_.length_scale
    return minimize(lambda x: loss(objective, X, y, noise, x[0]), [1.0], bounds=[protocol.BOUNDS]).x[0]


def by_hpsearch(objective: str, X: np.ndarray, y: np.ndarray, noise: float) -> float:
    return protocol.model(noise).set_params(objective=objective, n_restarts=0).fit(X, y).length_scales_[0]


def _timed(method: Callable[..., float], *case: object) -> tuple[float, float]:
    started = clock()
    return method(*case), 1000 * (clock() - started)


def section(quick: bool) -> list[str | pd.DataFrame]:
    sizes, seeds = ([5], protocol.SEEDS[:1]) if quick else ([10, 50], protocol.SEEDS[:3])
    found = []
    with threadpool_limits(1):
        for objective, noise, rows, seed in product(
            protocol.OBJECTIVES, (protocol.NO_NOISE, 0.1), sizes, seeds
        ):
            case = (objective, *protocol.sine(rows, seed, noise), noise)
            found.append((objective, noise, rows, *_timed(by_refitting, *case), *_timed(by_hpsearch, *case)))
    keys = ["objective", "noise", "rows"]
    figures = [f"{method}, {what}" for method in ("refitting", "ours") for what in ("length scale", "ms")]
    runs = pd.DataFrame(found, columns=keys + figures)
    stalled = (runs.filter(like="length scale") - 1).abs().lt(0.01).sum()
    table = runs.groupby(keys, sort=False).mean()
    table["speed-up"] = table["refitting, ms"] / table["ours, ms"]
    totals = table.groupby("objective", sort=False).sum()
    each = ", ".join(f"{name} {r:.1f}" for name, r in (totals["refitting, ms"] / totals["ours, ms"]).items())
    return [
        "## Speed beside the thesis's method",
        "The thesis refits scikit-learn for each left-out point and each subset. Its code is not at hand, so "
        "[ours for it](../../studies/reproduction/refitting.py) follows its algorithms, with L-BFGS-B and "
        "finite differences for CLML and LOO. Both methods make one descent from 1.0, on the first "
        f"{len(seeds)} seeds; times are processor time for a whole fit. In all, hpsearch is "
        f"**{totals['refitting, ms'].sum() / totals['ours, ms'].sum():.0f} times faster** ({each}).",
        f"Of these {len(runs)} searches, {stalled['refitting, length scale']} by refitting end within 1% of "
        f"their start, as the published ones do, and {stalled['ours, length scale']} of ours.",
        table.reset_index(),
    ]
