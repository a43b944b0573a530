"""The distribution of the target at some points, in its own units."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from hpsearch.gp.parameters import Array
from hpsearch.gp.warps.base import NODES, WEIGHTS, Warp

SCORES = np.linspace(-8.0, 8.0, 33)
SURE_SHARE = 0.25  # of the training targets' deviation: a GP that is less sure than that may not leave them
SURE_REACH = 6.0
MAX_ALLOWANCES = 1e4  # however sure it is, a warp may carry a GP only so far
TINY = np.finfo(float).tiny


@dataclass(frozen=True)
class Component:
    """One GP's normal distribution on its modelled scale, with the warp that leads back."""

    warp: Warp
    mean: Array
    std: Array
    total_variance: Array
    """This is a new measurement's, by which the mean under a warp lies off the median."""
    floor: Array
    ceiling: Array
    weight: float = 1.0

    @classmethod
    def of(
        cls, warp: Warp, mean: Array, variance: Array, lacking: Array | float, seen: Array, beyond: Array
    ) -> "Component":
        """Take the moments, the noise that they lack, the targets, and how far outside each point is.

        Between the rows a GP can swing far wider than anything measured, and a warp blows that up. So it is
        held within the measured range of the targets to either side, unless it is sure. That allowance
        grows with the distance `beyond` the inputs' ranges, in the target's own units.
        """
        z, std = warp.forward(seen), np.sqrt(variance)
        margin = margin_of(seen)
        allowance = margin + 3 * beyond * np.ptp(seen)
        low, high = _edges(warp, seen, allowance)
        trust = np.exp(-variance / max(SURE_SHARE**2 * z.var(), TINY)) if margin else np.ones(len(mean))
        floor = low - trust * (low - mean + SURE_REACH * std).clip(0.0)
        ceiling = high + trust * (mean + SURE_REACH * std - high).clip(0.0)
        if margin and not warp.is_identity:
            lowest, highest = _edges(warp, seen, MAX_ALLOWANCES * allowance)
            floor, ceiling = np.maximum(floor, lowest), np.minimum(ceiling, highest)
        # Far from the data a log-normal's mean is set by values no one could measure, and explodes.
        return cls(warp, mean, std, np.minimum(variance + lacking, z.var()), floor, ceiling)

    def at(self, scores: Array, *, believable: bool = True) -> Array:
        if not believable:
            return self.warp.inverse(self.mean[:, None] + self.std[:, None] * scores)
        z = self.mean.clip(self.floor, self.ceiling)[:, None] + self.std[:, None] * scores
        return self.warp.inverse(z.clip(self.floor[:, None], self.ceiling[:, None]))

    @cached_property
    def expectation(self) -> Array:
        expected = self.warp.expectation(self.mean.clip(self.floor, self.ceiling), self.total_variance)
        return np.minimum(expected, self.warp.inverse(self.ceiling))

    @property
    def deviation(self) -> Array:
        found = self.warp.deviation(self.mean.clip(self.floor, self.ceiling), self.std**2, self.expectation)
        return found if self.warp.is_identity else np.minimum(found, np.ptp(self.at(SCORES[[0, -1]]), axis=1))


def margin_of(seen: Array) -> float:
    """Return how far beyond these targets a prediction among their rows is believable."""
    return float(np.ptp(seen) * (1 + 10 / len(seen)))


def _edges(warp: Warp, seen: Array, allowance: Array) -> tuple[Array, Array]:
    """Return the ends of the targets' range, so much widened, on the modelled scale."""

    def image(edge: Array, otherwise: float) -> Array:
        admitted = warp.admits(edge)
        return np.where(admitted, warp.forward(np.where(admitted, edge, seen[0])), otherwise)

    return image(seen.min() - allowance, -np.inf), image(seen.max() + allowance, np.inf)


@dataclass(frozen=True)
class Forecast:
    """The weighted average of the components' quantiles at the rows of `X`, kept from `low` to `high`."""

    X: Array
    components: tuple[Component, ...]
    low: float = -np.inf
    high: float = np.inf

    def at(self, scores: Array) -> Array:
        """Return the values at these standard normal scores, which are shared or given for each row."""
        return np.clip(sum(one.weight * one.at(scores) for one in self.components), self.low, self.high)

    @cached_property
    def mean(self) -> Array:
        return np.clip(
            sum(one.weight * self.expectation_of(one) for one in self.components), self.low, self.high
        )

    @cached_property
    def std(self) -> Array:
        if len(self.components) == 1 and not self.is_bounded:
            return self.components[0].deviation
        values = self.at(NODES)
        return np.sqrt((values - (values @ WEIGHTS)[:, None]) ** 2 @ WEIGHTS)

    @cached_property
    def width(self) -> Array:
        """This is half the distance between the scores -1 and 1, whatever the limits."""
        return np.ptp(self._unbounded(np.array([-1.0, 1.0])), axis=1) / 2 + TINY

    @property
    def is_bounded(self) -> bool:
        return self.low > -np.inf or self.high < np.inf

    def expectation_of(self, component: Component) -> Array:
        if not self.is_bounded:
            return component.expectation
        values = replace(component, std=np.sqrt(component.total_variance)).at(NODES)
        return values.clip(self.low, self.high) @ WEIGHTS

    def widened(self, factor: Array) -> "Forecast":
        """Return the forecast with the same mean, whose components are this many times as wide."""
        return replace(self, components=tuple(replace(one, std=one.std * factor) for one in self.components))

    def scores(self, y: Array) -> tuple[Array, Array]:
        """Return the standard normal score of each measurement, and the log of its slope there."""
        if len(self.components) == 1:
            (only,) = self.components
            possible, std = only.warp.admits(y), only.std.clip(TINY**0.5)
            y = np.where(possible, y, only.warp.inverse(only.mean))
            z = ((only.warp.forward(y) - only.mean) / std).clip(-1e100, 1e100)
            return np.where(possible, z, -np.inf), np.log(only.warp.slope(y)) - np.log(std)
        values, rows = self._unbounded(SCORES), np.arange(len(y))
        below = ((values < y[:, None]).sum(axis=1) - 1).clip(0, len(SCORES) - 2)
        slope = (SCORES[1] - SCORES[0]) / (values[rows, below + 1] - values[rows, below]).clip(TINY**0.5)
        return (SCORES[below] + (y - values[rows, below]) * slope).clip(-1e100, 1e100), np.log(slope)

    def log_density(self, y: Array) -> Array:
        """Return that of the measurements `y`. At a limit it is as if there were none."""
        z, log_slope = self.scores(y)
        return log_slope - (z**2 + np.log(2 * np.pi)) / 2

    def _unbounded(self, scores: Array) -> Array:
        return np.sum([one.weight * one.at(scores, believable=False) for one in self.components], axis=0)
