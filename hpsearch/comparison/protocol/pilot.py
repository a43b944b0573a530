"""Each split is prepared once for all methods: a pilot fit, and the baselines that they must beat."""

from dataclasses import dataclass

import numpy as np
from sklearn.compose import make_column_transformer
from sklearn.linear_model import RidgeCV
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from hpsearch.comparison.execution.task import Outcome
from hpsearch.comparison.protocol.dataset import Dataset
from hpsearch.errors import InputError
from hpsearch.estimators.regressor import GPRegressor
from hpsearch.fingerprint import fingerprint
from hpsearch.models.evaluate import rmse
from hpsearch.models.training import Training
from hpsearch.search.checkpoints import Checkpointer
from hpsearch.tables.splits import Rows

MAX_SETTINGS = 1000
MAX_INPUTS_WITH_ARD = 30
PENALTIES = np.logspace(-6, 4, 21)
MAX_CATEGORIES = 100


@dataclass(frozen=True)
class Pilot:
    """A pilot is a default GP that sees the training rows alone.

    The split's baselines are scored along the way.
    """

    repeat: int | None
    max_settings: int | None
    timeout: float | None
    target_transform: str | None
    outliers: str

    def __call__(self, data: Dataset, checkpointer: Checkpointer) -> Outcome:
        split = data.split(self.repeat, self.max_settings)
        screened = data.splits.sample(data.complete(split.train), MAX_SETTINGS)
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
            ard=data.table.X.shape[1] <= MAX_INPUTS_WITH_ARD,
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
        return "log" if has_logarithm and pilot.target_transform_ else None, rows[pilot.outliers_].tolist()


def baseline_errors(train: Training, test: Training) -> dict[str, float]:
    """Return the held-out RMSE of each baseline, by its name."""
    origin = train.y[0]  # measured from here, a constant target is predicted without rounding
    known, measured = train.y - origin, test.y - origin
    linear = _linear_model(train.columns.categorical).fit(train.X, known)
    return {"mean": rmse(measured, known.mean()), "linear model": rmse(measured, linear.predict(test.X))}


def _linear_model(categorical: np.ndarray) -> Pipeline:
    """Make a ridge regression with its penalty chosen by leave-one-out: plain least squares is a straw man
    on wide tables.
    """
    categories = OneHotEncoder(handle_unknown="ignore", max_categories=MAX_CATEGORIES, sparse_output=False)
    columns = make_column_transformer((StandardScaler(), ~categorical), (categories, categorical))
    return make_pipeline(columns, RidgeCV(alphas=PENALTIES))
