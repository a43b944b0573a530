"""Our samplers in a study that has several workers, enqueued trials or a pruner, or that is finished."""

import itertools
import multiprocessing
import threading
from concurrent.futures import ProcessPoolExecutor

import optuna
import pytest
from cmaes import CMA
from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution
from optuna.trial import TrialState

from hpsearch.search.samplers import REGISTRY, make
from hpsearch.search.samplers.grid import level_value
from hpsearch.search.samplers.reservations import RESERVATION

SPACE = {"i": IntDistribution(0, 3), "j": IntDistribution(0, 3)}
SQUARE = {name: FloatDistribution(0, 1) for name in "xy"}
POINTS = list(itertools.product(range(4), repeat=2))
POOL = [{"i": i, "j": j} for i, j in POINTS]

# These promise a new point in a discrete space, and the first two end the study when none is left.
MAKERS = {
    "grid": lambda: make("grid", n_trials=16, search_space=SPACE, stop=True),
    "pool": lambda: make("gp", candidates=POOL, n_startup_trials=4),
    "gp": lambda: make("gp", n_startup_trials=4),
    "ants": lambda: make("ants", n_ants=4),
}
FINITE = ["grid", "pool"]


def discrete(trial):
    return trial.suggest_int("i", 0, 3) + 0.3 * trial.suggest_int("j", 0, 3)


def continuous(trial):
    return sum((trial.suggest_float(name, 0, 1) - 0.3) ** 2 for name in "xy")


def points_of(study):
    complete = study.get_trials(states=[TrialState.COMPLETE])
    return sorted(tuple(value for _, value in sorted(trial.params.items())) for trial in complete)


def workers(make_sampler, n=2):
    """Each has a sampler of its own, and knows only what the storage holds, as a process does."""
    storage = optuna.storages.InMemoryStorage()
    options = {"study_name": "shared", "storage": storage, "load_if_exists": True}
    return [optuna.create_study(sampler=make_sampler(), **options) for _ in range(n)]


@pytest.mark.parametrize("name", MAKERS)
@pytest.mark.parametrize("shared", [True, False], ids=["one sampler", "two samplers"])
def test_a_point_is_taken_before_its_trial_has_asked_for_all_of_it(name, shared):
    studies = workers(MAKERS[name], 1) * 2 if shared else workers(MAKERS[name])
    studies[0].optimize(discrete, n_trials=2)
    for _ in range(6):
        trials = [study.ask() for study in studies]
        for trial in trials:
            trial.suggest_int("i", 0, 3)
        for study, trial in zip(studies[::-1], trials[::-1], strict=True):
            study.tell(trial, discrete(trial))
    assert len(set(points_of(studies[0]))) == 14


@pytest.mark.parametrize("name", MAKERS)
def test_a_worker_yields_a_point_that_another_took_while_it_was_choosing(name, monkeypatch):
    slow, quick = workers(MAKERS[name])
    slow.optimize(discrete, n_trials=5)
    write, overtaken = slow._storage.set_trial_system_attr, []

    def write_late(trial_id, key, value):
        if key == RESERVATION and not overtaken:
            overtaken.append(value)
            quick.enqueue_trial(value)
            quick.tell(quick.ask(SPACE), 0.0)
        write(trial_id, key, value)

    monkeypatch.setattr(slow._storage, "set_trial_system_attr", write_late)
    slow.optimize(discrete, n_trials=1)
    assert overtaken
    assert not overtaken[0].items() <= slow.trials[5].params.items()
    assert len(set(points_of(slow))) == 7


@pytest.mark.parametrize("name", FINITE)
def test_workers_that_choose_at_the_same_moment_share_the_points_out(name, monkeypatch):
    studies, barrier = workers(MAKERS[name]), threading.Barrier(2)
    write, met = studies[0]._storage.set_trial_system_attr, set()

    def write_together(trial_id, key, value):
        if trial_id in met or trial_id > 1:
            return write(trial_id, key, value)
        met.add(trial_id)
        barrier.wait(60)
        write(trial_id, key, value)
        return barrier.wait(60)

    monkeypatch.setattr(studies[0]._storage, "set_trial_system_attr", write_together)
    threads = [threading.Thread(target=study.optimize, args=(discrete, 40)) for study in studies]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert points_of(studies[0]) == POINTS


@pytest.mark.parametrize("name", FINITE)
def test_threads_try_each_point_once(name):
    study = optuna.create_study(sampler=MAKERS[name]())
    study.optimize(discrete, n_trials=60, n_jobs=3)
    assert points_of(study) == POINTS
    assert len(study.trials) <= len(POINTS) + 3


def work(url, name, barrier):
    study = optuna.load_study(study_name=name, storage=url, sampler=MAKERS[name]())
    barrier.wait(120)
    study.optimize(discrete, n_trials=40)


def test_processes_on_one_database_try_each_point_once(url, stock):
    context = multiprocessing.get_context("spawn")
    with context.Manager() as manager, ProcessPoolExecutor(2, context) as pool:
        for name in FINITE:
            study, barrier = optuna.create_study(study_name=name, storage=stock(url)), manager.Barrier(2)
            list(pool.map(work, [url] * 2, [name] * 2, [barrier] * 2))
            assert points_of(study) == POINTS
            assert len(study.trials) <= len(POINTS) + 2


@pytest.mark.parametrize("name", REGISTRY)
def test_two_workers_with_one_seed_repeat_no_point_of_a_continuous_space(name):
    studies = workers(lambda: make(name))
    for _ in range(8):
        trials = [study.ask() for study in studies]
        for study, trial in zip(studies[::-1], trials[::-1], strict=True):
            study.tell(trial, continuous(trial))
    assert len(set(points_of(studies[0]))) == 16


@pytest.mark.parametrize("seed", range(8))
def test_workers_differ_before_the_grid_knows_its_space(seed):
    space = {"kind": CategoricalDistribution("abcd")}
    trials = [study.ask(space) for study in workers(lambda: make("grid", seed), 4)]
    assert {trial.params["kind"] for trial in trials} == set("abcd")


@pytest.mark.parametrize("name", MAKERS)
def test_hyperbands_brackets_repeat_no_point(name):
    def objective(trial):
        trial.report(value := discrete(trial), 0)
        trial.should_prune()  # This makes the pruner set up its brackets.
        return value

    pruner = optuna.pruners.HyperbandPruner(1, 27)
    study = optuna.create_study(study_name="brackets", sampler=MAKERS[name](), pruner=pruner)
    study.optimize(objective, n_trials=14)
    assert len(set(points_of(study))) == 14


@pytest.mark.parametrize("name", FINITE)
def test_a_finished_study_evaluates_nothing_more(name):
    study = optuna.create_study(sampler=MAKERS[name]())
    study.optimize(discrete, n_trials=40)
    assert len(study.trials) == 16
    for sampler in (study.sampler, MAKERS[name]()):
        study.sampler = sampler
        study.optimize(discrete, n_trials=40)
    assert points_of(study) == POINTS
    assert [trial.state for trial in study.trials[16:]] == [TrialState.PRUNED] * 2


@pytest.mark.parametrize("name", FINITE)
def test_ask_and_tell_go_on_past_the_last_point(name):
    study = optuna.create_study(sampler=MAKERS[name]())
    for _ in range(18):
        study.tell(study.ask(SPACE), 0.0)
    assert sorted(set(points_of(study))) == POINTS


@pytest.mark.parametrize("x", [0.25, 0.75])
@pytest.mark.parametrize("y", [0.25, 0.75])
def test_a_grid_stops_whichever_of_its_points_the_study_already_had(x, y):
    study = optuna.create_study(sampler=make("grid", n_trials=4, search_space=SQUARE, stop=True))
    study.enqueue_trial({"x": x, "y": y})
    study.optimize(continuous, n_trials=40)
    assert points_of(study) == list(itertools.product([0.25, 0.75], repeat=2))
    assert len(study.trials) == 4


def test_a_grid_that_refines_itself_stops_when_a_discrete_space_is_used_up():
    study = optuna.create_study(sampler=make("grid", n_trials=4))
    study.optimize(discrete, n_trials=40)
    assert (points_of(study), len(study.trials)) == (POINTS, 16)


def test_a_grid_goes_on_while_parameters_outside_it_vary():
    study = optuna.create_study(sampler=make("grid", search_space=SPACE))
    study.optimize(lambda trial: discrete(trial) + continuous(trial), n_trials=20)
    assert len(set(points_of(study))) == 20


def test_a_grid_passes_over_points_that_the_objective_cannot_take():
    study = optuna.create_study(sampler=MAKERS["grid"]())
    study.optimize(lambda trial: trial.suggest_int("i", 0, 1) + trial.suggest_int("j", 0, 3), n_trials=40)
    assert len(study.trials) <= 16
    assert sorted(set(points_of(study))) == POINTS[:8]


@pytest.mark.parametrize(("low", "high"), [(1, 8), (1, 100), (3, 40), (50, 60)])
def test_a_grid_has_as_many_values_of_a_log_integer_as_levels(low, high):
    distribution = IntDistribution(low, high, log=True)
    for n_levels in range(1, high - low + 2):
        values = {level_value(distribution, level, n_levels) for level in range(n_levels)}
        assert len(values) == n_levels
        assert low <= min(values) <= max(values) <= high


@pytest.mark.parametrize(("name", "n_trials"), [("grid", 12), ("gp", 12), ("ants", 12), ("sobol", 64)])
def test_every_value_of_a_log_integer_is_reached(name, n_trials):
    study = optuna.create_study(sampler=make(name))
    study.optimize(lambda trial: trial.suggest_int("n", 1, 12, log=True), n_trials=n_trials)
    assert {trial.params["n"] for trial in study.trials} == set(range(1, 13))


@pytest.mark.parametrize("name", FINITE)
def test_a_partly_enqueued_trial_costs_no_point_and_repeats_none(name):
    study = optuna.create_study(sampler=MAKERS[name]())
    for _ in range(4):
        study.enqueue_trial({"i": 2})
    study.optimize(discrete, n_trials=40)
    assert points_of(study) == POINTS


@pytest.fixture
def told(monkeypatch):
    """This collects the points and losses that CMA-ES is told."""
    pairs, tell = [], CMA.tell
    monkeypatch.setattr(
        CMA, "tell", lambda self, generation: (pairs.extend(generation), tell(self, generation))
    )
    return pairs


def test_cmaes_is_told_the_points_that_were_evaluated_after_a_partly_enqueued_trial(told):
    study = optuna.create_study(sampler=make("cmaes", population_size=4))
    study.optimize(continuous, n_trials=4)
    study.enqueue_trial({"x": 0.99})
    study.optimize(continuous, n_trials=10)
    assert len(told) == 12
    assert [loss for _, loss in told] == pytest.approx([sum((point - 0.3) ** 2) for point, _ in told])


def test_cmaes_is_not_told_a_point_that_a_narrower_range_ruled_out(told):
    study = optuna.create_study(sampler=make("cmaes", population_size=4))
    study.optimize(continuous, n_trials=4)  # One is random, so the next would end the generation.
    study.tell(study.ask(SQUARE | {"x": FloatDistribution(0.99, 1)}), 0.0)
    assert told == []


@pytest.mark.parametrize("name", [name for name in REGISTRY if name != "tpe"])  # Its cache is Optuna's own.
def test_a_used_sampler_starts_afresh_in_another_study(name):
    used = make(name)
    optuna.create_study(sampler=used).optimize(discrete, n_trials=12)
    first, second = (optuna.create_study(sampler=sampler) for sampler in (used, make(name)))
    for study in (first, second):
        study.optimize(continuous, n_trials=12)
    assert points_of(first) == points_of(second)
