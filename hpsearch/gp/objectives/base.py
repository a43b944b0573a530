"""The contract every objective keeps. An objective knows no kernel."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar

from hpsearch.gp.linalg.factor import Factor
from hpsearch.gp.part import Part
from hpsearch.gp.problem import Array

MIN_SIGNAL_VARIANCE = 1e-200  # a mean that explains the target exactly must not make the loss -inf


@dataclass
class Score:
    """An objective at one covariance `K = scale * C`."""

    value: float
    scale: float
    """This is the scale that was given, or else the objective's own closed form."""
    scale_slope: float
    """This is `dLoss/dlog scale`, with `C` held still."""
    weights: Callable[[], Array]
    """This computes the lower triangle of `dLoss/dC`."""
    factor: Factor
    a: Array | None = None
    """If this is given, the average information of the likelihood serves as curvature."""
    information_share: float = 1.0
    """The objective has this share of that information."""


class Objective(Part, ABC):
    """A criterion to minimise."""

    name: ClassVar[str]
    has_prior: ClassVar[bool] = False
    """This says whether the parameters' weak prior is added."""
    is_likelihood: ClassVar[bool] = False
    """This says whether it is the density of all rows, in which the scatter of replicates has a term."""

    @abstractmethod
    def score(self, C: Array, targets: Array, scale: float | None) -> Score:
        """Score the rows from the lower triangle of `C`, which it overwrites, and the columns `[F, y]`."""

    def nats_per_unit(self, n_rows: int) -> float:
        return 1.0

    def reported(self, value: float) -> float:
        """Return the textbook criterion, from the value that is searched."""
        return value


def gaussian(
    squares: float, log_determinant: float, n: int, scale: float | None
) -> tuple[float, float, float]:
    """Return the value, scale and scale slope of minus the log density of `n` residuals."""
    if scale is None:
        scale = max(squares / n, MIN_SIGNAL_VARIANCE)
    value = (squares / scale + log_determinant + n * math.log(2 * math.pi * scale)) / 2
    return value, scale, (n - squares / scale) / 2
