"""What it costs each method to come close to the best error, read off its anytime curves."""

import math

import numpy as np
import pandas as pd

from hpsearch.comparison.ties import NEGLIGIBLE


def cost_to_come_close(curves: pd.DataFrame, best_rmse: float) -> pd.DataFrame:
    """By method, when its error averaged over repeats first comes within 1% of the best; NaN if never."""
    goal = (1 + NEGLIGIBLE) * best_rmse
    costs = {"seconds_to_1pct": "seconds", "evaluations_to_1pct": "n_evaluations"}
    reached = {
        method: [_first_reached(points, cost, goal) for cost in costs.values()]
        for method, points in curves.groupby("method", sort=False)
    }
    return pd.DataFrame.from_dict(reached, orient="index", columns=list(costs), dtype=float)


def _first_reached(points: pd.DataFrame, cost: str, goal: float) -> float:
    spent, errors, repeats = (points[column].to_numpy() for column in (cost, "rmse", "repeat"))
    moments = np.unique(spent)
    steps = []
    for repeat in np.unique(repeats):
        own = repeats == repeat
        before_any_trial_then_each = np.concatenate([[np.inf], errors[own]])
        steps.append(before_any_trial_then_each[np.searchsorted(spent[own], moments, side="right")])
    close = moments[np.mean(steps, axis=0) <= goal]
    return float(close[0]) if len(close) else math.nan
