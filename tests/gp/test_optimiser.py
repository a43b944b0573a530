import math

import numpy as np
import pytest
from scipy.optimize import minimize

from hpsearch import GPObjective, GPRegressor, problems
from hpsearch.gp.optimiser import lbfgs, multistart
from hpsearch.gp.optimiser.trust_region import descend
from hpsearch.gp.trace import Trace


def scipy_optimum(objective):
    bounds = np.column_stack([objective.lower, objective.upper])
    return minimize(objective.value_and_grad, objective.start, jac=True, method="L-BFGS-B", bounds=bounds)


@pytest.mark.parametrize("name", ["lml", "map", "clml", "loo", "loo_density", "kfold"])
def test_reaches_what_scipy_reaches(name):
    objective, trace = GPObjective(*problems.example(), name), Trace()
    multistart(objective, trace)
    assert objective.nats_per_unit * (trace.best.value - scipy_optimum(objective).fun) < 0.3


def test_a_race_leaves_few_evaluations_on_all_rows():
    objective, trace = GPObjective(*problems.hartmann6().sample(400, noise=0.05)), Trace()
    multistart(objective, trace)
    reference = scipy_optimum(objective)
    assert {step.rows for step in trace.steps} == {133, None}
    assert sum(step.rows is None for step in trace.steps) < reference.nfev / 1.5
    assert trace.best.value < reference.fun + 0.2


def test_an_input_that_was_switched_off_is_brought_back():
    objective = GPObjective(*problems.friedman().sample(100, noise=0.5), "lml")
    best = scipy_optimum(objective)
    start = np.where(np.arange(6) == 4, objective.upper, best.x)
    assert objective.value(start) > best.fun + 10
    assert descend(objective, Trace(), start, 0.01).value < best.fun + 0.5


@pytest.mark.parametrize("search", [multistart, lbfgs])
@pytest.mark.parametrize("budget", [{"max_evaluations": n} for n in (1, 5, 20, 23)] + [{"timeout": 1e-9}])
def test_any_budget_ends_with_a_value_on_all_rows(search, budget):
    trace = Trace(**budget)
    search(GPObjective(*problems.friedman().sample(320, noise=1.0), "lml"), trace)
    assert len(trace.steps) <= budget.get("max_evaluations", 1)
    assert math.isfinite(trace.best.value)


@pytest.mark.parametrize("sampler", ["gradient", "lbfgs"])
def test_parallel_restarts_take_the_same_steps(sampler):
    X, y = problems.friedman().sample(60, noise=1.0)
    serial, parallel = (GPRegressor(sampler=sampler, n_restarts=3, n_jobs=n).fit(X, y) for n in (1, 2))
    assert [t.value for t in parallel.study_.trials] == pytest.approx([t.value for t in serial.study_.trials])


def test_tol_is_the_gain_given_up():
    X, y = problems.example()
    loose, tight = (GPRegressor(tol=tol, n_restarts=0).fit(X, y) for tol in (2.0, 1e-9))
    assert loose.search_.n_evaluations < tight.search_.n_evaluations
    assert 0 < loose.objective_value_ - tight.objective_value_ < 6
    assert tight.objective_value_ == pytest.approx(scipy_optimum(GPObjective(X, y)).fun, abs=1e-5)
