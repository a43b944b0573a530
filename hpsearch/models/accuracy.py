"""How well a model predicts, with the way that this was measured."""

from typing import NamedTuple

import numpy as np

from hpsearch.gp.problem import Array


class Accuracy(NamedTuple):
    q2: float
    rmse: float
    method: str

    @classmethod
    def of(cls, squared_error: float, variance: float, method: str) -> "Accuracy":
        return cls(
            float(1 - squared_error / variance) if variance else 1.0, float(squared_error**0.5), method
        )


def explained_share(measured: Array, predicted: Array) -> float:
    """Return Q2 over the rows that have a prediction."""
    scored = ~np.isnan(predicted)
    return Accuracy.of(float(np.mean((measured - predicted)[scored] ** 2)), measured[scored].var(), "").q2
