"""Filling a batch, from a box or from a list of candidates."""

from functools import partial

import numpy as np

from hpsearch.experiments.box import Box
from hpsearch.gp.acquisition.batch import Batch, Value
from hpsearch.gp.acquisition.rules import Acquisition
from hpsearch.gp.problem import Array

SAME_SETTING = 1e-10
# How far apart a batch keeps, as a share of some input's range. Each gives way when it leaves no room.
SPACINGS = (0.05, 0.01, 0.001, SAME_SETTING)
SHORTLIST = 4000


def from_box(batch: Batch, box: Box, n: int, rule: Acquisition, rng: np.random.Generator) -> Array:
    """Return up to `n` experiments, encoded."""
    for spacing in SPACINGS:
        while len(batch.chosen) < n:
            found = box.best(partial(_where_new, batch, spacing, batch.value(rule, rng)), batch.leaders, rng)
            if not len(found):
                break
            batch.add(found[0])
    return batch.chosen


def _where_new(batch: Batch, spacing: float, value: Value, X: Array) -> Array:
    """A hair's breadth from a measured setting is a repeat too, so a fifth of the spacing is kept there."""
    near_measured = np.isfinite(batch.from_measured(X, reach=spacing / 5))
    return np.where(near_measured | (batch.from_chosen(X) < spacing), -np.inf, value(X))


def from_candidates(batch: Batch, X: Array, n: int, rule: Acquisition, rng: np.random.Generator) -> list[int]:
    """Return the positions of up to `n` rows of `X`."""
    left, chosen = np.flatnonzero(~batch.repeats(X)), list[int]()
    while len(left) and len(chosen) < n:
        values = batch.value(rule, rng, len(X))(X[left])
        left = left[np.argsort(-values, kind="stable")[:SHORTLIST]]
        apart = batch.from_chosen(X[left])
        spacing = next(spacing for spacing in SPACINGS if apart.max() >= spacing)
        chosen.append(int(left[np.argmax(apart >= spacing)]))
        batch.add(X[chosen[-1]])
        left = left[batch.from_chosen(X[left]) >= SAME_SETTING]
    return chosen
