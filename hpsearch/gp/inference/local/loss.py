"""The sum of the ordinary loss over neighbourhoods."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from hpsearch.gp.inference.exact.loss import ExactLoss
from hpsearch.gp.inference.loss import Loss
from hpsearch.gp.linalg.threads import threads_for
from hpsearch.gp.model import Model
from hpsearch.gp.objectives import Objective
from hpsearch.gp.observations import Observations
from hpsearch.gp.problem import Array


class LocalLoss(Loss):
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
        super().__init__(model, objective, observations.take(np.concatenate(neighbourhoods)))
        self.parts = [ExactLoss(model, objective, observations.take(rows)) for rows in neighbourhoods]
        self.weight = objective.nats_per_unit(self.size) / self.nats_per_unit
        self.default_restarts = 0

    def data_term(self, values: Array) -> "LocalTerm":
        return LocalTerm(self, values)


class LocalTerm:
    def __init__(self, loss: LocalLoss, values: Array) -> None:
        self.loss = loss
        with threads_for(loss.size):
            self.parts = [part.data_term(values) for part in loss.parts]
        self.value = loss.weight * sum(part.value for part in self.parts)

    def derivatives(self, curvature: bool) -> tuple[Array, Array | None]:
        loss = self.loss
        with threads_for(loss.size):
            gradients, hessians = zip(*(part.derivatives(curvature) for part in self.parts), strict=True)
        hessian = None if any(H is None for H in hessians) else loss.weight * np.sum(hessians, axis=0)
        return loss.weight * np.sum(gradients, axis=0), hessian
