"""Quasi-Newton ascent in the unit cube, from several starts at once.

Scoring ten points costs little more than scoring one, so the starts advance in step.
"""

from collections.abc import Callable

import numpy as np

from hpsearch.gp.problem import Array

MAX_STEPS = 12
FIRST_STEP = 0.05  # in length scales, as is the next
MAX_STEP = 0.5
MIN_GAIN = 1e-4


def ascend(
    slopes: Callable[[Array], tuple[Array, Array]], starts: Array, scales: Array
) -> tuple[Array, Array]:
    """Return the points reached, and their values. A coordinate whose length scale is 0 stays as it is."""
    X, units = starts.copy(), np.where(scales > 0, scales, np.inf)
    value, gradient = slopes(X)
    steepness = np.linalg.norm(gradient * scales, axis=1)
    inverse = np.diag(scales**2) * (FIRST_STEP / (steepness + 1e-12))[:, None, None]
    reach = np.full(len(X), MAX_STEP)
    for _ in range(MAX_STEPS):
        free = np.where(gradient > 0, X < 1, X > 0)
        step = _times(inverse, gradient * free) * free
        length = np.linalg.norm(step / units, axis=1)
        step *= (reach / np.maximum(length, reach))[:, None]
        promised = (step * gradient).sum(axis=1)
        if not ((promised > MIN_GAIN) & (value + 10 * promised > value.max())).any():
            break
        target = (X + step).clip(0.0, 1.0)
        new_value, new_gradient = slopes(target)
        inverse = _updated(inverse, target - X, (gradient - new_gradient) * free)
        better = new_value > value
        X[better], value[better], gradient[better] = target[better], new_value[better], new_gradient[better]
        reach = np.where(better, np.minimum(3 * reach, MAX_STEP), np.minimum(reach, length) / 3 + 1e-12)
    return X, value


def _times(matrices: Array, vectors: Array) -> Array:
    return (matrices @ vectors[:, :, None])[:, :, 0]


def _updated(inverse: Array, step: Array, change: Array) -> Array:
    """Apply BFGS for each inverse Hessian. Where the surface is not concave, steps lengthen instead."""
    bend = (step * change).sum(axis=1)
    concave = bend > 1e-12
    rate = (concave / np.where(concave, bend, 1.0))[:, None]
    image = _times(inverse, change)
    half = rate * (step * (1 + rate * (change * image).sum(axis=1, keepdims=True)) / 2 - image)
    correction = half[:, :, None] * step[:, None]
    return inverse * np.where(concave, 1.0, 2.0)[:, None, None] + correction + correction.swapaxes(1, 2)
