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
    """A score is what an objective finds at one covariance `K = scale * C`.

    Attributes
    ----------
    value : float
        The loss.
    scale : float
        The scale that was given, or else the objective's own closed form.
    scale_slope : float
        `dLoss/dlog scale`, with `C` held still.
    weights : callable
        It computes the lower triangle of `dLoss/dC`.
    factor : Factor
        The Cholesky factorisation of `C`, which the posterior reuses.
    a : ndarray or None
        The residual times the inverse of `C`. If it is given, the likelihood's average information
        serves as curvature.
    information_share : float
        How much of that information the objective has.

    Examples
    --------
    >>> import hpsearch
    >>> import numpy as np
    >>> C, targets = np.eye(2, order="F"), np.array([[1.0], [-1.0]])
    >>> round(hpsearch.objectives.LML().score(C, targets, 1.0).value, 3)
    2.838
    """

    value: float
    scale: float
    scale_slope: float
    weights: Callable[[], Array]
    factor: Factor
    a: Array | None = None
    """If this is given, the average information of the likelihood serves as curvature."""
    information_share: float = 1.0


class Objective(Part, ABC):
    """An objective is the criterion that a search minimises. A subclass gives `name` and `score`.

    Attributes
    ----------
    name : str
        The name that studies and reports show.
    has_prior : bool
        Whether the parameters' weak prior is added.
    is_likelihood : bool
        Whether it is the density of all rows, in which the scatter of replicates has a term.

    Examples
    --------
    >>> import hpsearch
    >>> isinstance(hpsearch.objectives.LOO(), hpsearch.objectives.Objective)
    True
    """

    name: ClassVar[str]
    has_prior: ClassVar[bool] = False
    is_likelihood: ClassVar[bool] = False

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
