"""What the approximations for many rows have in common.

Inducing points and blocks of neighbours are only good for the length scales that they were placed with,
while a search needs a loss that holds still. So they are placed first, by a short pretraining, and every
sampler then minimises one and the same loss.
"""

from abc import ABC, abstractmethod

import numpy as np
from numpy.typing import NDArray

from hpsearch.gp.inference.base import Conditioned, Setup, Tuning
from hpsearch.gp.inference.loss import Loss
from hpsearch.gp.model import Model
from hpsearch.gp.objectives import MAP, Objective
from hpsearch.gp.observations import Observations, sample_of
from hpsearch.gp.optimiser.trust_region import descend
from hpsearch.gp.predictive import Predictive
from hpsearch.gp.problem import Array, Problem
from hpsearch.gp.trace import Trace

PLACING_TOLERANCE = 1.0  # nats
MAX_SCALE_DRIFT = 2.0  # a placement stands while no length scale moves by more than this against another


class ApproximatePosterior(Conditioned):
    """A subclass gives `left_out_at`, which is asked about a sample of the rows."""

    max_left_out: int

    @abstractmethod
    def left_out_at(self, points: NDArray[np.intp]) -> tuple[Array, Array]: ...

    def left_out(self) -> tuple[Array, Array]:
        points = sample_of(len(self.observations), self.max_left_out)
        mean, variance = np.full((2, len(self.observations)), np.nan)
        mean[points], variance[points] = self.left_out_at(points)
        return mean, variance

    @classmethod
    def notes(cls, n_rows: int) -> list[str]:
        if n_rows <= cls.max_left_out:
            return []
        return [f"Intervals and leave-one-out scores rest on a random {cls.max_left_out:,} rows."]


class Approximation(ABC):
    """This places one table's inducing points or blocks, for any values of the parameters."""

    max_rounds = 1
    """Pretraining may place them anew this often."""
    slow_to_descend = False
    """This says whether gradient searches should begin where pretraining ended, rather than at the default
    start.
    """

    def __init__(self, model: Model, observations: Observations, seed: int) -> None:
        self.model, self.observations, self.seed = model, observations, seed

    @property
    @abstractmethod
    def approximates(self) -> bool:
        """This is false for a table so small that the loss is the exact one."""

    @abstractmethod
    def loss(self, objective: Objective, values: Array, *, rough: bool = False) -> Loss:
        """Return the loss with the placement found at `values`. A `rough` one is several times cheaper."""

    @abstractmethod
    def posterior(self, objective: Objective, values: Array) -> Predictive:
        """Condition on all rows, with the placement found at `values`, whichever search led there."""

    @abstractmethod
    def notes(self, tuned_on: Problem, posterior: Predictive) -> list[str]:
        """Return sentences that announce what was approximated."""

    def tuning(self, setup: Setup) -> Tuning:
        model = self.model
        values = np.array([p.number_of(setup.start.get(p.name)) for p in model.parameters])
        if setup.searches and self.approximates and not model.pretrained:
            values = self._pretrained(values, Trace(timeout=setup.time_left))
        loss = self.loss(setup.objective, values)
        if self.slow_to_descend and setup.follows_gradients:
            loss.start = loss.theta_of(model.params_of(values))
        return Tuning(
            loss,
            lambda theta, _: self.posterior(setup.objective, model.values_of(loss.params_of(theta))),
            lambda posterior: self.notes(loss, posterior),
        )

    def _pretrained(self, values: Array, trace: Trace) -> Array:
        """Descend on a rough loss, which is placed anew while the length scales move."""
        for _ in range(self.max_rounds):
            if trace.spent:
                break
            rough, before = self.loss(MAP(), values, rough=True), self.model.length_scales(values)
            theta = descend(
                rough, trace, rough.theta_of(self.model.params_of(values)), PLACING_TOLERANCE
            ).theta
            values = self.model.values_of(rough.params_of(theta))
            ratios = np.divide(list(self.model.length_scales(values).values()), list(before.values()))
            if not (ratios.size and ratios.max() > MAX_SCALE_DRIFT * ratios.min()):
                break
        return values
