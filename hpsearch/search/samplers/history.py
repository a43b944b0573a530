"""This module turns a study's trials into points in the unit cube, for samplers that model them."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from optuna.distributions import BaseDistribution, CategoricalDistribution
from optuna.trial import FrozenTrial, TrialState

from hpsearch.gp.acquisition.choice import TriedPoints
from hpsearch.gp.acquisition.maximise import Region
from hpsearch.gp.problem import Array
from hpsearch.search.samplers.cube import SearchSpace, from_unit, to_unit
from hpsearch.search.samplers.reservations import Params, expected_params

PRUNED_QUANTILE = 0.9  # of the other losses: pruned trials are poor, but seldom the very worst


class Encoding:
    """An encoding maps between the parameters of one search space and the cube."""

    def __init__(self, space: SearchSpace) -> None:
        self.space = space
        categorical = np.array([isinstance(d, CategoricalDistribution) for d in space.values()])
        stepped = np.array([getattr(d, "step", None) is not None for d in space.values()])
        self.region = Region(self._snap, ~(categorical | stepped), categorical)

    def point(self, params: Params) -> list[float] | None:
        """Return the point in the cube, or None if a parameter is absent or lies outside the space."""
        if all(name in params and contains(d, params[name]) for name, d in self.space.items()):
            return [to_unit(d, params[name]) for name, d in self.space.items()]
        return None

    def params(self, point: Array) -> dict[str, Any]:
        return {
            name: from_unit(d, u) for (name, d), u in zip(self.space.items(), point.tolist(), strict=True)
        }

    def _snap(self, points: Array) -> Array:
        for j, d in enumerate(self.space.values()):
            if not self.region.continuous[j]:
                units, which = np.unique(points[:, j], return_inverse=True)
                points[:, j] = np.array([to_unit(d, from_unit(d, u)) for u in units.tolist()])[which]
        return points


def contains(distribution: BaseDistribution, value: Any) -> bool:
    try:
        return distribution._contains(distribution.to_internal_repr(value))
    except (TypeError, ValueError):
        return False


class History:
    """A history reads each finished trial once and keeps their order, so the evidence only grows."""

    def __init__(self, encoding: Encoding, sign: int) -> None:
        self.encoding, self.sign = encoding, sign
        self._seen: set[int] = set()
        self._points: list[list[float]] = []
        self._losses: list[float] = []

    def evidence(self, trials: Sequence[FrozenTrial]) -> TriedPoints:
        pending = []
        for trial in trials:
            if trial.number in self._seen:
                continue
            point = self.encoding.point(expected_params(trial))
            if trial.state.is_finished():
                self._seen.add(trial.number)
                if point is not None:
                    self._points.append(point)
                    self._losses.append(self._loss(trial))
            elif point is not None:
                pending.append(point)
        losses, d = np.array(self._losses), len(self.encoding.space)
        if (pruned := np.isnan(losses)).any() and not pruned.all():
            losses[pruned] = np.quantile(losses[~pruned], PRUNED_QUANTILE, method="higher")
        return TriedPoints(np.reshape(self._points, (-1, d)), losses, np.reshape(pending, (-1, d)))

    def _loss(self, trial: FrozenTrial) -> float:
        """Return the loss. A pruned trial's is NaN, because its last value compares with no other."""
        if trial.state == TrialState.PRUNED:
            return math.nan
        if trial.state == TrialState.FAIL or any(amount > 0 for amount in trial.constraints.values()):
            return math.inf
        return self.sign * trial.values[0]
