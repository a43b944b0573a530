"""The estimators for many rows. They differ only in the approximation they build."""

import math
import time
from abc import abstractmethod
from numbers import Integral
from typing import Any

from hpsearch.errors import InputError
from hpsearch.gp import kernels, objectives
from hpsearch.gp.approximation import Approximation
from hpsearch.gp.kernels import Kernel
from hpsearch.gp.kernels.inputs import Inputs
from hpsearch.gp.model import Model
from hpsearch.gp.observations import Observations
from hpsearch.gp.problem import Array
from hpsearch.gp.trace import Trace, clock
from hpsearch.models.fitted import Learned
from hpsearch.models.training import Training
from hpsearch.models.tuned import TunedGP
from hpsearch.models.tuning import seed_of, start_params, tune
from hpsearch.search import samplers
from hpsearch.search.journal import Journal
from hpsearch.search.run import check_budget

SCOUTING_SHARE_OF_TIMEOUT = 0.3


class ApproximateGP(TunedGP):
    """A subclass gives `_approximation`."""

    kernel: str | Kernel
    ard: bool
    timeout: float | None
    random_state: Any

    @abstractmethod
    def _approximation(self, model: Model, observations: Observations, seed: int) -> Approximation:
        """Refuses the options that it cannot serve."""

    def _kernel(self, inputs: Inputs, data: Training) -> Kernel:
        return kernels.make(self.kernel, ard=self.ard)

    def _learn(self, data: Training, journal: Journal | None) -> Learned:
        objective, seed = objectives.make(self.objective), seed_of(self.random_state)
        check_budget(timeout=self.timeout, seed=seed)
        if self.sampler is not None:
            samplers.check(self.sampler)
        observations, setting = self._observe(data)
        approximation = self._approximation(self._searched_model(data, observations), observations, seed)

        started, cost = time.monotonic(), clock()
        loss = approximation.loss(objective, self._scouted(approximation))
        spent, cost = time.monotonic() - started, clock() - cost
        search = tune(self, loss, data, journal, spent)
        search.trace.release()
        search.trace.steps[0].sampler_seconds += cost  # a comparison must see what the layout cost

        posterior = approximation.posterior(objective, approximation.model.values_of(search.best_params))
        notes = approximation.notes(loss)
        notes += self._notes(search, len(setting), len(observations), getattr(posterior, "jitter", 0.0))
        return Learned(
            posterior, setting, search, search.best_params, objective.reported(search.best_value), notes
        )

    def _scouted(self, approximation: Approximation) -> Array:
        """The values that the search's layout is found with."""
        model = approximation.model
        given = {} if self.start_from is None else start_params(self.start_from)
        lows, highs = zip(*((p.low, p.high) for p in model.parameters), strict=True)
        values = model.values_of(given).clip(lows, highs)
        if self.sampler is None:
            return values
        return approximation.scout(
            values, Trace(timeout=self.timeout and SCOUTING_SHARE_OF_TIMEOUT * self.timeout)
        )


def require_count(name: str, value: Any, least: int, most: float = math.inf) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or not least <= int(value) <= most:
        wanted = f"of at least {least}" if math.isinf(most) else f"from {least} to {most:,}"
        raise InputError(f"{name} must be a whole number {wanted}; got {value!r}.")
    return int(value)
