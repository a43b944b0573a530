"""This module maps Optuna's distributions to the unit interval, for samplers that work in the unit cube."""

import math
import secrets
from typing import Any
from zlib import crc32

import numpy as np
from optuna import Study
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution
from optuna.samplers import BaseSampler
from optuna.trial import FrozenTrial

from hpsearch.search.options import check_budget
from hpsearch.search.samplers.copying import CopyableLock
from hpsearch.search.samplers.reservations import all_trials

SearchSpace = dict[str, BaseDistribution]


def from_unit(distribution: BaseDistribution, unit: float) -> Any:
    """Return the value a fraction `unit` of the way through `distribution`, which always contains it."""
    if isinstance(distribution, CategoricalDistribution):
        return distribution.choices[min(int(unit * len(distribution.choices)), len(distribution.choices) - 1)]
    assert isinstance(distribution, FloatDistribution | IntDistribution)
    low, high = _bounds(distribution)
    value = low + float(unit) * (high - low)
    if distribution.log:
        value = math.exp(value)
    if distribution.step is not None:
        value = distribution.low + round((value - distribution.low) / distribution.step) * distribution.step
    return min(max(value, distribution.low), distribution.high)


def to_unit(distribution: BaseDistribution, value: Any) -> float:
    """Invert `from_unit`. A discrete value maps to the middle of its share of the interval."""
    if isinstance(distribution, CategoricalDistribution):
        return (distribution.to_internal_repr(value) + 0.5) / len(distribution.choices)
    assert isinstance(distribution, FloatDistribution | IntDistribution)
    low, high = _bounds(distribution)
    return ((math.log(value) if distribution.log else value) - low) / (high - low) if high > low else 0.5


def n_values(distribution: BaseDistribution) -> float:
    """Count a distribution's values. A continuous range has infinitely many."""
    if isinstance(distribution, CategoricalDistribution):
        return len(distribution.choices)
    assert isinstance(distribution, FloatDistribution | IntDistribution)
    if distribution.step is None:
        return 1 if distribution.single() else math.inf
    return round((distribution.high - distribution.low) / distribution.step) + 1


def _bounds(distribution: FloatDistribution | IntDistribution) -> tuple[float, float]:
    margin = (distribution.step or 0) / 2  # gives the first and last steps a full share
    low, high = distribution.low - margin, distribution.high + margin
    return (math.log(low), math.log(high)) if distribution.log else (low, high)


class CubeSampler(BaseSampler):
    """This base class draws uniformly whatever a subclass does not propose.

    Randomness comes from the seed and the trial's number, so a resumed study repeats no point.
    """

    def __init__(self, seed: int | None = 0) -> None:
        check_budget(seed=seed)
        self.seed = secrets.randbits(32) if seed is None else int(seed)
        self._lock = CopyableLock()  # The threads of `study.optimize` share one sampler.
        self._study_identity: object = None
        self._reset()

    def _reset(self) -> None:
        """Set up whatever a subclass remembers of one study."""

    def _attach(self, study: Study) -> list[FrozenTrial]:
        """Return the study's trials, having forgotten any other study that the sampler has served."""
        trials = all_trials(study)
        identity = study.study_name, study._study_id, [trial.datetime_start for trial in trials[:1]]
        if identity != self._study_identity:
            self._study_identity = identity
            self._reset()
        return trials

    def rng(self, *keys: int) -> np.random.Generator:
        """Return the generator that belongs to `keys`, such as a trial's number."""
        return np.random.default_rng([self.seed, *keys])

    def infer_relative_search_space(self, study: Study, trial: FrozenTrial) -> SearchSpace:
        return {}

    def sample_relative(self, study: Study, trial: FrozenTrial, search_space: SearchSpace) -> dict[str, Any]:
        return {}

    def sample_independent(
        self, study: Study, trial: FrozenTrial, param_name: str, param_distribution: BaseDistribution
    ) -> Any:
        return from_unit(param_distribution, self.rng(trial.number, crc32(param_name.encode())).random())
