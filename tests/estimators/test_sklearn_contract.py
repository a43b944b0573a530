import pickle

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from hpsearch import AutoGPRegressor, FunctionalGPRegressor, GPRegressor, kernels, problems


@pytest.mark.filterwarnings("ignore::hpsearch.HpsearchWarning")
@parametrize_with_checks([AutoGPRegressor(), GPRegressor(), FunctionalGPRegressor()])
def test_estimator_checks(estimator, check):
    check(estimator)


def test_works_in_pipelines_and_searches():
    X, y = problems.example()
    assert cross_val_score(make_pipeline(StandardScaler(), GPRegressor()), X, y, cv=3).min() > 0.9
    grid = GridSearchCV(GPRegressor(), {"kernel": ["linear", kernels.RBF()]}, cv=3).fit(X, y)
    assert isinstance(grid.best_params_["kernel"], kernels.RBF)


def test_a_fitted_start_survives_clone_and_pickle():
    X, y = problems.example()
    first = GPRegressor().fit(X, y)
    second = clone(GPRegressor(start_from=first, sampler=None)).fit(X, y)
    np.testing.assert_allclose(pickle.loads(pickle.dumps(second)).predict(X), first.predict(X), rtol=1e-9)
