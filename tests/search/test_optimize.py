import pickle

import optuna
import pytest

from hpsearch.errors import InputError
from hpsearch.search import checkpoints
from hpsearch.search.optimize import optimize
from hpsearch.search.samplers import make
from hpsearch.search.trials import suggest_theta
from tests.search.toys import BLACK_BOX, OWN, Bowl, outline


def plain_objective(trial):
    return Bowl().value(suggest_theta(trial, Bowl()))


@pytest.mark.parametrize("sampler", OWN)
def test_any_sampler_runs_in_a_study_in_memory(sampler):
    study = optuna.create_study()
    search = optimize(study, Bowl(), sampler, 12)
    assert outline(study) == outline(search.study)


@pytest.mark.parametrize("interval", [0, 2], ids=["checkpoints", "at the end"])
def test_a_stored_study_takes_turns_with_stock_optuna(url, monkeypatch, interval):
    monkeypatch.setattr(checkpoints, "CHECKPOINT_SECONDS", interval)
    study = optuna.create_study(storage=url)
    study.optimize(plain_objective, n_trials=2)
    search = optimize(study, Bowl(), "gradient")
    study.optimize(plain_objective, n_trials=2)
    assert [trial.number for trial in study.trials] == list(range(search.n_evaluations + 4))
    assert [trial.params for trial in study.trials[2:-2]] == [trial.params for trial in search.study.trials]
    assert study.best_value == search.best_value < 0.01
    study._storage._backend.engine.dispose()


@pytest.mark.parametrize("sampler", BLACK_BOX)
def test_a_second_call_adds_new_points(sampler):
    study = optuna.create_study()
    for _ in range(2):
        optimize(study, Bowl(), sampler, 8)
    assert len({round(trial.value, 9) for trial in study.trials}) == 16


def test_a_study_of_other_data_is_refused_but_serves_as_a_start():
    old, other = optuna.create_study(), Bowl()
    other.centre = other.centre + 0.5
    count = optimize(old, Bowl()).n_evaluations
    with pytest.raises(InputError, match="other data or another objective"):
        optimize(old, other)
    assert len(old.trials) == count
    new = optuna.create_study()
    optimize(new, other, "tpe", 3, start_from=old)
    assert new.trials[0].params == pytest.approx(old.best_params)


def test_ctrl_c_keeps_the_trials_made():
    study = optuna.create_study()
    with pytest.raises(KeyboardInterrupt):
        optimize(study, Bowl(patience=7), "random", 20)
    assert len(study.trials) == 7


class Canary:
    def __reduce__(self):
        return pytest.fail, ("a pickle from the database was loaded",)


@pytest.mark.parametrize(
    "carry_on",
    [
        lambda study: study.optimize(plain_objective, n_trials=20),
        lambda study: optimize(study, Bowl(), "cmaes", 20),
        lambda study: optimize(study, Bowl(), optuna.samplers.CmaEsSampler(seed=0), 20),
    ],
    ids=["make", "name", "object"],
)
def test_cmaes_neither_loads_nor_stores_a_pickle(sqlite, stock, carry_on):
    study = optuna.create_study(storage=stock(sqlite), sampler=make("cmaes"))
    study.optimize(plain_objective, n_trials=1)
    planted = study.trials[0]
    planted.system_attrs = {"cma:optimizer:0": pickle.dumps(Canary()).hex()}
    study.add_trial(planted)
    carry_on(study)
    assert [trial.system_attrs for trial in study.trials[2:]] == [{}] * 20
    study.sampler = optuna.samplers.CmaEsSampler()
    with pytest.raises(pytest.fail.Exception):  # the canary does sing for stock Optuna
        study.optimize(plain_objective, n_trials=1)


@pytest.mark.parametrize(
    ("direction", "objective", "hint"),
    [("maximize", Bowl(), "minimize"), ("minimize", plain_objective, "make")],
)
def test_what_cannot_be_optimised_is_refused(direction, objective, hint):
    with pytest.raises(InputError, match=hint):
        optimize(optuna.create_study(direction=direction), objective)
