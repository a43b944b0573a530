"""This figure shows the surface that a sampler searches, and where it looked."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import BoundaryNorm
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter

from hpsearch.errors import InputError, unknown_name
from hpsearch.gp.linalg.threads import threads_for
from hpsearch.gp.problem import Array, Problem
from hpsearch.report.style import INK, ORANGE, RED, label, legend, log_ticks, panels, styled
from hpsearch.report.wording import compact

if TYPE_CHECKING:
    import optuna

_SHARES = (0.01, 0.03, 0.08, 0.16, 0.3, 0.5, 0.75)
"""Each contour encloses this share of the plane.

Even steps of value would spend them all on the far hills.
"""


@styled
def landscape(
    objective: Problem | Mapping[str, Problem],
    study: "optuna.Study | Mapping[str, optuna.Study] | None" = None,
    *,
    parameters: Sequence[str] | None = None,
    resolution: int = 30,
) -> Figure:
    """Plot an objective over one or two parameters, with a study's trials on it.

    Other parameters are held at the best trial's values, or at the default start, so the trials are a
    projection if there are more.

    Parameters
    ----------
    objective : GPObjective or dict of them
        The objective to draw. A dict gives one panel for each key.
    study : optuna.Study or dict of them, optional
        The trials to draw. A dict gives one panel for each key.
    parameters : sequence of str, optional
        The names of one or two parameters. The default is the objective's first two.
    resolution : int, default 30
        The points along each side, from 3 to 300. A panel costs its square in evaluations.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> import hpsearch
    >>> X, y = hpsearch.problems.example(n=30)
    >>> objective = hpsearch.GPObjective(X[["temperature"]], y)
    >>> figure = hpsearch.plots.landscape(objective, resolution=8)
    >>> figure.savefig("landscape.png")
    """
    if not 3 <= resolution <= 300:
        raise InputError(f"resolution must be from 3 to 300 points a side; got {resolution!r}.")
    titles = list(
        objective if isinstance(objective, Mapping) else study if isinstance(study, Mapping) else [""]
    )
    if not titles or (isinstance(study, Mapping) and set(study) != set(titles)):
        raise InputError("Dicts of objectives and of studies need the same keys, and at least one.")
    figure, grid = panels(len(titles), columns=2, height=4.0 if len(titles) == 1 else 2.9)
    keys: dict[str, object] = {}
    for axes, title in zip(grid, titles, strict=True):
        problem = objective[title] if isinstance(objective, Mapping) else objective
        thetas = _trials(problem, study[title] if isinstance(study, Mapping) else study)
        draw = _draw_line if len(shown := _positions(problem, parameters)) == 1 else _draw_plane
        with threads_for(problem.n_rows):
            keys |= draw(axes, problem, shown, thetas, resolution)
        axes.set(xscale="log", xlabel=label(problem.parameters[shown[0]].name), title=label(title))
        log_ticks(axes.xaxis)
    legend(figure, [(handle, text) for text, handle in keys.items()], loc="outside lower center", ncols=3)
    return figure


def _positions(problem: Problem, names: Sequence[str] | None) -> list[int]:
    known = [parameter.name for parameter in problem.parameters]
    names = known[:2] if names is None else [names] if isinstance(names, str) else names
    if len(set(names)) != len(names) or len(names) not in (1, 2):
        raise InputError(f"A landscape needs one or two different free parameters; got {list(names)}.")
    if unknown := [name for name in names if name not in known]:
        raise unknown_name("parameter", unknown[0], known)
    return [known.index(name) for name in names]


def _trials(problem: Problem, study: "optuna.Study | None") -> Array:
    """Return where each trial with a value was, the best first."""
    trials = [] if study is None else study.get_trials(deepcopy=False)
    scored = sorted((t for t in trials if t.state.name == "COMPLETE"), key=lambda trial: trial.values[0])
    names = {parameter.name for parameter in problem.parameters}
    if scored and not names & set(scored[0].params):
        raise InputError("The study's trials have none of this objective's parameters. Is it another one's?")
    return np.reshape([problem.theta_of(trial.params) for trial in scored], (-1, len(names)))


def _values(problem: Problem, shown: list[int], thetas: Array, points: Array) -> Array:
    """Evaluate `points` in the parameters shown.

    The value is NaN where the covariance cannot be factorised.
    """
    held = np.tile(thetas[0] if len(thetas) else problem.start, (len(points), 1))
    held[:, shown] = points
    values = np.array([problem.value(theta) for theta in held])
    if not np.isfinite(values).any():
        raise InputError("The objective has no finite value anywhere in this plane. Try other parameters.")
    return np.where(np.isfinite(values), values, np.nan)


def _draw_line(
    axes: Axes, problem: Problem, shown: list[int], thetas: Array, resolution: int
) -> dict[str, object]:
    x = np.linspace(problem.lower[shown], problem.upper[shown], 4 * resolution)
    values = _values(problem, shown, thetas, np.vstack([x, thetas[:, shown]]))
    (line,) = axes.plot(np.exp(x), values[: len(x)])
    axes.set_ylabel("Objective (lower is better)")
    low, high = np.nanmin(values), np.nanquantile(values[: len(x)], 0.8)
    if high > low:
        axes.set_ylim(low - 0.08 * (high - low), high + 0.3 * (high - low))
    return {"Objective": line, **_draw_trials(axes, np.exp(thetas[:, shown[0]]), values[len(x) :], clip=True)}


def _draw_plane(
    axes: Axes, problem: Problem, shown: list[int], thetas: Array, resolution: int
) -> dict[str, object]:
    x, y = np.meshgrid(*np.linspace(problem.lower[shown], problem.upper[shown], resolution).T)
    values = _values(problem, shown, thetas, np.column_stack([x.ravel(), y.ravel()])).reshape(x.shape)
    gap = values - np.nanmin(values)
    inner = [float(f"{level:.2g}") for level in np.nanquantile(gap, _SHARES)]
    levels = np.unique([0, *inner, 1.1 * np.nanmax(gap) or 1])
    filled = axes.contourf(np.exp(x), np.exp(y), gap, levels, cmap="Blues_r", norm=BoundaryNorm(levels, 240))
    bar = axes.figure.colorbar(
        filled, ax=axes, ticks=levels[:-1], format=FuncFormatter(lambda v, _: compact(v, 2)), pad=0.02
    )
    bar.set_label("Objective above its lowest here")
    bar.outline.set_visible(False)
    axes.set(yscale="log", ylabel=label(problem.parameters[shown[1]].name), facecolor="#dddddd")
    axes.grid(False)
    keys = _draw_trials(axes, *np.exp(thetas[:, shown]).T, clip=False)
    axes.set(xlim=np.exp(x[0, [0, -1]]), ylim=np.exp(y[[0, -1], 0]))
    log_ticks(axes.yaxis)
    return keys


def _draw_trials(axes: Axes, x: Array, y: Array, *, clip: bool) -> dict[str, object]:
    if not len(x):
        return {}
    (trials,) = axes.plot(x, y, "o", color=ORANGE, mec=INK, mew=0.4, markersize=4, clip_on=clip)
    (best,) = axes.plot(x[0], y[0], "*", color=RED, mec="white", mew=0.8, markersize=14, clip_on=clip)
    return {"Trial": trials, "Best trial": best}
