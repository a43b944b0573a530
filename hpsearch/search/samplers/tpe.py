"""This sampler is the tree-structured Parzen estimator."""

from typing import Any

import optuna
from optuna.trial import FrozenTrial

from hpsearch.search.samplers.uniform import RandomSampler


class TPESampler(optuna.samplers.TPESampler):
    """This is Optuna's TPE, seeded by each trial's number so that a resumed study repeats no point."""

    def __init__(self, seed: int | None = 0, **options: Any) -> None:
        super().__init__(**options)
        self._uniform = RandomSampler(seed)
        self._random_sampler = self._uniform  # type: ignore[assignment]

    def before_trial(self, study: optuna.Study, trial: FrozenTrial) -> None:
        self._rng.rng.seed(self._uniform.rng(trial.number).integers(2**32))
        super().before_trial(study, trial)
