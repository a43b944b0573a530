"""The one way to fit on a split and score on the rest."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hpsearch.gp.forecast import Forecast
from hpsearch.gp.linalg.threads import threads_for
from hpsearch.gp.problem import Array
from hpsearch.models.accuracy import explained_share
from hpsearch.models.fit import fit
from hpsearch.models.result import FitResult
from hpsearch.models.spec import Spec
from hpsearch.models.training import Training
from hpsearch.search.options import SearchOptions
from hpsearch.tables.splits import Split

LEVEL = 0.95
SCORES = ("rmse", "mae", "nlpd", "coverage")


def evaluate(spec: Spec, data: Training, split: Split, options: SearchOptions) -> "HeldOutScores":
    """Fit a model that knows only the split's training rows, not even the ranges of the others."""
    return HeldOutScores(fit(spec, data.subset(split.train), options), data.take(split.test))


@dataclass(frozen=True)
class HeldOutScores:
    """These score a fit on the `test` rows, in the target's units. Only what is asked for is computed."""

    fit: FitResult
    test: Training

    @cached_property
    def rmse(self) -> float:
        return rmse(self.test.y, self._mean)

    @property
    def q2(self) -> float:
        return explained_share(self.test.y, self._mean) if np.isfinite(self._mean).all() else np.nan

    @cached_property
    def predictions(self) -> dict[str, Array]:
        """These are the columns measured, mean, std, lower and upper."""
        return {"measured": self.test.y, **self.fit.summarise(self.forecast, LEVEL)}

    @property
    def scores(self) -> dict[str, float]:
        measured, mean, _, lower, upper = self.predictions.values()
        return {
            "rmse": rmse(measured, mean),
            "mae": float(np.mean(np.abs(measured - mean))),
            "nlpd": -float(np.mean(self.fit.reported(self.forecast).log_density(measured))),
            "coverage": float(np.mean((lower <= measured) & (measured <= upper))),
        }

    @cached_property
    def _mean(self) -> Array:
        with threads_for(len(self.fit.data.y)):
            return self.fit.mean(self.test.X)

    @cached_property
    def forecast(self) -> Forecast:
        with threads_for(len(self.fit.data.y)):
            return self.fit.forecast(self.test.with_gaps)


def rmse(measured: Array, predicted: Array) -> float:
    return float(np.sqrt(np.mean(np.square(measured - predicted))))
