"""The sum of the ordinary loss over neighbourhoods."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from hpsearch.gp.loss import Loss
from hpsearch.gp.model import Model
from hpsearch.gp.objectives import Objective
from hpsearch.gp.observations import Observations
from hpsearch.gp.prior import Prior
from hpsearch.gp.problem import Array, Problem
from hpsearch.gp.threads import threads_for


class LocalLoss(Problem):
    """Neighbourhoods are equally large. The prior counts once, and an error such as LOO's is averaged.

    A signal variance that has a closed form is each neighbourhood's own, so that one wild region cannot
    outvote the rest.
    """

    def __init__(
        self,
        model: Model,
        objective: Objective,
        observations: Observations,
        neighbourhoods: Sequence[NDArray[np.intp]],
    ) -> None:
        self.size = len(neighbourhoods[0])
        super().__init__(model.parameters, self.size * len(neighbourhoods))
        self.parts = [Loss(model, objective, observations.take(rows)) for rows in neighbourhoods]
        for part in self.parts:
            part.prior = None
        self.prior = Prior(self.parameters) if objective.has_prior else None
        self.nats_per_unit = objective.nats_per_unit(self.n_rows)
        self.weight = objective.nats_per_unit(self.size) / self.nats_per_unit
        self.default_restarts = 0

    def evaluate(self, theta: Array) -> "LocalLossAt":
        return LocalLossAt(self, theta)


class LocalLossAt:
    """One evaluation."""

    def __init__(self, loss: LocalLoss, theta: Array) -> None:
        self.loss, self.theta = loss, theta
        with threads_for(loss.size):
            self.parts = [part.evaluate(theta) for part in loss.parts]
        self.value = loss.weight * sum(part.value for part in self.parts)
        if loss.prior:
            self.value += loss.prior.penalty(theta)

    def gradient(self) -> Array:
        return self.derivatives(curvature=False)[0]

    def derivatives(self, curvature: bool = True) -> tuple[Array, Array | None]:
        loss = self.loss
        with threads_for(loss.size):
            gradients, hessians = zip(*(part.derivatives(curvature) for part in self.parts), strict=True)
        gradient = loss.weight * np.sum(gradients, axis=0)
        hessian = None if any(H is None for H in hessians) else loss.weight * np.sum(hessians, axis=0)
        if loss.prior:
            pull, stiffness = loss.prior.derivatives(self.theta)
            gradient += pull
            hessian = None if hessian is None else hessian + np.diag(stiffness)
        return gradient, hessian
