"""The GP samplers, in studies of the kinds that people run."""

import copy
import math
import pickle
from functools import partial

import numpy as np
import optuna
import pandas as pd
import pytest
from optuna.distributions import FloatDistribution
from optuna.testing import pytest_samplers as contract

from hpsearch import HpsearchWarning, InputError, kernels, problems, samplers
from hpsearch.gp.acquisition import rules
from hpsearch.gp.acquisition.tracker import Tracker
from hpsearch.search.samplers.bayesian import GPSampler

NAMES = ["gp", "gp-ucb", "rgp-ucb", "irgp-ucb"]
SQUARE = {name: FloatDistribution(-1, 1) for name in "xy"}


class TestOptunasContract(
    contract.BasicSamplerTestCase, contract.RelativeSamplerTestCase, contract.SingleOnlySamplerTestCase
):
    @pytest.fixture
    def sampler(self):
        return partial(GPSampler, n_startup_trials=1)


def bowl(trial):
    return (trial.suggest_float("x", -1, 1) - 0.3) ** 2 + (trial.suggest_float("y", -1, 1) + 0.2) ** 2


def searched(objective, n_trials, sampler=None, direction="minimize", **options):
    study = optuna.create_study(sampler=sampler or GPSampler(), direction=direction)
    study.optimize(objective, n_trials, **options)
    return study


def points(study):
    return [tuple(trial.params.values()) for trial in study.trials]


def miss(study):
    return math.dist(study.best_params.values(), (0.3, -0.2))


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize(("direction", "sign"), [("minimize", 1), ("maximize", -1)])
def test_each_rule_finds_the_optimum_in_both_directions(name, direction, sign):
    assert miss(searched(lambda trial: sign * bowl(trial), 25, samplers.make(name), direction)) < 0.02


def test_parameters_of_every_kind_are_optimised_together():
    def objective(trial):
        return (
            (math.log10(trial.suggest_float("rate", 1e-6, 1, log=True)) + 4) ** 2
            + math.log2(trial.suggest_int("width", 1, 256, log=True) / 16) ** 2 / 4
            + 10 * (trial.suggest_float("drop", 0, 1, step=0.25) - 0.75) ** 2
            + {"a": 2, None: 0, 3: 1}[trial.suggest_categorical("kind", ["a", None, 3])]
        )

    study = searched(objective, 45)
    assert study.best_value < 0.05
    assert len(set(points(study))) == 45


def test_a_small_discrete_space_is_exhausted_before_any_point_repeats():
    study = searched(lambda t: t.suggest_int("a", 1, 5) * t.suggest_categorical("b", [1, 2, 3]), 18)
    assert len(set(points(study)[:15])) == 15


@pytest.mark.parametrize("bad", [math.inf, math.nan, 1e300, "raise", "prune", "infeasible"])
def test_a_bad_half_of_the_space_is_left_alone(bad):
    def objective(trial):
        value = bowl(trial)
        if trial.params["x"] > -0.2:
            return value
        if bad == "infeasible":
            trial.set_constraint("x", 1.0)
            return -5.0
        if isinstance(bad, str):
            raise optuna.TrialPruned if bad == "prune" else RuntimeError
        return bad

    trials = searched(objective, 40, catch=[RuntimeError]).trials
    assert min(math.dist(trial.params.values(), (0.3, -0.2)) for trial in trials) < 0.05
    assert sum(trial.params["x"] < -0.2 for trial in trials[10:]) <= 6


def test_heavy_tails_do_not_hide_the_optimum():
    assert miss(searched(lambda trial: math.exp(30 * bowl(trial)), 40)) < 0.03


@pytest.mark.parametrize("value", [0.0, math.inf, -math.inf, math.nan])
def test_an_objective_that_never_varies_is_explored(value):
    assert len(set(points(searched(lambda trial: 0 * bowl(trial) + value, 16)))) == 16


def test_a_failure_of_the_gp_costs_one_random_trial(monkeypatch):
    study = searched(bowl, 11)
    with monkeypatch.context() as patch, pytest.warns(HpsearchWarning, match="Trial 11 is random"):
        patch.setattr(Tracker, "posterior", lambda *_: np.linalg.cholesky(-np.eye(2)))
        study.optimize(bowl, 1)
    study.optimize(bowl, 12)
    assert miss(study) < 0.02


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("stop", [4, 13])
def test_a_resumed_study_repeats_no_point(name, stop):
    resumed = optuna.create_study(sampler=samplers.make(name, seed=3))
    resumed.add_trials(searched(bowl, stop, samplers.make(name, seed=3)).trials)
    resumed.optimize(bowl, 18 - stop)
    assert len(set(points(resumed))) == 18


def test_the_seed_decides_the_search_even_for_a_used_or_copied_sampler():
    sampler = GPSampler("irgp-ucb", seed=5)
    first = points(searched(bowl, 15, sampler))
    for again in (pickle.loads(pickle.dumps(sampler)), copy.deepcopy(sampler), sampler):
        assert points(searched(bowl, 15, again)) == first
    assert set(points(searched(bowl, 15, GPSampler("irgp-ucb", seed=6)))[:10]).isdisjoint(first)


def test_running_trials_send_other_workers_elsewhere():
    def waves(trial):
        return math.sin(6 * trial.suggest_float("x", -1, 1)) * math.cos(5 * trial.suggest_float("y", -1, 1))

    study, asked = searched(waves, 12), []
    for _ in range(4):
        study.sampler = GPSampler()  # a worker in another process knows only what the storage holds
        asked.append(tuple(study.ask(SQUARE).params.values()))
    assert min(math.dist(a, b) for i, a in enumerate(asked) for b in asked[:i]) > 0.05


def test_threads_share_a_sampler():
    assert len(set(points(searched(bowl, 24, n_jobs=3)))) == 24


def test_a_rule_of_ones_own_is_followed():
    class Worst(rules.Acquisition):
        def score(self, stage, rng):
            return lambda mean, std: (mean, np.ones_like(mean), np.zeros_like(std))

    values = [trial.value for trial in searched(bowl, 14, GPSampler(Worst())).trials]
    assert max(values[10:]) > max(values[:10])


def test_a_pool_is_tried_once_each_across_a_resume_and_then_the_study_stops():
    pool = pd.DataFrame({"n": np.arange(14.0) // 2, "kind": ["a", "b"] * 7, "label": range(14)})
    pool = pd.concat([pool, pool.assign(label=-1)])

    def objective(trial):
        n, kind = trial.suggest_int("n", 0, 9), trial.suggest_categorical("kind", ["a", "b", "c"])
        assert type(n) is int
        return math.nan if n == 3 else n + (kind == "a")

    study = searched(objective, 6, GPSampler(candidates=pool, n_startup_trials=2))
    study.sampler = GPSampler(candidates=pool.to_dict("records"), n_startup_trials=2)
    study.optimize(objective, 100)
    assert sorted(points(study)) == [(n, kind) for n in range(7) for kind in "ab"]


def test_the_best_of_a_pool_is_reached_in_a_fraction_of_it():
    branin = problems.branin()
    X, y = branin.sample(300)
    sampler = GPSampler(rules.IRGPUCB("theory"), candidates=pd.DataFrame(X, columns=["a", "b"]))
    study = searched(
        lambda t: branin([t.suggest_float("a", -5, 10), t.suggest_float("b", 0, 15)]), 40, sampler
    )
    assert study.best_value == pytest.approx(y.min())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_startup_trials": -1}, "n_startup_trials"),
        ({"refit_every": 0}, "refit_every"),
        ({"noise_ratio": "learn"}, "noise_ratio"),
        ({"kernel": kernels.RBF() + kernels.Linear()}, "stationary"),
        ({"candidates": np.ones((3, 2))}, "DataFrame"),
        ({"candidates": [{"x": 0}, {"y": 0}]}, "Candidate 1"),
        ({"candidates": [{"x": 0, "y": 0}, {"x": 7, "y": 0}]}, "x = 7"),
        ({"candidates": [{"X": 0}, {"X": 1}]}, "same names"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        searched(bowl, 3, GPSampler(**options))
