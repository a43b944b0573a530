from dataclasses import replace
from math import comb

import numpy as np
import pytest
from scipy.spatial.distance import pdist
from sklearn.decomposition import PCA

from hpsearch.gp import kernels
from hpsearch.gp.inputs import Inputs
from hpsearch.gp.linalg.gram import Gram, covariance
from hpsearch.gp.maps import Curves, bases
from hpsearch.gp.maps.curves import ProjectedCurve, Projection

X = np.random.default_rng(0).normal(size=(15, 13)).cumsum(axis=1)
INPUTS = replace(Inputs.of(X, X[:, 0]), kinds=["number"] * 13)
CURVE = list(range(1, 13))


def features_of(projection):
    return ProjectedCurve.of("f", CURVE, projection, INPUTS)(X)


@pytest.mark.parametrize("dimension", [1, 2, 3, 4])
def test_splines_without_inner_knots_are_bernstein_polynomials(dimension):
    t, degree = np.linspace(0, 1, 13), dimension - 1
    expected = [comb(degree, i) * t**i * (1 - t) ** (degree - i) for i in range(dimension)]
    assert bases.b_splines(X, dimension) == pytest.approx(np.transpose(expected))


def test_splines_with_inner_knots_span_the_truncated_powers():
    t = np.linspace(0, 1, 13)
    powers = np.column_stack([t**0, t, t**2, t**3, (t - 1 / 3).clip(0) ** 3, (t - 2 / 3).clip(0) ** 3])
    B = bases.b_splines(X, 6)
    assert B.sum(axis=1) == pytest.approx(np.ones(13))
    assert B @ np.linalg.lstsq(B, powers)[0] == pytest.approx(powers, abs=1e-12)


def test_principal_components_are_scikit_learns():
    found = features_of(Projection("by_index", 4, "pca"))
    assert np.abs(found) == pytest.approx(np.abs(PCA(4).fit_transform(X[:, CURVE])))
    assert bases.principal_components(X[:4], 10).shape == (13, 3)


@pytest.mark.parametrize("derivative", [0, 1, 2])
def test_distances_follow_their_definitions(derivative):
    curves = np.diff(X[:, CURVE], derivative)
    B = bases.b_splines(curves, 5)
    c = np.linalg.solve(B.T @ B, B.T @ curves.T).T
    assert features_of(Projection("by_index", 5, "splines", derivative)) == pytest.approx(c - c.mean(axis=0))
    by_group = pdist(features_of(Projection("by_group", 5, "splines", derivative)))
    assert by_group == pytest.approx(pdist(c, "mahalanobis", VI=B.T @ B))
    assert pdist(features_of(Projection("by_group", 0, None, derivative))) == pytest.approx(pdist(curves))


@pytest.mark.parametrize("separable", [False, True])
@pytest.mark.parametrize("distance", ["by_group", "by_index"])
def test_the_pull_back_matches_finite_differences(distance, separable):
    features = Curves({"f": CURVE}, distance=distance).bind(INPUTS).features(INPUTS)
    shape, Z = kernels.RationalQuadratic(), features.X
    kernel = (kernels.Separable(shape) if separable else shape).bind(features)
    values = np.array([parameter.start for parameter in kernel.parameters])
    W = np.cov(X)
    numeric = [
        np.sum(W * (covariance(kernel, values * np.exp(h), Z) - covariance(kernel, values / np.exp(h), Z)))
        / 2e-5
        for h in 1e-5 * np.eye(len(values))
    ]
    assert Gram(kernel, values, Z).gradient(np.asfortranarray(W)) == pytest.approx(numeric, rel=1e-5)
