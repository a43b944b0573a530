"""Bases on which a curve of k values is projected. Each is a k x p matrix `B`."""

from collections.abc import Callable

import numpy as np
from scipy.linalg import pinv

from hpsearch.gp.problem import Array

HIGHEST_ORDER = 4
NEGLIGIBLE = 1e-10  # a singular value this far below the largest is rounding


def b_splines(curves: Array, dimension: int) -> Array:
    """Return B-splines on equally spaced, clamped knots. They are cubic unless there are fewer than four."""
    from scipy.interpolate import BSpline

    degree = min(dimension, HIGHEST_ORDER) - 1
    knots = np.pad(np.linspace(0, 1, dimension - degree + 1), degree, mode="edge")
    return BSpline(knots, np.eye(dimension), degree)(np.linspace(0, 1, curves.shape[1]))


def principal_components(curves: Array, dimension: int) -> Array:
    """Return the leading eigenvectors of the curves' covariance, or as many as the curves span."""
    return _range_of((curves - curves.mean(axis=0)).T)[:, :dimension]


BASES: dict[str, Callable[[Array, int], Array]] = {"splines": b_splines, "pca": principal_components}


def coefficient_map(B: Array) -> Array:
    """Return the matrix that takes a curve, as a row, to its coefficients `c = inv(B'B) B' f`."""
    return pinv(B, rtol=NEGLIGIBLE).T


def isometric_map(B: Array) -> Array:
    """Return the matrix that takes curves to coordinates at the projected distance, `sqrt(dc' B'B dc)`."""
    return _range_of(B)


def _range_of(matrix: Array) -> Array:
    directions, singular, _ = np.linalg.svd(matrix, full_matrices=False)
    return directions[:, singular > NEGLIGIBLE * singular.max(initial=0.0)]
