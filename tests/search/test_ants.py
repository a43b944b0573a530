import copy
import math
import pickle

import numpy as np
import optuna
import pytest
from optuna.distributions import CategoricalDistribution

from hpsearch import GPRegressor, InputError, problems, samplers
from hpsearch.search.samplers.ants import AntColonySampler
from hpsearch.search.samplers.pheromones import Decision

LETTERS = CategoricalDistribution(["a", "b", "c"])


def run(objective, n_trials, sampler=None, **options):
    study = optuna.create_study(sampler=sampler or AntColonySampler(), **options)
    study.optimize(objective, n_trials=n_trials)
    return study


def path(study):
    return [trial.params for trial in study.trials]


def mixed(trial):
    loss = (trial.suggest_float("x", -1, 1) - 0.3) ** 2 + abs(
        trial.suggest_int("n", 1, 1000, log=True) - 30
    ) / 500
    if trial.suggest_categorical("kind", [None, True, 2.5, "deep"]) == "deep":
        return (
            loss + trial.suggest_float("share", 0.1, 0.7, step=0.2) + trial.suggest_int("even", 0, 8, step=2)
        )
    return loss + 1 + math.log(trial.suggest_float("rate", 1e-5, 1, log=True)) ** 2 / 50


def branin(trial):
    return problems.branin()([trial.suggest_float("x", -5, 10), trial.suggest_float("y", 0, 15)])


def matches(trial):
    return sum(trial.suggest_categorical(f"place {j}", "abc") == "abc"[j % 3] for j in range(8))


def loads(sampler, study, origin=None, name="letter"):
    return sampler.pheromones(study).on_links(origin, Decision(name, LETTERS, 24))[0]


def add(study, value, **params):
    distributions = dict.fromkeys(params, LETTERS)
    study.add_trial(optuna.trial.create_trial(params=params, distributions=distributions, value=value))


def test_pheromones_follow_the_local_and_global_rules():
    sampler = AntColonySampler(n_ants=2, tau0=0.2, rho_local=0.25, rho_global=0.5)
    study = optuna.create_study(sampler=sampler)
    add(study, 5.0, letter="a", second="a")
    add(study, 1.0, letter="b", second="c")
    assert loads(sampler, study) == pytest.approx([0.2, 0.6, 0.2])
    assert loads(sampler, study, ("letter", 1), "second") == pytest.approx([0.2, 0.2, 0.6])
    assert loads(sampler, study, ("letter", 0), "second") == pytest.approx([0.2, 0.2, 0.2])
    add(study, 9.0, letter="b", second="a")
    assert loads(sampler, study) == pytest.approx([0.2, 0.5, 0.2])
    add(study, 3.0, letter="c", second="a")  # the best of its generation; three of four are no better
    assert loads(sampler, study) == pytest.approx([0.2, 0.5, 0.475])


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"n_best": 2}, [1.0, 0.5, 0.75]),
        ({"reinforce_best_so_far": True}, [1.0, 0.1, 0.75]),
        ({}, [0.1, 0.1, 0.75]),
    ],
)
def test_which_ants_deposit(settings, expected):
    sampler = AntColonySampler(n_ants=2, rho_local=1.0, rho_global=1.0, **settings)
    study = optuna.create_study(sampler=sampler)
    last = "b" if "n_best" in settings else "a"
    for value, letter in [(1.0, "a"), (9.0, "c"), (2.0, "c"), (3.0, last)]:
        add(study, value, letter=letter)
    assert loads(sampler, study) == pytest.approx(expected)


@pytest.mark.parametrize(("q0", "share"), [(1.0, 1.0), (0.0, 0.5), (0.5, 0.75)])
def test_a_step_is_greedy_or_in_proportion(q0, share):
    sampler = AntColonySampler(n_ants=1, tau0=0.5, rho_global=1.0)
    study = optuna.create_study(sampler=sampler)
    add(study, 0.0, letter="b")  # the loads are now 0.5, 1 and 0.5
    rng, decision, pheromones = (
        np.random.default_rng(0),
        Decision("letter", LETTERS, 24),
        sampler.pheromones(study),
    )
    chosen = [pheromones.choose(None, decision, q0, rng) for _ in range(2000)]
    assert np.mean(np.equal(chosen, 1)) == pytest.approx(share, abs=0.04)


@pytest.mark.parametrize(("objective", "direction"), [(branin, "minimize"), (matches, "maximize")])
def test_beats_random_search(objective, direction):
    ants, random = (
        np.mean(
            [run(objective, 100, samplers.make(name, s), direction=direction).best_value for s in range(6)]
        )
        for name in ("ants", "random")
    )
    assert ants < random if direction == "minimize" else ants > random


def test_only_the_order_of_the_values_matters():
    mirrored = run(lambda trial: -1e9 * math.exp(mixed(trial)), 40, direction="maximize")
    assert path(mirrored) == path(run(mixed, 40))


def test_every_value_lies_in_its_distribution():
    for trial in run(mixed, 80, AntColonySampler(q0=0.3)).trials:
        optuna.trial.create_trial(
            params=trial.params, distributions=trial.distributions, value=0.0
        )  # validates
        assert type(trial.params["n"]) is int


def test_ants_repeat_a_path_only_if_allowed():
    def distinct(**settings):
        return len({str(params) for params in path(run(matches, 60, AntColonySampler(**settings)))})

    assert distinct() == 60
    assert distinct(revisit=True) < 50


def test_a_small_space_is_covered_and_then_repeated():
    study = run(lambda trial: trial.suggest_int("i", 0, 2) + trial.suggest_int("j", 0, 2), 15)
    assert len({str(params) for params in path(study)[:9]}) == 9


@pytest.mark.parametrize("objective", [mixed, matches])
def test_a_resumed_study_goes_on_as_if_never_stopped(objective, tmp_path):
    storage = optuna.storages.RDBStorage(f"sqlite:///{tmp_path}/ants.db")
    stored = optuna.create_study(storage=storage, sampler=AntColonySampler(3, n_ants=4))
    whole = run(objective, 12, AntColonySampler(3, n_ants=4))
    stored.add_trials(whole.trials[:9])
    stored.optimize(objective, n_trials=3)
    assert path(stored) == path(whole)
    storage.engine.dispose()


def test_results_that_arrive_late_still_count():
    sampler = AntColonySampler(n_ants=2, rho_global=1.0, rho_local=0.0)
    study = optuna.create_study(sampler=sampler)
    asked = [study.ask({"letter": LETTERS}) for _ in range(3)]
    assert loads(sampler, study).max() == 0.1
    study.tell(asked[1], 0.0)
    assert loads(sampler, study)["abc".index(asked[1].params["letter"])] == 1.0


def test_one_sampler_serves_several_studies_and_can_be_copied():
    sampler = AntColonySampler(1)
    run(matches, 25, sampler)
    copies = [sampler, copy.deepcopy(sampler), pickle.loads(pickle.dumps(sampler))]
    assert [path(run(mixed, 25, used)) for used in copies] == [path(run(mixed, 25, AntColonySampler(1)))] * 3


def test_failed_pruned_and_infinite_trials_leave_no_trail():
    def objective(trial):
        letter = trial.suggest_categorical("letter", LETTERS.choices)
        if letter == "a":
            raise optuna.TrialPruned
        return math.inf if letter == "b" else math.nan

    sampler = AntColonySampler(n_ants=3)
    assert loads(sampler, run(objective, 9, sampler)) == pytest.approx([0.1] * 3)


def test_several_objectives_and_threads():
    study = optuna.create_study(sampler=AntColonySampler(), directions=["minimize", "maximize"])
    study.optimize(lambda trial: (mixed(trial), matches(trial)), n_trials=40, n_jobs=2)
    assert [trial.state.name for trial in study.trials] == ["COMPLETE"] * 40


def test_tunes_a_gp():
    X, y = problems.branin().sample(30, noise=1.0)
    ants, random = (GPRegressor(sampler=name, n_trials=100).fit(X, y) for name in ("ants", "random"))
    assert len(ants.study_.trials) == 100
    assert ants.objective_value_ < random.objective_value_


@pytest.mark.parametrize(
    "settings", [{"q0": 1.5}, {"n_ants": 0}, {"tau0": 0}, {"revisit": "no"}, {"rho": 0.1}]
)
def test_bad_settings_are_refused_by_name(settings):
    with pytest.raises(InputError, match=next(iter(settings))):
        AntColonySampler(**settings)
