"""These figures show a model's posterior: along one input, or as joint draws at given rows."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from hpsearch.errors import InputError, unknown_name
from hpsearch.report.figures.axes import one_target, ranked_scalars, tick_for
from hpsearch.report.style import BLUE, GREY, INK, ORANGE, PALE, label, legend, new_figure, styled
from hpsearch.report.wording import percent
from hpsearch.tables.categories import is_category

if TYPE_CHECKING:
    from hpsearch.estimators.surrogate import Surrogate

N_POINTS = 250
BEYOND = 0.1
"""At each end the curve goes past the data by this share of their range."""


@styled
def posterior(
    model: "Surrogate",
    along: Any = None,
    *,
    at: Mapping[Any, Any] | None = None,
    limits: tuple[Any, Any] | None = None,
    target: str | None = None,
    level: float = 0.95,
    n_samples: int = 3,
    random_state: int | None = 0,
) -> Figure:
    """Plot the prediction along one input, with its interval and functions drawn from the posterior.

    Parameters
    ----------
    model : estimator
        A fitted hpsearch model.
    along : str, optional
        A numeric or date input. The default is the most important one.
    at : dict, optional
        The values at which to hold other inputs. The rest are held at the most central training row.
    limits : (low, high), optional
        The ends of the axis. By default it goes a little past the data.
    target : str, optional
        Which target to show, if the model has several.
    level : float, default 0.95
        The probability that the interval holds a new measurement.
    n_samples : int, default 3
        How many functions to draw.
    random_state : int, optional
        The seed of the draws. The default is 0.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> import hpsearch
    >>> X, y = hpsearch.problems.example(n=30)
    >>> model = hpsearch.GPRegressor().fit(X, y)
    >>> figure = hpsearch.plots.posterior(model, "temperature", at={"time": 60})
    >>> figure.savefig("posterior.png")
    """
    model = one_target(model, target)
    X, y = model.training_data()
    along = _default_input(model, X) if along is None else along
    rows = _slice(X, along, at or {}, limits)
    x = rows[along]
    figure = new_figure(3.8)
    axes = figure.subplots()
    band = axes.fill_between(x, *model.predict_interval(rows, level), color=BLUE, alpha=0.16, linewidth=0)
    (line,) = axes.plot(x, model.predict(rows), color=BLUE, linewidth=2, zorder=3)
    keys: list[tuple[object, str]] = [(line, "Predicted"), (band, f"{percent(level)} interval")]
    if n_samples:
        draws = model.sample_y(rows, n_samples=n_samples, random_state=random_state, latent=True)
        keys.append((axes.plot(x, draws, color=ORANGE, linewidth=0.8)[0], "Plausible functions"))
    if X.shape[1] == 1:
        keys.append((axes.plot(X[along], y, "o", color=INK, markersize=3.5, zorder=4)[0], "Measured"))
    else:
        keys.append(
            (
                axes.plot(X[along], y, "o", color=GREY, ms=3, alpha=0.4, mew=0)[0],
                "Measured, at any other inputs",
            )
        )
    axes.set(xlabel=label(along, 80), ylabel=label(model.target_name_), xlim=(x.min(), x.max()))
    tick_for(axes, x, most=7)
    legend(figure, keys, loc="outside lower center", ncols=4)
    return figure


def _default_input(model: "Surrogate", X: pd.DataFrame) -> Any:
    order = X.columns if X.shape[1] == 1 else ranked_scalars(model)
    return next((name for name in order if not is_category(X[name])), X.columns[0])


def _slice(
    X: pd.DataFrame, along: Any, at: Mapping[Any, Any], limits: tuple[Any, Any] | None
) -> pd.DataFrame:
    for name in (along, *at):
        if name not in X:
            raise unknown_name("input", name, X.columns)
    if is_category(X[along]):
        raise InputError(f"{along!r} holds categories, so it has no curve. Use plots.main_effects for it.")
    # A real row, since the medians of the columns need not go together (shares of a whole, for one).
    # It has no gap, if there is such a row.
    ranks = X[[name for name in X if not is_category(X[name])]].rank(pct=True)
    central = int(np.argmin((ranks - 0.5).abs().sum(axis=1) + X.shape[1] * X.isna().sum(axis=1)))
    rows = X.iloc[np.full(N_POINTS, central)].reset_index(drop=True)
    for name, value in at.items():
        rows[name] = value
    column = X[along].astype(float) if pd.api.types.is_numeric_dtype(X[along]) else X[along]
    low, high = column.min(), column.max()
    if limits is None and low == high:
        raise InputError(f"{along!r} has one value in the data. Choose another input, or give limits.")
    low, high = (
        pd.Series(limits).astype(column.dtype)
        if limits
        else (low - BEYOND * (high - low), high + BEYOND * (high - low))
    )
    rows[along] = low + (high - low) * pd.Series(np.linspace(0, 1, N_POINTS))
    return rows


@styled
def simulations(
    model: "Surrogate", X: Any, n_samples: int = 10, *, target: str = "", random_state: Any = 0
) -> Figure:
    """Plot joint draws of new measurements at the rows of `X`, over the mean and its 95% interval.

    Parameters
    ----------
    model : estimator
        A fitted hpsearch model.
    X : DataFrame or array-like
        The rows, in the order in which to show them.
    n_samples : int, default 10
        How many draws to show.
    target : str, optional
        Which target to show, if the model has several.
    random_state : int, optional
        The seed of the draws. The default is 0.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> import hpsearch
    >>> X, y = hpsearch.problems.example(n=30)
    >>> model = hpsearch.GPRegressor().fit(X, y)
    >>> figure = hpsearch.plots.simulations(model, X[:10], n_samples=5)
    >>> figure.savefig("simulations.png")
    """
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
