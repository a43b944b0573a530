import doctest
import itertools
import math

import numpy as np
import optuna
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution
from scipy import stats

from hpsearch.errors import InputError
from hpsearch.search import samplers
from hpsearch.search.samplers import make
from hpsearch.search.samplers.cube import from_unit, to_unit
from hpsearch.search.samplers.grid import grid_levels
from tests.search.toys import BLACK_BOX, Bowl, run_search

DISTRIBUTIONS = {
    "plain": FloatDistribution(-1, 2),
    "log": FloatDistribution(1e-3, 10, log=True),
    "stepped": FloatDistribution(0, 0.9, step=0.1),
    "whole": IntDistribution(-3, 9, step=3),
    "whole log": IntDistribution(1, 100, log=True),
    "choice": CategoricalDistribution(["a", None, 3]),
    "single": FloatDistribution(2, 2),
}


def sphere(trial):
    return sum((trial.suggest_float(name, 0, 1) - 0.3) ** 2 for name in "xy")


def points_of(study):
    return [tuple(trial.params.values()) for trial in study.trials]


@settings(derandomize=True, deadline=None)
@given(st.sampled_from(list(DISTRIBUTIONS.values())), st.floats(0, 1))
def test_the_unit_interval_maps_into_a_distribution_and_back(distribution, unit):
    value = from_unit(distribution, unit)
    optuna.trial.create_trial(params={"x": value}, distributions={"x": distribution}, value=0)  # validates
    assert from_unit(distribution, to_unit(distribution, value)) == pytest.approx(value)


@pytest.mark.parametrize("name", BLACK_BOX)
def test_a_sampler_works_in_any_study_with_any_kind_of_parameter(name):
    study = optuna.create_study(sampler=make(name))
    for _ in range(25):
        trial = study.ask(DISTRIBUTIONS)
        if trial.params["choice"] == "a":
            trial.suggest_float("conditional", 0, 1)
        study.tell(trial, trial.params["plain"] ** 2)
    for parameter in DISTRIBUTIONS.keys() - {"single"}:
        assert len({trial.params[parameter] for trial in study.trials}) > 1


@pytest.mark.parametrize("name", BLACK_BOX)
def test_a_resumed_study_repeats_no_point(name):
    study = optuna.create_study()
    for _ in range(4):
        study.sampler = make(name, seed=5)
        study.optimize(sphere, n_trials=6)
    assert len(set(points_of(study))) == 24


@pytest.mark.parametrize("name", ["gradient", "lbfgs"])
def test_make_points_to_optimize_for_the_gradient_searches(name):
    with pytest.raises(InputError, match=r"hpsearch\.optimize"):
        make(name)


def test_the_examples_in_the_docstrings_run():
    failed, attempted = doctest.testmod(samplers)
    assert attempted and not failed


def test_make_forwards_options():
    assert make("cmaes", population_size=9).population_size == 9


def test_random_is_uniform_on_the_log_scale_and_independent():
    problem = Bowl(2)
    thetas = np.array([step.theta for step in run_search(problem, "random", n_trials=400).trace.steps])
    units = (thetas - problem.lower) / (problem.upper - problem.lower)
    assert min(stats.kstest(column, "uniform").pvalue for column in units.T) > 0.01
    assert stats.pearsonr(*units.T).pvalue > 0.01


def test_sobol_puts_one_point_in_each_stratum():
    study = optuna.create_study(sampler=make("sobol", seed=4))
    study.optimize(lambda trial: sum(trial.suggest_float(f"x{i}", 0, 1) for i in range(10)), n_trials=256)
    points = np.array(points_of(study))
    assert (np.arange(256) == np.sort((points * 256).astype(int), axis=0).T).all()
    assert len({tuple(cell) for cell in (points[:, :2] * 16).astype(int)}) == 256


@pytest.mark.parametrize(("direction", "sign"), [("minimize", 1), ("maximize", -1)])
def test_cmaes_converges_far_beyond_random_search(direction, sign):
    study = optuna.create_study(sampler=make("cmaes"), direction=direction)
    study.optimize(lambda trial: sign * sphere(trial), n_trials=200)
    assert abs(study.best_value) < 1e-6  # 200 random points come to about 1e-3


def test_cmaes_carries_on_near_the_best_trial_of_a_resumed_study():
    study = optuna.create_study(sampler=make("cmaes"))
    study.optimize(sphere, n_trials=120)
    study.sampler = make("cmaes")
    study.optimize(sphere, n_trials=6)
    assert max(trial.value for trial in study.trials[-6:]) < 1e-3


def test_cmaes_works_on_one_parameter():
    assert run_search(Bowl(1), "cmaes", n_trials=100).best_value < 1e-4


def test_tpe_beats_random_search():
    tpe, random = (
        np.median([run_search(Bowl(), name, n_trials=60, seed=seed).best_value for seed in range(5)])
        for name in ("tpe", "random")
    )
    assert tpe < random


@pytest.mark.parametrize(
    ("sizes", "budget", "levels"),
    [
        ([math.inf] * 2, 49, [7, 7]),
        ([math.inf] * 3, 50, [4, 4, 3]),
        ([math.inf] * 3, 5, [2, 2, 2]),
        ([3, 1, math.inf], 31, [3, 1, 10]),
        ([2, 3], 100, [2, 3]),
        ([math.inf], 10**12, [10**12]),
    ],
)
def test_grid_levels_fit_the_budget(sizes, budget, levels):
    assert grid_levels(sizes, budget) == levels


def test_a_grid_is_complete_and_evenly_spaced():
    search = run_search(Bowl(3), "grid", n_trials=50)
    thetas = np.array([step.theta for step in search.trace.steps])
    axes = [np.unique(column) for column in thetas.T]
    assert sorted(map(tuple, thetas)) == list(itertools.product(*axes))
    assert np.diff(axes[0]) == pytest.approx([math.log(1000) / 4] * 3)
    assert (len(thetas), search.notes) == (48, [])


@pytest.mark.parametrize(
    ("n", "note"), [(4, "only two values"), (10, "30 of its 1,024 points"), (200, "30 of its about 10^60")]
)
def test_a_grid_says_when_its_budget_is_too_small(n, note):
    search = run_search(Bowl(n), "grid", n_trials=30)
    assert note in search.notes[0] == search.study.user_attrs["notes"]
    assert all(len(set(column)) > 1 for column in zip(*points_of(search.study), strict=True))


def test_a_grid_in_a_users_study_refines_itself_and_outlasts_a_discrete_space():
    study = optuna.create_study(sampler=make("grid", n_trials=4))
    study.optimize(lambda trial: trial.suggest_int("i", 0, 4) + trial.suggest_int("j", 0, 3), n_trials=22)
    assert sorted(points_of(study)[:20]) == list(itertools.product(range(5), range(4)))
