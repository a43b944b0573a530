"""Gross outliers, such as a slipped decimal."""

from collections.abc import Callable

from hpsearch.models.fitted import Fitted


def without_outliers(fit: Fitted, refit: Callable[[list[int]], Fitted]) -> Fitted:
    return fit
