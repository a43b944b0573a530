"""The contract that every kind of averaging keeps, and the mixture that it gives."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from hpsearch.gp.inference.base import Setup, Tuning
from hpsearch.gp.inputs import Inputs
from hpsearch.gp.kernels import Kernel, Stationary
from hpsearch.gp.model import Model
from hpsearch.gp.observations import Observations
from hpsearch.gp.part import Part
from hpsearch.gp.predictive import Predictive
from hpsearch.gp.problem import Array


class Averaging(Part, ABC):
    """Averaging chooses several exact GPs and their weights, in place of a single GP's inference."""

    @abstractmethod
    def prepare(
        self,
        shape: Stationary,
        model_of: Callable[[Kernel], Model],
        inputs: Inputs,
        observations: Observations,
        setup: Setup,
    ) -> Tuning:
        """Do what must precede the search. `model_of` binds a kernel, with the user's mean and noise."""

    def check_size(self, n_settings: int) -> None:
        """Refuse too many rows, before any memory is taken."""


class Mixture(Predictive):
    """The members' disagreement adds to their own variances (the law of total variance)."""

    def __init__(self, members: Sequence[Predictive], log_weights: Array) -> None:
        self.members = list(members)
        weights = np.exp(log_weights - log_weights.max())
        self.weights = weights / weights.sum()
        self.signal_variance = float(self.weights @ [member.signal_variance for member in members])
        self.noise_variance = float(self.weights @ [member.noise_variance for member in members])

    def mean(self, X: Array) -> Array:
        total = np.zeros(len(X))
        for weight, member in zip(self.weights, self.members, strict=True):
            total += weight * member.mean(X)
        return total

    def moments(self, X: Array) -> tuple[Array, Array]:
        return self._mixed(member.moments(X) for member in self.members)

    def noise_at(self, X: Array) -> Array:
        return self.weights @ np.array([member.noise_at(X) for member in self.members])

    def left_out(self) -> tuple[Array, Array]:
        return self._mixed(member.left_out() for member in self.members)

    def covariance(self, X: Array) -> Array:
        mean, total = self.mean(X), np.zeros((len(X), len(X)))
        for weight, member in zip(self.weights, self.members, strict=True):
            offset = member.mean(X) - mean
            total += weight * (member.covariance(X) + np.outer(offset, offset))
        return total

    def length_scales(self) -> dict[int, float]:
        """Return the length scales that give each input the mixture's mean squared slope."""
        steepness: dict[int, float] = {}
        for weight, member in zip(self.weights, self.members, strict=True):
            for j, scale in member.length_scales().items():
                steepness[j] = steepness.get(j, 0.0) + weight / scale**2
        return {j: float(total**-0.5) for j, total in steepness.items() if total}

    def _mixed(self, moments: Iterable[tuple[Array, Array]]) -> tuple[Array, Array]:
        means, variances = np.array(list(moments)).swapaxes(0, 1)
        mean = self.weights @ means
        return mean, self.weights @ (variances + (means - mean) ** 2)
