"""Ties, the Pareto front and the recommendation, on errors and costs made up for the purpose."""

import numpy as np
import pytest
from scipy import stats

from hpsearch.comparison.selection import ties
from tests.comparison.records import made_up


def test_without_overlap_the_test_is_the_paired_t_test():
    a, b = np.random.default_rng(0).normal(size=(2, 8))
    assert ties.corrected_p_value(a - b, 0.0) == pytest.approx(stats.ttest_rel(a, b).pvalue)


def test_overlap_shrinks_t_as_nadeau_and_bengio_say():
    differences = np.array([0.3, 0.1, 0.4, 0.2, 0.5])
    t = stats.ttest_1samp(differences, 0).statistic / np.sqrt(1 + 5 * 0.25)
    assert ties.corrected_p_value(differences, 0.25) == pytest.approx(2 * stats.t.sf(t, 4))


def test_holm_steps_down_and_never_falls():
    assert ties.holm(np.array([0.01, 0.04, 0.03, 0.005])) == pytest.approx([0.03, 0.06, 0.06, 0.02])


def test_the_pareto_front_matches_a_sweep_by_cost():
    cost, error = np.random.default_rng(0).random((2, 50))
    order = np.argsort(cost)
    expected = order[error[order] == np.minimum.accumulate(error[order])]
    assert set(np.flatnonzero(ties.pareto_front(cost, error))) == set(expected)


@pytest.mark.parametrize(
    ("cheap", "best", "winner"),
    [
        ([1.1, 0.9, 1.08, 1.0, 1.05], [1.0] * 5, "cheap"),  # 2.6% worse, and noisy
        ([1.005, 1.005, 1.006, 1.005, 1.005], [1.0] * 5, "cheap"),  # significant, but negligible
        ([1.03, 1.031, 1.029, 1.03, 1.03], [1.0] * 5, "best"),  # small, but beyond doubt
        ([1.0, 1.0, 1.0, 1.0, 50.0], [1.0] * 5, "best"),  # one disaster is not significant
        ([1.1, 3.0], [1.0, 1.0], "best"),
        ([1.5], [1.0], "best"),
        ([0.5, None, 0.5], [1.0] * 3, "best"),  # a failure is not averaged away
        ([0.0, 0.0], [0.0, 0.0], "cheap"),
    ],
)
def test_the_cheapest_method_wins_only_if_it_is_not_clearly_worse(cheap, best, winner):
    assert made_up(cheap=(0.1, cheap), best=(9.0, best)).recommended == winner


def test_a_split_that_recurs_is_no_new_evidence():
    errors = {"cheap": (0.1, [1.02, 1.04] * 10), "best": (9.0, [1.0] * 20)}
    assert made_up(**errors).recommended == "best"
    assert made_up(n_distinct=2, **errors).recommended == "cheap"


def test_cost_to_come_close_follows_the_mean_curve():
    curves = [[(1, 0.5, 3.0), (4, 1.0, 0.99), (9, 4.0, 1.0)], [(1, 0.2, 2.0), (3, 2.0, 1.02), (8, 3.0, 1.0)]]
    result = made_up(fast=(4.0, [1.0, 1.0]), never=(1.0, [2.0, 2.0]), curves=curves)
    board = result.summary().set_index("method")[["seconds_to_1pct", "evaluations_to_1pct"]]
    assert board.loc["fast"].tolist() == [2.0, 4]
    assert board.loc["never"].isna().all()


@pytest.mark.parametrize(
    ("baselines", "opening"),
    [
        ({"mean": 5.0, "linear model": 3.0}, "Use the rbf model with the lml objective and the only sampler"),
        ({"mean": 5.0, "linear model": 0.9}, "No Gaussian process is clearly better than a linear model"),
        (
            {"mean": 1.005, "linear model": 0.99},
            "No Gaussian process is clearly better than always predicting",
        ),
    ],
)
def test_unbeaten_baselines_come_first(baselines, opening):
    result = made_up(baselines=baselines, only=(1.0, [1.0, 1.1, 0.9]))
    assert result.verdict.startswith(opening)
    assert result.recommendation.beats_baselines == opening.startswith("Use")
