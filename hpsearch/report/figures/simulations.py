"""Joint draws at given rows, for models whose inputs are too many to put on an axis."""

from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from hpsearch.errors import InputError
from hpsearch.report.figures.axes import one_target
from hpsearch.report.style import BLUE, INK, PALE, label, legend, new_figure, styled

if TYPE_CHECKING:
    from hpsearch.models.base import Surrogate


@styled
def simulations(
    model: "Surrogate", X: Any, n_samples: int = 10, *, target: str = "", random_state: Any = 0
) -> Figure:
    """Draws of new measurements at the rows of `X`, in their order, over the mean and its 95% interval."""
    if n_samples < 1:
        raise InputError(f"n_samples must be at least 1; got {n_samples!r}.")
    model = one_target(model, target)
    mean, _, lower, upper = model.predict_table(X).to_numpy().T
    rows = np.arange(len(mean))
    figure = new_figure()
    axes = figure.subplots()
    band = axes.fill_between(rows, lower, upper, color=PALE, alpha=0.6, linewidth=0)
    draws = axes.plot(rows, model.sample_y(X, n_samples, random_state), color=BLUE, linewidth=0.6, alpha=0.6)
    (line,) = axes.plot(rows, mean, ".-", color=INK, linewidth=1, markersize=3)
    axes.set(xlabel="Row", ylabel=label(model.target_name_))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    keys = [(draws[0], "Simulated"), (line, "Predicted"), (band, "95% interval")]
    legend(figure, keys, loc="outside lower center", ncols=3)
    return figure
