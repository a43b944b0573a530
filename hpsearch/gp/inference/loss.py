"""A model, an objective and rows as a problem for any search. The prior is added here, and only here."""

from abc import abstractmethod
from typing import Protocol

import numpy as np

from hpsearch.gp.model import Model
from hpsearch.gp.objectives import Objective
from hpsearch.gp.observations import Observations
from hpsearch.gp.parameters import Prior
from hpsearch.gp.problem import Array, Problem


class DataTerm(Protocol):
    """This is the objective at some values, as one kind of inference computes it."""

    value: float

    def derivatives(self, curvature: bool) -> tuple[Array, Array | None]:
        """Return the gradient in the searched parameters, and if asked and on offer their information."""


class Loss(Problem):
    """A subclass gives `data_term`."""

    def __init__(self, model: Model, objective: Objective, observations: Observations) -> None:
        super().__init__(model.parameters, len(observations))
        self.model, self.objective, self.observations = model, objective, observations
        self.prior = Prior(self.parameters) if objective.has_prior else None
        self.nats_per_unit = objective.nats_per_unit(self.n_rows)
        self.start_is_tuned = model.pretrained
        self.default_restarts = 0 if model.pretrained else 1 if objective.has_prior else 8
        self.searched = np.flatnonzero([not p.fixed for p in model.parameters])
        self._values = model.values_of({})

    @abstractmethod
    def data_term(self, values: Array) -> DataTerm: ...

    def values_at(self, theta: Array) -> Array:
        values = self._values.copy()
        values[self.searched] = self.numbers_at(theta)
        return values

    def evaluate(self, theta: Array) -> "LossAt":
        return LossAt(self, theta)


class LossAt:
    """An evaluation sums the data's term, the prior's, and that of replicates whose scatter has a shape."""

    def __init__(self, loss: Loss, theta: Array) -> None:
        self.loss, self.theta, self.values = loss, theta, loss.values_at(theta)
        self.data = loss.data_term(self.values)
        self.value, model = self.data.value, loss.model
        if loss.prior:
            self.value += loss.prior.penalty(theta)
        if model.noise.scales_replicates:
            value, *self._of_replicates = model.noise.replicate_loss(
                self.values[model.of_noise], loss.observations
            )
            self.value += value / loss.nats_per_unit

    def gradient(self) -> Array:
        return self.derivatives(curvature=False)[0]

    def derivatives(self, curvature: bool = True) -> tuple[Array, Array | None]:
        loss = self.loss
        if not np.isfinite(self.value):
            return np.zeros_like(self.theta), None
        gradient, hessian = self.data.derivatives(curvature)
        if loss.prior:
            pull, stiffness = loss.prior.derivatives(self.theta)
            gradient = gradient + pull
            hessian = None if hessian is None else hessian + np.diag(stiffness)
        if loss.model.noise.scales_replicates:
            pull, information = self._of_replicates
            place = np.eye(len(self.values))[loss.searched, loss.model.of_noise]
            gradient = gradient + place @ pull / loss.nats_per_unit
            hessian = (
                None if hessian is None else hessian + place @ information @ place.T / loss.nats_per_unit
            )
        return gradient, hessian
