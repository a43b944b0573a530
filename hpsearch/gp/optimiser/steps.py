"""A quadratic model of the loss, and the steps it proposes."""

import numpy as np
from scipy.linalg import lapack

from hpsearch.gp.problem import Array


def first_model(gradient: Array) -> Array:
    """Return a curvature for an objective that has none. Its step moves no parameter by more than 1."""
    size = np.abs(gradient)
    return np.diag(size + 0.1 * size.mean() + 1e-6)


def corrected(H: Array, step: Array, change: Array) -> Array:
    """Make the curvature agree with the `change` in gradient along the last step, as in BFGS."""
    expected = H @ step
    modelled, measured = float(step @ expected), float(step @ change)
    if modelled < 1e-12:
        return H
    if measured < 0.2 * modelled:  # Powell's damping keeps the model positive definite
        share = 0.8 * modelled / (modelled - measured)
        change, measured = share * change + (1 - share) * expected, 0.2 * modelled
    return H + change[:, None] * (change / measured) - expected[:, None] * (expected / modelled)


def stiffened(H: Array, step: Array, shortfall: float) -> Array:
    """Make the curvature agree with a step that gained `shortfall` less than it promised."""
    expected = H @ step
    return H + expected[:, None] * expected * (2 * shortfall / max(float(step @ expected) ** 2, 1e-24))


def newton_step(H: Array, gradient: Array, down: Array, up: Array, radius: float) -> tuple[Array, float]:
    """Return a step between `down` and `up` that moves no parameter further than `radius`, and its gain.

    Damping is by coordinate, so that one parameter on a plateau does not hold back the others.
    """
    down, up = np.maximum(down, -radius), np.minimum(up, radius)
    room = np.where(gradient > 0, -down, up)
    damping = np.abs(gradient) / np.where(room > 1e-9, 4 * radius, 1e-15) + 1e-8
    for _ in range(30):
        _, free, failed = lapack.dposv(H + np.diag(damping), -gradient)
        if failed:
            damping = 10 * damping + 1e-12 * H.diagonal().max()
            continue
        step = free.clip(down, up)
        gain, outside = _gain(H, gradient, step), step != free
        if not outside.any() or gain >= 0.8 * _gain(H, gradient, free):
            return step, gain
        excess = np.abs(free[outside]) / (np.abs(step[outside]) + 1e-6)
        damping[outside] = (damping[outside] + 1e-3) * np.maximum(2.0, excess)
    return np.zeros_like(gradient), 0.0


def step_off_plateau(curvature: Array, gradient: Array, homeward: Array) -> tuple[Array, float]:
    """Return a jump that brings back a parameter which has been switched off, and its gain.

    Far out, a long length scale or a tiny noise has no effect, so the loss is flat in its logarithm
    and a descent would stay there. The covariance is linear in a power of it, though, and in that
    power a Newton step and its gain (the score test) do not fade.
    """
    newton = -gradient / (curvature.diagonal() + 1e-300)
    gains = np.where((newton * homeward > 0) & (np.abs(newton) > 10), -gradient * newton / 2, 0.0)
    best = int(gains.argmax())
    step = np.zeros_like(gradient)
    step[best] = np.sign(newton[best]) * min(0.6 * np.log1p(2 * abs(newton[best])), abs(homeward[best]))
    return step, float(gains[best]) * (abs(homeward[best]) > 1)


def _gain(H: Array, gradient: Array, step: Array) -> float:
    return -float(step @ gradient + step @ H @ step / 2)
