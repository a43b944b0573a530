from dataclasses import replace

import numpy as np
import optuna
import pandas as pd
import pytest
from matplotlib.figure import Figure
from sklearn.linear_model import LinearRegression

import hpsearch
from hpsearch import GPRegressor, HpsearchWarning, InputError, kernels
from hpsearch.comparison.protocol import budget
from hpsearch.gp.objectives import CLML, LML
from hpsearch.tables.splits import Splits


@pytest.fixture(scope="module")
def result(compare):
    return compare(objectives=["lml", "loo"], n_trials=20, target_transform=None, outliers="keep")


class Broken(optuna.samplers.RandomSampler):
    def sample_independent(self, *arguments):
        raise RuntimeError("no idea")


def test_scores_and_curves_match_fits_made_by_hand(compare, table, sqlite, stock):
    result = compare(samplers="random", storage=sqlite, target_transform=None, outliers="keep")
    X, y = table
    for run in result.runs.itertuples():
        split = Splits(X)[run.repeat]
        train, X_test, y_test = (X.iloc[split.train], y[split.train]), X.iloc[split.test], y[split.test]
        study = optuna.load_study(study_name=run.study_name, storage=stock(sqlite))
        model = GPRegressor(objective="lml", start_from=study, sampler=None).fit(*train)
        mean, std = model.predict(X_test, return_std=True)
        lower, upper = model.predict_interval(X_test)
        assert run.rmse == pytest.approx(np.sqrt(((y_test - mean) ** 2).mean()))
        assert run.mae == pytest.approx((y_test - mean).abs().mean())
        assert run.nlpd == pytest.approx(
            np.mean(np.log(2 * np.pi * std**2) + ((y_test - mean) / std) ** 2) / 2
        )
        assert run.coverage == y_test.between(lower, upper).mean()
        assert (run.best_value, run.n_evaluations, run.n_gradients) == (study.best_value, 8, 0)
        for point in result.anytime.query("repeat == @run.repeat").itertuples():
            so_far = min(study.trials[: point.n_evaluations], key=lambda trial: trial.value)
            predicted = model.set_params(start_from=so_far.params).fit(*train).predict(X_test)
            assert point.rmse == pytest.approx(np.sqrt(((y_test - predicted) ** 2).mean()))


def test_cost_adds_up_and_gaps_stay_within_an_objective(result):
    runs = result.runs
    assert len(runs) == runs["study_name"].nunique() == 8
    assert np.allclose(runs["seconds"], runs["objective_seconds"] + runs["sampler_seconds"])
    assert ((runs["n_gradients"] > 0) == (runs["sampler"] == "gradient")).all()
    for _, same in runs.groupby(["objective", "repeat"]):
        assert np.allclose(same["gap"], same["best_value"] - same["best_value"].min())


def test_the_recommended_method_is_refitted_on_all_rows(result, table):
    chosen = result.recommendation
    assert chosen.objective in str(chosen) and chosen.sampler in str(chosen)
    alone = GPRegressor(objective=chosen.objective, sampler=chosen.sampler, n_trials=20, outliers="keep")
    assert result.model.predict(table[0]) == pytest.approx(alone.fit(*table).predict(table[0]))
    assert result.held_out["measured"].tolist() == table[1][result.held_out["row"]].tolist()


@pytest.mark.parametrize("figure", ["cost_accuracy", "anytime", "baselines", "held_out", "length_scales"])
def test_figures_are_matplotlib_objects_with_something_drawn(result, figure):
    drawn = getattr(result, f"plot_{figure}")()
    assert isinstance(drawn, Figure) and any(axes.has_data() for axes in drawn.axes)


def test_samplers_and_repeats_draw_from_streams_of_their_own(compare, sqlite, stock):
    runs = compare(samplers=["random", "tpe", "cmaes"], n_trials=3, storage=sqlite).runs
    studies = [optuna.load_study(study_name=name, storage=stock(sqlite)) for name in runs["study_name"]]
    assert len({round(np.log(study.trials[2].params["noise_ratio"]), 3) for study in studies}) == 6


def test_a_line_is_not_beaten_and_the_baselines_are_what_they_say(compare):
    rng = np.random.default_rng(0)
    X = rng.random((60, 2))
    y = X @ [3.0, -2.0] + 0.1 * rng.normal(size=60)
    result = compare(X, y, samplers="gradient", n_repeats=1)
    split, errors = Splits(pd.DataFrame(X))[0], result.baselines.set_index("baseline")["rmse"]
    line = LinearRegression().fit(X[split.train], y[split.train]).predict(X[split.test])
    assert errors["linear model"] == pytest.approx(np.sqrt(np.mean((y[split.test] - line) ** 2)), rel=0.02)
    assert errors["mean"] == pytest.approx(np.sqrt(np.mean((y[split.test] - y[split.train].mean()) ** 2)))
    assert result.verdict.startswith("No Gaussian process is clearly better than a linear model")


def test_held_out_rows_take_no_part_in_any_choice(compare, table):
    X, y = table
    spoiled = y.mask(y.index.isin(Splits(X)[0].test), -1e6)
    first, second = (compare(X, target, n_repeats=1).runs for target in (y, spoiled))
    assert first["best_value"].tolist() == second["best_value"].tolist()


def test_the_pilot_finds_the_logarithm_and_a_slipped_decimal_for_every_method(compare):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"x": np.linspace(0, 6, 50)}, index=pd.RangeIndex(2, 52, name="line"))
    y = np.exp(2 * np.sin(X["x"]) + 0.05 * rng.normal(size=50))
    y[20] *= 1000
    result = compare(X, y, n_trials=20)
    for repeat, split in enumerate(result.splits):
        assert split["target_transform"] == "log"
        assert split["outliers"] == ([] if 18 in Splits(X)[repeat].test else ["20"])
    assert result.model.target_transform_ == "log"
    assert result.model.predict(X.loc[[20]]) == pytest.approx(y[20] / 1000, rel=0.2)
    assert "line 20" in " ".join(result.model_notes)


def test_groups_are_held_out_whole_and_may_be_a_column(compare, table):
    X = table[0].assign(batch=np.repeat(list("abcde"), 8))
    result = compare(X, table[1], groups="batch")
    assert X["batch"][result.held_out["row"]].value_counts().tolist() == [8, 8]
    assert "batch" not in result.model.input_names_


def test_categories_dates_and_a_target_constant_in_one_fold(compare):
    X = pd.DataFrame({"kind": list("abc") * 4, "day": pd.date_range("2024-01-01", periods=12)})
    result = compare(X, [1.0] * 11 + [2.0], n_repeats=5, samplers="gradient", outliers="keep")
    assert result.runs["rmse"].notna().all()
    assert (result.runs["n_evaluations"] == 0).sum() == 1


def test_models_objectives_and_samplers_may_be_objects(compare):
    result = compare(
        models=[
            "rbf-iso",
            kernels.Matern32(),
            GPRegressor(mean="linear", storage="postgresql://u:secret@h/d"),
        ],
        objectives=[CLML(fraction=0.2), CLML(fraction=0.8)],
        samplers={"mine": optuna.samplers.RandomSampler(seed=1)},
        n_repeats=1,
    )
    assert result.runs["best_value"].nunique() == 6
    assert set(result.runs["objective"]) == {"clml", "clml (2)"}
    assert set(result.runs["sampler"]) == {"mine"}
    assert "secret" not in result.runs.to_csv()


def test_a_failed_run_is_visible_and_wins_nothing(compare):
    with pytest.warns(HpsearchWarning, match="2 runs failed.*RuntimeError: no idea"):
        result = compare(samplers=[Broken(), "random"])
    broken = result.summary().iloc[-1]
    assert (broken.sampler, broken.n_failed, broken.pareto, broken.tied_with_best) == (
        "Broken",
        2,
        False,
        False,
    )
    assert result.failures["reason"].tolist() == ["RuntimeError: no idea"] * 2
    assert "2 of 4 runs failed" in result.verdict


def test_when_every_run_fails_there_is_a_report_but_no_model(compare, tmp_path):
    with pytest.warns(HpsearchWarning):
        result = compare(samplers=Broken())
    assert "no idea" in result.report(tmp_path / "report.html").read_text(encoding="utf-8")
    with pytest.raises(InputError, match="every run failed"):
        result.model  # noqa: B018
    assert replace(result.content(), source="Pilot plant").model is None


def test_advice_that_cannot_be_given_does_not_lose_the_comparison(compare):
    X = pd.DataFrame({"kind": list("abc") * 5})
    with pytest.warns(HpsearchWarning, match="No experiments can be suggested. All the settings"):
        result = compare(X, np.resize([1.0, 2.0, 4.0], 15) + np.arange(15) / 100, direction="maximize")
    assert result.has_model and result.suggestions is None


def test_a_notebook_shows_the_verdict_and_the_leaderboard_with_users_text_as_text(compare, table):
    X, y = table
    view = compare(X, y.rename("<i>y</i>"), samplers={"<img>": "gradient", "b": "random"})._repr_html_()
    assert "<i>" not in view and "<img>" not in view
    assert "in &lt;i&gt;y&lt;/i&gt; was" in view and ">&lt;img&gt;</td>" in view
    assert view.count("recommended</td>") + view.count("recommended, ") == 1
    assert "baseline: linear model" in view


def test_a_first_call_is_warm_up_and_not_cost(compare, monkeypatch):
    seconds = [0.0]

    class SlowToStart(LML):
        name = "slow to start"

        def score(self, *arguments):
            seconds[0] = 1000.0
            return super().score(*arguments)

    for module in ("gp.trace", "models.fit"):
        monkeypatch.setattr(f"hpsearch.{module}.clock", lambda: seconds[0])
    monkeypatch.setattr("hpsearch.comparison.pipeline.write_model", lambda model, file: None)
    assert compare(objectives=SlowToStart()).runs["seconds"].tolist() == [0] * 4
    assert seconds == [1000.0]


def test_a_budget_cuts_rows_and_repeats_alike_for_all_and_says_so(compare):
    X, y = hpsearch.problems.example(n=300)
    y = np.exp(y / 10)
    y[np.setdiff1d(y.index, Splits(X).sample(np.arange(300), 100))[0]] = 0.0  # unseen by the final pilot
    with pytest.warns(HpsearchWarning, match="time budget"):
        result = compare(X, y, budget=1e-6)
    cuts = " ".join(result.cuts)
    assert (
        "100 of its 240 training rows" in cuts and "1 of the 2 repeats" in cuts and "2 of 2 searches" in cuts
    )
    assert result.runs["repeat"].tolist() == [0, 0]
    assert "100 of its 240 training rows" in result.verdict
    assert len(result.model.training_data()[1]) == 300


def test_a_budget_takes_the_most_rows_that_fit(compare, monkeypatch):
    monkeypatch.setattr(
        budget.Sizing, "_seconds", lambda self, method, data, size: self.seconds_per_run * size / 200
    )
    with pytest.warns(HpsearchWarning, match="196 of its 240 training rows"):
        compare(*hpsearch.problems.example(n=300), budget=1e4, samplers="gradient", n_repeats=1)


def test_an_ample_budget_cuts_nothing(compare):
    assert compare(budget=1e4).cuts == []


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"samplers": ["tpee"]}, "Did you mean 'tpe'"),
        ({"objectives": ["lm"]}, "Did you mean 'lml'"),
        ({"models": ["matern25"]}, "Unknown model"),
        ({"samplers": []}, "samplers is empty"),
        ({"n_repeats": 0}, "n_repeats"),
        ({"n_repeats": 10**9}, "past the limit"),
        ({"n_trials": 0}, "n_trials"),
        ({"n_jobs": 0}, "n_jobs"),
        ({"budget": -1}, "budget"),
        ({"groups": [1, 2]}, "one label per row"),
        ({"groups": "batch"}, "Unknown groups column"),
        ({"direction": "up"}, "Unknown direction"),
        ({"target_transform": "sqrt"}, "Unknown target_transform"),
    ],
)
def test_bad_options_are_refused_before_anything_is_stored(compare, tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        compare(storage=tmp_path / "studies.db", **options)
    assert not list(tmp_path.iterdir())


def test_bad_tables_are_refused(compare, table):
    X, y = table
    with pytest.raises(InputError, match="Row 3, column 'time'"):
        compare(X.assign(time=X["time"].mask(X.index == 3)), y)
    with pytest.raises(InputError, match="one target"):
        compare(X, np.c_[y, y])


def test_past_the_stated_size_a_scalable_model_is_chosen_and_announced(compare, monkeypatch):
    monkeypatch.setattr("hpsearch.estimators.catalogue.MAX_ROWS_FOR_EXACT", 39)
    with pytest.warns(HpsearchWarning, match="approximate model 'local'"):
        result = compare(n_repeats=1)
    assert isinstance(result.model, hpsearch.LocalGPRegressor)
    assert "approximate model 'local'" in " ".join(result.limits)


def test_a_combination_that_a_model_refuses_is_reported(compare):
    with pytest.warns(HpsearchWarning, match="must be 'map' or 'lml'"):
        result = compare(models="sparse", objectives=["lml", "loo"], samplers="gradient", n_repeats=1)
    assert result.runs["failure"].notna().tolist() == [False, True]
