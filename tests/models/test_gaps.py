import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.impute import KNNImputer, SimpleImputer

from hpsearch.models.columns import UNSEEN
from hpsearch.models.gaps import fill_gaps


def table():
    rng = np.random.default_rng(0)
    a, b, unrelated = rng.uniform(-1, 1, (3, 600))
    X = np.column_stack([a, b, a - b, np.cos(3 * a), unrelated]) + rng.normal(0, 0.02, (600, 5))
    return X, np.where(rng.random(X.shape) < 0.08, np.nan, X)


def test_the_guesses_beat_scikit_learns_and_know_their_own_error():
    X, gappy = table()
    filled, variances = fill_gaps(gappy, gappy, np.zeros(5, bool))
    errors = ((filled - X) ** 2).sum(axis=0)
    of_knn, of_mean = (
        ((other.fit_transform(gappy) - X) ** 2).sum(axis=0) for other in (KNNImputer(), SimpleImputer())
    )
    assert errors.sum() < of_knn.sum()
    assert (errors[:4] < 0.5 * of_mean[:4]).all() and errors[4] < 1.1 * of_mean[4]
    assert 0.5 < errors.sum() / variances.sum() < 2
    assert variances[:, 4].max() == pytest.approx(X[:, 4].var(), rel=0.15)


@given(seed=st.integers(0, 1000), n=st.integers(2, 12), d=st.integers(1, 4), share=st.floats(0.1, 0.9))
def test_only_gaps_change_and_each_stays_within_its_column_in_any_units(seed, n, d, share):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, d))
    X[1:][rng.random((n - 1, d)) < share] = np.nan
    filled, variances = fill_gaps(X, X, np.zeros(d, bool))
    known = ~np.isnan(X)
    assert (filled[known] == X[known]).all() and not variances[known].any() and (variances >= 0).all()
    assert ((np.nanmin(X, axis=0) <= filled) & (filled <= np.nanmax(X, axis=0))).all()
    np.testing.assert_allclose(fill_gaps(X * 2.0**30, X * 2.0**30, np.zeros(d, bool))[0], filled * 2.0**30)


def test_a_missing_category_is_like_no_other():
    X = np.array([[0, 1.0], [1, 2.0], [np.nan, 3.0]])
    assert fill_gaps(X, X, np.array([True, False]))[0][2, 0] == UNSEEN
