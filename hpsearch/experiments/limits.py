"""Acquisition for a target that cannot pass a limit, such as a yield of 100%."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtr

from hpsearch.gp.acquisition.rules import Acquisition, ConfidenceBound, ExpectedImprovement, Score, Stage
from hpsearch.gp.problem import Array
from hpsearch.models.result import FitResult

NEAR_LIMIT = 0.01  # of the targets' deviation


def within_range(rule: Acquisition, fit: FitResult, sign: int) -> Acquisition:
    """Return the rule, made to expect nothing beyond the good end of the target's range.

    `sign` turns the target into a loss. A rule of the user's own is left as it is.
    """
    limit = np.array([fit.target_range[sign < 0]])
    is_known = isinstance(rule, ExpectedImprovement | ConfidenceBound)
    if not (is_known and np.isfinite(limit).all() and fit.warp.admits(limit).all()):
        return rule
    return Limited(rule, sign * float(fit.warp.forward(limit)[0]), NEAR_LIMIT * float(fit.modelled.y.std()))


@dataclass(frozen=True)
class Limited(Acquisition):
    """No loss lies below `least`. The scores come without derivatives, which a batch does not use.

    Once the best is within `margin` of that, improvement becomes the chance of getting there too.
    """

    rule: Acquisition
    least: float
    margin: float

    def score(self, stage: Stage, rng: np.random.Generator) -> Score:
        whole = self.rule.score(replace(stage, best=max(stage.best, self.least + self.margin)), rng)
        beyond = ExpectedImprovement().score(replace(stage, best=self.least), rng)

        def limited(mean: Array, std: Array) -> tuple[Array, Array, Array]:
            value = whole(mean, std)[0]
            if isinstance(self.rule, ExpectedImprovement):
                value = value + np.log(-np.expm1(np.minimum(beyond(mean, std)[0] - value, -1e-12)))
            else:  # of the bounds that reach the limit, the likeliest to get there wins
                value = np.where(
                    value < -self.least, value, ndtr((self.least - mean) / std) * self.margin - self.least
                )
            return value, np.zeros_like(value), np.zeros_like(value)

        return limited
