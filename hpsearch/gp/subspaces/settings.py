"""The settings of a subspace average, as a problem for any black-box sampler."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np

from hpsearch.gp.mixture import Mixture
from hpsearch.gp.objectives.base import SMALLEST_VARIANCE
from hpsearch.gp.problem import Array, Parameter, Problem
from hpsearch.gp.subspaces.average import Subspaces

LARGEST_SUBSET = 500
SMALLEST_SUBSET = 10
RANGE_OF_SIZES = 8


@dataclass(frozen=True)
class Settings:
    n_subsets: int
    n_dimensions: int
    projection: str
    eta: float

    @property
    def dimensions(self) -> list[int]:
        """Of each subset. They differ, or `eta` would have no effect."""
        return [
            math.ceil(count)
            for count in np.linspace(self.n_dimensions, self.n_dimensions / 2, self.n_subsets)
        ]


@dataclass(frozen=True)
class _Scored:
    value: float

    def derivatives(self) -> NoReturn:
        raise TypeError("Settings are whole numbers and choices, which have no gradient.")

    gradient = derivatives


class SettingsProblem(Problem):
    """The log of the mean squared leave-one-out error, over the settings that are not `given`.

    Parameters are positive numbers, so counts are rounded, and `pca_odds` of 1 or more mean PCA.
    """

    def __init__(self, subspaces: Subspaces, given: Mapping[str, Any]) -> None:
        n_rows, n_inputs = len(subspaces.observations), max(len(subspaces.numeric), 1)
        fewest = math.ceil(n_rows / LARGEST_SUBSET)
        most = max(min(RANGE_OF_SIZES * fewest, n_rows // SMALLEST_SUBSET), fewest)
        choices = {
            "n_subsets": Parameter("n_subsets", fewest, fewest, most),
            "n_dimensions": Parameter("n_dimensions", n_inputs, max(n_inputs // 8, 1), n_inputs),
            "projection": Parameter("pca_odds", 2.0, 0.25, 4.0),
            "eta": Parameter("eta", 5.0, 1.0, 12.0),
        }
        super().__init__([parameter for name, parameter in choices.items() if name not in given], n_rows)
        self.subspaces, self.given = subspaces, given
        self._starts = {parameter.name: parameter.start for parameter in choices.values()}
        self._scores: dict[Settings, float] = {}
        self._best: dict[Settings, Mixture] = {}

    def settings_at(self, theta: Array) -> Settings:
        params = self._starts | self.params_of(theta)
        found: dict[str, Any] = {
            "n_subsets": round(params["n_subsets"]),
            "n_dimensions": round(params["n_dimensions"]),
            "projection": "pca" if params["pca_odds"] >= 1 else "random",
            "eta": params["eta"],
        }
        return Settings(**{**found, **self.given})

    def average(self, settings: Settings) -> Mixture:
        if settings in self._best:
            return self._best[settings]
        return self.subspaces.average(settings.dimensions, settings.projection == "pca", settings.eta)

    def evaluate(self, theta: Array) -> _Scored:
        settings = self.settings_at(theta)
        if settings not in self._scores:
            average = self.average(settings)
            errors = (self.subspaces.observations.y - average.left_out()[0])[self.subspaces.table.scored]
            score = math.log(max(float(np.mean(errors**2)), SMALLEST_VARIANCE))
            if score < min(self._scores.values(), default=math.inf):
                self._best = {settings: average}
            self._scores[settings] = score
        return _Scored(self._scores[settings])
