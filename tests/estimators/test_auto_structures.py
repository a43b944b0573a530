"""Tables with a structure that one smooth GP misses, and that the automatic model must find."""

import numpy as np
import pandas as pd
import pytest

from hpsearch import AutoGPRegressor, SubspaceGPRegressor
from hpsearch.models.auto import selection


@pytest.fixture
def rng():
    return np.random.default_rng(7)


def error(model, X, truth):
    return np.sqrt(np.mean((model.predict(X) - truth(X)) ** 2))


def fitted(X, truth, noise, rng):
    return AutoGPRegressor().fit(X, truth(X) + rng.normal(0, noise, len(X)))


def test_an_input_that_spans_decades_is_taken_by_its_logarithm(rng):
    def truth(X):
        return 60 / (1 + (np.log10(X["ligand"]) + 3) ** 2) + 8 * X["ratio"]

    X, new = (
        pd.DataFrame({"ligand": 10 ** rng.uniform(-5, 0, n), "ratio": rng.random(n)}) for n in (50, 300)
    )
    model = fitted(X, truth, 0.8, rng)
    assert error(model, new, truth) < 1.5
    assert "logarithm" in model.members_["member"][0]


def test_a_detection_floor_does_not_send_the_target_to_its_logarithm(rng):
    def truth(X):
        return np.maximum(50 * (X[:, 0] - X[:, 1]) + 8, 0.002)

    for X in rng.random((3, 50, 2)):
        y = np.maximum(50 * (X[:, 0] - X[:, 1]) + 8 + rng.normal(size=50), 0.002)
        assert error(AutoGPRegressor().fit(X, y), rng.random((300, 2)), truth) < 1.2


@pytest.mark.parametrize("sign", [1, -1])
def test_a_target_that_piles_up_at_zero_is_never_predicted_beyond_it(sign, rng):
    X = rng.random((80, 3))
    model = AutoGPRegressor().fit(X, sign * np.maximum(np.cos(3 * X[:, 0]) + X[:, 1] * X[:, 2], 0))
    assert (sign * model.predict_quantiles(rng.random((300, 3)), [0.001, 0.999])).min() == 0
    assert any("piles up at" in note for note in model.notes_)


def test_a_trend_and_a_season_go_on_past_the_last_row(rng):
    def truth(month):
        return 300 - 0.4 * month[:, 0] + 5 * np.cos(2 * np.pi * month[:, 0] / 12)

    model = fitted(np.arange(100.0)[:, None], truth, 0.7, rng)
    assert error(model, np.arange(100.0, 130)[:, None], truth) < 1
    assert "cycle of 1" in model.members_["member"][0]


def test_a_jump_stays_sharp(rng):
    def truth(x):
        return np.sqrt(x[:, 0]) - 4 * (x[:, 0] > 20.5)

    model, new = fitted(np.arange(1.0, 46)[:, None], truth, 0.05, rng), np.r_[1:20:200j, 21:45:200j][:, None]
    assert np.abs(model.predict(new) - truth(new)).max() < 0.4


def test_inputs_past_the_two_hundredth_are_no_cliff(rng):
    def truth(X):
        return 4 * np.cos(5 * X[:, 204]) + 35 * (X[:, 9] - 0.5) ** 2

    assert error(fitted(rng.random((200, 210)), truth, 0.2, rng), rng.random((200, 210)), truth) < 0.5


def test_rows_past_the_limit_of_exact_inference_are_no_cliff(rng, monkeypatch):
    def truth(X):
        return np.cos(3 * X).sum(axis=1)

    for name, value in {"FORM": 80, "RETUNED": 100, "EXACT": 150}.items():
        monkeypatch.setattr(selection, f"MAX_{name}_SETTINGS", value)
    monkeypatch.setattr(selection, "N_INDUCING", 40)
    X, new = rng.random((151, 6)), rng.random((300, 6))
    y = truth(X) + rng.normal(0, 0.1, 151)
    within, beyond = (error(AutoGPRegressor().fit(X[:n], y[:n]), new, truth) for n in (150, 151))
    assert beyond < 1.2 * within


def test_rows_with_gaps_are_worth_more_than_nothing(rng):
    def truth(X):
        return np.sin(3 * X).sum(axis=1)

    X, new = (0.7 * rng.random((n, 1)) + 0.3 * rng.random((n, 7)) for n in (90, 300))
    y, gaps = truth(X) + rng.normal(0, 0.1, 90), rng.random(X.shape) < 0.25
    whole = ~gaps.any(axis=1)
    with_gaps, without = (
        AutoGPRegressor().fit(np.where(gaps, np.nan, X), y),
        AutoGPRegressor().fit(X[whole], y[whole]),
    )
    assert error(with_gaps, new, truth) < 0.8 * error(without, new, truth)


def test_the_difference_of_two_collinear_inputs_is_seen_to_matter(rng):
    gross = rng.uniform(100, 900, 70)
    X = pd.DataFrame({"gross": gross, "net": gross - rng.uniform(0, 60, 70), "rate": rng.uniform(2, 2.3, 70)})
    model = fitted(X, lambda X: X["rate"] * (X["gross"] - X["net"]), 0.5, rng)
    assert model.relevance()["importance"][["gross", "net"]].max() > 0.5


def test_importance_is_measured_where_the_rows_are(rng):
    X = rng.random((200, 3))
    model = fitted(X[X[:, 0] + X[:, 1] < 1], lambda X: np.exp(6 * (X[:, 0] + X[:, 1] - 1)), 0.01, rng)
    assert model.relevance()["importance"].max() <= 1.1


@pytest.mark.parametrize(
    "truth", [lambda x: 2 * x + 25, lambda x: 3 * np.exp(0.4 * x)], ids=["line", "exponential"]
)
def test_a_plain_trend_is_carried_beyond_the_rows(truth):
    x, beyond = np.linspace(0, 10, 30), np.array([12.0, 15.0])
    y = truth(x) * np.random.default_rng(0).normal(1, 0.03, 30)
    model = AutoGPRegressor().fit(x[:, None], y)
    lower, upper = model.predict_interval(beyond[:, None])
    np.testing.assert_allclose(model.predict(beyond[:, None]), truth(beyond), rtol=0.1)
    assert ((lower < truth(beyond)) & (truth(beyond) < upper)).all()


def test_a_jump_is_found_under_a_season():
    t = np.arange(120.0)
    y = 0.1 * t + 3 * np.sin(t * np.pi / 6) + 10 * (t > 50) + np.random.default_rng(0).normal(0, 0.3, 120)
    assert AutoGPRegressor().fit(t[:96, None], y[:96]).score(t[96:, None], y[96:]) > 0.9


def test_sensors_that_drift_together_are_not_lost_in_a_curve():
    rng = np.random.default_rng(0)
    X = rng.normal(0, 10, (300, 1)) + rng.normal(0, 1, (300, 30))
    y = X[:, 10] - X[:, 20] + rng.normal(0, 0.1, 300)
    assert AutoGPRegressor().fit(X[:80], y[:80]).score(X[80:], y[80:]) > 0.95


@pytest.mark.parametrize("slope", [0, 2])
def test_far_more_inputs_than_rows_give_no_false_confidence(slope):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(400, 300))
    y = slope * X[:, 0] + rng.normal(size=400)
    model = AutoGPRegressor().fit(X[:40], y[:40])
    lower, upper = model.predict_interval(X[40:])
    assert np.mean((lower < y[40:]) & (y[40:] < upper)) > 0.9
    assert np.std(model.predict(X[40:]) - y[40:]) < 1.15
    assert model.q2_ == pytest.approx(slope**2 / (slope**2 + 1), abs=0.2)


@pytest.mark.parametrize("y", [[12, 19, 27, 33, 41, 46, 52, 57, 61, 65, 65, 65], [7] * 7 + [8], [31, 55]])
def test_a_few_ties_are_no_ceiling(y):
    model = AutoGPRegressor().fit(np.arange(len(y))[:, None], y)
    assert model.predict_interval([[len(y) + 1]])[1] > max(y)


def test_counts_with_some_zeros_have_no_negative_limit():
    x = np.linspace(0, 1, 60)[:, None]
    y = np.random.default_rng(0).poisson(np.exp(3 * x[:, 0] - 1))
    assert AutoGPRegressor().fit(x, y).predict_interval(x)[0].min() == 0


@pytest.mark.parametrize("kind", [AutoGPRegressor, SubspaceGPRegressor])
@pytest.mark.parametrize("seed", range(3))
def test_limits_hold_a_plane_beyond_the_rows(kind, seed):
    rng = np.random.default_rng(seed)
    X = np.vstack([rng.random((100, 10)), rng.uniform(1, 1.5, (200, 10))])
    y = X[:, :3].sum(axis=1) + rng.normal(0, 0.05, 300)
    lower, upper = kind().fit(X[:100], y[:100]).predict_interval(X[100:])
    assert np.mean((lower < y[100:]) & (y[100:] < upper)) > 0.9
