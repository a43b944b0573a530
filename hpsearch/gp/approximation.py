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
from hpsearch.gp.posterior import added_jitter
from hpsearch.gp.predictive import Predictive
from hpsearch.gp.problem import Array, Problem
from hpsearch.gp.trace import Trace

SCOUTING_TOLERANCE = 1.0  # nats
SETTLED_RATIO = 2.0  # a layout stands while no length scale moves by more than this against another


class ApproximatePosterior(Predictive):
    """A subclass gives `left_out_at`, which is asked about a sample of the rows."""

    most_left_out: int

    def __init__(self, model: Model, values: Array, observations: Observations) -> None:
        self.model, self.values, self.observations = model, values, observations
        self.signal_variance = float(values[-1])
        self.noise_variance = float(values[-2] * values[-1] + observations.repeat_variance)
        self.jitter = added_jitter(model, values, observations)

    @abstractmethod
    def left_out_at(self, points: NDArray[np.intp]) -> tuple[Array, Array]: ...

    def left_out(self) -> tuple[Array, Array]:
        points = sample_of(len(self.observations), self.most_left_out)
        mean, variance = np.full((2, len(self.observations)), np.nan)
        mean[points], variance[points] = self.left_out_at(points)
        return mean, variance

    def length_scales(self) -> dict[int, float]:
        return self.model.kernel.length_scales(self.values[:-2])

    @classmethod
    def notes(cls, n_rows: int) -> list[str]:
        note = f"Intervals and leave-one-out scores rest on a random {cls.most_left_out:,} rows."
        return [note] * (n_rows > cls.most_left_out)


class Approximation(ABC):
    most_rounds = 1
    """How often scouting may find the layout anew."""
    slow_to_descend = False
    """Whether gradient searches should begin where scouting ended, rather than at the default start."""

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
    def notes(self, tuned_on: Problem, posterior: Predictive) -> list[str]:
        """Sentences that announce what was approximated."""

    def scout(self, values: Array, trace: Trace) -> Array:
        """Values to find the layout with: descend on a rough loss, laid out anew while the scales move."""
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
    """The least noise that factorises depends on the approximation's matrices, not on the table's size."""
    *of_kernel, noise, signal = model.parameters
    if not noise.fixed and noise.low == model.jitter:
        noise = replace(noise, low=ratio, start=max(noise.start, ratio))
    return replace(model, parameters=(*of_kernel, noise, signal), jitter=ratio)


def sample_of(n_rows: int, most: int, seed: int = 0) -> NDArray[np.intp]:
    """Row numbers in order: all of them, or `most` at random."""
    if n_rows <= most:
        return np.arange(n_rows)
    return np.sort(np.random.default_rng(seed).choice(n_rows, most, replace=False))
