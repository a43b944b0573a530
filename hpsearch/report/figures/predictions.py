"""These figures show predictions of rows the model had not seen, against what was measured.

Each figure takes a table with the columns measured, mean, lower and upper: a comparison's held-out
predictions or a model's `loo()`. Given a fitted model, it uses the latter.
"""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.special import bdtr, ndtri

from hpsearch.errors import InputError
from hpsearch.report.figures.axes import one_target
from hpsearch.report.style import BLUE, GREY, INK, PALE, RED, label, legend, log_ticks, new_figure, styled
from hpsearch.report.wording import percent, span

if TYPE_CHECKING:
    from hpsearch.estimators.surrogate import Surrogate

LEVEL = 0.95
MAX_POINTS = 1500
"""More points cannot be told apart, and would only make the page heavy.

Figures quoted are always of all rows.
"""


def coverage_by_level(predictions: pd.DataFrame) -> pd.DataFrame:
    """Tabulate coverage and error in the low, middle and high thirds: rows, smallest, largest, rmse,
    coverage.

    The thirds are of the predicted value. Sorting by the measured one would gather the unlucky rows at
    both ends, and make perfect intervals look too narrow there.
    """
    predicted = predictions["mean"]
    low, high = predicted.quantile([1 / 3, 2 / 3])
    third = np.select([(predicted <= low) & (low < high), predicted > high], ["Low", "High"], "Middle")
    scored = predictions.assign(
        inside=_inside(predictions), square=(predicted - predictions["measured"]) ** 2
    )
    table = scored.groupby(third).agg(
        rows=("mean", "size"),
        smallest=("mean", "min"),
        largest=("mean", "max"),
        rmse=("square", "mean"),
        coverage=("inside", "mean"),
    )
    return table.assign(rmse=np.sqrt(table["rmse"])).sort_values("smallest")


@styled
def held_out(predictions: "pd.DataFrame | Surrogate", *, target: str = "") -> Figure:
    """Plot predicted against measured, and the coverage of the 95% interval in each third of the range.

    Parameters
    ----------
    predictions : DataFrame or estimator
        A table with the columns ``measured``, ``mean``, ``lower`` and ``upper``, such as a comparison's
        ``held_out``. A fitted model gives its leave-one-out predictions.
    target : str, optional
        The target's name. For a model of several targets, it chooses one.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> import hpsearch
    >>> X, y = hpsearch.problems.example(n=30)
    >>> model = hpsearch.GPRegressor().fit(X, y)
    >>> figure = hpsearch.plots.held_out(model)
    >>> figure.savefig("held_out.png")
    """
    table, target = _table_of(predictions, target)
    figure = new_figure(3.7)
    scatter, bars = figure.subplots(1, 2, width_ratios=[1.25, 1])
    keys = draw_against_measured(scatter, table, target)
    keys.append((_draw_coverage(bars, coverage_by_level(table)), "Promised: 95%"))
    _say_if_left_out(scatter, predictions)
    legend(figure, keys, loc="outside lower center", ncols=4, handletextpad=0.4)
    return figure


def draw_against_measured(axes: Axes, table: pd.DataFrame, target: str) -> list[tuple[object, str]]:
    """Draw predicted against measured on one scale, and return the entries for a legend."""
    shown = _thinned(table)
    if len(shown) <= 300:
        axes.vlines(
            shown["measured"], shown["lower"], shown["upper"], color=PALE, linewidth=0.6, alpha=0.6, zorder=1
        )
    keys = _draw_points(axes, shown["measured"], shown["mean"], _inside(shown))
    _square_limits(axes, table[["measured", "mean"]].to_numpy(float))
    axes.set(xlabel=f"Measured {label(target)}", ylabel=f"Predicted {label(target)}")
    (diagonal,) = axes.plot([0, 1], [0, 1], transform=axes.transAxes, color=INK, linewidth=0.8)
    return [*keys, (diagonal, "Perfect prediction")]


@styled
def sorted_predictions(predictions: "pd.DataFrame | Surrogate", *, target: str = "") -> Figure:
    """Plot rows in the order of their prediction, with the 95% interval and what was measured.

    Parameters
    ----------
    predictions : DataFrame or estimator
        A table with the columns ``measured``, ``mean``, ``lower`` and ``upper``, such as a comparison's
        ``held_out``. A fitted model gives its leave-one-out predictions.
    target : str, optional
        The target's name. For a model of several targets, it chooses one.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> import hpsearch
    >>> X, y = hpsearch.problems.example(n=30)
    >>> model = hpsearch.GPRegressor().fit(X, y)
    >>> figure = hpsearch.plots.sorted_predictions(model)
    >>> figure.savefig("sorted_predictions.png")
    """
    table, target = _table_of(predictions, target)
    shown = _thinned(table.sort_values("mean").assign(rank=np.arange(1, len(table) + 1)))
    figure = new_figure()
    axes = figure.subplots()
    band = axes.fill_between(
        shown["rank"], shown["lower"], shown["upper"], step="mid", color=PALE, alpha=0.6, lw=0
    )
    (line,) = axes.plot(shown["rank"], shown["mean"], color=INK, linewidth=1.2, zorder=4)
    keys = _draw_points(axes, shown["rank"], shown["measured"], _inside(shown))
    axes.set(xlabel="Rows, from the lowest prediction to the highest", ylabel=label(target) or "Value")
    _say_if_left_out(axes, predictions)
    legend(figure, [(line, "Predicted"), (band, "95% interval"), *keys], loc="outside lower center", ncols=4)
    return figure


@styled
def loo_calibration(model: "pd.DataFrame | Surrogate", *, target: str = "") -> Figure:
    """Plot whether leave-one-out errors are as large as the model says, and whether they look normal.

    The grey band is where 95% of perfectly calibrated models with as many independent rows would lie.

    Parameters
    ----------
    model : estimator or DataFrame
        A fitted hpsearch model, or the table from its ``loo()``.
    target : str, optional
        Which target to show, if the model has several.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> import hpsearch
    >>> X, y = hpsearch.problems.example(n=30)
    >>> model = hpsearch.GPRegressor().fit(X, y)
    >>> figure = hpsearch.plots.loo_calibration(model)
    >>> figure.savefig("loo_calibration.png")
    """
    table, _ = _table_of(model, target)
    if "z" not in table:
        raise InputError("Calibration needs standardised errors: pass a fitted model or its loo() table.")
    z = np.sort(table["z"].to_numpy(float))
    figure = new_figure(3.5)
    coverage, shape = figure.subplots(1, 2)
    levels = np.linspace(0, 1, 101)
    observed = np.searchsorted(np.sort(np.abs(z)), ndtri(0.5 + levels / 2), side="right") / len(z)
    chance = bdtr(np.arange(len(z) + 1)[:, None], len(z), levels)
    low, high = (100 * np.argmax(chance >= tail, axis=0) / len(z) for tail in (0.025, 0.975))
    band = coverage.fill_between(100 * levels, low, high, color=PALE, alpha=0.6, linewidth=0)
    (line,) = coverage.plot(100 * levels, 100 * observed)
    coverage.set(
        xlabel="Level of the interval (%)", ylabel="Rows inside it (%)", xlim=(0, 100), ylim=(0, 100)
    )
    shape.plot(ndtri((np.arange(len(z)) + 0.5) / len(z)), z, "o", markersize=3, alpha=0.7, mew=0)
    shape.set(
        xlabel="Expected of a normal distribution", ylabel="Leave-one-out error, in standard deviations"
    )
    for axes in (coverage, shape):
        ideal = axes.axline((0, 0), slope=1, color=INK, linewidth=0.8)
    keys = [(line, "This model"), (ideal, "Perfect calibration"), (band, "Within chance")]
    legend(figure, keys, loc="outside lower center", ncols=3)
    return figure


def _table_of(source: "pd.DataFrame | Surrogate", target: str) -> tuple[pd.DataFrame, str]:
    if not isinstance(source, pd.DataFrame):
        source, target = one_target(source, target).loo(), target or source.target_name_
    if missing := [name for name in ("measured", "mean", "lower", "upper") if name not in source]:
        raise InputError(
            f"The table of predictions lacks {missing}; it needs measured, mean, lower and upper."
        )
    source = source.dropna(subset="mean")  # models of very long tables leave out only a sample of the rows
    if source.empty:
        raise InputError("The table of predictions has no rows.")
    return source.reset_index(drop=True), target


def _say_if_left_out(axes: Axes, source: "pd.DataFrame | Surrogate") -> None:
    if not isinstance(source, pd.DataFrame):
        axes.set_title("Leave-one-out, which the tuning flatters", color=GREY, size=8, weight="normal")


def _inside(table: pd.DataFrame) -> pd.Series:
    return table["measured"].between(table["lower"], table["upper"])


def _thinned(table: pd.DataFrame) -> pd.DataFrame:
    """Take an even sample, so that the share of misses on show is the true one."""
    return table.iloc[np.linspace(0, len(table) - 1, min(len(table), MAX_POINTS)).round().astype(int)]


def _draw_points(axes: Axes, x: pd.Series, y: pd.Series, inside: pd.Series) -> list[tuple[object, str]]:
    size = 4.5 if len(x) <= 300 else 3
    (hits,) = axes.plot(x[inside], y[inside], "o", color=BLUE, markersize=size, alpha=0.65, mew=0)
    (misses,) = axes.plot(x[~inside], y[~inside], "x", color=RED, markersize=size, mew=1.1)
    return [(hits, "Inside its 95% interval"), (misses, "Outside it")]


def _square_limits(axes: Axes, values: np.ndarray) -> None:
    """Set the same scale on both axes, logarithmic when most rows would otherwise crowd into a corner."""
    low, high = values.min(), values.max()
    if low > 0 and high > 100 * low and np.quantile(values, 0.25) < 0.05 * high:
        axes.set(xscale="log", yscale="log", xlim=(low / 1.5, high * 1.5), ylim=(low / 1.5, high * 1.5))
        log_ticks(axes.xaxis)
        log_ticks(axes.yaxis)
    else:
        margin = 0.06 * (high - low if high - low > 1e-9 * abs(high) else abs(high) or 1)
        axes.set(xlim=(low - margin, high + margin), ylim=(low - margin, high + margin))
        axes.locator_params(nbins=6)


def _draw_coverage(axes: Axes, thirds: pd.DataFrame) -> object:
    positions = np.arange(len(thirds))
    axes.bar(positions, 100 * thirds["coverage"], width=0.6, color=BLUE)
    for position, share in enumerate(thirds["coverage"]):
        colour = "white" if share > 0.15 else INK
        axes.text(
            position,
            100 * share / 2 if share > 0.15 else 20,
            percent(share),
            ha="center",
            color=colour,
            weight="bold",
        )
    ranges = [span(row.smallest, row.largest, 3) for row in thirds.itertuples()]
    if max(map(len, ranges)) > 13:
        ranges = [text.replace(" to ", "\nto ") for text in ranges]
    axes.set_xticks(positions, [f"{name}\n{text}" for name, text in zip(thirds.index, ranges, strict=True)])
    axes.set(xlabel="Predicted value", ylabel="Rows inside the 95% interval (%)", ylim=(0, 102))
    axes.set_xlim(len(thirds) / 2 - 2.1, len(thirds) / 2 + 1.1)
    axes.grid(False, axis="x")
    return axes.axhline(100 * LEVEL, color=GREY, linewidth=1.1, linestyle=(0, (4, 3)))
