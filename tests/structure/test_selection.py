import pickle
import time
from itertools import count
from types import SimpleNamespace

import numpy as np
import optuna
import pandas as pd
import pytest
from sklearn.metrics import r2_score

from hpsearch import (
    FunctionalGPRegressor,
    GPRegressor,
    InputError,
    load,
    problems,
    samplers,
    select_structure,
)
from hpsearch.gp import trace
from hpsearch.models import evaluate
from hpsearch.search.samplers.pheromones import Decision
from hpsearch.structure import colony, problem
from tests.search.toys import outline

BB7 = problems.bb7()
X, y = BB7.published()
TINY = {"curves": {"f": ["f1_1", "f1_2"]}, "kernels": "rbf"}
X_TINY = X[["x4", "f1_1", "f1_2"]]


def select(n_trials=20, **options):
    return select_structure(X, y, BB7.curves, n_trials=n_trials, **options)


def proposals(selection):
    return [trial.user_attrs["structure"] for trial in selection.study.trials]


@pytest.fixture(scope="module")
def selection():
    return select_structure(X, y, BB7.curves)


@pytest.fixture
def fits(monkeypatch):
    """Every structure that is fitted, with the rows it saw."""
    seen, fit = [], problem.fit

    def recording(spec, data, options):
        seen.append((repr(spec), data.y))
        return fit(spec, data, options)

    for module in (problem, evaluate):
        monkeypatch.setattr(module, "fit", recording)
    return seen


def test_beats_the_published_score_on_bb7_and_on_new_rows(selection):
    assert selection.q2 >= 0.939
    assert selection.model.score(*BB7.sample(300, seed=1)) >= 0.939
    assert (selection.n_possible, selection.n_explored, len(selection.study.trials)) == (375_645, 150, 150)


def test_the_log_is_ranked_and_any_row_can_be_refitted(selection):
    log = selection.log
    assert log["q2"].is_monotonic_decreasing
    assert log["q2"][0] == selection.q2 == selection.model.loo_q2_ == selection.study.best_value
    for rank in (0, 70, 149):
        assert selection.refit(X, y, rank).loo_q2_ == pytest.approx(log["q2"][rank])
        assert selection.study.trials[log["trial"][rank]].value == log["q2"][rank]
    more, targets = BB7.sample(60, seed=2)
    refitted = selection.refit(more.assign(y=targets).iloc[:, ::-1], targets)
    assert list(refitted.params_) == list(selection.model.params_)
    assert refitted.predict(X) == pytest.approx(selection.refit(more.to_numpy(), targets).predict(X))
    with pytest.raises(InputError, match="0 to 149"):
        selection.refit(X, y, 150)


def test_the_model_saves_and_the_result_pickles(selection, tmp_path):
    selection.model.save(tmp_path / "model.npz")
    assert load(tmp_path / "model.npz").predict(X) == pytest.approx(selection.model.predict(X))
    assert pickle.loads(pickle.dumps(selection)).log.equals(selection.log)


@pytest.mark.parametrize("sampler", ["ants", "tpe", "random", optuna.samplers.RandomSampler(0)])
def test_no_structure_is_fitted_twice(sampler, fits):
    settings = {"revisit": True} if sampler == "ants" else None
    found = select_structure(X_TINY, y, **TINY, sampler=sampler, colony=settings, n_trials=25)
    assert found.history["repeat"].any()
    searched = [structure for structure, _ in fits[:-1]]  # the last fit is the winner's, as the model
    assert len(searched) == len(set(searched)) == found.n_explored


@pytest.mark.parametrize(("keep", "possible"), [(None, 21), ("x4", 11), ("f", 20)])
def test_a_small_space_is_counted_rightly_and_exhausted(keep, possible):
    found = select_structure(X_TINY, y, **TINY, keep=keep, sampler="random", n_trials=5000)
    assert found.n_possible == found.n_explored == len(set(proposals(found))) == possible
    assert len(found.study.trials) < 1000


@pytest.mark.parametrize("sampler", ["ants", "random"])
def test_the_constraints_of_the_manual_hold(sampler):
    found = select(
        40,
        sampler=sampler,
        keep=["x1", 1, "f2"],
        distances={"f2": "by_index"},
        dimensions={"f2": 4},
        max_dimensions={"f1": 5},
        bases={"f1": ["splines"]},
        kernels=["matern52", "rbf"],
    )
    values = {name: set(column.dropna()) for name, column in found.log.items()}
    assert values["input[x1]"] == values["input[x2]"] == values["input[f2]"] == {True}
    assert values["input[x3]"] == values["input[f1]"] == {True, False}
    assert (values["distance[f2]"], values["dimension[f2]"]) == ({"by_index"}, {4})
    assert values["dimension[f1]"] <= {1, 2, 3, 4, 5}
    assert (values["basis[f1]"], values["kernel"]) == ({"splines"}, {"matern52", "rbf"})
    assert found.n_possible == 2**3 * (1 + 2 * 5) * 2 * 2


def test_the_colony_starts_from_the_published_loads_and_deposits_q2(monkeypatch):
    sampler, colonies, make = samplers.make("ants", n_ants=5, rho_global=1.0), [], colony.sampler_for
    monkeypatch.setattr(colony, "sampler_for", lambda *given: colonies.append(make(*given)) or colonies[-1])
    found = select(5, sampler=sampler, colony={"dop_scalars": 4, "dop_curves": 2}, keep="x4")
    pheromones = colonies[-1].pheromones(found.study)

    def initial(name, distribution):
        return pheromones.on_links(None, Decision(name, distribution, np.inf))[1]

    states = optuna.distributions.CategoricalDistribution
    assert initial("input[x1]", states(["on", "off"])) == pytest.approx([0.1, 0.025])
    assert initial("input[f1]", states(["by_group", "by_index", "off"])) == pytest.approx([0.1, 0.1, 0.05])
    expected = [0.1 * 2 ** -((max(p - 3, 0) / 1.4) ** 2) for p in [10, *range(1, 11)]]
    assert initial("dimension[f1, by_index]", optuna.distributions.IntDistribution(0, 10)) == pytest.approx(
        expected
    )
    for origin, decision, option in pheromones.path(found.study.best_trial):
        assert pheromones.on_links(origin, decision)[0][option] == pytest.approx(max(found.q2, 0.1))


@pytest.mark.parametrize("splits", [[3, 9, 14, 20, 31], [[0, 5, 9], [2, 9, 17, 30]]])
def test_hold_out_scores_match_refits(splits):
    found = select(5, validation=splits)
    scores = []
    for test in splits if isinstance(splits[0], list) else [splits]:
        scores.append(r2_score(y[test], found.refit(X.drop(test), y.drop(test)).predict(X.iloc[test])))
    assert found.q2 == pytest.approx(np.mean(scores))
    assert len(found.model.loo()) == len(X)


def test_groups_are_held_out_whole(fits):
    groups = np.arange(32) // 4
    assert len(select(2, groups=groups).held_out) == 32
    assert min(len(seen) for _, seen in fits) < 24
    for _, seen in fits:
        assert set(np.bincount(groups[y.isin(seen)])) <= {0, 4}


def test_on_pure_noise_the_best_score_flatters_and_the_held_out_one_does_not():
    rng = np.random.default_rng(0)
    found = select_structure(rng.normal(size=(24, 10)), rng.normal(size=24), n_trials=40)
    assert found.q2 > 0.2
    assert found.held_out_q2 < 0.05
    assert f"held-out Q2 {found.held_out_q2:.4f}" in found.summary()


def test_the_held_out_searches_never_see_their_rows(fits):
    found = select(3, validation=range(0, 32, 3))
    fits.clear()
    folds = found.held_out.groupby("fold")["measured"]
    assert len(fits) == 5 * 4
    for fold, measured in folds:
        assert not any(np.isin(measured, seen).any() for _, seen in fits[4 * fold : 4 * fold + 4])


def test_a_table_too_small_for_a_held_out_score_says_so():
    assert "no held-out score" in select_structure(X[["x4"]], y).summary()


def test_takes_one_target_that_varies():
    assert select_structure(X_TINY, y.to_frame("load"), n_trials=1).model.target_name_ == "load"
    with pytest.raises(InputError, match="one target"):
        select_structure(X, np.column_stack([y, y]))
    with pytest.raises(InputError, match="constant"):
        select_structure(X, 0 * y.to_numpy()[:, None])


def test_scalars_alone_are_plain_input_selection():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.uniform(size=(50, 4)), columns=["q2", "b", "kernel", "d"]).assign(flat=1.0)
    table["batch"] = rng.choice(["old", "new"], 50)
    target = np.sin(5 * table["q2"]) + table["kernel"] + (table["batch"] == "new")
    found = select_structure(table, target, kernels="matern52")
    assert found.structure.inputs == ["q2", "kernel", "batch"]
    assert found.n_possible == found.n_explored == 31


def test_derivatives_are_tried_on_smooth_curves():
    rng, t = np.random.default_rng(0), np.linspace(0, 1, 30)
    peak, offset, slope = rng.normal(size=(3, 25, 1))
    spectra = peak * np.exp(-50 * (t - 0.5) ** 2) + 30 * (offset + slope * t)
    options = {"dimensions": 0, "distances": "by_group", "kernels": "matern32"}
    found = select_structure(spectra, np.sin(2 * peak[:, 0]), {"s": range(30)}, **options)
    assert found.log["derivative[s]"].tolist() == [2, 1, 0]


def test_failures_are_logged_with_their_reason():
    found = select(
        model=FunctionalGPRegressor(mean="linear"), sampler="random", dimensions={"f2": 22}, keep="f2"
    )
    assert found.failures["failure"].str.contains("A linear mean").all()
    assert len(found.failures) == found.history["q2"].isna().sum() > 0
    assert len(found.failures) + found.n_explored == 20


@pytest.mark.parametrize("sampler", ["ants", "tpe"])
def test_a_stored_search_is_reused_and_extended(sampler, tmp_path, fits):
    whole = select(24, sampler=sampler)
    options = {"sampler": sampler, "storage": tmp_path / "studies.db"}
    first = select(13, **options)
    fits.clear()
    resumed = select(24, **options)
    assert proposals(resumed) == proposals(whole)
    assert len(fits) == whole.n_explored - first.n_explored + 1
    assert select(24, **options).model.loo_q2_ == pytest.approx(whole.q2)
    assert len(select(3, random_state=1, **options).study.trials) == 3


@pytest.mark.parametrize("sampler", ["ants", "tpe", "random"])
def test_an_interrupted_search_resumes_where_it_stopped(sampler, tmp_path, fits, monkeypatch):
    whole, options = select(sampler=sampler), {"sampler": sampler, "storage": tmp_path / "studies.db"}
    in_order, recording = [structure for structure, _ in fits], problem.fit
    fits.clear()

    def impatient(*given):
        if len(fits) == 13:
            raise KeyboardInterrupt
        return recording(*given)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(problem, "fit", impatient)
        select(**options)
    resumed = select(**options)
    assert [structure for structure, _ in fits] == in_order
    assert outline(resumed.study) == outline(whole.study)
    assert resumed.log.drop(columns="seconds").equals(whole.log.drop(columns="seconds"))


def test_stock_optuna_reads_the_stored_study_with_its_failures_and_maximises_q2(tmp_path, fits):
    url = f"sqlite:///{tmp_path / 'studies.db'}"
    options = {"model": FunctionalGPRegressor(mean="linear"), "dimensions": {"f2": 22}, "keep": "f2"}
    for n_trials in (12, 20, 5, 20):
        fits.clear()
        found = select(n_trials, sampler="random", storage=url, **options)
    assert len(fits) == 1  # the winner's: not even a failure is tried again
    storage = optuna.storages.RDBStorage(url)
    try:
        (name,) = optuna.get_all_study_names(storage)
        study = optuna.load_study(study_name=name, storage=storage)
        assert study.direction == optuna.study.StudyDirection.MAXIMIZE
        assert study.best_value == found.q2 == found.log["q2"].max() == pytest.approx(found.model.loo_q2_)
        assert study.best_trial.user_attrs["structure"] == str(found.structure)
        assert outline(study) == outline(found.study)
        failed = study.get_trials(states=[optuna.trial.TrialState.FAIL])
        assert [trial.user_attrs["failure"] for trial in failed] == found.failures["failure"].tolist() != []
    finally:
        storage.remove_session()
        storage.engine.dispose()


@pytest.mark.parametrize(
    "change",
    [
        {"keep": "x1"},
        {"validation": 1},
        {"colony": {"q0": 0.1}},
        {"model": FunctionalGPRegressor(mean="zero")},
    ],
    ids=lambda change: next(iter(change)),
)
def test_a_stored_search_is_not_taken_for_another(change, tmp_path):
    select(4, storage=tmp_path / "studies.db")
    assert outline(select(4, storage=tmp_path / "studies.db", **change).study) == outline(
        select(4, **change).study
    )


def test_a_search_in_which_every_structure_fails_says_why():
    options = {"dimensions": 0, "keep": ["f1", "f2"], "model": FunctionalGPRegressor(mean="linear")}
    with pytest.raises(InputError, match=r"None of the 3 trials could be fitted\. A linear mean"):
        select(3, **options)


@pytest.mark.parametrize("sampler", ["ants", "random"])
def test_two_workers_find_what_one_does(sampler):
    """TPE does not, since alone it learns from each trial before it proposes the next."""
    parallel, serial = (select(25, sampler=sampler, n_jobs=n_jobs) for n_jobs in (2, 1))
    assert proposals(parallel) == proposals(serial)
    assert parallel.history["q2"].tolist() == pytest.approx(serial.history["q2"].tolist())


def test_the_time_limit_ends_the_search(monkeypatch):
    assert select(timeout=1e-9).n_explored == 1
    ticks = count()
    monkeypatch.setattr(trace, "time", SimpleNamespace(**vars(time) | {"monotonic": lambda: next(ticks)}))
    assert 1 < select(1000, timeout=10).n_explored <= 10


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sampler": "gradient"}, "a structure has none"),
        ({"sampler": "ant"}, "Did you mean 'ants'"),
        ({"sampler": "tpe", "colony": {"q0": 0.5}}, "sampler='ants'"),
        ({"colony": {"delta": -1}}, "delta"),
        ({"keep": ["x9"]}, "x9"),
        ({"bases": []}, "No basis"),
        ({"dimensions": 3, "max_dimensions": 4}, "both"),
        ({"max_dimensions": 0}, "at least 1"),
        ({"kernels": ["linear"]}, "distance alone"),
        ({"validation": [3]}, "targets differ"),
        ({"validation": [1, 32]}, "0 to 31"),
        ({"validation": 0.2}, "number of splits"),
        ({"groups": [1, 2]}, "32 rows"),
        ({"model": GPRegressor()}, "FunctionalGPRegressor"),
        ({"model": FunctionalGPRegressor(objective="best")}, "Unknown objective"),
        ({"timeout": -1}, "timeout"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        select(**options)
