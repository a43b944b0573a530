"""All figures share one look, in the report and in the studies.

    @styled
    def plot(table):
        figure = new_figure()
        axes = figure.subplots()
        axes.set_xlabel(label(column_name))
        return figure

Figures are made without pyplot, and matplotlib's settings are left as they were found.
"""

import io
import math
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache, wraps
from itertools import accumulate
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

import matplotlib as mpl
from cycler import cycler
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager
from matplotlib.legend import Legend
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

from hpsearch import outputs
from hpsearch.report.wording import compact

# Okabe and Ito's palette, which stays distinct under the common kinds of colour blindness, with grey
# for its yellow, which is lost on white.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#8c8c8c")
BLUE, RED, GREEN, PINK, ORANGE, SKY = COLOURS[:6]
INK, GREY, PALE = "#1c2733", "#66717e", "#c5ccd4"
MARKERS = ("o", "s", "^", "D", "v", "P", "X", "<", ">", "p", "h", "*", "d")
DASHES = ("-", (0, (5, 1.5)), (0, (1.2, 1.2)), (0, (5, 1.5, 1.2, 1.5)))
WIDTH = 7.2
"""This is the text width of a printed page, in inches."""

_SETTINGS: dict[Any, Any] = {
    "axes.axisbelow": True,
    "axes.edgecolor": PALE,
    "axes.formatter.limits": (-4, 7),
    "axes.formatter.useoffset": False,
    "axes.grid": True,
    "axes.labelcolor": INK,
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 9.5,
    "axes.titleweight": "bold",
    "font.size": 9,
    "grid.color": "#e9ecf0",
    "grid.linewidth": 0.7,
    "legend.fontsize": 8.5,
    "legend.frameon": False,
    "lines.linewidth": 1.6,
    "lines.markersize": 5,
    "text.color": INK,
    **{
        f"{axis}tick.{key}": value
        for axis in "xy"
        for key, value in {"labelsize": 8.5, "color": PALE}.items()
    },
    **{f"{axis}tick.labelcolor": INK for axis in "xy"},
}
# Each supplies the letters that those before it lack.
_FONTS = (
    *("Arial", "Liberation Sans", "DejaVu Sans"),
    *("Noto Sans CJK JP", "Microsoft YaHei", "Malgun Gothic", "Nirmala UI", "Arial Unicode MS"),
)

_LOG_STEPS = ((1.1, (1, 1.5, 2, 3, 5, 7)), (2, (1, 2, 5)), (3, (1, 3)), (math.inf, (1,)))

P = ParamSpec("P")
T = TypeVar("T")


@cache
def _all_settings() -> dict[Any, Any]:
    """The layouts assume matplotlib's default look. How files are saved is left to the user."""
    looks = ("axes.", "figure.", "font.", "grid.", "legend.", "lines.", "patch.", "text.", "xtick.", "ytick.")
    defaults = {key: mpl.rcParamsDefault[key] for key in mpl.rcParamsDefault if key.startswith(looks)}
    installed = {font.name for font in fontManager.ttflist}
    return {**defaults, **_SETTINGS, "font.family": [name for name in _FONTS if name in installed]}


@contextmanager
def house_style() -> Iterator[None]:
    with mpl.rc_context(_all_settings()):
        yield


def styled(plot: Callable[P, T]) -> Callable[P, T]:
    """Run a plotting function in the house style."""

    @wraps(plot)
    def in_style(*args: P.args, **kwargs: P.kwargs) -> T:
        with house_style():
            return plot(*args, **kwargs)

    return in_style


class StyledFigure(Figure):
    """This figure keeps its style when saved, which is when ticks are made, and shows in a notebook
    without pyplot.
    """

    def savefig(self, *args: Any, **kwargs: Any) -> None:
        with house_style():
            super().savefig(*args, **kwargs)

    def _repr_png_(self) -> bytes:
        buffer = io.BytesIO()
        self.savefig(buffer, format="png", dpi=110)
        return buffer.getvalue()


def new_figure(height: float = 3.6, width: float = WIDTH) -> Figure:
    return StyledFigure(figsize=(width, height), layout="constrained")


def panels(count: int, columns: int = 3, height: float = 2.1, **options: Any) -> tuple[Figure, list[Axes]]:
    """Make a figure of `count` small plots, each row `height` inches tall."""
    rows = math.ceil(count / columns)
    columns = math.ceil(count / rows)
    figure = new_figure(rows * height + 0.3)
    grid = list(figure.subplots(rows, columns, squeeze=False, **options).flat)
    for spare in grid[count:]:
        spare.remove()
    return figure, grid[:count]


def save_png(figure: Figure, path: str | Path, dpi: int = 130) -> None:
    """The same figure gives the same bytes, so a picture under version control changes only with its data."""
    with outputs.PICTURE.writing(path) as file:
        figure.savefig(file, format="png", dpi=dpi, metadata={"Software": None})


def label(text: object, width: int = 40) -> str:
    """Prepare a user's text for matplotlib: one line, never read as a formula, and cut in the middle past
    `width`.
    """
    line = " ".join("".join(" " if unicodedata.category(c) == "Cc" else c for c in str(text)).split())
    widths = [2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in line]
    if sum(widths) > width:
        # Long names tend to differ in their ends, which also hold the unit.
        head = sum(total <= width * 0.6 for total in accumulate(widths))
        tail = sum(total < width * 0.4 for total in accumulate(reversed(widths)))
        line = f"{line[:head].rstrip()}…{line[len(line) - tail :].lstrip()}"
    return line.replace("$", r"\$")


def legend(parent: Figure | Axes, entries: Iterable[tuple[Any, str]], **options: Any) -> Legend:
    """Add a legend of (handle, text) pairs that keeps texts with a leading underscore, as matplotlib may
    not.
    """
    pairs: list[tuple[Artist, str]] = list(entries)
    made = parent.legend([handle for handle, _ in pairs], [" "] * len(pairs), **options)
    for shown, (_, text) in zip(made.get_texts(), pairs, strict=True):
        shown.set_text(text)
    return made


def log_ticks(axis: Axis, text: Callable[[float], str] = compact) -> None:
    """Put plain, well-spaced numbers on a logarithmic axis. Call it once the limits are settled."""
    low, high = sorted(axis.get_view_interval())
    decades = math.log10(high / low)
    if decades < 0.6:
        axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    else:
        steps = next(steps for most, steps in _LOG_STEPS if decades < most)
        axis.set_major_locator(LogLocator(subs=steps, numticks=7))
    axis.set_minor_locator(NullLocator())
    axis.set_major_formatter(FuncFormatter(lambda value, _: text(value)))
