"""This figure shows a result against a setting, in lines and panels, with its spread over seeds."""

from collections.abc import Sequence
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from hpsearch.errors import InputError, unknown_name
from hpsearch.report.style import COLOURS, GREY, MARKERS, label, legend, log_ticks, panels, styled
from hpsearch.report.wording import cell
from hpsearch.tables.categories import is_category

MAX_PANELS, MAX_LINES = 36, len(MARKERS)
CHOICES = {"centre": ("median", "mean"), "log": ("", "x", "y", "xy")}


@styled
def facets(
    runs: pd.DataFrame,
    x: str,
    y: str,
    *,
    line: str | None = None,
    panel: str | Sequence[str] = (),
    centre: str = "median",
    spread: float = 0.8,
    log: str = "",
    reference: float | None = None,
    share_y: bool = True,
) -> Figure:
    """Plot one column against another, in lines and panels, with the spread of the rows that are pooled.

    Rows that agree in `x`, `line` and `panel` are pooled.

    Parameters
    ----------
    runs : DataFrame
        Any table, such as the result of `hpsearch.sweep`.
    x, y : str
        The columns on the axes. An `x` of text gives points and bars instead of lines and bands.
    line : str, optional
        A column with a line for each of its values, 13 at most.
    panel : str or sequence of str, optional
        A column with a panel for each of its values, 36 at most. Two columns make a grid.
    centre : {"median", "mean"}, default "median"
        What the line shows of the pooled rows.
    spread : float, default 0.8
        The share of the pooled rows that the band holds.
    log : {"", "x", "y", "xy"}, default ""
        Which axes are logarithmic.
    reference : float, optional
        A value of `y` to mark.
    share_y : bool, default True
        Whether the panels share their y axis.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> import hpsearch
    >>> import pandas as pd
    >>> runs = pd.DataFrame({"rows": [10, 10, 20, 20], "rmse": [0.9, 1.1, 0.4, 0.6]})
    >>> figure = hpsearch.plots.facets(runs, "rows", "rmse", log="x")
    >>> figure.savefig("facets.png")
    """
    by = [panel] if isinstance(panel, str) else list(panel)
    _check(runs, x, y, by if line is None else [*by, line], spread, centre=centre, log=log)
    x_label = x
    if pd.api.types.is_timedelta64_dtype(runs[x]):  # matplotlib has no axis for durations
        runs, x_label = runs.copy(), f"{x} (s)"
        runs[x] = runs[x].dt.total_seconds()
    parts = list(runs.groupby(by, sort=False, dropna=False, observed=True)) if by else [((), runs)]
    lines = list(runs[line].dropna().unique()) if line is not None else [None]
    if len(parts) > MAX_PANELS or len(lines) > MAX_LINES:
        raise InputError(f"A figure holds {MAX_PANELS} panels of {MAX_LINES} lines: plot a part of the runs.")
    columns = min(runs[by[-1]].nunique(dropna=False), 4) if by else 1
    figure, grid = panels(len(parts), columns, 2.4 if by else 3.3, sharex=True, sharey=share_y)
    categories = list(runs[x].dropna().unique()) if is_category(runs[x]) else None
    handles = {}
    for axes, (values, part) in zip(grid, parts, strict=True):
        for index, (value, colour, marker) in enumerate(zip(lines, cycle(COLOURS), MARKERS, strict=False)):
            rows = part if line is None else part[part[line] == value]
            summary = _summary(rows, x, y, centre, spread)
            shift = 0.6 * ((index + 0.5) / len(lines) - 0.5)
            handles[index] = _draw(axes, summary, categories, shift, color=colour, marker=marker)
        if reference is not None:
            axes.axhline(reference, color=GREY, linewidth=0.9, linestyle="--")
        axes.set_title("\n".join(label(_titled(*pair), 28) for pair in zip(by, values, strict=True)))
    for axes in grid:
        _scale(axes, log, categories)
    figure.supxlabel(label(x_label, 80), size=9)
    figure.supylabel(label(y, 60), size=9)
    figure.suptitle(f"{centre.capitalize()}, and the middle {spread:.0%} of runs", size=8.5, color=GREY)
    if line is not None:
        entries = [(handles[index], label(cell(value), 24)) for index, value in enumerate(lines)]
        legend(figure, entries, loc="outside right center", title=label(line, 24))
    return figure


def _check(runs: pd.DataFrame, x: str, y: str, groups: list[Any], spread: float, **choices: str) -> None:
    for column in (x, y, *groups):
        if column not in runs:
            raise unknown_name("column", column, runs.columns)
    for option, choice in choices.items():
        if choice not in CHOICES[option]:
            raise unknown_name(option, choice, CHOICES[option])
    if not 0 <= spread <= 1:
        raise InputError(f"spread is a share of the runs, from 0 to 1; got {spread!r}.")
    if not pd.api.types.is_numeric_dtype(runs[y]) or not np.isfinite(runs[y]).any():
        raise InputError(f"{y!r} holds no finite number to plot. Choose another column for y.")
    for axis, column in (("x", x), ("y", y)):
        if axis in choices["log"] and (is_category(runs[column]) or (runs[column] <= 0).any()):
            raise InputError(f"A logarithmic axis needs positive numbers, and {column!r} has others.")


def _summary(rows: pd.DataFrame, x: str, y: str, centre: str, spread: float) -> pd.DataFrame:
    """The band ends on runs, not between them, so an infinite length scale leaves its other end intact."""
    values = rows.groupby(x, observed=True)[y]
    low = values.quantile((1 - spread) / 2, interpolation="nearest")
    high = values.quantile((1 + spread) / 2, interpolation="nearest")
    return pd.DataFrame({"low": low, "centre": values.agg(centre), "high": high})


def _draw(axes: Axes, summary: pd.DataFrame, categories: list | None, shift: float, **look: Any) -> object:
    if categories is None:
        low, high = summary["low"], summary["high"]
        axes.fill_between(summary.index, low, high, color=look["color"], alpha=0.13, linewidth=0)
        return axes.plot(summary.index, summary["centre"], markersize=3, linewidth=1.3, **look)[0]
    positions = [categories.index(value) + shift for value in summary.index]
    axes.vlines(positions, summary["low"], summary["high"], color=look["color"], alpha=0.35, linewidth=3)
    return axes.plot(positions, summary["centre"], linestyle="", markersize=4, **look)[0]


def _titled(column: str, value: object) -> str:
    return value if isinstance(value, str) else f"{column} = {cell(value)}"


def _scale(axes: Axes, log: str, categories: list | None) -> None:
    for name in log:
        axes.set(**{f"{name}scale": "log"})
        log_ticks(getattr(axes, f"{name}axis"))
    if categories is not None:
        texts = [label(cell(value), 18) for value in categories]
        crowded = len(texts) * max(map(len, texts)) > 24
        slant: dict[str, Any] = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"} if crowded else {}
        axes.set_xticks(range(len(texts)), texts, **slant)
        axes.set_xlim(-0.5, len(texts) - 0.5)
        axes.grid(False, axis="x")
