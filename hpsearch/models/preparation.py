"""The choices around a fit: whether to model the logarithm, and which rows to set aside."""

from collections.abc import Callable

import numpy as np

from hpsearch.models.fitted import Fitted, Learned
from hpsearch.models.outliers import without_outliers
from hpsearch.models.training import Training

Learn = Callable[[Training], Learned]

NATS_TO_PREFER_LOG = 2.0
RATIO_FOR_LOG = 1.5  # over a narrower range the logarithm is all but a straight line


def fit_prepared(learn: Learn, data: Training, transform: str | None, screen: bool) -> Fitted:
    """`screen`: whether to look for gross outliers."""

    def fit(logged: bool, outliers: list[int]) -> Fitted:
        rows = data.logged() if logged else data
        rows = rows.take(np.delete(np.arange(len(data.y)), outliers)) if outliers else rows
        return Fitted(data, learn(rows), logged, outliers)

    def screened(logged: bool) -> Fitted:
        first = fit(logged, [])
        return without_outliers(first, lambda outliers: fit(logged, outliers)) if screen else first

    plain = screened(transform == "log")
    if transform != "auto" or not data.y.max() > RATIO_FOR_LOG * data.y.min() > 0:
        return plain
    logged = screened(True)
    return logged if _advantage(logged, plain) > NATS_TO_PREFER_LOG else plain


def _advantage(challenger: Fitted, holder: Fitted) -> float:
    """In held-out log density, over the rows that both kept; the rows of one setting count once."""
    rows = np.intersect1d(challenger.kept, holder.kept)
    first, second = (fit.log_density(fit.data.y, *fit.left_out)[rows] for fit in (challenger, holder))
    points = holder.learned.point_of_row
    share = 1.0 if points is None else (points.max() + 1) / len(points)
    return float(np.nansum(first - second) * share)
