"""What a model must beat to be worth having: the mean, and a linear model."""

import numpy as np
from sklearn.compose import make_column_transformer
from sklearn.linear_model import RidgeCV
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from hpsearch.comparison.scores import rmse
from hpsearch.models.training import Training

PENALTIES = np.logspace(-6, 4, 21)
MOST_CATEGORIES = 100


def baseline_errors(train: Training, test: Training) -> dict[str, float]:
    """The held-out RMSE of each baseline, by its name."""
    origin = train.y[0]  # measured from here, a constant target is predicted without rounding
    known, measured = train.y - origin, test.y - origin
    linear = _linear_model(train.columns.categorical).fit(train.X, known)
    return {"mean": rmse(measured, known.mean()), "linear model": rmse(measured, linear.predict(test.X))}


def _linear_model(categorical: np.ndarray) -> Pipeline:
    """Ridge with its penalty chosen by leave-one-out: plain least squares is a straw man on wide tables."""
    categories = OneHotEncoder(handle_unknown="ignore", max_categories=MOST_CATEGORIES, sparse_output=False)
    columns = make_column_transformer((StandardScaler(), ~categorical), (categories, categorical))
    return make_pipeline(columns, RidgeCV(alphas=PENALTIES))
