"""Accuracy is scored on held-out rows in the target's units, for models and baselines alike."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from hpsearch.gp.problem import Array

if TYPE_CHECKING:
    from hpsearch.estimators.surrogate import Surrogate

LEVEL = 0.95
SCORES = ("rmse", "mae", "nlpd", "coverage")


def rmse(measured: Array, predicted: Array) -> float:
    return float(np.sqrt(np.mean(np.square(measured - predicted))))


def score(model: "Surrogate", X: pd.DataFrame, y: pd.Series) -> tuple[dict[str, float], dict[str, Array]]:
    """Return the scores of `model` on rows it has not seen, and the predictions behind them."""
    measured, (mean, _, lower, upper) = y.to_numpy(), model.predict_table(X, LEVEL).to_numpy().T
    scores = {
        "rmse": rmse(measured, mean),
        "mae": float(np.mean(np.abs(measured - mean))),
        "nlpd": -float(np.mean(model.log_density(X, y))),
        "coverage": float(np.mean((lower <= measured) & (measured <= upper))),
    }
    return scores, {"measured": measured, "mean": mean, "lower": lower, "upper": upper}
