"""These tests say which differences in held-out error can be told from chance, and which are too large to
ignore anyway.
"""

import numpy as np
import pandas as pd
from scipy.special import stdtr

from hpsearch.gp.problem import Array
from hpsearch.tables.splits import corrected_error

ALPHA = 0.05
NEGLIGIBLE = 0.01
"""An error within this share of the best is as good as the best, however consistently it is higher."""
VISIBLE = 0.05
"""An error higher by more than this share is no tie, even if the repeats are too few to prove it."""


def corrected_p_value(differences: Array, test_to_train: float) -> float:
    """Return the p-value of the two-sided paired t-test, corrected for training sets that overlap."""
    n = len(differences)
    if n < 2 or not differences.any():
        return 1.0
    error = corrected_error(differences, test_to_train)
    return float(2 * stdtr(n - 1, -abs(differences.mean()) / error)) if error > 0 else 0.0


def holm(p_values: Array) -> Array:
    """Adjust p-values so that the chance of any false claim among them is at most the level."""
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1.0)


def against(errors: pd.DataFrame, best: pd.Series, test_to_train: float) -> pd.DataFrame:
    """Test how each column of `errors` stands against `best`, both with a row for each distinct split.

    `excess` is the share by which its mean error is higher, `p_value` is adjusted across the columns, and
    `tied` is false where the excess is either significant or plain to see.
    """
    differences = errors.sub(best, axis="index")
    raw = [corrected_p_value(differences[column].dropna().to_numpy(), test_to_train) for column in errors]
    p_value = pd.Series(holm(np.array(raw)), index=errors.columns)
    gap = differences.mean()
    excess = (gap / best.mean()).mask(gap == 0, 0.0)
    tied = (excess <= NEGLIGIBLE) | ((excess <= VISIBLE) & (p_value >= ALPHA))
    return pd.DataFrame({"excess": excess, "p_value": p_value, "tied": tied})


def pareto_front(cost: Array, error: Array) -> np.ndarray:
    """Mark the points that no other beats in one respect while matching it in the other."""
    no_worse = (cost <= cost[:, None]) & (error <= error[:, None])
    better = (cost < cost[:, None]) | (error < error[:, None])
    return np.asarray(~(no_worse & better).any(axis=1))
