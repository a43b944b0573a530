"""This figure shows how the held-out error falls as a search goes on."""

import math
from collections.abc import Sequence
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from hpsearch.errors import InputError, unknown_name
from hpsearch.report.figures.tradeoff import MIN_SECONDS, error_label, finished
from hpsearch.report.style import COLOURS, DASHES, label, legend, log_ticks, new_figure, styled
from hpsearch.report.wording import duration

_COSTS = {"seconds": ("Time spent searching", MIN_SECONDS), "n_evaluations": ("Evaluations", 1)}


@styled
def anytime(
    curves: pd.DataFrame,
    *,
    methods: Sequence[str] | None = None,
    leaderboard: pd.DataFrame | None = None,
    recommended: str | None = None,
    target: str = "",
) -> Figure:
    """Plot the held-out error of the best trial so far, against seconds and against evaluations.

    A line is the median over repeats, and its band is their middle half.

    Parameters
    ----------
    curves : DataFrame
        A comparison's ``anytime`` table.
    methods : sequence of str, optional
        The labels of the methods to show. By default at most eight are picked, the recommended one first.
    leaderboard : DataFrame, optional
        A comparison's ``summary()``. With it, the methods picked differ by sampler alone where possible.
    recommended : str, optional
        The label of the method to mark as recommended.
    target : str, optional
        The target's name, for the axis.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> import hpsearch
    >>> X, y = hpsearch.problems.example(n=30)
    >>> result = hpsearch.compare(X, y, objectives=["map", "loo"], samplers="gradient", n_repeats=2)
    >>> figure = hpsearch.plots.anytime(result.anytime)
    >>> figure.savefig("anytime.png")
    """
    curves = curves[np.isfinite(curves["rmse"].astype(float))]
    if curves.empty:
        raise InputError("There are no anytime curves to plot: no run has a held-out error.")
    known = list(curves["method"].unique())
    methods = representatives(known, leaderboard, recommended) if methods is None else methods
    if not len(methods):
        raise InputError("There is no method to plot: name at least one.")
    if unknown := [method for method in methods if method not in known]:
        raise unknown_name("method", unknown[0], known)
    rows = math.ceil(len(methods) / (100 // (10 + min(40, max(len(str(method)) for method in methods)))))
    figure = new_figure(3.1 + 0.19 * rows)
    pair = figure.subplots(1, 2, sharey=True)
    for axes, cost in zip(pair, _COSTS, strict=True):
        axes.set(xscale="log", xlabel=_COSTS[cost][0])
        lines = _draw_curves(axes, curves, methods, cost, recommended)
    log_ticks(pair[0].xaxis, duration)
    log_ticks(pair[1].xaxis)
    pair[0].set_ylabel(error_label(target))
    _scale_errors(pair[0], curves[curves["method"].isin(methods)])
    legend(figure, lines, loc="outside lower center", ncols=math.ceil(len(methods) / rows), handlelength=2.6)
    return figure


def representatives(known: list[str], leaderboard: pd.DataFrame | None, recommended: str | None) -> list[str]:
    """Pick as many methods as colours can tell apart: the recommended one, then the best of each other
    sampler.

    Methods that share its model and objective come first, so that the lines differ by sampler alone.
    """
    if leaderboard is None:
        return sorted(known, key=lambda method: method != recommended)[: len(COLOURS)]
    methods = finished(leaderboard).sort_values("rmse", kind="stable")
    methods = methods[methods["method"].isin(known)]
    lead = methods.loc[(methods["method"] == recommended).idxmax()]
    distance = (methods[["model", "objective", "method"]] != lead[["model", "objective", "method"]]).sum(
        axis=1
    )
    methods = methods.loc[distance.sort_values(kind="stable").index]
    if len(methods) > len(COLOURS) and methods["sampler"].nunique() > 2:
        methods = methods.drop_duplicates("sampler")
    return list(methods["method"][: len(COLOURS)])


def quartiles_over_repeats(curves: pd.DataFrame, cost: str) -> pd.DataFrame:
    """Return one method's lower, median and upper error at each cost, from when every repeat has a result.

    A run that has ended keeps its last error, so the median is always over the same runs.
    """
    steps = curves.sort_values("n_evaluations", kind="stable").drop_duplicates(["repeat", cost], keep="last")
    errors = steps.pivot(index=cost, columns="repeat", values="rmse").sort_index().ffill().dropna()
    quartiles = np.quantile(errors.to_numpy(float), [0.25, 0.5, 0.75], axis=1)
    return pd.DataFrame(quartiles.T, index=errors.index, columns=["lower", "median", "upper"])


def _draw_curves(
    axes: Axes, curves: pd.DataFrame, methods: Sequence[str], cost: str, recommended: str | None
) -> list[tuple[object, str]]:
    lines: list[tuple[object, str]] = []
    for method, colour, dashes in zip(methods, cycle(COLOURS), cycle(DASHES)):
        curve = quartiles_over_repeats(curves[curves["method"] == method], cost)
        spent = np.maximum(curve.index.to_numpy(float), _COSTS[cost][1])
        weight: dict[str, Any] = (
            {"linewidth": 2.2, "zorder": 3} if method == recommended else {"linewidth": 1.4}
        )
        axes.fill_between(spent, curve["lower"], curve["upper"], step="post", color=colour, alpha=0.1, lw=0)
        (line,) = axes.step(spent, curve["median"], where="post", color=colour, linestyle=dashes, **weight)
        axes.plot(spent[-1], curve["median"].iloc[-1], "o", color=colour, markersize=4, zorder=4)
        lines.append((line, label(method, 48)))
    return lines


def _scale_errors(axes: Axes, curves: pd.DataFrame) -> None:
    """First trials can be arbitrarily bad, and the interest is in where the curves end."""
    low, high = axes.dataLim.intervaly
    ends = curves.sort_values("n_evaluations").groupby(["method", "repeat"])["rmse"].last()
    high = min(high, 10 * ends.groupby("method").median().max())
    if high > 3 * low > 0:
        axes.set(yscale="log", ylim=(low / 1.1, high * 1.1))
        log_ticks(axes.yaxis)
