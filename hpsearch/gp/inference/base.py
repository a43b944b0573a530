"""The contract that every kind of inference keeps, and what their posteriors share."""

import math
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from hpsearch.gp.model import Model
from hpsearch.gp.objectives import Objective
from hpsearch.gp.observations import Observations
from hpsearch.gp.optimiser import multistart
from hpsearch.gp.part import Part
from hpsearch.gp.predictive import Predictive
from hpsearch.gp.problem import Array, Problem
from hpsearch.gp.trace import Trace

PRETRAINING_TOLERANCE = 0.3  # nats: a stage need only come close


@dataclass(frozen=True)
class Setup:
    """A setup is what the work before a search may know of that search, and the time that it has."""

    objective: Objective
    seed: int = 0
    deadline: float = math.inf
    """This is on the monotonic clock."""
    start: Mapping[str, float] = field(default_factory=dict)
    searches: bool = True
    """If it is false, the values are kept as they are given."""
    follows_gradients: bool = True
    start_is_tuned: bool = False

    @property
    def time_left(self) -> float:
        return self.deadline - time.monotonic()


@dataclass(frozen=True)
class Tuning:
    """A tuning is a problem to search, and the way from its best point to a posterior."""

    problem: Problem
    posterior: Callable[[Array, object], Predictive]
    """It takes theta and the search's latest evaluation, whose factorisation may serve."""
    notes: Callable[[Predictive], list[str]] = lambda posterior: []
    """These sentences announce what was approximated."""
    reported: Callable[[float], float] | None = None
    """It turns the best value into the one that users read, if the objective does not."""

    def fit_single_start(self, setup: Setup) -> "Conditioned":
        """Return the GP at the end of one descent. Every stage before a fit's one search is made so."""
        trace = Trace(timeout=setup.time_left)
        multistart(self.problem, trace, n_restarts=0, tol=PRETRAINING_TOLERANCE)
        posterior = self.posterior(trace.best.theta if trace.best else self.problem.start, trace.latest)
        assert isinstance(posterior, Conditioned)
        return posterior


class Inference(Part, ABC):
    """This is the base of the ways to condition a GP on its rows: `Exact`, `Sparse` and `Local`.

    Attributes
    ----------
    uses_gradients : bool
        Whether it makes use of the `gradients` that `fit` is given.

    Examples
    --------
    >>> import hpsearch
    >>> isinstance(hpsearch.inference.Sparse(64), hpsearch.inference.Inference)
    True
    """

    uses_gradients = False

    def check_size(self, n_settings: int) -> None:
        """Refuse too many rows, before any memory is taken."""

    def observe(
        self, observations: Observations, setting: NDArray[np.intp], gradients: Array | None, ranges: Array
    ) -> Observations:
        """Return the points to condition on. `ranges` are those of the inputs, and 0 for a category."""
        return observations

    @abstractmethod
    def prepare(self, model: Model, observations: Observations, setup: Setup) -> Tuning:
        """Do what must precede the search, and refuse a model or an objective that cannot be served."""


class Conditioned(Predictive):
    """This is one GP at known values of its parameters, conditioned on its observations in some way."""

    def __init__(self, model: Model, values: Array, observations: Observations) -> None:
        self.model, self.values, self.observations = model, values, observations
        self.signal_variance = model.signal_variance(values)
        self.noise_variance = float(model.measurement_noise(values, observations)[0])

    @property
    def jitter(self) -> float:  # type: ignore[override]
        least, asked = self.model.jitter, self.model.asked_noise(self.values, self.observations).min()
        return float(least - asked) * self.signal_variance if asked < 0.999 * least else 0.0

    @property
    def params(self) -> dict[str, float]:
        return self.model.params_of(self.values)

    def noise_at(self, X: Array) -> Array:
        return self.model.measurement_noise(self.values, self.observations, X)

    def length_scales(self) -> dict[int, float]:
        return self.model.length_scales(self.values)

    def per_input_params(self, model: Model, names: list[str]) -> dict[str, float]:
        """Return its parameters, and the length scales that they imply for a `model` with one an input."""
        implied = {names[j]: scale for j, scale in self.length_scales().items()}
        return self.params | {p.name: implied[p.owner] for p in model.parameters if p.owner in implied}
