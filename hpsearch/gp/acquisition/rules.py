"""Acquisition rules: how much a point is worth evaluating, from the mean and deviation predicted there."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Real

import numpy as np
from scipy.special import erfcx, ndtr

from hpsearch.errors import InputError, unknown_name
from hpsearch.gp.problem import Array

Score = Callable[[Array, Array], tuple[Array, Array, Array]]
"""It turns means and standard deviations into scores, and their derivatives in each of the two."""

LOG_ROOT_TWO_PI = math.log(2 * math.pi) / 2
FAR_TAIL = -1e3  # beyond this, 1 + z Phi(z) / phi(z) loses more to rounding than 1 / z^2 is in error


@dataclass(frozen=True)
class Stage:
    """A stage is what a rule may know of the search so far."""

    iteration: int
    """This counts the points chosen by a model, from 1."""
    n_inputs: int
    best: float
    """This is the loss to improve on."""
    n_candidates: int | None = None
    """This is the size of the pool, if there is one."""


class Acquisition(ABC):
    @abstractmethod
    def score(self, stage: Stage, rng: np.random.Generator) -> Score:
        """Return the function to maximise for one choice. Anything random is drawn here, once."""


@dataclass(frozen=True)
class ExpectedImprovement(Acquisition):
    """The score is `log E[max(best - f, 0)]`, which keeps a slope where the improvement itself underflows."""

    def score(self, stage: Stage, rng: np.random.Generator) -> Score:
        def log_improvement(mean: Array, std: Array) -> tuple[Array, Array, Array]:
            z = (stage.best - mean) / std
            log_h, slope = _log_unit_improvement(z)
            return log_h + np.log(std), -slope / std, (1 - z * slope) / std

        return log_improvement


def _log_unit_improvement(z: Array) -> tuple[Array, Array]:
    """Return `log h` and its slope `Phi / h`, for `h = phi(z) + z Phi(z)`. Below 0, `phi` is factored out."""
    below, above = np.minimum(z, 0.0), np.maximum(z, 0.0)
    cdf = np.where(z < 0, math.sqrt(math.pi / 2) * erfcx(below / -math.sqrt(2)), ndtr(z))
    density = np.where(z < 0, 1.0, np.exp(-(above**2) / 2 - LOG_ROOT_TWO_PI))
    h = np.where(z < FAR_TAIL, np.minimum(z, FAR_TAIL) ** -2, density + z * cdf)
    return np.log(h) - below**2 / 2 - LOG_ROOT_TWO_PI * (z < 0), cdf / h


class ConfidenceBound(Acquisition):
    """The score is `sqrt(confidence) * std - mean`: the upper confidence bound of minus the loss."""

    @abstractmethod
    def confidence(self, stage: Stage, rng: np.random.Generator) -> float: ...

    def score(self, stage: Stage, rng: np.random.Generator) -> Score:
        width = math.sqrt(self.confidence(stage, rng))
        return lambda mean, std: (width * std - mean, np.full_like(mean, -1.0), np.full_like(std, width))


@dataclass(frozen=True)
class GPUCB(ConfidenceBound):
    """The confidence is `0.2 d log(2 t)`, at iteration t with d inputs."""

    def confidence(self, stage: Stage, rng: np.random.Generator) -> float:
        return 0.2 * stage.n_inputs * math.log(2 * stage.iteration)


@dataclass(frozen=True)
class RGPUCB(GPUCB):
    """The confidence is drawn from the Gamma distribution of scale 1 whose mean is GP-UCB's."""

    def confidence(self, stage: Stage, rng: np.random.Generator) -> float:
        return float(rng.gamma(super().confidence(stage, rng)))


@dataclass(frozen=True)
class IRGPUCB(ConfidenceBound):
    """The confidence is a shift plus an exponential of mean 2 (Takeno, Inatsu and Karasuyama 2025).

    shift: a number; None for half the number of inputs; "theory" for `2 log(N / 2)` in a pool of N.
    """

    shift: float | str | None = None

    def __post_init__(self) -> None:
        is_number = isinstance(self.shift, Real) and 0 <= float(self.shift) < math.inf
        if not is_number and self.shift not in (None, "theory"):
            raise InputError(f"shift must be a number of at least 0, None or 'theory'; got {self.shift!r}.")

    def confidence(self, stage: Stage, rng: np.random.Generator) -> float:
        return self._shift(stage) + rng.exponential(2.0)

    def _shift(self, stage: Stage) -> float:
        if self.shift != "theory":
            return stage.n_inputs / 2 if self.shift is None else float(self.shift)
        if stage.n_candidates is None:
            raise InputError("shift='theory' holds for a finite pool: give candidates, or a number as shift.")
        return max(2 * math.log(stage.n_candidates / 2), 0.0)


BY_NAME: dict[str, Acquisition] = {
    "ei": ExpectedImprovement(),
    "gp-ucb": GPUCB(),
    "rgp-ucb": RGPUCB(),
    "irgp-ucb": IRGPUCB(),
}


def make(acquisition: str | Acquisition) -> Acquisition:
    """Return the rule of that name. A rule object is returned as it is."""
    if isinstance(acquisition, Acquisition):
        return acquisition
    if not isinstance(acquisition, str) or acquisition.lower() not in BY_NAME:
        raise unknown_name("acquisition", acquisition, BY_NAME)
    return BY_NAME[acquisition.lower()]
