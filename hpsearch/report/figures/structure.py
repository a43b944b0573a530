"""These figures show how good the structures of a search were, and how the search got to them."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullLocator

from hpsearch.report.figures.predictions import draw_against_measured
from hpsearch.report.style import BLUE, GREY, INK, RED, label, legend, new_figure, styled

if TYPE_CHECKING:
    from hpsearch.structure.result import StructureSelection

MIN_SHORTFALL = 1e-9


@styled
def structure_quality(selection: "StructureSelection") -> Figure:
    """Plot the chosen model's leave-one-out predictions, and its score among all the structures.

    Parameters
    ----------
    selection : StructureSelection
        The result of `hpsearch.select_structure`.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> import hpsearch
    >>> problem = hpsearch.problems.bb3()
    >>> X, y = problem.published()
    >>> selection = hpsearch.select_structure(X, y, problem.curves, n_trials=5)
    >>> figure = hpsearch.plots.structure_quality(selection)
    >>> figure.savefig("structure_quality.png")
    """
    figure = new_figure(3.7)
    scatter, ranking = figure.subplots(1, 2)
    keys = draw_against_measured(scatter, selection.model.loo(), selection.model.target_name_)
    scatter.set_title(f"Chosen: leave-one-out Q² {selection.model.loo_q2_:.4f}")
    scores = selection.log["q2"]
    ranking.plot(scores.index + 1, _shortfall(scores), "o", color=GREY, markersize=3, mew=0)
    (chosen,) = ranking.plot(1, _shortfall(selection.q2), "*", color=RED, markersize=11, mew=0)
    ranking.set(title=f"All {len(scores):,} structures scored", xlabel="Rank")
    _score_axes(ranking, selection)
    figure.suptitle(label(selection.structure, 115), x=0.01, ha="left", size=8.5, color=GREY)
    legend(figure, [*keys, (chosen, "Chosen")], loc="outside lower center", ncols=4, handletextpad=0.4)
    return figure


@styled
def structure_evolution(selection: "StructureSelection") -> Figure:
    """Plot every trial's score by generation, with each generation's median and the best so far.

    Parameters
    ----------
    selection : StructureSelection
        The result of `hpsearch.select_structure`.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> import hpsearch
    >>> problem = hpsearch.problems.bb3()
    >>> X, y = problem.published()
    >>> selection = hpsearch.select_structure(X, y, problem.curves, n_trials=5)
    >>> figure = hpsearch.plots.structure_evolution(selection)
    >>> figure.savefig("structure_evolution.png")
    """
    trials = selection.history.dropna(subset="q2")
    generations = trials.groupby("generation")["q2"]
    figure = new_figure()
    axes = figure.subplots()
    (points,) = axes.plot(
        trials["generation"], _shortfall(trials["q2"]), "o", color=GREY, ms=3.5, alpha=0.5, mew=0
    )
    (median,) = axes.plot(_shortfall(generations.median()), "s--", color=INK, linewidth=1, markersize=3)
    (best,) = axes.plot(_shortfall(generations.max().cummax()), "o-", color=BLUE, markersize=4)
    axes.set_xlabel(f"Generation of {selection.history['generation'].value_counts().max()} trials")
    _score_axes(axes, selection)
    keys = [(points, "One trial"), (median, "Median of the generation"), (best, "Best so far")]
    legend(figure, keys, loc="outside lower center", ncols=3)
    return figure


def _shortfall(q2: "pd.Series | float") -> "pd.Series":
    return np.maximum(1 - q2, MIN_SHORTFALL)


def _score_axes(axes: Axes, selection: "StructureSelection") -> None:
    """Place Q² on the logarithm of 1 - Q², where 0.99 and 0.999 are as far apart as 0 and 0.9."""
    shortfall = np.log10(_shortfall(selection.log["q2"]))
    top, bottom = np.floor(shortfall.min() - 0.05), max(shortfall.max() + 0.15, 0.05)
    axes.set_yscale("log")
    axes.set_ylim(10**bottom, 10**top)
    if bottom - top < 3.5:
        ticks = np.outer(10 ** np.arange(top, bottom), [1, 2, 5]).ravel()
        axes.set_yticks(ticks[ticks < 10**bottom])
    axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{1 - value:.9g}"))
    axes.yaxis.set_minor_locator(NullLocator())
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    criterion = selection.criterion.replace("Q2", "Q²")
    axes.set_ylabel(criterion[0].upper() + criterion[1:])
