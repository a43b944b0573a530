"""These helpers make axes show a user's column, whether it holds numbers, dates or categories."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter

from hpsearch.errors import InputError, unknown_name
from hpsearch.report.style import BLUE, GREY, label
from hpsearch.report.wording import cell
from hpsearch.tables.categories import is_category

if TYPE_CHECKING:
    from hpsearch.estimators.surrogate import Surrogate

MAX_LEVELS = 12


def one_target(model: "Surrogate", target: str | None) -> "Surrogate":
    """Return the model of `target` alone.

    With one target there is no choice, and `target` need not name it.
    """
    names = model.target_names_
    if len(names) == 1:
        return model
    if not target:
        raise InputError(f"The model has several targets. Choose one of {names} with target=.")
    if target not in names:
        raise unknown_name("target", target, names)
    return model.estimators_[names.index(target)]


def ranked_scalars(model: "Surrogate") -> pd.Index:
    """Return the inputs that can lie along an axis, as a curve cannot, most important first."""
    return model.relevance().index.intersection(list(model.fits_[0].scalars), sort=False)


def name_rows(axes: Axes, names: Iterable[object], width: int = 40) -> None:
    """Label positions 0, 1, ... from the top down, as in a table."""
    texts = [label(name, width) for name in names]
    axes.set_yticks(range(len(texts)), texts)
    axes.set_ylim(max(len(texts), 1) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)
    axes.grid(False, axis="y")


def tick_for(axes: Axes, column: pd.Series, most: int = 4) -> None:
    """Set few enough ticks that long numbers and dates do not run together."""
    if pd.api.types.is_datetime64_any_dtype(column):
        locator = AutoDateLocator(minticks=2, maxticks=most + 3)
        axes.xaxis.set_major_locator(locator)
        axes.xaxis.set_major_formatter(ConciseDateFormatter(locator))
    else:
        axes.locator_params(axis="x", nbins=most)


def draw_curve(axes: Axes, curve: pd.DataFrame, seen: pd.Series) -> None:
    """Draw the `mean` between `lower` and `upper` at each `value` of an input that took the values `seen`."""
    if is_category(seen) or len(curve) <= 2:
        _draw_levels(axes, curve)
        return
    axes.fill_between(curve["value"], curve["lower"], curve["upper"], color=BLUE, alpha=0.18, linewidth=0)
    axes.plot(curve["value"], curve["mean"], color=BLUE)
    marks = seen.sort_values().iloc[np.linspace(0, len(seen) - 1, 80).round().astype(int)].drop_duplicates()
    axes.plot(
        marks, np.full(len(marks), 0.02), "|", color=GREY, mew=0.5, transform=axes.get_xaxis_transform()
    )
    tick_for(axes, seen)


def _draw_levels(axes: Axes, curve: pd.DataFrame) -> None:
    """Draw categories from the lowest prediction to the highest; of too many, those at the two ends."""
    if is_category(curve["value"]):
        curve = curve.sort_values("mean")
    if len(curve) > MAX_LEVELS:
        axes.set_title(
            f"lowest and highest of the {len(curve)} commonest",
            loc="right",
            color=GREY,
            size=8,
            weight="normal",
        )
        curve = pd.concat([curve.head(MAX_LEVELS // 2), curve.tail(MAX_LEVELS // 2)])
    positions = range(len(curve))
    axes.vlines(positions, curve["lower"], curve["upper"], color=BLUE, alpha=0.3, linewidth=4)
    axes.plot(positions, curve["mean"], "o", color=BLUE, markersize=4)
    texts = [label(cell(value), 14) for value in curve["value"]]
    crowded = len(texts) * max(map(len, texts)) > 30
    slant: dict[str, Any] = (
        {"rotation": 50, "ha": "right", "rotation_mode": "anchor", "size": 7.5} if crowded else {}
    )
    axes.set_xticks(positions, texts, **slant)
    axes.set_xlim(-0.6, len(curve) - 0.4)
    axes.grid(False, axis="x")
