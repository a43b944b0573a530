import io

import numpy as np
import pandas as pd
import pytest
from scipy.stats import friedmanchisquare

from hpsearch import InputError, plots

RUNS = pd.DataFrame(
    {"rows": rows, "kind": kind, "noise": noise, "error": rows * factor + noise + seed**2}
    for rows in (20, 10)
    for kind, factor in {"_a": 1, r"$\b$": 2}.items()
    for noise in (0, 100)
    for seed in range(5)
)


def test_facets_draw_the_centre_and_spread_of_each_group():
    figure = plots.facets(RUNS, "rows", "error", line="kind", panel="noise", spread=0.5, log="xy")
    assert [axes.get_title("left") for axes in figure.axes] == ["noise = 0", "noise = 100"]
    loud = figure.axes[1]
    assert loud.lines[1].get_xydata().tolist() == [[10, 124], [20, 144]]
    assert set(loud.collections[1].get_paths()[0].vertices[:, 1]) == {121, 129, 141, 149}
    figure.savefig(io.BytesIO())  # the second kind is no valid formula
    assert figure.legends[0].get_texts()[0].get_text() == "_a"


def test_facets_put_categories_side_by_side():
    figure = plots.facets(RUNS, "kind", "error", panel=["noise", "rows"], centre="mean")
    assert len(figure.axes) == 4
    assert sorted(figure.axes[0].lines[0].get_xydata().tolist()) == [[0, 26], [1, 46]]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"y": "eror"}, "Did you mean 'error'"),
        ({"y": "kind"}, "no finite number"),
        ({"x": "noise", "log": "x"}, "positive numbers"),
        ({"centre": "mode"}, "Unknown centre"),
        ({"spread": 80}, "from 0 to 1"),
        ({"line": "error"}, "plot a part"),
    ],
)
def test_facets_refuse_what_they_cannot_draw(options, message):
    with pytest.raises(InputError, match=message):
        plots.facets(RUNS, **{"x": "rows", "y": "error"} | options)


def test_ranking_agrees_with_scipy_and_with_demsar():
    scores = pd.DataFrame(np.random.default_rng(0).integers(4, size=(14, 4)) + np.arange(4))
    found = plots.ranking(scores)
    assert found.p_value == pytest.approx(friedmanchisquare(*scores.to_numpy().T).pvalue)
    # The worked example of Demsar (2006): 4 methods on 14 data sets.
    assert found.critical_difference == pytest.approx(1.25, abs=0.005)


def test_critical_difference_ranks_a_missing_score_last():
    scores = pd.DataFrame({"fails": [np.nan, 0.0], "good": [1.0, 1.0], "poor": [2.0, 2.0]})
    (axes,) = plots.critical_difference(scores).axes
    assert [text.get_text() for text in axes.get_yticklabels()] == ["good", "fails", "poor"]
    assert [line.get_xdata()[0] for line in axes.lines] == [1.5, 2, 2.5]
    with pytest.raises(InputError, match="2 or more problems"):
        plots.critical_difference(scores[:1])


def test_durations_are_plotted_in_seconds():
    figure = plots.facets(
        pd.DataFrame({"wait": pd.to_timedelta([1, 2], "min"), "y": [1.0, 2.0]}), "wait", "y"
    )
    assert list(figure.axes[0].lines[0].get_xdata()) == [60, 120]
    assert figure.get_supxlabel() == "wait (s)"
