"""An Optuna sampler object works wherever a sampler's name does, and is left as it was."""

import copy
import pickle
import threading
from dataclasses import dataclass

import numpy as np
import optuna
import pytest
from optuna import samplers as stock
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, cross_val_score

import hpsearch
from hpsearch import GPRegressor, samplers
from hpsearch.errors import InputError
from tests.search.toys import Bowl, outline, run_search

pytestmark = pytest.mark.filterwarnings(
    "ignore::optuna.exceptions.ExperimentalWarning", "ignore::hpsearch.HpsearchWarning"
)

X = np.random.default_rng(0).random((24, 2))
y = np.sin(3 * X[:, 0]) + X[:, 1]
N_TRIALS = 9  # Optuna's GPSampler needs torch from its eleventh trial on.


@dataclass
class Guarded(stock.RandomSampler):
    """This sampler of a user's own holds locks, and is not hashable."""

    seed: int = 0

    def __post_init__(self):
        super().__init__(self.seed)
        self.locks = {"plain": threading.Lock(), "reentrant": threading.RLock()}

    def sample_independent(self, *arguments):
        with self.locks["plain"], self.locks["reentrant"], self.locks["reentrant"]:
            assert not self.locks["plain"].acquire(blocking=False)
            return super().sample_independent(*arguments)


def genetic():
    return stock.NSGAIISampler(population_size=3, seed=0)


def grid():
    parameters = hpsearch.GPObjective(X, y).parameters
    return stock.GridSampler({p.name: np.geomspace(p.low, p.high, 5)[1:4].tolist() for p in parameters}, 0)


MAKERS = {
    "BruteForceSampler": lambda: stock.BruteForceSampler(seed=0),
    "CmaEsSampler": lambda: stock.CmaEsSampler(seed=0, popsize=4, warn_independent_sampling=False),
    "GPSampler": lambda: stock.GPSampler(seed=0),
    "GridSampler": grid,
    "NSGAIISampler": genetic,
    "NSGAIIISampler": lambda: stock.NSGAIIISampler(population_size=3, seed=0),
    "PartialFixedSampler": lambda: stock.PartialFixedSampler({}, genetic()),
    "QMCSampler": lambda: stock.QMCSampler(seed=0, warn_independent_sampling=False),
    "RandomSampler": lambda: stock.RandomSampler(seed=0),
    "TPESampler": lambda: stock.TPESampler(seed=0, n_startup_trials=3, multivariate=True, group=True),
    "own": Guarded,
}
CONTINUOUS = [name for name in MAKERS if name != "BruteForceSampler"]


def test_every_sampler_of_optuna_is_tried_here():
    shipped = {name for name in stock.__all__ if name.endswith("Sampler") and not name.startswith("Base")}
    assert shipped <= MAKERS.keys()


@pytest.mark.parametrize("name", CONTINUOUS)
def test_a_fit_repeats_after_a_refit_a_clone_or_a_pickle(name):
    sampler = MAKERS[name]()
    model = GPRegressor(sampler=sampler, n_trials=N_TRIALS).fit(X, y)
    first, predicted = outline(model.study_), model.predict(X)
    assert len(first) == N_TRIALS
    unpickled = pickle.loads(pickle.dumps(model))
    np.testing.assert_array_equal(unpickled.predict(X), predicted)
    for again in (model, clone(model), copy.deepcopy(model), unpickled):
        assert outline(again.fit(X, y).study_) == first
    assert model.sampler is sampler


@pytest.mark.parametrize("name", CONTINUOUS)
def test_optimize_takes_the_trials_that_the_sampler_itself_would(name):
    sampler, objective, ours = MAKERS[name](), hpsearch.GPObjective(X, y), optuna.create_study()
    hpsearch.optimize(ours, objective, sampler, N_TRIALS)
    theirs = optuna.create_study(sampler=sampler)
    theirs.optimize(objective, n_trials=N_TRIALS)
    assert [t.value for t in ours.trials] == pytest.approx([t.value for t in theirs.trials])


@pytest.mark.parametrize("name", ["CmaEsSampler", "NSGAIISampler", "TPESampler"])
def test_a_sampler_that_has_served_another_study_works(name):
    storage = optuna.storages.InMemoryStorage()
    optuna.create_study(storage=storage)
    study = optuna.create_study(storage=storage, sampler=MAKERS[name]())
    study.optimize(lambda trial: trial.suggest_float("a", 0, 1) + trial.suggest_float("b", 0, 1), n_trials=8)
    assert run_search(Bowl(), study.sampler, n_trials=N_TRIALS).n_evaluations == N_TRIALS


@pytest.mark.parametrize("name", [name for name in MAKERS if name != "GridSampler"])
def test_a_structure_selection_repeats(name):
    sampler = MAKERS[name]()
    first, second = (hpsearch.select_structure(X, y, sampler=sampler, n_trials=5) for _ in range(2))
    assert outline(first.study) == outline(second.study)
    assert len(first.study.trials) == 5


@pytest.mark.parametrize("estimator", ["SparseGPRegressor", "LocalGPRegressor", "FunctionalGPRegressor"])
def test_the_other_estimators_take_one(estimator):
    model = clone(getattr(hpsearch, estimator)(sampler=Guarded(), n_trials=N_TRIALS)).fit(X, y)
    assert len(pickle.loads(pickle.dumps(model)).study_.trials) == N_TRIALS


def test_scikit_learn_cross_validates_and_searches_with_one():
    model = GPRegressor(sampler=genetic(), n_trials=N_TRIALS)
    scores = cross_val_score(model, X, y, cv=2, error_score="raise")
    np.testing.assert_allclose(cross_val_score(model, X, y, cv=2, n_jobs=2, error_score="raise"), scores)
    search = GridSearchCV(GPRegressor(n_trials=N_TRIALS), {"sampler": [samplers.copy_of(genetic())]}, cv=2)
    assert search.fit(X, y).best_score_ == pytest.approx(scores.mean())


def test_compare_gives_the_same_runs_with_one_worker_and_two(tmp_path):
    options = {"samplers": [MAKERS[name]() for name in CONTINUOUS], "objectives": ["map"], "n_repeats": 1}
    one, two, stored = (
        hpsearch.compare(X, y, n_trials=N_TRIALS, n_jobs=n_jobs, storage=tmp_path / file, **options).runs
        for n_jobs, file in [(1, "one.db"), (2, "two.db"), (1, "two.db")]
    )
    assert list(one["n_evaluations"]) == [N_TRIALS] * len(CONTINUOUS)
    assert list(two["rmse"]) == pytest.approx(list(one["rmse"]))
    assert list(stored["seconds"]) == pytest.approx(list(two["seconds"]))  # They were not run again.


def test_sweep_gives_the_same_runs_with_one_worker_and_two(tmp_path):
    over = {"sampler": {name: MAKERS[name]() for name in CONTINUOUS}, "n_trials": N_TRIALS}
    one, two, stored = (
        hpsearch.sweep(lambda: (X, y), over, seeds=1, n_jobs=n_jobs, storage=tmp_path / file)
        for n_jobs, file in [(1, "one.db"), (2, "two.db"), (1, "two.db")]
    )
    assert list(one["n_evaluations"]) == [N_TRIALS] * len(CONTINUOUS)
    assert list(two["best_value"]) == pytest.approx(list(one["best_value"]))
    assert list(stored["seconds"]) == pytest.approx(list(two["seconds"]))  # They were not run again.


def test_a_sampler_that_cannot_be_copied_is_refused_with_advice():
    sampler = stock.RandomSampler()
    sampler.values = (value for value in range(3))
    with pytest.raises(InputError, match=r"RandomSampler cannot be copied.*__deepcopy__"):
        GPRegressor(sampler=sampler).fit(X, y)
