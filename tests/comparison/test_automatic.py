"""The automatic model as a method of a comparison, and as the model of a sweep."""

import numpy as np
import pytest

import hpsearch
from hpsearch import AutoGPRegressor, GPRegressor, InputError, compare, problems
from hpsearch.comparison.compare import includes_automatic
from hpsearch.comparison.protocol import budget
from hpsearch.comparison.protocol.methods import methods_of

X, y = problems.example(60)
GAPPY = X.assign(time=X["time"].mask(X.index % 10 == 1), lot=[None, *["a", "b", "b"] * 19, "a", "a"])
ONE_WAY = {"objectives": "map", "samplers": "gradient", "n_repeats": 2}


@pytest.mark.parametrize(
    ("lists", "expected"),
    [
        ((None, None, None), True),
        ((None, "map", None), False),
        ((None, None, ["tpe"]), False),
        (("rbf", None, None), False),
        ((["rbf", "Auto"], "map", None), True),
        (({"mine": AutoGPRegressor()}, None, None), True),
    ],
)
def test_it_is_compared_by_name_or_when_nothing_is_named(lists, expected):
    assert includes_automatic(*lists) is expected


def test_it_is_one_method_whatever_else_is_compared():
    methods = methods_of(["auto", "rbf"], ["map", "loo"], "gradient")
    assert [method.label for method in methods] == ["auto", "rbf · map", "rbf · loo"]
    assert methods[0].key == methods_of("auto", "lml", ["tpe", "grid"])[0].key


def test_it_is_handed_over_stored_and_reported(tmp_path):
    options = {"models": "auto", "n_repeats": 2, "direction": "maximize", "storage": tmp_path / "s.db"}
    result = compare(GAPPY, y, **options)
    assert result.headline.startswith("Use the auto model: ") and result.recommendation.sampler == "own"
    assert result.command.startswith("hpsearch.compare(X, y, models=['auto'], n_trials")
    assert len(result.anytime) == len(result.runs) == 2 and len(result.suggestions) == 5
    assert "could not" not in result.drop_check

    loaded = hpsearch.load_comparison(tmp_path / "s.db")
    np.testing.assert_allclose(loaded.model.predict(GAPPY), AutoGPRegressor().fit(GAPPY, y).predict(GAPPY))
    page = loaded.report(tmp_path / "report.html").read_text("utf-8")
    assert all(words in page for words in loaded.model.members_["member"])
    assert compare(GAPPY, y, **options).runs.equals(result.runs)


@pytest.mark.parametrize(
    ("model", "asked", "used"),
    [
        ("auto", "auto", "auto"),
        ("auto", "log", "log"),
        (AutoGPRegressor(target_transform=None), "auto", None),
    ],
)
def test_it_finds_the_scale_unless_told(model, asked, used):
    assert compare(X, y, models=model, target_transform=asked, n_repeats=1).model.target_transform == used


def test_beside_it_a_single_gp_learns_from_complete_rows_and_is_scored_on_all():
    no_use = AutoGPRegressor(timeout=1e-3, curves={"absent": "nm_*"})
    with pytest.warns(hpsearch.HpsearchWarning, match="failed"):
        result = compare(GAPPY, y, models=[no_use, "matern52"], **ONE_WAY)
    assert type(result.model) is GPRegressor and len(result.model.training_data()[0]) == 53
    assert len(result.held_out) == 24 and result.held_out.notna().all(axis=None)
    assert result.model_notes == ["The final model leaves out 7 rows with a missing input."]
    assert "only the automatic model learned from rows" in " ".join(result.protocol)
    for refused in (lambda: result.model.predict(GAPPY), lambda: compare(GAPPY, y, **ONE_WAY)):
        with pytest.raises(InputError, match="missing"):
            refused()


@pytest.mark.filterwarnings("ignore:The time budget")
def test_under_a_budget_it_still_learns_from_every_row(monkeypatch):
    monkeypatch.setattr(budget, "MIN_SETTINGS", 30)
    monkeypatch.setattr(budget.Sizing, "_seconds", lambda self, method, data, size: 1e6)
    result = compare(GAPPY, y, models="auto", n_repeats=1, budget=60, outliers="keep")
    assert "tuned on 30 rows, and learns from 60 of 60" in result.model_notes[-1]
    assert result.model.score(GAPPY, y) > 0.9


def test_it_can_be_swept():
    def data(rows):
        return GAPPY[:rows], y[:rows], GAPPY[45:], y[45:]

    runs = hpsearch.sweep(data, {"rows": [15, 45]}, "auto", seeds=1, measure=lambda gp: {"q2": gp.q2_})
    assert runs["failure"].isna().all() and runs["rmse"].is_monotonic_decreasing
    with pytest.raises(InputError, match="objective"):
        hpsearch.sweep(data, {"rows": 15, "objective": "loo"}, "auto")
