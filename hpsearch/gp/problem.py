"""What a search sees of a model: named positive parameters and a loss to minimise over their logs."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]


@dataclass(frozen=True)
class Parameter:
    """A positive hyperparameter in the user's units. Searches move its logarithm."""

    name: str
    start: float
    low: float
    high: float
    median: float = 1.0
    """Of the weak prior."""
    spread: float = 1.0
    """Of that prior and of restarts, on the log scale."""
    probes: tuple[float, float] = (1.0, 1.0)
    """Multiples of the start for the first two restarts, which look for a rough and a smooth function."""
    finest: float | None = None
    """For a length scale, if the rows are dense enough to show far finer detail than the probes seek."""
    suggested: float | None = None
    """The start that the data suggests, if the user gave another. Restarts are placed around it."""

    @property
    def fixed(self) -> bool:
        return self.low == self.high

    def fixed_at(self, value: float | None) -> "Parameter":
        """None leaves it as it is."""
        return self if value is None else replace(self, start=value, low=value, high=value)


class Evaluation(Protocol):
    """The loss at one point. Derivatives are lazy, so a search without them never pays."""

    @property
    def value(self) -> float:
        """Infinite where the covariance cannot be factorised."""

    def derivatives(self) -> tuple[Array, Array | None]:
        """The gradient, and a positive semi-definite stand-in for the Hessian if one is on offer."""

    def gradient(self) -> Array:
        """The gradient alone."""


class Problem(ABC):
    """A loss over `theta`, the logarithms of the free parameters."""

    nats_per_unit = 1.0
    """What a change of 1 in the loss is worth, so that stopping rules can be given in nats."""
    default_restarts = 2

    def __init__(self, parameters: Sequence[Parameter], n_rows: int) -> None:
        self.parameters = tuple(parameter for parameter in parameters if not parameter.fixed)
        self.n_rows = n_rows
        table = np.log([(p.start, p.suggested or p.start, p.low, p.high) for p in self.parameters])
        self.start, self.home, self.lower, self.upper = table.reshape(-1, 4).T.copy()

    @abstractmethod
    def evaluate(self, theta: Array) -> Evaluation: ...

    def on_subset(self, n_rows: int) -> "Problem | None":
        """The same parameters scored on fewer rows, for racing restarts; None if that saves nothing."""
        return None

    def value(self, theta: Array) -> float:
        return self.evaluate(np.asarray(theta, dtype=float)).value

    def value_and_grad(self, theta: Array) -> tuple[float, Array]:
        evaluation = self.evaluate(np.asarray(theta, dtype=float))
        return evaluation.value, evaluation.gradient()

    def params_of(self, theta: Array) -> dict[str, float]:
        """Trial parameters. Clipped, because exp(log(x)) can exceed x and Optuna would refuse it."""
        values = np.exp(theta).tolist()
        return {p.name: min(max(v, p.low), p.high) for p, v in zip(self.parameters, values, strict=True)}

    def theta_of(self, params: Mapping[str, float]) -> Array:
        """The point nearest to `params` in the box; a parameter they do not name takes its start."""
        return np.log([min(max(params.get(p.name, p.start), p.low), p.high) for p in self.parameters])
