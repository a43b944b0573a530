from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize

from hpsearch.models.auto import stack


def weights(errors, n_tuned=None, shares=None):
    fit = SimpleNamespace(n_settings=errors.shape[1])
    members = [SimpleNamespace(n_tuned=count, fit=fit) for count in n_tuned or [0] * len(errors)]
    return stack.stacking_weights(errors, members, np.ones(errors.shape[1]) if shares is None else shares)


def errors_of(seed, n_members=4, n_rows=60):
    rng = np.random.default_rng(seed)
    return rng.uniform(0.5, 2, (n_members, 1)) * (
        rng.normal(size=(n_members, n_rows)) + rng.normal(size=n_rows)
    )


@given(seed=st.integers(0, 1000))
def test_without_shrinkage_the_weights_have_the_least_error(seed):
    errors = errors_of(seed)
    sums_to_one = {"type": "eq", "fun": lambda w: w.sum() - 1}
    best = minimize(
        lambda w: np.mean((w @ errors) ** 2),
        np.full(4, 0.25),
        bounds=[(0, 1)] * 4,
        constraints=sums_to_one,
        tol=1e-12,
    )
    with pytest.MonkeyPatch.context() as patch:
        for name in ("SHRINKAGE_ROWS", "DAMPING", "SHARE_BY_ERROR", "MIN_WEIGHT"):
            patch.setattr(stack, name, 0.0, raising=False)
        np.testing.assert_allclose(weights(errors), best.x, atol=1e-4)


@given(seed=st.integers(0, 1000))
def test_the_weights_depend_on_neither_units_nor_order_nor_replicates(seed):
    errors = errors_of(seed)
    found = weights(errors)
    assert found.min() >= 0 and found.sum() == pytest.approx(1)
    np.testing.assert_allclose(weights(1e-9 * errors[::-1])[::-1], found, atol=1e-9)
    np.testing.assert_allclose(weights(errors.repeat(2, axis=1), shares=np.full(120, 0.5)), found, atol=1e-9)


def test_a_member_pays_for_its_tuning_and_a_perfect_one_takes_all():
    errors = errors_of(0, 1)
    less, more = weights(np.vstack([errors, errors]), [2, 30])
    assert less > more
    assert weights(np.vstack([errors, 0 * errors])).tolist() == [0, 1]
    assert weights(np.zeros((2, 9))) == pytest.approx(0.5)
