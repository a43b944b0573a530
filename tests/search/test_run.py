import math
import pickle
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import optuna
import pytest
from optuna.trial import TrialState

from hpsearch.errors import InputError
from hpsearch.gp.problem import Space
from hpsearch.gp.trace import Trace
from hpsearch.search.options import params_from
from hpsearch.search.result import Search
from tests.search.toys import BLACK_BOX, OWN, Bowl, outline, run_search


@pytest.mark.parametrize("sampler", OWN)
def test_the_study_has_one_trial_per_evaluation_with_its_true_value(sampler):
    problem = Bowl()
    search = run_search(problem, sampler, n_trials=27)
    trials = search.study.trials
    assert len(trials) == search.n_evaluations == problem.calls <= 27
    assert [t.value for t in trials] == pytest.approx(
        [problem.value(problem.theta_of(t.params)) for t in trials]
    )
    assert (search.study.best_params, search.study.best_value) == (search.best_params, search.best_value)
    assert sum(t.user_attrs["gradient"] for t in trials) == search.n_gradients
    assert (search.n_gradients == 0) == (sampler in BLACK_BOX)
    assert sum(t.user_attrs["objective_seconds"] for t in trials) == search.objective_seconds


@pytest.mark.parametrize("sampler", BLACK_BOX)
def test_the_seed_decides_the_trials(sampler):
    first, again, other = (outline(run_search(Bowl(), sampler, n_trials=14, seed=s).study) for s in (1, 1, 2))
    assert first == again != other


def test_samplers_with_one_seed_share_no_trials():
    values = [
        t.value
        for name in ("random", "tpe", "cmaes")
        for t in run_search(Bowl(), name, n_trials=5).study.trials
    ]
    assert len(set(values)) == 15


@pytest.mark.parametrize("sampler", OWN)
def test_a_warm_search_tries_its_start_and_the_default(sampler):
    problem = Bowl()
    search = run_search(problem, sampler, n_trials=40, starts=[problem.centre])
    assert search.best_value == pytest.approx(0, abs=1e-12)
    assert any(np.allclose(step.theta, problem.start) for step in search.trace.steps)


@pytest.mark.parametrize("sampler", BLACK_BOX)
def test_a_warm_search_looks_near_its_best_start_and_then_everywhere(sampler):
    problem = Bowl()
    start = problem.centre + 0.4
    search = run_search(problem, sampler, n_trials=108, starts=[start])
    distances = [np.abs(step.theta - start).max() for step in search.trace.steps]
    assert max(distances[2:20]) <= math.log(2) + 1e-9
    assert search.best_value < problem.value(start) / 2
    assert {t.distributions["p0"].low for t in search.study.trials} == {0.01}
    assert max(distances[29:]) > math.log(2)


@pytest.mark.parametrize("sampler", BLACK_BOX)
def test_a_cold_black_box_search_is_not_given_the_default_start(sampler):
    problem = Bowl()
    assert not any(
        np.allclose(s.theta, problem.start) for s in run_search(problem, sampler, n_trials=9).trace.steps
    )


def test_no_sampler_evaluates_the_start_once():
    problem = Bowl()
    assert run_search(problem, None).best_params == {"p0": 1.0, "p1": 1.0, "p2": 1.0}
    assert run_search(problem, None, starts=[problem.centre]).best_value == 0
    assert problem.calls == 2


@pytest.mark.parametrize("sampler", OWN)
def test_nothing_to_search_is_one_evaluation(sampler):
    assert [t.params for t in run_search(Bowl(0), sampler).study.trials] == [{}]


@pytest.mark.parametrize("sampler", BLACK_BOX)
def test_an_unfactorisable_point_is_a_trial_with_its_reason(sampler):
    trials = run_search(Bowl(wall=0.0), sampler, n_trials=40).study.trials
    failed = [t for t in trials if max(t.params.values()) > 1]
    assert failed == [t for t in trials if "factorised" in t.user_attrs.get("failure", "")]
    assert {t.value for t in failed} == {math.inf}


def test_a_search_with_no_factorisable_point_says_so():
    with pytest.raises(InputError, match="any of the 5 points"):
        run_search(Bowl(wall=-99), "random", n_trials=5)


@pytest.mark.parametrize("sampler", OWN)
def test_a_spent_timeout_still_gives_a_result(sampler):
    assert run_search(Bowl(), sampler, timeout=1e-9).n_evaluations == 1


def test_a_sampler_object_is_left_as_it_was():
    sampler = optuna.samplers.TPESampler(seed=3)
    first, again = (outline(run_search(Bowl(), sampler, n_trials=12).study) for _ in range(2))
    assert first == again


def test_a_sampler_object_may_stop_the_search():
    sampler = optuna.samplers.GridSampler({"p0": [0.1, 1.0], "p1": [0.5, 2.0, 5.0]})
    assert run_search(Bowl(2), sampler, n_trials=50).n_evaluations == 6


def test_parallel_restarts_give_the_serial_trials():
    import joblib

    with joblib.parallel_config("threading"):
        parallel = run_search(Bowl(), "lbfgs", n_restarts=3, n_jobs=2)
    assert outline(parallel.study) == outline(run_search(Bowl(), "lbfgs", n_restarts=3).study)


def test_a_step_on_a_subset_is_pruned_and_is_no_improvement():
    problem, trace = Bowl(), Trace()
    trace.evaluate(problem, problem.start)
    trace.evaluate(problem, problem.centre, subset=True)
    trace.evaluate(problem, problem.upper)
    trace.evaluate(problem, problem.centre + 0.1)
    search = Search(Space(problem.parameters, problem.n_rows), trace)
    pruned = search.study.trials[1]
    assert (pruned.state, pruned.value, pruned.user_attrs["rows"]) == (TrialState.PRUNED, None, 20)
    assert [count for count, _, _ in search.improvements()] == [1, 4]
    assert search.improvements()[-1][1:] == (pytest.approx(search.seconds), search.best_params)


def test_a_pickled_search_keeps_its_trials_and_drops_the_data():
    search = run_search(Bowl(), "random", n_trials=5)
    pickled = pickle.dumps(search)
    assert b"Bowl" not in pickled
    assert outline(pickle.loads(pickled).study) == outline(search.study)


def test_a_gradient_search_loads_neither_optuna_nor_sqlalchemy():
    script = (
        "import sys; from tests.search.toys import Bowl, run_search;"
        "run_search(Bowl(), 'gradient'); assert not {'optuna', 'sqlalchemy'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize(
    "budget",
    [
        {"n_trials": 0},
        {"n_trials": 2.5},
        {"n_trials": True},
        {"n_restarts": -1},
        {"timeout": 0},
        {"timeout": math.nan},
        {"timeout": "60"},
        {"tol": -1},
        {"n_jobs": 0},
        {"seed": -1},
    ],
)
def test_a_senseless_budget_is_refused_by_name(budget):
    with pytest.raises(InputError, match=f"{next(iter(budget))} must be"):
        run_search(Bowl(), "random", **budget)


@pytest.mark.parametrize(
    ("sampler", "hint"), [("tpee", "Did you mean 'tpe'"), (optuna.samplers.TPESampler, "object")]
)
def test_a_bad_sampler_is_refused(sampler, hint):
    with pytest.raises(InputError, match=hint):
        run_search(Bowl(), sampler)


def test_params_come_from_a_dict_a_study_or_a_model():
    search = run_search(Bowl(), "random", n_trials=5)
    for start in (search.best_params, search.study, SimpleNamespace(params_=search.best_params)):
        assert params_from(start) == search.best_params


@pytest.mark.parametrize(
    ("start", "hint"),
    [
        (lambda: {"p0": math.nan}, "'p0' must be"),
        (lambda: {"p0": "big"}, "'p0' must be"),
        (lambda: {"p0": -1.0}, "'p0' must be"),
        (lambda: SimpleNamespace(fit=None), "unfitted"),
        (optuna.create_study, "no complete trial"),
        (lambda: optuna.create_study(directions=["minimize"] * 2), "several objectives"),
    ],
)
def test_a_bad_start_is_refused(start, hint):
    with pytest.raises(InputError, match=hint):
        run_search(Bowl(), "gradient", start=params_from(start()))
