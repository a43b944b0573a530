"""Every plot of a fitted model takes the automatic one, even with gaps in each kind of column."""

import io

import numpy as np
import pandas as pd
import pytest

from hpsearch import AutoGPRegressor, plots, problems


@pytest.fixture(scope="module")
def model():
    X, y = problems.example(60)
    rng = np.random.default_rng(0)
    X["gas"] = rng.choice(["air", "argon"], 60)
    X["day"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 99, 60), "D")
    y += 5 * (X["gas"] == "argon")
    return AutoGPRegressor((0, 100)).fit(X.mask(np.eye(*X.shape, dtype=bool)), y)


PLOTS = {
    "posterior": plots.posterior,
    "along a date": lambda model: plots.posterior(model, "day"),
    "simulations": lambda model: plots.simulations(model, model.training_data()[0][:20], 5),
    "main_effects": lambda model: plots.main_effects(model, model.input_names_),
    **{
        name: getattr(plots, name)
        for name in ("loo_calibration", "sorted_predictions", "held_out", "importance", "length_scales")
    },
}


@pytest.mark.parametrize("name", PLOTS)
def test_it_is_drawn(model, name):
    figure = PLOTS[name](model)
    figure.savefig(io.BytesIO(), format="svg")
    assert all(np.isfinite([*axes.get_xlim(), *axes.get_ylim()]).all() for axes in figure.axes)


@pytest.mark.parametrize("plot", [plots.held_out, plots.sorted_predictions])
def test_plain_leave_one_out_predictions_are_labelled(model, plot):
    def titles(source):
        return "".join(plot(source).axes[0].get_title(place) for place in ("left", "center"))

    assert titles(model).startswith("Leave-one-out") and not titles(model.loo())


def test_a_gap_is_no_category(model):
    assert list(model.main_effects("gas")["value"]) == ["air", "argon"]


def test_the_drivers_are_found(model):
    assert model.relevance().index[0] in ("temperature", "time")
    assert not {"temperature", "time", "catalyst"} & set(model.drop_check().dropped)
