"""One descent: trust-region steps on the objective's curvature, or on a quasi-Newton model of it."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from hpsearch.gp.optimiser.steps import corrected, first_model, newton_step, step_off_plateau, stiffened
from hpsearch.gp.problem import Array, Problem
from hpsearch.gp.trace import BudgetSpent, Trace

FIRST_RADIUS = 1.5
MAX_RADIUS = 5.0
MIN_RADIUS = 1e-3
MAX_STEPS = 100
WORTH_A_JUMP = 0.3  # nats
CONVERGED_IN_TOLS = 3.0

Pruner = Callable[[Array, float, float], bool]
"""It says whether to give up, from the point a step aims at, the value here and the gain promised."""


@dataclass
class Optimum:
    """This is where a descent stands. The value is in nats."""

    theta: Array
    value: float = math.inf
    abandoned: bool = False


def descend(
    problem: Problem,
    trace: Trace,
    theta: Array,
    tol: float,
    *,
    subset: bool = False,
    should_prune: Pruner | None = None,
) -> Optimum:
    """Go downhill until the next step promises less than `tol` nats, or the budget is spent."""
    descent = _Descent(problem, trace, Optimum(theta), tol, subset, should_prune)
    try:
        descent.run()
    except BudgetSpent:
        return descent.here
    return descent.here


@dataclass
class _Descent:
    problem: Problem
    trace: Trace
    here: Optimum
    tol: float
    subset: bool
    should_prune: Pruner | None
    radius: float = FIRST_RADIUS
    may_jump: bool = True
    tried: float = math.inf

    def run(self) -> None:
        here, nats = self.here, self.problem.nats_per_unit
        if not self._moves_to(here.theta) or not here.theta.size:
            return
        H, last = None, None
        for _ in range(MAX_STEPS):
            gradient, curvature = self.trace.derivatives()
            gradient, curvature = nats * gradient, None if curvature is None else nats * curvature
            H = curvature if curvature is not None else first_model(gradient) if H is None else H
            if last is not None:
                H = corrected(H, here.theta - last[0], gradient - last[1])
            last = here.theta, gradient
            if not self._advances(H, gradient, curvature):
                return

    def _advances(self, H: Array, gradient: Array, curvature: Array | None) -> bool:
        """Take one step; False if there is none worth taking, or no other will be."""
        here, problem = self.here, self.problem
        while self.radius >= MIN_RADIUS:
            down, up = problem.lower - here.theta, problem.upper - here.theta
            step, promised = newton_step(H, gradient, down, up, self.radius)
            if curvature is None:
                # A quasi-Newton model may promise little only because it has seen little.
                converged = (
                    promised < self.tol / 10 and np.abs(gradient[np.abs(step) > 1e-9]).sum() < 5 * self.tol
                )
            else:
                converged = promised < self.tol
                if promised < 3 and self._jumps(curvature, gradient, promised):
                    return True
            here.abandoned = bool(
                self.should_prune and self.should_prune(here.theta + step, here.value, promised)
            )
            if converged or here.abandoned or promised <= 0:
                return False
            before = here.value
            if self._moves_to(here.theta + step):
                gain = before - here.value
                if gain > 0.6 * promised:
                    self.radius = min(2 * self.radius, MAX_RADIUS)
                # After a small step that went as promised, a gradient would only confirm the end.
                return curvature is None or promised > CONVERGED_IN_TOLS * self.tol or gain > 1.3 * promised
            if math.isfinite(self.tried):
                H = stiffened(H, step, self.tried - before + promised)
            self.radius = min(self.radius, float(np.abs(step).max())) / 3
        return False

    def _jumps(self, curvature: Array, gradient: Array, to_beat: float) -> bool:
        if not self.may_jump:
            return False
        step, promised = step_off_plateau(curvature, gradient, self.problem.default_start - self.here.theta)
        if promised < max(WORTH_A_JUMP, 2 * to_beat):
            return False
        self.may_jump = self._moves_to(self.here.theta + step)
        return self.may_jump

    def _moves_to(self, theta: Array) -> bool:
        """Evaluate there, and stay if it is lower."""
        theta = theta.clip(self.problem.lower, self.problem.upper)
        value = self.problem.nats_per_unit * self.trace.evaluate(self.problem, theta, subset=self.subset)
        self.tried = value
        if not value < self.here.value:
            return False
        self.here.theta, self.here.value = theta, value
        return True
