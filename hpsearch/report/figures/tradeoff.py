"""These figures help to choose a method, by its error beside the baselines' and by its cost."""

from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from hpsearch.errors import InputError
from hpsearch.report.style import (
    BLUE,
    COLOURS,
    GREY,
    INK,
    MARKERS,
    PALE,
    label,
    legend,
    log_ticks,
    new_figure,
    styled,
)
from hpsearch.report.wording import duration, number
from hpsearch.text.wording import counted

MIN_SECONDS = 1e-4
"""A run faster than the clock can tell still needs a place on a logarithmic axis."""


def error_label(target: str, room: int = 40) -> str:
    """Return the axis label on one line of `room` letters, or else on two."""
    gap = " " if len(target) <= room - 24 else "\n"
    return f"Typical error (RMSE){gap}in {label(target, room)}" if target else "Typical error (RMSE)"


def finished(leaderboard: pd.DataFrame) -> pd.DataFrame:
    """Return the methods that have a result, each with its `rank` in the whole leaderboard."""
    ranked = leaderboard.assign(rank=np.arange(1, len(leaderboard) + 1))
    return ranked[np.isfinite(ranked["rmse"].astype(float))]


@styled
def error_against_baselines(
    leaderboard: pd.DataFrame, baselines: pd.DataFrame, recommended: str | None = None, *, target: str = ""
) -> Figure:
    """Plot the held-out errors of the recommended and the most accurate method beside the baselines'.

    Parameters
    ----------
    leaderboard : DataFrame
        A comparison's ``summary()``.
    baselines : DataFrame
        A comparison's ``baselines``.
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
    >>> figure = hpsearch.plots.error_against_baselines(result.summary(), result.baselines)
    >>> figure.savefig("error_against_baselines.png")
    """
    methods = finished(leaderboard).sort_values("rmse", kind="stable")
    bars = [
        (f"Recommended: {row.method}", row, BLUE) for row in methods.itertuples() if row.method == recommended
    ]
    bars += [
        (f"Most accurate: {row.method}", row, "#8dbddb")
        for row in methods.head(1).itertuples()
        if row.method != recommended
    ]
    bars += [(f"Baseline: {row.baseline}", row, PALE) for row in baselines.sort_values("rmse").itertuples()]
    figure = new_figure(0.6 + 0.3 * len(bars))
    axes = figure.subplots()
    for position, (_, row, colour) in enumerate(bars):
        spread = np.nan_to_num(row.rmse_std)
        axes.barh(position, row.rmse, height=0.66, color=colour)
        axes.plot([max(row.rmse - spread, 0), row.rmse + spread], [position] * 2, color=INK, linewidth=0.9)
        end = (row.rmse + spread, position)
        axes.annotate(number(row.rmse), end, (5, 0), textcoords="offset points", va="center", weight="bold")
    axes.set_yticks(range(len(bars)), [label(name, 48) for name, _, _ in bars])
    axes.set(ylim=(len(bars) - 0.5, -0.5), xlim=(0, axes.get_xlim()[1] * 1.1))
    axes.set_xlabel(error_label(target, 64))
    axes.grid(False, axis="y")
    return figure


@styled
def cost_accuracy(
    leaderboard: pd.DataFrame,
    *,
    baselines: pd.DataFrame | None = None,
    recommended: str | None = None,
    target: str = "",
) -> Figure:
    """Plot every method's search time against its held-out error, with the Pareto front and the ties.

    Methods on the front carry their row number in the leaderboard.

    Parameters
    ----------
    leaderboard : DataFrame
        A comparison's ``summary()``.
    baselines : DataFrame, optional
        A comparison's ``baselines``. Those near the methods are drawn as lines.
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
    >>> figure = hpsearch.plots.cost_accuracy(result.summary(), baselines=result.baselines)
    >>> figure.savefig("cost_accuracy.png")
    """
    methods = finished(leaderboard)
    if methods.empty:
        raise InputError("No method has a result to plot: every run failed.")
    ceiling = _ceiling(methods["rmse"], baselines)
    points = methods.assign(
        x=methods["seconds"].clip(lower=MIN_SECONDS), y=methods["rmse"].clip(upper=ceiling)
    )
    figure = new_figure(4.2)
    axes = figure.subplots()
    axes.set(xscale="log", xlabel="Time for one search", ylabel=error_label(target))
    axes.margins(0.08)
    keys = _draw_methods(axes, points)
    marks = _draw_marks(axes, points, recommended)
    if baselines is not None:
        _draw_baselines(axes, baselines, 1.3 * points["y"].max())
    if beyond := int((methods["rmse"] > ceiling).sum()):
        note = f"{counted(beyond, 'method')} with a larger error drawn at {number(ceiling)}"
        axes.set_title(note, loc="right", color=GREY, size=8, weight="normal")
    if points["y"].max() > 4 * points["y"].min() > 0:
        axes.set_yscale("log")
        log_ticks(axes.yaxis)
    log_ticks(axes.xaxis, duration)
    key = legend(axes, keys, loc="upper left", bbox_to_anchor=(1.01, 1), labelspacing=0.35, handletextpad=0.2)
    for text, (handle, _) in zip(key.get_texts(), keys, strict=True):
        text.set_fontweight("normal" if handle.get_marker() else "bold")
    legend(figure, marks, loc="outside lower center", ncols=4, handletextpad=0.4)
    return figure


def _ceiling(errors: pd.Series, baselines: pd.DataFrame | None) -> float:
    """One method that went badly wrong must not squeeze the rest into a line."""
    worst_baseline = 0.0 if baselines is None or baselines.empty else baselines["rmse"].max()
    return float(max(1.5 * worst_baseline, 3 * errors.min()) if worst_baseline else 5 * errors.median())


def _key(**look: Any) -> Line2D:
    return Line2D([], [], **{"linestyle": "", "marker": "o", "color": GREY, "markersize": 6, **look})


def _colour_groups(points: pd.DataFrame) -> tuple[str, pd.Series]:
    """Choose what colour stands for: as much of model and objective as the palette can tell apart."""
    if points["model"].nunique() == 1:
        return "Objective", points["objective"]
    both = points["model"].astype(str) + ", " + points["objective"].astype(str)
    if points["objective"].nunique() > 1 and both.nunique() <= len(COLOURS):
        return "Model, objective", both
    leading = points.sort_values("rmse")["model"].unique()
    if len(leading) > len(COLOURS):
        return "Model", points["model"].where(points["model"].isin(leading[: len(COLOURS) - 1]), "others")
    return "Model", points["model"]


def _draw_methods(axes: Axes, points: pd.DataFrame) -> list[tuple[Line2D, str]]:
    title, groups = _colour_groups(points)
    colours = dict(zip(sorted(groups.unique()), cycle(COLOURS)))
    markers = dict(zip(sorted(points["sampler"].unique()), cycle(MARKERS)))
    size = 7 if len(points) <= 40 else 5.5
    for (group, sampler, tied), part in points.groupby([groups, "sampler", "tied_with_best"]):
        face = colours[group] if tied else "none"
        axes.plot(part["x"], part["y"], markers[sampler], ms=size, mec=colours[group], mfc=face, alpha=0.9)
    return [
        (_key(marker=""), title),
        *(
            (_key(marker="_", markersize=12, mew=5, color=colour), label(group, 24))
            for group, colour in colours.items()
        ),
        (_key(marker=""), "Sampler"),
        *((_key(marker=marker), label(sampler, 24)) for sampler, marker in markers.items()),
    ]


def _draw_marks(axes: Axes, points: pd.DataFrame, recommended: str | None) -> list[tuple[Line2D, str]]:
    front = points[points["pareto"].astype(bool)].sort_values("x")
    x, y = [*front["x"], points["x"].max()], [*front["y"], front["y"].min()]
    (line,) = axes.step(x, y, where="post", color=INK, linewidth=0.9, zorder=1)
    marks = [(_key(), "Tied with the best"), (_key(mfc="none"), "Not tied"), (line, "Pareto front")]
    chosen = points[points["method"] == recommended]
    if len(chosen):
        (ring,) = axes.plot(chosen["x"], chosen["y"], "o", ms=14, mfc="none", mec=INK, mew=1.3)
        marks.append((ring, "Recommended"))
    for row in _spaced(pd.concat([chosen, front]), points).itertuples():
        place: dict[str, Any] = {
            "xytext": (-7, -6),
            "textcoords": "offset points",
            "ha": "right",
            "va": "top",
        }
        axes.annotate(str(row.rank), (row.x, row.y), size=8, weight="bold", **place)
    return marks


def _spaced(wanted: pd.DataFrame, points: pd.DataFrame) -> pd.DataFrame:
    """Keep those of `wanted` that are far enough from the ones before them for a label to be read."""
    everything, places = (np.log(table[["x", "y"]].to_numpy(float) + 1e-300) for table in (points, wanted))
    reach = 0.04 * np.ptp(everything, axis=0)
    kept: list[int] = []
    for position, place in enumerate(places):
        if not np.any(np.all(np.abs(places[kept] - place) <= reach, axis=1)):
            kept.append(position)
    return wanted.iloc[kept]


def _draw_baselines(axes: Axes, baselines: pd.DataFrame, highest: float) -> None:
    """Draw only the baselines near the methods: a distant one would leave the plot mostly empty."""
    near = baselines[baselines["rmse"] <= highest]
    for row, (x, side) in zip(near.itertuples(), cycle([(0.995, "right"), (0.005, "left")])):
        axes.axhline(row.rmse, color=GREY, linewidth=0.9, linestyle=(0, (4, 3)), zorder=1)
        place: dict[str, Any] = {
            "xycoords": axes.get_yaxis_transform(),
            "textcoords": "offset points",
            "ha": side,
        }
        axes.annotate(f"Baseline: {label(row.baseline)}", (x, row.rmse), (0, 3), size=8, color=GREY, **place)
