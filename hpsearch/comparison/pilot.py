"""What is decided once for each split and given to every method: the transform and the gross outliers."""

from dataclasses import dataclass

import numpy as np

from hpsearch.comparison.baselines import baseline_errors
from hpsearch.comparison.dataset import Dataset
from hpsearch.comparison.execution.task import Outcome
from hpsearch.data.splits import Rows
from hpsearch.errors import InputError
from hpsearch.fingerprint import fingerprint
from hpsearch.models.regressor import GPRegressor
from hpsearch.search.journal import Journal

MOST_SETTINGS = 1000
MOST_INPUTS_WITH_ARD = 30


@dataclass(frozen=True)
class Pilot:
    """A default GP that sees the training rows alone. The split's baselines are scored along the way."""

    repeat: int | None
    most_settings: int | None
    timeout: float | None
    target_transform: str | None
    outliers: str

    def __call__(self, data: Dataset, journal: Journal) -> Outcome:
        split = data.split(self.repeat, self.most_settings)
        screened = data.splits.sample(split.train, MOST_SETTINGS)
        transform, outliers = self._choose(data, screened)
        details = {
            "n_train": len(split.train),
            "n_test": len(split.test),
            "held_out": fingerprint(split.test),
            "screened": len(screened),
            "target_transform": transform,
            "outliers": outliers,
        }
        if len(split.test):
            kept = np.setdiff1d(split.train, outliers)
            details["baselines"] = baseline_errors(data.table.take(kept), data.table.take(split.test))
        return Outcome(details=details)

    def _choose(self, data: Dataset, rows: Rows) -> tuple[str | None, list[int]]:
        given = None if self.target_transform == "auto" else self.target_transform
        if self.target_transform != "auto" and self.outliers == "keep":
            return given, []
        pilot = GPRegressor(
            ard=data.table.X.shape[1] <= MOST_INPUTS_WITH_ARD,
            target_transform=self.target_transform,
            outliers=self.outliers,
            timeout=self.timeout and self.timeout / 2,  # it makes several searches
            random_state=data.seed_of(self.repeat),
        )
        try:
            pilot.fit(*data.take(rows))
        except InputError:  # the runs of this split will meet the same refusal, and report it
            return given, []
        # The pilot may have seen only a sample, and the final model learns from every row.
        has_logarithm = (data.table.y[data.split(self.repeat, None).train] > 0).all()
        return pilot.target_transform_ if has_logarithm else None, rows[pilot.outliers_].tolist()
