"""Figures 2 to 7 of the review, and all the methods side by side."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

import hpsearch
from hpsearch.report.style import COLOURS, MARKERS, log_ticks, panels, save_png, styled
from studies.many_inputs.cells import AVERAGED, MAIN, REVIEWED, SUBSPACE, TAYLOR
from studies.many_inputs.published import DIMENSIONS, published

FAMILIES = {
    "ge-kpls": ["GE-KPLS", *TAYLOR, "KPLS"],
    "sgpma": [*SUBSPACE, "SGPMA, tuned"],
    "gpmcmc": list(AVERAGED),
}
AXIS_LABELS = {"rmse": "RMSE", "seconds": "Seconds"}


def draw_overview(means: pd.DataFrame, folder: Path) -> None:
    save_png(by_size(means, MAIN, "rmse", shown_published=()), folder / "all_rmse.png", dpi=110)
    model = hpsearch.AdditiveGPRegressor().fit(*hpsearch.problems.planted_partition().sample(100, noise=0.3))
    save_png(hpsearch.plots.interactions(model), folder / "interactions.png", dpi=110)


def draw_families(means: pd.DataFrame, folder: Path) -> None:
    for family, methods in FAMILIES.items():
        for measure in AXIS_LABELS:
            save_png(
                by_size(means, methods, measure, methods[:1]), folder / f"{family}_{measure}.png", dpi=110
            )


@styled
def by_size(
    means: pd.DataFrame, methods: Sequence[str], measure: str, shown_published: Sequence[str]
) -> Figure:
    """A column for each function and a row for each number of rows per input."""
    theirs = published().query("method in @shown_published").assign(method="Published")
    table = pd.concat([means, theirs]).assign(ratio=lambda table: table["n"] // table["d"])
    styles = {m: {"color": c, "marker": k} for m, c, k in zip(methods, COLOURS, MARKERS, strict=False)}
    styles["Published"] = {"color": "grey", "marker": "x", "linestyle": "--"}
    figure, grid = panels(6, height=2.2, sharex=True)
    lines = {}
    for axes, (ratio, function) in zip(grid, ((r, f) for r in (10, 20) for f in REVIEWED), strict=True):
        for method, style in styles.items():
            points = table[
                (table["function"] == function) & (table["ratio"] == ratio) & (table["method"] == method)
            ]
            if len(points):
                points = points.sort_values("d")
                (lines[method],) = axes.loglog(
                    points["d"], points[measure], lw=1.1, ms=4, mfc="none", **style
                )
        axes.set_title(f"{function}, n = {ratio} d")
        if axes.lines:
            log_ticks(axes.yaxis, "{:g}".format)
        axes.set_xticks(ticks := [d for d in DIMENSIONS if d != 150], map(str, ticks))
        axes.minorticks_off()
    for axes in grid[::3]:
        axes.set_ylabel(AXIS_LABELS[measure])
    for axes in grid[3:]:
        axes.set_xlabel("Inputs, d")
    figure.legend(lines.values(), lines, loc="outside lower center", ncols=4)
    return figure
