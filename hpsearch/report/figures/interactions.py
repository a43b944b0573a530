"""Which inputs act together."""

from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.ticker import PercentFormatter

from hpsearch.errors import InputError
from hpsearch.report.figures.axes import name_rows, one_target
from hpsearch.report.style import BLUE, GREY, INK, PALE, label, new_figure, styled
from hpsearch.wording import counted

if TYPE_CHECKING:
    from hpsearch.models.base import Surrogate

SHADES = LinearSegmentedColormap.from_list("probability", ["#f6f8fa", BLUE]).with_extremes(bad=PALE)
NAME_WIDTH = 22


@styled
def interactions(model: "Surrogate", *, most: int = 30, target: str | None = None) -> Figure:
    """For an `AdditiveGPRegressor`, how probable it is that each pair of inputs shares a block.

    The blocks of the best partition are outlined. Of more than `most` inputs, those likeliest to interact
    are shown.
    """
    single: Any = one_target(model, target)
    if not hasattr(single, "interactions_"):
        raise InputError(f"A {type(model).__name__} does not find interactions: fit an AdditiveGPRegressor.")
    if most < 2:
        raise InputError(f"most must be at least 2, to show a pair; got {most!r}.")
    names, together = single.input_names_, single.interactions_.to_numpy(copy=True)
    np.fill_diagonal(together, 0.0)
    chosen = set(np.argsort(-together.max(axis=1), kind="stable")[:most].tolist())
    position = {name: j for j, name in enumerate(names)}
    blocks = [[position.get(column, column) for column in block] for block in single.partition_]
    blocks = sorted(([j for j in block if j in chosen] for block in blocks), key=len, reverse=True)
    order = [j for block in blocks for j in block]
    np.fill_diagonal(together, np.nan)
    figure = _matrix(together[np.ix_(order, order)], [names[j] for j in order])
    axes, corner = figure.axes[0], -0.5
    for size in (len(block) for block in blocks if len(block) > 1):
        axes.add_patch(Rectangle((corner, corner), size, size, fill=False, color=INK, lw=1.3, clip_on=False))
        corner += size
    remarks = ["Outlined: the best partition" if corner > 0 else "The best partition joins no inputs"]
    remarks += [f"{counted(len(names) - len(order), 'more input')} not shown"] * (len(names) > len(order))
    axes.set_title("; ".join(remarks), color=GREY, size=8, weight="normal")
    return figure


def _matrix(probabilities: np.ndarray, names: list[str]) -> Figure:
    texts = [label(name, NAME_WIDTH) for name in names]
    side = max(0.17 * len(names), 2.6) + 0.06 * max(map(len, texts))
    figure = new_figure(side + 0.4, side + 1.2)
    axes = figure.subplots()
    edges = np.arange(len(names) + 1) - 0.5
    cells = axes.pcolormesh(
        edges, edges, probabilities, cmap=SHADES, vmin=0, vmax=1, edgecolor="white", lw=0.5
    )
    name_rows(axes, names, NAME_WIDTH)
    axes.set_xticks(range(len(texts)), texts, rotation=90)
    axes.tick_params(length=0)
    axes.grid(False)
    axes.spines[:].set_visible(False)
    axes.set_aspect("equal")
    bar = axes.inset_axes((1.04, 0.0, 0.04, 1.0))
    figure.colorbar(cells, cax=bar, format=PercentFormatter(1), label="Probability of sharing a block")
    return figure
