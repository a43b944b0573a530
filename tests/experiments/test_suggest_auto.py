"""Suggestions from the automatic model: with gaps in the table, and with a target that has limits."""

import numpy as np
import pandas as pd
import pytest
from scipy import integrate, stats

from hpsearch import AutoGPRegressor, GPRegressor, InputError, problems, suggest
from hpsearch.experiments.limits import Limited
from hpsearch.gp.acquisition.rules import BY_NAME, Stage


@pytest.fixture(scope="module")
def blend():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.dirichlet([1, 1, 1], 40), columns=["a", "b", "c"])
    X["minutes"], X["gas"] = rng.integers(5, 60, 40), rng.choice(["air", "argon"], 40)
    y = 20 * X.a * X.b + np.log(X.minutes) + (X.gas == "argon")
    return X.mask(rng.random(X.shape) < 0.06), y


def test_the_default_is_the_automatic_model():
    X, y = problems.example(30)
    pd.testing.assert_frame_equal(suggest(X, y), suggest(X, model=AutoGPRegressor().fit(X, y)))


@pytest.mark.parametrize("sums", [None, [["a", "b", "c"]]])
def test_gaps_hide_no_sum_whole_number_or_category(blend, sums):
    plan = suggest(*blend, n=4, sums=sums)
    np.testing.assert_allclose(plan[["a", "b", "c"]].sum(axis=1), 1)
    assert plan["minutes"].dtype.kind == "i" and plan["gas"].isin(["air", "argon"]).all()
    assert plan.notna().all(axis=None)


def test_a_candidate_may_have_a_gap_but_not_be_blank(blend):
    pool = pd.DataFrame(
        {"a": [None, 0.5, 0.0], "b": [None, 0.5, 0.1], "c": [None, None, 0.9], "minutes": [None, 50, 6]}
    ).assign(gas=[None, "argon", "air"])
    assert list(suggest(*blend, candidates=pool, n=2).index) == [1, 2]
    with pytest.raises(InputError, match="no value for any input"):
        suggest(*blend, candidates=pool[:1])
    with pytest.raises(InputError, match="cannot be its bounds"):
        suggest(*blend, bounds={"minutes": (np.nan, 20)})


@pytest.mark.parametrize("acquisition", ["ei", "gp-ucb"])
@pytest.mark.parametrize("sign", [1, -1])
def test_at_a_pile_the_suggestions_stay_on_it_and_say_so(acquisition, sign):
    def response(X):
        return np.minimum(150 - 400 * ((X - 0.5) ** 2).sum(axis=1), 100)

    X = pd.DataFrame(np.random.default_rng(0).random((40, 2)), columns=["a", "b"])
    plan = suggest(X, sign * response(X), "maximize" if sign > 0 else "minimize", acquisition=acquisition)
    assert (response(plan[["a", "b"]]) > 97).all()
    assert (sign * plan[["y_mean", "y_lower", "y_upper"]] <= 100).all(axis=None)
    assert f"already reached its limit of {100 * sign}" in " ".join(plan.attrs["notes"])


@pytest.mark.parametrize("direction", ["maximize", "minimize"])
def test_a_range_holds_under_a_warp(direction):
    X, y = problems.example(30)
    plan = suggest(X, y, direction, model=GPRegressor(target_transform="log", target_range=(0, 80)))
    assert plan["yield_lower"].min() >= 0 and plan["yield_upper"].max() <= 80


@pytest.mark.parametrize(("mean", "std"), [(1.0, 0.3), (3.0, 5.0), (-1.0, 1.0)])
def test_improvement_is_counted_only_up_to_the_limit(mean, std):
    score = Limited(BY_NAME["ei"], least=0.0, margin=0.01).score(Stage(1, 1, best=0.8), None)
    expected = integrate.quad(stats.norm(mean, std).cdf, 0.0, 0.8)[0]
    assert np.exp(score(np.array([mean]), np.array([std]))[0]) == pytest.approx(expected)
