"""The estimators for many rows. They differ only in the approximation they build."""

import time
from abc import abstractmethod
from typing import Any

from hpsearch.gp import kernels, objectives
from hpsearch.gp.approximation import Approximation
from hpsearch.gp.kernels import Kernel
from hpsearch.gp.kernels.inputs import Inputs
from hpsearch.gp.model import Model
from hpsearch.gp.observations import Observations
from hpsearch.gp.problem import Problem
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
        loss = self._laid_out(approximation, objective)
        spent, cost = time.monotonic() - started, clock() - cost
        search = tune(self, loss, data, journal, spent)
        search.trace.release()
        search.trace.steps[0].sampler_seconds += cost  # a comparison must see what the layout cost

        posterior = approximation.posterior(objective, approximation.model.values_of(search.best_params))
        notes = approximation.notes(loss, posterior)
        notes += self._notes(search, len(setting), len(observations), getattr(posterior, "jitter", 0.0))
        return Learned(
            posterior, setting, search, search.best_params, objective.reported(search.best_value), notes
        )

    def _laid_out(self, approximation: Approximation, objective: objectives.Objective) -> Problem:
        """The loss to search. Values that are kept as given need no scouting."""
        model = approximation.model
        given = {} if self.start_from is None else start_params(self.start_from)
        lows, highs = zip(*((p.low, p.high) for p in model.parameters), strict=True)
        values = model.values_of(given).clip(lows, highs)
        if self.sampler is not None:
            timeout = self.timeout and SCOUTING_SHARE_OF_TIMEOUT * self.timeout
            values = approximation.scout(values, Trace(timeout=timeout))
        loss = approximation.loss(objective, values)
        if approximation.slow_to_descend and samplers.follows_gradients(self.sampler):
            loss.start = approximation.theta_of(values)
        return loss
