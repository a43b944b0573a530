"""SciPy's L-BFGS-B with restarts, as the field uses it: the yardstick for the default search."""

import math
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

import numpy as np
from scipy.optimize import minimize

from hpsearch.gp.optimiser.parallel import Mapper, run_each
from hpsearch.gp.optimiser.starts import random_starts
from hpsearch.gp.problem import Array, Problem
from hpsearch.gp.trace import BudgetSpent, Trace


def lbfgs(
    problem: Problem,
    trace: Trace,
    *,
    starts: Sequence[Array] = (),
    n_restarts: int | None = None,
    tol: float | None = None,
    seed: int = 0,
    mapper: Mapper = map,
) -> None:
    """Without `tol`, SciPy's own stopping rules apply."""
    count = problem.default_restarts if n_restarts is None else n_restarts
    thetas = [*starts, problem.start, *random_starts(problem, count, seed)]
    run_each(partial(_descend, problem, tol=tol), thetas, trace, mapper)


def _descend(problem: Problem, trace: Trace, theta: Array, tol: float | None) -> None:
    worst = -math.inf

    def value_and_gradient(theta: Array) -> tuple[float, Array]:
        nonlocal worst
        value = trace.evaluate(problem, theta)
        if not math.isfinite(value):  # infinity would end the line search; a high wall turns it back
            return (worst + abs(worst) + 1 if math.isfinite(worst) else 0.0), np.zeros_like(theta)
        worst = max(worst, value)
        return value, trace.derivatives(curvature=False)[0]

    options = {} if tol is None else {"ftol": 0.0, "gtol": tol / problem.nats_per_unit}
    bounds = np.column_stack([problem.lower, problem.upper])
    with suppress(BudgetSpent):
        minimize(value_and_gradient, theta, jac=True, method="L-BFGS-B", bounds=bounds, options=options)
