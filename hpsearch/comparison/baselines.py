"""What a model must beat to be worth having: the mean, and a linear model."""

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.linear_model import RidgeCV
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from hpsearch.comparison.scores import rmse
from hpsearch.data.splits import Split

PENALTIES = np.logspace(-6, 4, 21)
MOST_CATEGORIES = 100


def baseline_errors(X: pd.DataFrame, y: pd.Series, split: Split) -> dict[str, float]:
    """The held-out RMSE of each baseline, by its name."""
    times = X.select_dtypes(["datetime", "datetimetz", "timedelta"]).columns
    inputs = X.astype(dict.fromkeys(times, "int64")).set_axis(range(X.shape[1]), axis="columns")
    known, measured = y.to_numpy()[split.train], y.to_numpy()[split.test]
    linear = _linear_model(inputs).fit(inputs.iloc[split.train], known)
    return {
        "mean": rmse(measured, known.mean()),
        "linear model": rmse(measured, linear.predict(inputs.iloc[split.test])),
    }


def _linear_model(inputs: pd.DataFrame) -> Pipeline:
    """Ridge with its penalty chosen by leave-one-out: plain least squares is a straw man on wide tables."""
    numbers = list(inputs.select_dtypes(["number", "bool"]).columns)
    categories = OneHotEncoder(handle_unknown="ignore", max_categories=MOST_CATEGORIES, sparse_output=False)
    columns = make_column_transformer((StandardScaler(), numbers), remainder=categories)
    return make_pipeline(columns, RidgeCV(alphas=PENALTIES))
