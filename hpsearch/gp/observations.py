"""Rows as the core sees them: distinct settings, their mean targets, and the noise on each mean."""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from hpsearch.gp.problem import Array

# The scatter of a few repeated settings says little about the rest. It is trusted in full once this
# share of the settings is repeated, and in proportion below; the learned noise makes up the difference.
REPEATED_SHARE_TRUSTED = 0.25


@dataclass(frozen=True)
class Observations:
    X: Array
    y: Array
    noise: Array
    """This is the variance of each `y` that is not left to the search."""
    repeat_variance: float = 0.0
    """A new measurement adds this to the learned noise: the fixed noise, or the scatter of replicates."""
    replicate_loss: float = 0.0
    """This is minus the log density of the rows about their means, where their noise is known."""
    stretch: float = 1.0
    """`noise` was multiplied by this, when an objective calibrated the whole covariance."""
    counts: Array | None = None
    """Each setting has this many measurements. None unless the scatter of replicates was pooled."""
    scatter: Array | None = None
    """This is the sum of squares within each setting, over the pooled variance."""

    def __len__(self) -> int:
        return len(self.y)

    @property
    def pooled_noise(self) -> Array:
        """This is the part of `noise` that the scatter of replicates accounts for."""
        if self.counts is None:
            return np.zeros(len(self))
        return np.minimum(self.stretch * self.repeat_variance / self.counts, self.noise)

    def take(self, rows: NDArray[np.intp]) -> "Observations":
        counts, scatter = (None if part is None else part[rows] for part in (self.counts, self.scatter))
        X, y, noise = self.X[rows], self.y[rows], self.noise[rows]
        return Observations(X, y, noise, self.repeat_variance, 0.0, self.stretch, counts, scatter)

    def stretched(self, factor: float) -> "Observations":
        if not self.noise.any():
            return self
        return replace(self, noise=self.noise * factor, stretch=self.stretch * factor)

    def followed_by(self, other: "Observations") -> "Observations":
        """The `other` settings count as single measurements, since the pooled variance is not revised."""
        return Observations(
            np.vstack([self.X, other.X]),
            np.concatenate([self.y, other.y]),
            np.concatenate([self.noise, other.noise]),
            self.repeat_variance,
            self.replicate_loss + other.replicate_loss,
            self.stretch,
            None if self.counts is None else np.append(self.counts, np.ones(len(other))),
            None if self.scatter is None else np.append(self.scatter, np.zeros(len(other))),
        )


def settings_of(X: Array) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Return one row for each distinct setting, and each row's setting.

    Settings are sorted, so that nothing downstream depends on the order of the rows.
    """
    order = np.argsort(X[:, 0], kind="stable")
    repeats = np.concatenate([[False], np.diff(X[order, 0]) == 0, [False]])
    tied = repeats[:-1] | repeats[1:]  # only these need the other columns, at one sort for each
    order[tied] = order[tied][np.lexsort(X[order[tied]].T[::-1])]
    ordered = X[order]
    is_new = np.concatenate([[True], (ordered[1:] != ordered[:-1]).any(axis=1)])
    setting = np.empty(len(X), dtype=np.intp)
    setting[order] = is_new.cumsum() - 1
    return order[is_new], setting


def observe(
    X: Array, y: Array, noise_variance: Array | None = None, fixed_noise: float | None = None
) -> tuple[Observations, NDArray[np.intp]]:
    """Collapse replicates; also return each row's setting.

    `noise_variance` is the error variance of each row. `fixed_noise` is that of all, or None if learned.
    """
    first, setting = settings_of(X)
    variances = np.full(len(y), fixed_noise or 0.0) + (0.0 if noise_variance is None else noise_variance)
    if len(first) == len(y):
        return Observations(X[first], y[first], variances[first], fixed_noise or 0.0), setting
    weights = np.ones(len(y))
    repeat_variance = fixed_noise or 0.0
    if fixed_noise is None:
        weights, repeat_variance = _pool(y, first, setting, variances)
        variances = variances + repeat_variance
    exact = np.bincount(setting, variances == 0) > 0  # a row without error settles its setting
    precisions = weights * np.where(exact[setting], variances == 0, 1 / np.where(variances, variances, 1))
    totals = np.bincount(setting, precisions)
    means = y[first] + np.bincount(setting, precisions * (y - y[first][setting])) / totals
    loss = 0.0
    if fixed_noise is not None and not exact.any():
        loss = float(
            (precisions * (y - means[setting]) ** 2 - np.log(precisions)).sum() + np.log(totals).sum()
        )
        loss = (loss + (len(y) - len(first)) * math.log(2 * math.pi)) / 2
    observations = Observations(X[first], means, np.where(exact, 0.0, 1 / totals), repeat_variance, loss)
    if fixed_noise is None and noise_variance is None and repeat_variance:
        counts, squares = (
            np.bincount(setting, weights),
            np.bincount(setting, weights * (y - means[setting]) ** 2),
        )
        observations = replace(
            observations, counts=counts.astype(float), scatter=squares * (counts - 1).sum() / squares.sum()
        )
    return observations, setting


def _pool(
    y: Array, first: NDArray[np.intp], setting: NDArray[np.intp], noise_variance: Array
) -> tuple[Array, float]:
    """Return each row's weight, and the variance within settings beyond the `noise_variance`.

    Rows that agree in every input and in the target are copies of one measurement, not replicates.
    """
    original, copies = settings_of(np.column_stack([setting, y]))
    weights = 1 / np.bincount(copies)[copies]
    counts = np.bincount(setting[original])
    freedom = len(original) - len(first)
    if not freedom:
        return weights, 0.0
    deviations = y - (np.bincount(setting, weights * y) / counts)[setting]
    expected = (weights * noise_variance * (1 - 1 / counts[setting])).sum()
    excess = max((weights * deviations**2).sum() - expected, 0.0) / freedom
    return weights, float(excess * min(1.0, np.mean(counts > 1) / REPEATED_SHARE_TRUSTED))


def sample_of(n_rows: int, limit: int, seed: int = 0) -> NDArray[np.intp]:
    """Return row numbers in order: all of them, or `limit` at random."""
    if n_rows <= limit:
        return np.arange(n_rows)
    return np.sort(np.random.default_rng(seed).choice(n_rows, limit, replace=False))
