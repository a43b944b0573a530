import io

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

from hpsearch import GPObjective, GPRegressor, InputError, plots
from hpsearch.report.figures.predictions import coverage_by_level
from hpsearch.report.figures.progress import quartiles_over_repeats
from hpsearch.report.style import label

X = pd.DataFrame({"dose": np.linspace(0, 10, 25)})
Y = pd.Series(np.sin(X["dose"]) + np.random.default_rng(0).normal(0, 0.1, 25), name="response")


@pytest.fixture(scope="module")
def model():
    return GPRegressor(sampler="random", n_trials=20).fit(X, Y)


def lines(axes, marker):
    return [line.get_xydata() for line in axes.lines if line.get_marker() == marker]


def legend_texts(figure):
    return [text.get_text() for text in figure.legends[0].get_texts()]


@pytest.mark.parametrize(
    "name",
    [
        "posterior",
        "loo_calibration",
        "sorted_predictions",
        "held_out",
        "importance",
        "main_effects",
        "length_scales",
    ],
)
def test_each_plot_of_a_model_is_a_figure_with_labelled_axes(model, name):
    figure = getattr(plots, name)(model)
    assert isinstance(figure, Figure)
    assert figure.canvas.manager is None, "pyplot would keep the figure alive"
    assert all(axes.get_xlabel() for axes in figure.axes)
    assert figure._repr_png_().startswith(b"\x89PNG")


def test_the_posterior_shows_the_prediction_its_interval_the_draws_and_the_data(model):
    (axes,) = plots.posterior(model, n_samples=2, limits=(-2.5, 12), level=0.8).axes
    (x, mean), *draws = (line.T for line in lines(axes, "None"))
    lower, upper = model.predict_interval(pd.DataFrame({"dose": x}), 0.8)
    band = axes.collections[0].get_paths()[0].vertices[:, 1]
    assert (x[0], x[-1], len(draws)) == (-2.5, 12, 2)
    assert mean == pytest.approx(model.predict(pd.DataFrame({"dose": x})))
    assert (band.min(), band.max()) == pytest.approx((lower.min(), upper.max()))
    assert lines(axes, "o")[0] == pytest.approx(np.column_stack([X, Y]))


def test_the_posterior_along_a_date_holds_other_inputs_where_it_is_told():
    table = pd.DataFrame({"day": pd.date_range("2024-01-01", periods=25), "kind": list("ab" * 13)[:25]})
    model = GPRegressor().fit(table, Y + 10 * (table["kind"] == "b"))
    a, b = (lines(plots.posterior(model, at={"kind": kind}).axes[0], "None")[0][:, 1] for kind in "ab")
    assert np.median(b - a) == pytest.approx(10, abs=1)
    with pytest.raises(InputError, match="categories"):
        plots.posterior(model, "kind")


def test_one_of_several_targets_is_chosen_by_name():
    model = GPRegressor().fit(X, pd.DataFrame({"up": Y, "down": -Y}))
    assert lines(plots.posterior(model, target="down").axes[0], "o")[0][:, 1] == pytest.approx(-Y)
    with pytest.raises(InputError, match="target="):
        plots.loo_calibration(model)


def test_calibration_shows_overconfidence(model):
    z = 2 * np.random.default_rng(0).standard_normal(4000)
    table = pd.DataFrame({"measured": z, "mean": 0, "lower": -2, "upper": 2, "z": z})
    table = table.reindex(range(9000))  # as from a model that scores only a sample of its rows
    level, observed = plots.loo_calibration(table).axes[0].lines[0].get_xydata()[95]
    assert (level, observed) == pytest.approx((95, 100 * np.mean(abs(z) < 1.96)), abs=0.05)


def test_perfect_intervals_cover_evenly_even_when_the_noise_is_large():
    rng = np.random.default_rng(0)
    mean = rng.standard_normal(9000)
    table = pd.DataFrame(
        {"measured": rng.normal(mean, 3), "mean": mean, "lower": mean - 5.88, "upper": mean + 5.88}
    )
    thirds = coverage_by_level(table)
    assert thirds["rows"].to_dict() == {"Low": 3000, "Middle": 3000, "High": 3000}
    assert thirds["coverage"].to_numpy() == pytest.approx(0.95, abs=0.012)
    assert thirds["rmse"].to_numpy() == pytest.approx(3, rel=0.04)


def test_sorted_predictions_mark_the_misses():
    table = pd.DataFrame({"measured": [3.0, 9, 2], "mean": [3.0, 1, 2], "lower": 0.0, "upper": 4.0})
    (axes,) = plots.sorted_predictions(table).axes
    assert lines(axes, "x")[0].tolist() == [[1, 9]]
    assert lines(axes, "o")[0].tolist() == [[2, 2], [3, 3]]


def test_cost_against_accuracy_fills_the_ties_and_joins_the_front(make_content):
    content = make_content(samplers=tuple("abcdef"))
    board = content.leaderboard
    (axes,) = plots.cost_accuracy(board, recommended=content.recommended).axes
    *methods, front, ring = axes.lines
    filled = {tuple(xy) for line in methods if line.get_mfc() != "none" for xy in line.get_xydata()}

    def places(rows):
        return set(board.loc[rows, ["seconds", "rmse"]].itertuples(index=False, name=None))

    assert sum(len(line.get_xdata()) for line in methods) == len(board)
    assert filled == places(board["tied_with_best"])
    assert set(map(tuple, front.get_xydata()[:-1])) == places(board["pareto"])
    assert set(map(tuple, ring.get_xydata())) == places(board["method"] == content.recommended)


def test_one_wild_error_is_flagged_and_does_not_squeeze_the_rest(make_content):
    board = make_content().leaderboard
    board.loc[3, "rmse"] = 1e12
    (axes,) = plots.cost_accuracy(board).axes
    assert axes.get_ylim()[1] < 100
    assert "1 method with a larger error" in axes.get_title(loc="right")


def test_an_anytime_curve_waits_for_every_repeat_and_keeps_those_that_ended():
    rows = [(0, 1, 1.0, 9.0), (0, 2, 3.0, 1.0), (1, 1, 2.0, 5.0), (1, 2, 4.0, 7.0), (1, 3, 4.0, 3.0)]
    curves = pd.DataFrame(rows, columns=["repeat", "n_evaluations", "seconds", "rmse"])
    assert quartiles_over_repeats(curves, "seconds")["median"].to_dict() == {2.0: 7.0, 3.0: 3.0, 4.0: 2.0}


def test_of_many_methods_the_anytime_curves_differ_by_sampler_alone(make_content):
    content = make_content(objectives=("lml", "clml", "loo"), samplers=tuple("abcde"))
    figure = plots.anytime(content.anytime, leaderboard=content.leaderboard, recommended="clml · d")
    assert legend_texts(figure)[0] == "clml · d"
    assert sorted(legend_texts(figure)) == [f"clml · {sampler}" for sampler in "abcde"]
    with pytest.raises(InputError, match="Unknown method"):
        plots.anytime(content.anytime, methods=["lml · z"])


def test_length_scales_are_shown_against_the_range(model):
    runs = pd.DataFrame({"input": "dose", "length_scale": [5.0, np.inf]})
    (axes,) = plots.length_scales(model, runs=runs).axes
    assert lines(axes, "D")[0][0, 0] == pytest.approx(model.length_scales_[0] / 10)
    assert lines(axes, "|")[0][:, 0].tolist() == [0.5, 1000]


def test_the_landscape_carries_every_trial_and_is_lowest_at_the_optimum(model):
    objective = GPObjective(X, Y)
    axes = plots.landscape(objective, model.study_, resolution=25).axes[0]
    names = [axes.get_xlabel(), axes.get_ylabel()]
    trials = [[trial.params[name] for name in names] for trial in model.study_.trials]
    assert np.array(sorted(lines(axes, "o")[0].tolist())) == pytest.approx(np.array(sorted(trials)))
    assert lines(axes, "*")[0][0] == pytest.approx([model.params_[name] for name in names])
    optimum = GPRegressor().fit(X, Y).params_
    assert axes.collections[0].get_paths()[0].contains_point([optimum[name] for name in names])


def test_a_landscape_has_a_panel_for_each_objective_and_may_be_a_line(model):
    objectives = {name: GPObjective(X, Y, objective=name) for name in ("lml", "loo")}
    figure = plots.landscape(objectives, model.study_, parameters=["noise_ratio"], resolution=5)
    assert [axes.get_title(loc="left") for axes in figure.axes] == ["lml", "loo"]
    ratio, value = figure.axes[0].lines[0].get_xydata()[12]
    theta = objectives["lml"].theta_of({**model.params_, "noise_ratio": ratio})
    assert value == pytest.approx(objectives["lml"].value(theta))
    with pytest.raises(InputError, match="Did you mean 'noise_ratio'"):
        plots.landscape(objectives, parameters=["noise_rate"])


@pytest.mark.parametrize("text", [r"$\frac$", r"\$5 or $6", "$", "a_b^c", "tab\tand\x00null", "x" * 500])
def test_any_text_can_be_drawn(text):
    figure = plots.importance(
        pd.DataFrame({"importance": 0.5, "importance_std": 0.1, "group": None}, index=[text])
    )
    figure.savefig(io.BytesIO(), format="png")
    assert figure.axes[0].get_position().width > 0.5


def test_a_long_label_keeps_its_beginning_and_its_unit():
    assert label("Conductivity of the film as measured (S/cm)", 25) == "Conductivity of…ed (S/cm)"
    assert len(label("温" * 50, 20)) <= 11
