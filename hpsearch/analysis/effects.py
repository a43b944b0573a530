"""What the prediction does, on average, as one input goes through its range."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from scipy.special import ndtri

from hpsearch.analysis.importance import leading, total_effects
from hpsearch.analysis.probe import Probe
from hpsearch.checks import require_count, require_level
from hpsearch.errors import unknown_name
from hpsearch.gp.problem import Array
from hpsearch.models.columns import UNSEEN
from hpsearch.models.result import FitResult

LEADING = 12
COLUMNS = ["input", "target", "value", "mean", "lower", "upper"]


def main_effects(
    fits: list[FitResult],
    inputs: Sequence[str] | str | None,
    n_points: int,
    level: float,
    random_state: int | None,
) -> pd.DataFrame:
    """Tabulate the average prediction over the training rows, with one input set to each of some values."""
    require_count("n_points", n_points, 2, 10_000)
    require_level(level)
    names = (
        None if inputs is None else [inputs] if isinstance(inputs, str) else [str(name) for name in inputs]
    )
    scalars = fits[0].scalars
    if unknown := [name for name in names or () if name not in scalars]:
        raise unknown_name("single-valued input", unknown[0], scalars)
    curves = [
        curve
        for fit in fits
        for curve in _curves(fit, names, n_points, level, np.random.default_rng(random_state))
    ]
    return pd.concat(curves, ignore_index=True) if curves else pd.DataFrame(columns=COLUMNS)


def _curves(
    fit: FitResult, names: list[str] | None, n_points: int, level: float, rng: np.random.Generator
) -> Iterator[pd.DataFrame]:
    probe = Probe(fit)
    if names is None:
        ranked, scalars = leading(probe, total_effects(probe, rng)[0]), fit.scalars
        names = [probe.names[i] for i in ranked if probe.names[i] in scalars][:LEADING]
    n = len(probe.values)
    rows = probe.sample(min(n, 200 if probe.cost <= 1000 else 100 if probe.cost <= 10_000 else 40), rng)
    # A sample of the rows gives the curves their shape, and all of them the height. Over many rows the
    # predictions average to what the measurements do, which costs nothing.
    height = (fit.mean(probe.values) if n <= 500 else fit.data.y[fit.kept]).mean()
    warp = fit.warp
    shift = np.subtract(*warp.forward(np.array([height, probe.predictions([rows]).mean()])))
    for name in names:
        j = fit.scalars[name]
        grid = _grid(probe, j, n_points)
        mean = probe.predictions(probe.moved(rows, j, value) for value in grid).mean(axis=1)
        reach = ndtri(0.5 + level / 2) * _std_of_average(probe, j, grid, rows) * np.array([[0], [-1], [1]])
        band = warp.inverse(warp.forward(mean) + shift + reach * warp.slope(mean)).clip(*probe.believable)
        values = probe.columns.decode(probe.moved(rows[np.zeros(len(grid), int)], j, grid))[name]
        yield pd.DataFrame(dict(zip(COLUMNS, [name, fit.data.target, values, *band], strict=True)))


def _grid(probe: Probe, j: int, n_points: int) -> Array:
    seen, counts = np.unique(probe.values[:, j], return_counts=True)
    if probe.columns.categorical[j]:
        seen, counts = seen[seen != UNSEEN], counts[seen != UNSEEN]  # a gap is no category
        return seen[np.sort(np.argsort(-counts, kind="stable")[:n_points])]
    return seen if len(seen) <= 2 else np.linspace(seen[0], seen[-1], n_points)


def _std_of_average(probe: Probe, j: int, grid: Array, rows: Array) -> Array:
    """Return the posterior standard deviation of the average over `rows`, at each value of the grid.

    A covariance costs far more than a mean, so only a few of the rows are taken. An average over fewer
    rows is less certain, so the band errs on the wide side.
    """
    few = rows[: 32 if probe.cost <= 1000 else 10 if probe.cost <= 10_000 else 6]
    at_once = 160 if probe.cost <= 10_000 else len(few)
    variances = []
    for values in np.array_split(grid, -(-len(grid) * len(few) // at_once)):
        _, covariance = probe.posterior(np.vstack([probe.moved(few, j, value) for value in values]))
        by_value = covariance.reshape(len(values), len(few), len(values), len(few)).mean(axis=(1, 3))
        variances.append(by_value.diagonal())
    return np.sqrt(np.concatenate(variances).clip(min=0))
