"""Quick looks at a table, or at a fit's residuals, that say which forms are worth a fit of their own."""

import numpy as np
from numpy.typing import NDArray

from hpsearch.gp.inference.exact.posterior import Posterior
from hpsearch.gp.inputs import Inputs
from hpsearch.gp.maps.fixed import Rotation
from hpsearch.gp.problem import Array
from hpsearch.gp.scales import MAX_BEND, evening_bends
from hpsearch.gp.warps import Warp
from hpsearch.gp.warps.shifted_log import ShiftedLog
from hpsearch.models.result import FitResult

TARGET_BENDS = np.array([-3, -2, -1, -0.5, 0, 0.5, 1, 1.5, 2, 2.5, 3, 4, 5, 6, 8.0])
MAX_BEND_BY_EVIDENCE = 4.0
MAX_SLOPE_ROWS = 150
MIN_PILE = 3
MIN_PILE_OFF_ZERO = 5
"""Fewer ties than this may be rounding, in a result that is still rising."""
MIN_PILE_SHARE = 0.04
MIN_CURVE_POINTS = 20
MIN_CURVE_CORRELATION = 0.95
MIN_ROWS_PER_SLOPE = 4
MIN_SIDE_ROWS = 4
MIN_SEASON_VALUES = 24
MIN_CYCLES = 2.5
MAX_SEASON_ROWS = 600


def piled_range(y: Array) -> tuple[float, float]:
    """Return the floor and the ceiling at which the targets pile up. The end of a short scale is no pile."""
    levels, counts = np.unique(y, return_counts=True)

    def piles_at(end: int, beside: int) -> bool:
        if levels[end] == 0 and counts[end] >= MIN_PILE:
            return True
        stands_out = len(levels) == 2 or counts[end] >= 2 * counts[beside]
        return bool(stands_out and counts[end] >= max(MIN_PILE_OFF_ZERO, MIN_PILE_SHARE * len(y)))

    if len(levels) == 1:
        return -np.inf, np.inf
    return float(levels[0] if piles_at(0, 1) else -np.inf), float(levels[-1] if piles_at(-1, -2) else np.inf)


def line_error(inputs: Inputs, z: Array) -> float:
    """Return the leave-one-out RMSE of a plane through the values `z`, or inf if there are too few."""
    numeric = inputs.varying(inputs.positions(None))
    if len(z) < MIN_ROWS_PER_SLOPE * (len(numeric) + 1):
        return np.inf
    U = (inputs.X - inputs.centre)[:, numeric] / inputs.deviation[numeric]
    Q = np.linalg.qr(np.column_stack([np.ones(len(z)), U]))[0]
    return float(np.sqrt(np.mean(((z - Q @ (Q.T @ z)) / (1 - (Q**2).sum(axis=1)).clip(1e-9)) ** 2)))


def target_warp(fit: FitResult, P: Array, low: float, high: float) -> Warp:
    """Return the scale half way between the likeliest one and the one with the least leave-one-out error.

    The correlations are held as they are, so each bend costs O(n^2). The likelihood alone would run off to
    an extreme bend wherever the targets crowd at one end.
    """
    y, counts, diagonal = fit.data.y[fit.kept], np.bincount(fit.setting), P.diagonal()
    measured, evidence, errors = np.bincount(fit.setting, y) / counts, [], []
    for bend in TARGET_BENDS:
        warp = ShiftedLog(low, high, bend) if bend else Warp()
        z = np.bincount(fit.setting, warp.forward(y)) / counts
        a, prior = P @ z, 1.5 * np.log1p(bend**2 / 4)
        squares = max(float(z @ a), np.finfo(float).tiny)
        evidence.append(
            len(z) / 2 * np.log(squares) - np.log(warp.slope(y)) @ (1 / counts[fit.setting]) + prior
        )
        expected = warp.expectation(
            z - a / diagonal, np.minimum(np.mean(a**2 / diagonal) / diagonal, z.var())
        )
        errors.append(len(z) / 2 * np.log(np.mean((expected - measured) ** 2) + np.finfo(float).tiny) + prior)
    likeliest = np.clip(TARGET_BENDS[np.argmin(evidence)], -MAX_BEND_BY_EVIDENCE, MAX_BEND_BY_EVIDENCE)
    bend = float(likeliest + TARGET_BENDS[np.argmin(errors)]) / 2
    return ShiftedLog(low, high, bend) if bend else Warp()


def log_bends(inputs: Inputs) -> Array:
    """Return the bend of each input's plain logarithm, or a like one where it reaches or nears zero."""
    bends, bent = np.zeros(len(inputs.names)), np.flatnonzero(inputs.has_curvature & ~inputs.categorical)
    low, extent = inputs.X.min(axis=0)[bent], inputs.extent[bent]
    plain = np.log1p(extent / np.where(low > 0, low, extent * np.exp(-MAX_BEND)))
    bends[bent] = np.minimum(plain, np.maximum(3.0, 1.5 * evening_bends((inputs.X[:, bent] - low) / extent)))
    return bends.clip(max=MAX_BEND)


def along_slopes(gp: Posterior, inputs: Inputs, power: float) -> Rotation:
    """Stretch the directions in which the GP changes most: by a power of its mean squared slope along them.

    That is the average outer product of the gradients. Categories are passed on as they are.
    """
    numeric, categories = inputs.varying(inputs.positions(None)), inputs.positions(None, categorical=True)
    X = gp.observations.X[:: len(gp.a) // MAX_SLOPE_ROWS + 1]
    # A kernel with one length scale for all has already put its features on one scale.
    units = (
        inputs.deviation[numeric]
        if inputs.normalize
        else np.full(len(numeric), inputs.deviation[numeric].max())
    )
    steps = np.zeros((len(numeric) + 1, 1, X.shape[1]))
    steps[np.arange(1, len(steps)), 0, numeric] = 1e-3 * units
    here, *moved = gp.mean((X + steps).reshape(-1, X.shape[1])).reshape(len(steps), -1)
    slopes = np.array(moved) - here
    values, vectors = np.linalg.eigh(slopes @ slopes.T)
    stretch = (values / max(values[-1], np.finfo(float).tiny)).clip(1e-8) ** power
    matrix = np.zeros((X.shape[1], len(numeric) + len(categories)))
    matrix[numeric, : len(numeric)] = vectors * stretch / units[:, None]
    matrix[categories, len(numeric) + np.arange(len(categories))] = 1.0
    return Rotation(np.where(inputs.categorical, 0.0, inputs.centre), matrix)


def likeliest_jump(gp: Posterior, inputs: Inputs, P: Array) -> tuple[int, float, float]:
    """Return the column and the place of the step that would explain most, and its squared t statistic."""
    best = (0, 0.0, 0.0)
    for j in np.flatnonzero(inputs.gap * 2 * MIN_SIDE_ROWS < inputs.extent).tolist():
        if inputs.categorical[j] or len(gp.a) < 3 * MIN_SIDE_ROWS:
            continue
        order = np.argsort(inputs.X[:, j])
        x, ordered = inputs.X[order, j], P[np.ix_(order, order)]
        precisions = (2 * np.tril(ordered).sum(axis=1) - ordered.diagonal()).cumsum()
        squares = gp.a[order].cumsum() ** 2 / precisions.clip(1e-14 * P.max()) / gp.signal_variance
        cuts = np.flatnonzero(np.diff(x))
        cuts = cuts[(cuts >= MIN_SIDE_ROWS - 1) & (cuts < len(x) - MIN_SIDE_ROWS)]
        if cuts.size and squares[cut := cuts[squares[cuts].argmax()]] > best[2]:
            best = (j, float(x[cut] + x[cut + 1]) / 2, float(squares[cut]))
    return best


def likeliest_season(inputs: Inputs, columns: NDArray[np.intp]) -> tuple[int, float, float]:
    """Return the column and the period of the strongest cycle beside a smooth trend, and its gain in nats."""
    best = (0, 0.0, 0.0)
    numeric = inputs.varying(inputs.positions(None))[:20]
    U = (inputs.X - inputs.centre)[:MAX_SEASON_ROWS, numeric] / inputs.deviation[numeric]
    trend = np.column_stack([np.ones(len(U)), U, U**2])
    y = inputs.y[:MAX_SEASON_ROWS]
    if (freedom := len(y) - trend.shape[1]) < MIN_SEASON_VALUES / 2:
        return best
    wiggle = y - trend @ np.linalg.lstsq(trend, y)[0]
    for j in columns.tolist():
        x = inputs.X[:MAX_SEASON_ROWS, j]
        if inputs.categorical[j] or (n_values := len(np.unique(x))) < MIN_SEASON_VALUES:
            continue
        cycles = np.arange(MIN_CYCLES, n_values / 2.5, 0.15)
        power = np.abs(np.exp(2j * np.pi * np.outer(cycles, (x - x.min()) / np.ptp(x))) @ wiggle) ** 2
        share = min(2 * power.max() / (len(y) * wiggle @ wiggle + np.finfo(float).tiny), 0.999)
        if (gain := -freedom / 2 * np.log1p(-share) - np.log(len(cycles))) > best[2]:
            best = (j, float(np.ptp(x) / cycles[power.argmax()]), float(gain))
    return best


def marginal_strengths(inputs: Inputs) -> Array:
    """Return how well a cubic in each input's ranks explains those of the target, taken one at a time."""
    u = inputs.X.argsort(axis=0).argsort(axis=0) / (len(inputs.y) - 1) * 2 - 1
    y = inputs.y.argsort().argsort() - (len(inputs.y) - 1) / 2
    strengths = (y @ u) ** 2 * 3 + (y @ (3 * u**2 - 1) / 2) ** 2 * 5 + (y @ (5 * u**3 - 3 * u) / 2) ** 2 * 7
    return np.where(inputs.categorical, np.inf, np.where(inputs.extent > 0, strengths, -1.0))


def plainly_relevant(inputs: Inputs) -> NDArray[np.intp]:
    """Return the numeric inputs that show more on their own than chance would, the strongest first."""
    chi_squares = np.where(inputs.categorical, 0.0, marginal_strengths(inputs)) * 12 / len(inputs.y) ** 3
    clear = np.count_nonzero(chi_squares > 2 * np.log(len(chi_squares)) + 12)
    return np.argsort(-chi_squares)[:clear]


def curves_in(inputs: Inputs) -> dict[str, list[str]]:
    """Return the long runs of columns each of which nearly repeats the one before, as a spectrum's do."""
    usable = (inputs.extent > 0) & ~inputs.categorical
    U = (inputs.X - inputs.centre) / np.where(usable, inputs.deviation, np.inf)
    follows = np.mean(U[:, 1:] * U[:, :-1], axis=0) > MIN_CURVE_CORRELATION
    runs = np.split(np.arange(len(inputs.names)), np.flatnonzero(~follows) + 1)
    names = [[inputs.names[j] for j in run] for run in runs if len(run) >= MIN_CURVE_POINTS]
    return {f"{run[0]} to {run[-1]}": run for run in names}
