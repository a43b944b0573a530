"""This sampler does quasi-random search."""

from typing import Any

import numpy as np
from optuna import Study
from optuna.distributions import BaseDistribution
from optuna.trial import FrozenTrial
from scipy.stats import qmc

from hpsearch.search.samplers.cube import CubeSampler, from_unit

BITS = 30


class SobolSampler(CubeSampler):
    """Trial n takes point n of the Sobol sequence, and its j-th parameter takes coordinate j.

    The sequence is randomised by a digital shift. That keeps its balance and, unlike SciPy's scrambling,
    does not depend on the number of parameters, which is unknown during a study's first trial.
    """

    def __init__(self, seed: int | None = 0) -> None:
        super().__init__(seed)
        self._points = np.empty((0, 0))

    def sample_independent(
        self, study: Study, trial: FrozenTrial, param_name: str, param_distribution: BaseDistribution
    ) -> Any:
        row, column, points = trial.number, len(trial.params), self._points
        if row >= points.shape[0] or column >= points.shape[1]:
            points = self._points = self._sequence(
                max(row, 63).bit_length(), max(2 * column, points.shape[1], 8)
            )
        return from_unit(param_distribution, points[row, column])

    def _sequence(self, log2_points: int, n_columns: int) -> np.ndarray:
        digits = qmc.Sobol(n_columns, scramble=False, bits=BITS).random_base2(log2_points) * 2**BITS
        return (digits.astype(np.int64) ^ self.rng().integers(2**BITS, size=n_columns)) / 2**BITS
