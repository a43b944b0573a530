"""How much less a row counts for having a guess in one of its cells."""

from dataclasses import replace

import numpy as np

from hpsearch.models.auto.stack import StackedFit
from hpsearch.models.gaps import fill_gaps
from hpsearch.models.result import FitResult
from hpsearch.models.training import Training


def with_gap_noise(data: Training, fitted: FitResult) -> Training:
    """A row with a filled cell is as much less certain as that cell's error would move the prediction."""
    if data.gaps is None:
        return data
    extra = fitted.variance_from(fill_gaps(data.with_gaps, data.with_gaps, data.columns.categorical)[1])
    return replace(data, noise_variance=extra + (0.0 if data.noise_variance is None else data.noise_variance))


def keeping_gap_noise(data: Training, old: StackedFit) -> Training:
    """Rows that the model had already count for as much as they did."""
    noisy = with_gap_noise(data, old)
    if data.gaps is None or old.data.gaps is None:
        return noisy

    def keys(rows: Training) -> list[bytes]:
        given = np.zeros(len(rows.y)) if rows.noise_variance is None else rows.noise_variance
        return [row.tobytes() for row in np.column_stack([np.nan_to_num(rows.with_gaps, nan=np.inf), given])]

    before: dict[bytes, float] = {}
    for member in old.gp.members:
        if (variances := member.fit.data.noise_variance) is not None:
            before.update(zip(keys(old.data.take(member.rows)), variances, strict=True))
    assert noisy.noise_variance is not None
    pairs = zip(keys(data), noisy.noise_variance, strict=True)
    return replace(data, noise_variance=np.array([before.get(key, variance) for key, variance in pairs]))
