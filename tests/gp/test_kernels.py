"""One contract that every kernel keeps, and each formula against scikit-learn."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.gaussian_process import kernels as theirs

from hpsearch import InputError
from hpsearch import kernels as k
from hpsearch.gp.inputs import Inputs
from hpsearch.gp.linalg import gram
from hpsearch.gp.linalg.gram import Gram, covariance

KERNELS = {name: k.make(name) for name in k.BY_NAME} | {
    "isotropic": k.Matern32(ard=False),
    "weights": k.RBF(weights=np.array([[1.0, 0.2], [0.5, 0.0], [0.1, 2.0]])),
    "subset": k.RBF(columns=["x2", 0]),
    "sum": k.RBF() + k.Linear() + 2.0,
    "product": 3.0 * k.Periodic(columns=[0]) * k.RationalQuadratic(),
    "nested": (k.RBF().on([0]) + k.Polynomial(3).on([1])) * (k.Matern12() + k.Constant()),
    "anova, one length scale": k.ANOVA(k.RBF(), ard=False, total_weight=2.0),
    "anova, some columns": k.ANOVA(columns=[2, 0]) + k.Matern32(),
    "blocks": k.Additive(k.Separable(k.Matern32()), blocks=[[0, 1], [2]]),
}
every_kernel = pytest.mark.parametrize("name", KERNELS)


def bound(kernel, seed=0, n=30, jolt=0.5, normalize=True):
    rng = np.random.default_rng(seed)
    X = np.round(rng.normal(size=(n, 3)), 1) * [1, 10, 0.1]
    kernel = kernel.bind(Inputs.of(X, rng.normal(size=n), normalize=normalize))
    starts = np.array([p.start for p in kernel.parameters])
    return kernel, starts * np.exp(jolt * rng.normal(size=len(starts))), X


@every_kernel
@given(seed=st.integers(0, 1000))
def test_is_positive_semi_definite_with_the_diagonal_it_claims(name, seed):
    kernel, values, X = bound(KERNELS[name], seed)
    R = covariance(kernel, values, X)
    assert np.linalg.eigvalsh(R).min() > -1e-10 * R.max()
    np.testing.assert_allclose(kernel.diagonal(values, X), R.diagonal(), rtol=1e-10)


@every_kernel
def test_cross_covariance_is_a_block_of_the_whole(name):
    kernel, values, X = bound(KERNELS[name], n=450)
    whole = covariance(kernel, values, X)
    np.testing.assert_allclose(covariance(kernel, values, X[:330], X[330:]), whole[:330, 330:], atol=1e-10)


@every_kernel
@pytest.mark.parametrize("keep", [True, False])
def test_pull_back_matches_finite_differences(name, keep):
    kernel, values, X = bound(KERNELS[name], n=110)
    rng = np.random.default_rng(1)
    W, a = gram.symmetric(rng.normal(size=(110, 110))), rng.normal(size=110)
    gradient, directions = Gram(kernel, values, X, keep=keep).gradient_and_directions(W.copy("F"), a)
    rectangular = Gram(kernel, values, X[:70], X[70:], keep=keep).gradient(W[:70, 70:].copy("F"))
    for p, step in enumerate(np.exp(1e-6 * np.eye(len(values)))):
        D = (covariance(kernel, values * step, X) - covariance(kernel, values / step, X)) / 2e-6
        near = {"rel": 1e-4, "abs": 1e-5 * max(np.abs(D).max(), 1)}
        assert gradient[p] == pytest.approx((W * D).sum(), **near)
        assert directions[:, p] == pytest.approx(D @ a, **near)
        assert rectangular[p] == pytest.approx((W * D)[:70, 70:].sum(), **near)


@every_kernel
def test_parameters_are_distinctly_named_and_start_in_their_box(name):
    before = repr(KERNELS[name])
    parameters = bound(KERNELS[name])[0].parameters
    assert len({p.name for p in parameters}) == len(parameters)
    assert all(0 < p.low <= p.start <= p.high for p in parameters)
    assert (repr(KERNELS[name]), KERNELS[name].parameters) == (before, ())


SCALES = [0.7, 12.0, 0.2]


@pytest.mark.parametrize(
    ("ours", "reference"),
    [
        (k.RBF(SCALES), theirs.RBF(SCALES)),
        (k.RBF(3.0), theirs.RBF(3.0)),
        (k.RBF([1e-3, 1.0, 1e-3]), theirs.RBF([1e-3, 1.0, 1e-3])),
        (k.Matern12(SCALES), theirs.Matern(SCALES, nu=0.5)),
        (k.Matern32(SCALES), theirs.Matern(SCALES, nu=1.5)),
        (k.Matern52(SCALES), theirs.Matern(SCALES, nu=2.5)),
        (k.RationalQuadratic(4.0, alpha=0.6), theirs.RationalQuadratic(4.0, 0.6)),
        (k.Linear(1.0), theirs.DotProduct(0.0)),
        (k.Polynomial(3, offset=4.0, length_scale=1.0), theirs.DotProduct(2.0) ** 3),
        (2.0 * k.RBF(3.0) + k.White(0.3), 2.0 * theirs.RBF(3.0) + theirs.WhiteKernel(0.3)),
        (k.Separable(k.RBF(SCALES)), theirs.RBF(SCALES)),
        (k.Periodic(0.8, 7.0, columns=[1]), lambda X: theirs.ExpSineSquared(0.8, 7.0)(X[:, [1]])),
        (k.Additive(k.RBF(2.0)), lambda X: sum(theirs.RBF(2.0)(column[:, None]) for column in X.T)),
    ],
)
def test_formula_matches_scikit_learn(ours, reference):
    kernel, values, X = bound(ours, jolt=0, normalize=False)
    np.testing.assert_allclose(covariance(kernel, values, X), reference(X), rtol=1e-9, atol=1e-12)


def test_parameters_can_be_fixed_or_bounded_one_by_one():
    kernel = bound(k.RBF([k.Fixed(2.0), k.Bounded(1.0, 5.0), 1e9]))[0]
    fixed, bounded, started = kernel.parameters
    assert (fixed.fixed, fixed.start) == (True, 2.0)
    assert (bounded.low, bounded.start, bounded.high) == (1.0, 5.0, 5.0)
    assert started.start == started.high == 1e9


@pytest.mark.parametrize(
    ("kernel", "message"),
    [
        (k.RBF([1.0, 2.0]), "2 values for 3 columns"),
        (k.RBF(-1.0), "positive"),
        (k.RBF(k.Bounded(3, 2)), "low <= start <= high"),
        (k.RBF(columns=["x7"]), "Unknown column 'x7'"),
        (k.Polynomial(1.5), "whole number"),
    ],
)
def test_bad_settings_are_refused(kernel, message):
    with pytest.raises(InputError, match=message):
        bound(kernel)


def names_of(kernel):
    return [parameter.name for parameter in bound(kernel)[0].parameters]


def test_a_restricted_sum_or_product_stays_restricted_when_more_is_joined():
    for kernel in ((k.RBF() + k.Linear()).on([1]) + k.White(), (k.RBF() * k.Linear()).on([1]) * k.White()):
        assert [name for name in names_of(kernel) if "length" in name] == [
            "length_scale[x1]",
            "length_scale[x1] 2",
        ]
        assert ".on([1])" in repr(kernel)


@pytest.mark.parametrize("columns", ["x1", 1, np.array([1]), np.array(["x1"], dtype=object), range(1, 2)])
def test_columns_are_given_in_any_ordinary_form(columns):
    assert names_of(k.RBF(columns=columns)) == ["length_scale[x1]"]
    assert names_of(k.Separable(k.RBF(), columns=columns)) == ["length_scale[x1]"]


def test_a_list_of_settings_follows_the_kernels_own_columns_into_blocks():
    kernel = bound(k.Additive(k.RBF([7.0, 8.0, 9.0], columns=[2, 0, 1])))[0]
    starts = np.array([p.start for p in kernel.parameters])
    assert kernel.length_scales(starts) == pytest.approx({2: 7.0, 0: 8.0, 1: 9.0})


@pytest.mark.parametrize(
    ("kernel", "message"),
    [
        (k.RBF(columns=[0, "x0"]), "must differ"),
        (k.RBF(columns=[2020]), "write it as text"),
        (k.RBF([1.0], weights=np.ones((3, 2))), "each of the 2 columns of weights"),
        (k.Polynomial("2"), "whole number"),
    ],
)
def test_arguments_that_make_no_sense_are_refused(kernel, message):
    with pytest.raises(InputError, match=message):
        bound(kernel)
