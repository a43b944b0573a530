"""One descent: trust-region steps on the objective's curvature, or on a quasi-Newton model of it."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from hpsearch.gp.problem import Array, Problem
from hpsearch.gp.trace import Trace

FIRST_RADIUS = 1.5
LARGEST_RADIUS = 5.0
SMALLEST_RADIUS = 1e-3
MOST_STEPS = 100


@dataclass
class Optimum:
    """Where a descent stands. Values and curvature are in nats."""

    theta: Array
    value: float
    hessian: Array | None = None


def descend(
    problem: Problem,
    trace: Trace,
    theta: Array,
    tol: float,
    *,
    subset: bool = False,
    hopeless: Callable[[Array, float], bool] | None = None,
) -> Optimum:
    """Go downhill until the next step promises less than `tol` nats.

    `hopeless(theta, value)` is asked about each point the model aims at, and can end the descent there.
    """
    nats = problem.nats_per_unit
    here = Optimum(theta, nats * trace.evaluate(problem, theta, subset=subset))
    if not math.isfinite(here.value) or not theta.size:
        return here
    radius, last = FIRST_RADIUS, None
    for _ in range(MOST_STEPS):
        gradient, curvature = trace.derivatives()
        gradient = nats * gradient
        here.hessian = H = _model(
            None if curvature is None else nats * curvature, here.hessian, gradient, last
        )
        while True:
            step = _step(H, gradient, problem.lower - here.theta, problem.upper - here.theta, radius)
            promised = -float(step @ (gradient + H @ step / 2))
            # A quasi-Newton model can promise little only because it has seen little.
            unproven = curvature is None and np.abs(gradient[step != 0]).max(initial=0.0) > 10 * tol
            if (promised < tol and not unproven) or radius < SMALLEST_RADIUS:
                return here
            target = (here.theta + step).clip(problem.lower, problem.upper)
            if hopeless and hopeless(target, here.value - promised):
                return here
            value = nats * trace.evaluate(problem, target, subset=subset)
            gain = here.value - value
            if gain > 0:
                break
            radius = min(radius, float(np.abs(step).max())) / 3
        here.theta, here.value, last = target, value, (step, gradient)
        if gain > 0.6 * promised:
            radius = min(2 * radius, LARGEST_RADIUS)
    return here


def _model(
    curvature: Array | None, before: Array | None, gradient: Array, last: tuple[Array, Array] | None
) -> Array:
    """The curvature on offer, or else the last model, corrected along the last step as in BFGS."""
    H = before if curvature is None else curvature
    if H is None:
        return np.diag(np.abs(gradient) + 0.1 * np.abs(gradient).mean() + 1e-6)
    if last is None:
        return H
    step, change = last[0], gradient - last[1]
    expected = H @ step
    modelled, measured = float(step @ expected), float(step @ change)
    if modelled < 1e-12:
        return H
    if measured < 0.2 * modelled:  # Powell's damping keeps the model positive definite
        share = 0.8 * modelled / (modelled - measured)
        change, measured = share * change + (1 - share) * expected, 0.2 * modelled
    return H + change[:, None] * (change / measured) - expected[:, None] * (expected / modelled)


def _step(H: Array, gradient: Array, down: Array, up: Array, radius: float) -> Array:
    """A Newton step, damped coordinate by coordinate until it stays within the radius and the box."""
    reach = np.minimum(np.where(gradient > 0, -down, up), radius)
    down, up = np.maximum(down, -radius) - 1e-9, np.minimum(up, radius) + 1e-9
    damping = np.abs(gradient) / (2 * np.maximum(reach, 1e-12)) * np.where(reach < 1e-9, 1e3, DAMP) + 1e-8
    for _ in range(30):
        _, step, failed = lapack.dposv(H + np.diag(damping), -gradient)
        if failed:
            damping = 10 * damping + 1e-12 * H.diagonal().max()
            continue
        bounded = step.clip(down, up)
        outside = bounded != step
        if not outside.any():
            break
        clipped = bounded @ (gradient + H @ bounded / 2)
        if clipped < 0.8 * (step @ (gradient + H @ step / 2)):
            break
        excess = np.minimum(step[outside] / bounded[outside], 1e6)
        damping[outside] = (damping[outside] + 1e-3) * np.maximum(2.0, excess)
    step = step.clip(down, up)
    return np.where(np.abs(step) < 2e-9, 0.0, step)


DAMP = 1.0
