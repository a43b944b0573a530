"""The automatic model's kernels, maps and warp, against brute force and finite differences."""

from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.gaussian_process.kernels import Matern
from sklearn.preprocessing import OneHotEncoder

from hpsearch import kernels
from hpsearch.gp.inputs import Inputs
from hpsearch.gp.kernels.warped import WarpedInputs
from hpsearch.gp.linalg import gram
from hpsearch.gp.linalg.gram import Gram, covariance
from hpsearch.gp.maps.fixed import Indicators, MapChain, Rotation, ShiftedLogs, Subset
from hpsearch.gp.scales import evening_bends, shifted_log
from hpsearch.gp.warps.shifted_log import ShiftedLog

RNG = np.random.default_rng(0)
X = np.column_stack(
    [10 ** RNG.uniform(-2, 1, 40), RNG.uniform(5, 50, 40), RNG.integers(2, size=40), RNG.integers(3, size=40)]
)
NAMES, IS_TEXT = ["dose", "time", "switch", "site"], np.array([False, False, False, True])
INPUTS = Inputs.of(X, RNG.normal(size=40), NAMES, IS_TEXT)
RANGES = np.array([X.min(axis=0), X.max(axis=0)])
BENDS = st.floats(-8, 8).filter(lambda bend: abs(bend) > 0.01)


def bound(kernel, **given):
    kernel = kernel.bind(INPUTS)
    jolts = np.random.default_rng(1).normal(0, 0.5, len(kernel.parameters))
    values = [
        given.get(p.name, p.start * np.exp(jolt)) for p, jolt in zip(kernel.parameters, jolts, strict=True)
    ]
    return kernel, np.array(values), dict(zip((p.name for p in kernel.parameters), values, strict=True))


def test_anova_is_the_sum_over_every_set_of_inputs():
    kernel, values, named = bound(kernels.ANOVA())
    scales = [named["length_scale[dose]"], named["length_scale[time]"], X[:, 2].std()]
    own = [*(Matern(scale, nu=2.5)(X[:, [j]]) for j, scale in enumerate(scales)), X[:, [3]] == X[:, 3]]
    terms = [named[f"weight[{name}]"] * k for name, k in zip(NAMES, own, strict=True)]
    total = sum(np.prod(some, axis=0) for size in range(1, 5) for some in combinations(terms, size))
    np.testing.assert_allclose(covariance(kernel, values, X), total, rtol=1e-8)
    np.testing.assert_allclose(kernel.diagonal(values, X), total.diagonal())


def test_anovas_length_scales_give_its_curvature_at_zero():
    kernel, values, _ = bound(kernels.ANOVA(kernels.RBF()))
    for j in (0, 1):
        step = 1e-3 * kernel.length_scales(values)[j]
        near = covariance(kernel, values, np.array([X[0], X[0] + step * np.eye(4)[j]]))
        assert 1 - near[0, 1] / near[0, 0] == pytest.approx(1e-6 / 2, rel=1e-3)


def test_warped_inputs_are_a_matern_of_the_logarithm():
    (low, high), bends = RANGES[:, 0], {"bend[dose]": np.log(RANGES[1, 0] / RANGES[0, 0]), "bend[time]": 0.0}
    kernel, values, _ = bound(WarpedInputs(kernels.Matern52(), RANGES), **bends)
    logged = np.column_stack([np.log(X[:, 0]) / np.log(high / low) * (high - low), X[:, 1:3]])
    np.testing.assert_allclose(covariance(kernel, values, X), Matern(values[:3], nu=2.5)(logged), atol=1e-4)
    np.testing.assert_allclose(
        ShiftedLogs(RANGES, kernel.bends(values)).transform(X)[:, 0] - logged[:, 0],
        low - logged[X[:, 0].argmin(), 0],
    )


@pytest.mark.parametrize(
    "kernel",
    [
        kernels.ANOVA(),
        kernels.ANOVA(ard=False),
        kernels.ANOVA(columns=["switch", "site"]),
        WarpedInputs(kernels.Matern52(), RANGES),
        WarpedInputs(kernels.RBF(columns=["time"]), RANGES),
    ],
    ids=range(5),
)
def test_pull_back_matches_finite_differences(kernel):
    kernel, values, _ = bound(kernel, **{"bend[dose]": 3.0, "bend[time]": -1.5})
    rng = np.random.default_rng(2)
    W, a = gram.symmetric(rng.normal(size=(40, 40))), rng.normal(size=40)
    gradient, directions = Gram(kernel, values, X).gradient_and_directions(W.copy("F"), a)
    rectangular = Gram(kernel, values, X[:25], X[25:]).gradient(W[:25, 25:].copy("F"))
    units = np.where([p.domain == "real" for p in kernel.parameters], 1.0, values)
    for p, step in enumerate(1e-6 * np.diag(units)):
        D = (covariance(kernel, values + step, X) - covariance(kernel, values - step, X)) / 2e-6
        near = {"rel": 1e-4, "abs": 1e-6}
        assert gradient[p] == pytest.approx((W * D).sum(), **near)
        assert directions[:, p] == pytest.approx(D @ a, **near)
        assert rectangular[p] == pytest.approx((W * D)[:25, 25:].sum(), **near)


@given(bend=BENDS)
def test_the_shifted_logarithm_rises_through_its_ends(bend):
    u, bends = np.linspace(-1, 2, 301), np.array(bend)
    z, by_bend = shifted_log(u, bends)
    assert (np.diff(z) > 0).all() and z[[100, 200]] == pytest.approx([0, 1], abs=1e-9)
    changes = (shifted_log(u, bends + 1e-5)[0] - shifted_log(u, bends - 1e-5)[0]) / 2e-5
    np.testing.assert_allclose(by_bend[100:201], changes[100:201], atol=1e-6)
    np.testing.assert_allclose(shifted_log(1 - u, -bends)[0], 1 - z, atol=1e-9)


def test_the_bend_that_evens_a_column_undoes_its_decades():
    even = np.linspace(0, 1, 50)
    columns = np.column_stack([even, np.expm1(8 * even) / np.expm1(8), np.expm1(-4 * even) / np.expm1(-4)])
    assert evening_bends(columns).tolist() == [0, 8, -4]


@given(bend=BENDS)
def test_the_shifted_warp_has_its_inverse_and_slope_everywhere(bend):
    warp, y = ShiftedLog(-3.0, 12.0, bend), np.linspace(-40, 60, 97)
    np.testing.assert_allclose(warp.inverse(warp.forward(y)), y, atol=1e-8)
    np.testing.assert_allclose(warp.slope(y), (warp.forward(y + 1e-6) - warp.forward(y - 1e-6)) / 2e-6, 1e-4)
    assert warp.forward(np.array([-3.0, 12.0])) == pytest.approx([0, 1])
    assert np.abs(warp.inverse(np.array([-100.0, 100.0]))).max() < 1e5


def test_the_shifted_warp_includes_the_logarithm():
    y = np.geomspace(2, 200, 9)
    np.testing.assert_allclose(ShiftedLog(2, 200, np.log(100)).forward(y), np.linspace(0, 1, 9), atol=1e-12)


def test_indicators_are_one_hot_and_an_unseen_category_has_none():
    codes = np.arange(3.0)
    indicators = Indicators([3] * 3, codes, codes, [3])
    expected = np.hstack([X[:, :3], OneHotEncoder().fit_transform(X[:, 3:]).toarray()])
    np.testing.assert_array_equal(indicators.features(INPUTS).X, expected)
    assert not indicators.features(INPUTS).categorical.any()
    assert not indicators.transform(np.array([[1.0, 1, 1, -1]]))[0, 3:].any()
    assert indicators.length_scales({1: 5.0, 3: 2.0, 5: 0.5}, X) == {1: 5.0, 3: 0.5}


def test_a_chains_length_scale_is_how_far_a_column_must_move():
    chain = MapChain([Subset([2, 0]), Rotation(np.ones(2), np.array([[1.0, 2.0], [-0.5, 3.0]]))])
    np.testing.assert_allclose(chain.features(INPUTS).X, (X[:, [2, 0]] - 1) @ chain.maps[1].matrix)
    scales = chain.length_scales({0: 4.0, 1: 7.0}, X)
    assert set(scales) == {0, 2}
    for j, scale in scales.items():
        moved = chain.transform(X + scale * np.eye(4)[j]) - chain.transform(X)
        np.testing.assert_allclose(np.linalg.norm(moved / [4, 7], axis=1), 1)
