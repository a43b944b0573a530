"""What the approximations for many rows have in common.

Each rests on a layout (neighbourhoods, or inducing points) that is only good for the length scales it was
found with, while a search needs a loss that holds still. So the layout is settled first, on a small share
of the work, and every sampler then minimises one and the same loss.
"""

from abc import ABC, abstractmethod
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from hpsearch.gp.model import Model
from hpsearch.gp.objectives import MAP, Objective
from hpsearch.gp.observations import Observations
from hpsearch.gp.optimiser.trust_region import descend
from hpsearch.gp.predictive import Predictive
from hpsearch.gp.problem import Array, Problem
from hpsearch.gp.trace import Trace

SCOUTING_TOLERANCE = 1.0  # nats
SETTLED_RATIO = 2.0  # a layout stands while no length scale moves by more than this against another


class Approximation(ABC):
    most_rounds = 1
    """How often scouting may find the layout anew."""

    def __init__(self, model: Model, observations: Observations, seed: int) -> None:
        self.model, self.observations, self.seed = model, observations, seed

    @property
    @abstractmethod
    def needs_layout(self) -> bool:
        """False for a table so small that every layout is the same."""

    @abstractmethod
    def loss(self, objective: Objective, values: Array, *, rough: bool = False) -> Problem:
        """With the layout found at `values`. A `rough` one is several times cheaper."""

    @abstractmethod
    def posterior(self, objective: Objective, values: Array) -> Predictive:
        """On all rows, with the layout found at `values`: the same whichever search led there."""

    @abstractmethod
    def notes(self, tuned_on: Problem) -> list[str]:
        """Sentences that announce what was approximated."""

    def scout(self, values: Array, trace: Trace) -> Array:
        """Values to find the layout with: descend on a rough loss, and lay it out again if the scales moved."""
        for _ in range(self.most_rounds if self.needs_layout else 0):
            if trace.spent:
                break
            rough, before = self.loss(MAP(), values, rough=True), values
            theta = descend(rough, trace, self.theta_of(values), SCOUTING_TOLERANCE).theta
            values = self.model.values_of(rough.params_of(theta))
            if not self._scales_moved(before, values):
                break
        return values

    def theta_of(self, values: Array) -> Array:
        return np.log(values[[not parameter.fixed for parameter in self.model.parameters]])

    def _scales_moved(self, before: Array, after: Array) -> bool:
        old, new = (list(self.model.kernel.length_scales(v[:-2]).values()) for v in (before, after))
        ratios = np.divide(new, old)
        return bool(ratios.size and ratios.max() > SETTLED_RATIO * ratios.min())


def with_least_noise(model: Model, ratio: float) -> Model:
    """The least noise that can be factorised depends on the matrices of the approximation, not of the table."""
    *of_kernel, noise, signal = model.parameters
    if not noise.fixed and noise.low == model.jitter:
        noise = replace(noise, low=ratio, start=max(noise.start, ratio))
    return replace(model, parameters=(*of_kernel, noise, signal), jitter=ratio)


def sample_of(n_rows: int, most: int, seed: int = 0) -> NDArray[np.intp]:
    """Row numbers in order: all of them, or `most` at random."""
    if n_rows <= most:
        return np.arange(n_rows)
    return np.sort(np.random.default_rng(seed).choice(n_rows, most, replace=False))


def among_all(n_rows: int, rows: NDArray[np.intp], mean: Array, variance: Array) -> tuple[Array, Array]:
    """The moments of a sample of rows in their places, with NaN for the rest."""
    placed = np.full((2, n_rows), np.nan)
    placed[:, rows] = mean, variance
    return placed[0], placed[1]


def note_on_left_out(n_rows: int, most: int) -> list[str]:
    return [f"Intervals and leave-one-out scores rest on a random {most:,} rows."] * (n_rows > most)
