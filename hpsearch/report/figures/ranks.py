"""Methods are ranked across problems, and a test says which of their differences exceed chance (Demsar
2006).
"""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy.special import chdtrc

from hpsearch.errors import InputError
from hpsearch.report.figures.axes import name_rows
from hpsearch.report.style import BLUE, GREY, new_figure, styled

MAX_METHODS = 100


class Ranking(NamedTuple):
    mean_ranks: pd.Series
    """The best method comes first, and 1 is the lowest score on every problem."""
    critical_difference: float
    """By Nemenyi's test, two mean ranks that lie further apart differ significantly."""
    p_value: float
    """Friedman's test asks whether all the methods are alike."""


def ranking(scores: pd.DataFrame, alpha: float = 0.05) -> Ranking:
    """Rank methods across problems, and test whether their mean ranks differ.

    Parameters
    ----------
    scores : DataFrame
        A row for each problem and a column for each of 2 to 100 methods. Lower is better, and a missing
        score ranks last.
    alpha : float, default 0.05
        The significance level.

    Returns
    -------
    mean_ranks : Series
        Each method's mean rank, the best first.
    critical_difference : float
        Two mean ranks that lie further apart differ, by Nemenyi's test.
    p_value : float
        The p-value of Friedman's test that all the methods are alike.

    Examples
    --------
    >>> import hpsearch
    >>> import pandas as pd
    >>> scores = pd.DataFrame({"lml": [1.0, 2.0, 3.0], "loo": [1.5, 2.5, 3.5]})
    >>> hpsearch.plots.ranking(scores).mean_ranks.to_dict()
    {'lml': 1.0, 'loo': 2.0}
    """
    from scipy.stats import studentized_range

    n, k = scores.shape
    if n < 2 or not 2 <= k <= MAX_METHODS or not all(map(pd.api.types.is_numeric_dtype, scores.dtypes)):
        raise InputError(
            f"Ranks need a table of numbers, with a row for each of 2 or more problems and a column for each "
            f"of 2 to {MAX_METHODS} methods, such as runs.pivot_table('rmse', 'problem', 'sampler')."
        )
    if not 0 < alpha < 1:
        raise InputError(f"alpha must lie between 0 and 1; got {alpha!r}.")
    ranks = scores.rank(axis="columns", na_option="bottom")
    centred = ranks.to_numpy() - (k + 1) / 2
    total = np.square(centred).sum()  # less than its usual value where there are ties
    statistic = (k - 1) * np.square(centred.sum(axis=0)).sum() / total if total else 0.0
    difference = studentized_range.ppf(1 - alpha, k, np.inf) * math.sqrt(k * (k + 1) / (12 * n))
    return Ranking(
        ranks.mean().sort_values(kind="stable"), float(difference), float(chdtrc(k - 1, statistic))
    )


@styled
def critical_difference(scores: pd.DataFrame, alpha: float = 0.05) -> Figure:
    """Plot each method's mean rank on a bar one critical difference long.

    Methods whose bars do not overlap differ by Nemenyi's test.

    Parameters
    ----------
    scores : DataFrame
        A row for each problem and a column for each of 2 to 100 methods. Lower is better, and a missing
        score ranks last.
    alpha : float, default 0.05
        The significance level.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> import hpsearch
    >>> import pandas as pd
    >>> scores = pd.DataFrame({"lml": [1.0, 2.0, 3.0], "loo": [1.5, 2.5, 3.5]})
    >>> figure = hpsearch.plots.critical_difference(scores)
    >>> figure.savefig("critical_difference.png")
    """
    ranks, difference, p_value = ranking(scores, alpha)
    figure = new_figure(1.2 + 0.24 * len(ranks))
    axes = figure.subplots()
    for row, rank in enumerate(ranks):
        colour = BLUE if rank - ranks.iloc[0] <= difference else GREY
        axes.hlines(row, rank - difference / 2, rank + difference / 2, color=colour, alpha=0.35, linewidth=5)
        axes.plot(rank, row, "o", color=colour)
    name_rows(axes, ranks.index)
    axes.set_title(
        f"Critical difference {difference:.2f} at the {alpha:g} level; Friedman's p = {p_value:.2g}"
    )
    axes.set_xlabel(
        f"Mean rank over {len(scores)} problems (1 is best). Bars that do not overlap differ; "
        "blue cannot be told from the best."
    )
    return figure
