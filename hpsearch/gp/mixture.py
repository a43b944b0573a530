"""A weighted average of GPs, with the variance of the mixture."""

from collections.abc import Iterable, Sequence

import numpy as np

from hpsearch.gp.predictive import Predictive
from hpsearch.gp.problem import Array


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

    def left_out(self) -> tuple[Array, Array]:
        return self._mixed(member.left_out() for member in self.members)

    def covariance(self, X: Array) -> Array:
        mean, total = self.mean(X), np.zeros((len(X), len(X)))
        for weight, member in zip(self.weights, self.members, strict=True):
            offset = member.mean(X) - mean
            total += weight * (member.covariance(X) + np.outer(offset, offset))
        return total

    def length_scales(self) -> dict[int, float]:
        """Those that give each input the mixture's mean squared slope."""
        steepness: dict[int, float] = {}
        for weight, member in zip(self.weights, self.members, strict=True):
            for j, scale in member.length_scales().items():
                steepness[j] = steepness.get(j, 0.0) + weight / scale**2
        return {j: float(total**-0.5) for j, total in steepness.items() if total}

    def _mixed(self, moments: Iterable[tuple[Array, Array]]) -> tuple[Array, Array]:
        means, variances = np.array(list(moments)).swapaxes(0, 1)
        mean = self.weights @ means
        return mean, self.weights @ (variances + (means - mean) ** 2)
