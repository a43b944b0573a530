"""These figures show which inputs drive the prediction, how they do so, and which act together."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.ticker import PercentFormatter

from hpsearch.errors import InputError
from hpsearch.report.figures.axes import draw_curve, name_rows, one_target, ranked_scalars
from hpsearch.report.style import BLUE, GREY, INK, PALE, label, legend, log_ticks, new_figure, panels, styled
from hpsearch.report.wording import compact, percent
from hpsearch.tables.categories import is_category
from hpsearch.text.wording import counted

if TYPE_CHECKING:
    from hpsearch.estimators.surrogate import Surrogate

MAX_RELATIVE_SCALE = 1000
"""A length scale of this many times the input's range is as good as infinite."""
SHADES = LinearSegmentedColormap.from_list("probability", ["#f6f8fa", BLUE]).with_extremes(bad=PALE)
NAME_WIDTH = 22


@styled
def importance(model: "Surrogate | pd.DataFrame", *, most: int = 15) -> Figure:
    """Plot the share of the target's variation that involves each input.

    Parameters
    ----------
    model : estimator or DataFrame
        A fitted hpsearch model, or the table from its ``relevance()``.
    most : int, default 15
        How many of the most important inputs to show.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> import hpsearch
    >>> X, y = hpsearch.problems.example(n=30)
    >>> model = hpsearch.GPRegressor().fit(X, y)
    >>> figure = hpsearch.plots.importance(model)
    >>> figure.savefig("importance.png")
    """
    table = model if isinstance(model, pd.DataFrame) else model.relevance()
    shown = table.head(most)
    figure = new_figure(0.75 + 0.24 * len(shown))
    axes = figure.subplots()
    share, spread = 100 * shown["importance"], 100 * shown["importance_std"]
    axes.barh(range(len(shown)), share, height=0.66, color=BLUE)
    axes.hlines(range(len(shown)), (share - spread).clip(lower=0), share + spread, color=INK, linewidth=0.9)
    for position, row in enumerate(shown.itertuples()):
        text = percent(row.importance) + ("" if pd.isna(row.group) else f"  (group {row.group})")
        end = (100 * (row.importance + row.importance_std), position)
        axes.annotate(text, end, (5, 0), textcoords="offset points", va="center", size=8.5)
    name_rows(axes, shown.index)
    room = 1.3 if shown["group"].notna().any() else 1.12
    axes.set_xlim(0, max(room * (share + spread).max(), 5))
    axes.set_xlabel("Importance (% of the variation that involves the input)")
    if len(rest := table["importance"].iloc[most:]):
        note = f"{counted(len(rest), 'more input')} not shown, the largest {percent(rest.max())}"
        axes.set_title(note, loc="right", color=GREY, size=8, weight="normal")
    return figure


@styled
def main_effects(
    model: "Surrogate", inputs: Sequence[str] | None = None, *, target: str | None = None
) -> Figure:
    """Plot the average prediction as each input goes through its range, with a 95% band.

    The panels share one scale. Ticks along the bottom show where there are rows.

    Parameters
    ----------
    model : estimator
        A fitted hpsearch model.
    inputs : sequence of str, optional
        The inputs to show. The default is the six most important.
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
    >>> figure = hpsearch.plots.main_effects(model, ["temperature", "time"])
    >>> figure.savefig("main_effects.png")
    """
    model = one_target(model, target)
    curves = model.main_effects(inputs=ranked_scalars(model)[:6] if inputs is None else inputs, n_points=21)
    if curves.empty:
        raise InputError("There is no input to plot: name at least one.")
    X, _ = model.training_data()
    by_input = curves.groupby("input", sort=False)
    height = 2.1 if any(is_category(X[name]) for name in by_input.groups) else 1.8
    figure, grid = panels(len(by_input), height=height, sharey=True, gridspec_kw={"wspace": 0.06})
    for axes, (name, curve) in zip(grid, by_input, strict=True):
        draw_curve(axes, curve.assign(value=curve["value"].infer_objects()), X[name])
        axes.set_xlabel(label(name, 34))
    gap = " " if len(grid) > 3 else "\n"
    figure.supylabel(f"Average predicted{gap}{label(model.target_name_, 32)}", size=9, ma="center")
    return figure


@styled
def length_scales(
    model: "Surrogate",
    *,
    runs: pd.DataFrame | None = None,
    inputs: Sequence[str] | None = None,
) -> Figure:
    """Plot each input's length scale as a multiple of its range: the shorter, the faster the change.

    Categories and curves have no range, and are left out.

    Parameters
    ----------
    model : estimator
        A fitted hpsearch model.
    runs : DataFrame, optional
        A comparison's ``length_scales``, to add what each run learned.
    inputs : sequence of str, optional
        The inputs to show. The default is the 15 with the shortest scales.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> import hpsearch
    >>> X, y = hpsearch.problems.example(n=30)
    >>> model = hpsearch.GPRegressor().fit(X, y)
    >>> figure = hpsearch.plots.length_scales(model)
    >>> figure.savefig("length_scales.png")
    """
    relative = relative_length_scales(model)
    if relative.empty:
        raise InputError("This model has no length scale for a numeric input that varies.")
    shown = relative.sort_values("relative").head(15) if inputs is None else relative.reindex(inputs).dropna()
    figure = new_figure(1.0 + 0.24 * len(shown))
    axes = figure.subplots()
    positions = pd.Series(range(len(shown)), index=shown.index)
    (final,) = axes.plot(
        shown["relative"].clip(upper=MAX_RELATIVE_SCALE),
        positions,
        "D",
        color=BLUE,
        mec="white",
        ms=7,
        zorder=3,
    )
    keys: list[tuple[object, str]] = [(final, "The model, fitted to all rows")]
    if runs is not None and len(runs := runs[runs["input"].isin(shown.index)]):
        keys.append((_draw_runs(axes, runs, shown["range"], positions), "One run, on its training rows"))
    keys.append((axes.axvline(1, color=GREY, linewidth=0.9, linestyle=(0, (4, 3))), "The input's range"))
    axes.set(xscale="log", xlabel="Length scale, as a multiple of the input's range")
    log_ticks(
        axes.xaxis,
        lambda value: f"≥{MAX_RELATIVE_SCALE:,}" if value == MAX_RELATIVE_SCALE else compact(value),
    )
    name_rows(axes, shown.index)
    axes.grid(True, axis="y")
    legend(figure, keys, loc="outside lower center", ncols=3, handletextpad=0.4)
    return figure


def relative_length_scales(model: "Surrogate") -> pd.DataFrame:
    """Tabulate each numeric input's `range`, and its length scale `relative` to that."""
    columns = model.columns_
    scales = np.atleast_2d(model.length_scales_).min(axis=0)
    table = pd.DataFrame({"range": columns.high - columns.low, "scale": scales}, index=columns.names)
    table = table[~(columns.categorical | columns.constant) & table.index.isin(list(model.fits_[0].scalars))]
    return table.assign(relative=table.pop("scale") / table["range"]).dropna()


def _draw_runs(axes: Axes, runs: pd.DataFrame, ranges: pd.Series, positions: pd.Series) -> object:
    relative = (runs["length_scale"] / runs["input"].map(ranges)).clip(upper=MAX_RELATIVE_SCALE)
    return axes.plot(relative, runs["input"].map(positions), "|", color=INK, markersize=9, alpha=0.5)[0]


@styled
def interactions(model: "Surrogate", *, most: int = 30, target: str | None = None) -> Figure:
    """Plot how probable it is that each pair of inputs shares a block of an additive model.

    The blocks of the best partition are outlined.

    Parameters
    ----------
    model : AdditiveGPRegressor
        A fitted additive model.
    most : int, default 30
        How many inputs to show. Those likeliest to interact come first.
    target : str, optional
        Which target to show, if the model has several.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> import hpsearch
    >>> X, y = hpsearch.problems.example(n=30)
    >>> model = hpsearch.AdditiveGPRegressor(n_steps=20).fit(X, y)
    >>> figure = hpsearch.plots.interactions(model)
    >>> figure.savefig("interactions.png")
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
    if len(names) > len(order):
        remarks.append(f"{counted(len(names) - len(order), 'more input')} not shown")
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
