"""Regret curves with their standard errors."""

import pandas as pd
from matplotlib.figure import Figure

from hpsearch.report import style

STYLES = {
    "gp": (style.BLUE, "-"),
    "gp-ucb": (style.SKY, style.DASHES[1]),
    "rgp-ucb": (style.PINK, style.DASHES[3]),
    "irgp-ucb": (style.GREEN, "-"),
    "random": (style.GREY, style.DASHES[2]),
    "tpe": (style.ORANGE, style.DASHES[1]),
    "Optuna GPSampler": (style.RED, "-"),
}
MAX_TRIALS_SHOWN = 70


@style.styled
def regret_curves(curves: pd.DataFrame, scale: str) -> Figure:
    """From one row for each problem, sampler and trial, with the mean regret and its standard error."""
    problems = curves.groupby("problem", sort=False)
    figure, panels = style.panels(len(problems), columns=2 if len(problems) == 4 else 3, height=2.3)
    lines = {}
    for axes, (problem, rows) in zip(panels, problems, strict=True):
        for sampler, curve in rows.groupby("sampler", sort=False):
            colour, dashes = STYLES[sampler]
            (lines[sampler],) = axes.plot(curve.trial, curve["mean"], color=colour, linestyle=dashes)
            band = curve["mean"] - curve["sem"], curve["mean"] + curve["sem"]
            axes.fill_between(curve.trial, *band, color=colour, alpha=0.13, linewidth=0)
        axes.set(title=problem, yscale=scale)
        axes.set_ylim(bottom=max(rows["mean"].min() / 2, rows["mean"].max() / 1e4) if scale == "log" else 0)
        axes.set_xlim(0, min(rows.trial.max(), MAX_TRIALS_SHOWN))
        if scale == "log":
            style.log_ticks(axes.yaxis)
    figure.supxlabel("Trials", fontsize=9)
    figure.supylabel("Mean regret ± standard error", fontsize=9)
    style.legend(figure, [(line, name) for name, line in lines.items()], loc="outside upper center", ncols=4)
    return figure
