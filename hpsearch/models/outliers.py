"""Gross outliers, such as a slipped decimal.

A row is set aside only if it dominates the errors, is far beyond the worst of the other rows once the
model is fitted without it, and has no neighbour that departs the same way, as the flank of a peak would.
One that lies beyond all the other results must also look like a slip: a decimal point or a sign that would
put it right, a code, a replicate that disagrees, or a size that nothing measured comes near.
"""

import re
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from hpsearch.gp.problem import Array
from hpsearch.models.result import FitResult

MIN_ROWS = 8
MAX_SUSPECTS = 10
ROUNDS = 2
SUSPECT_IN_MEDIANS = 7.0
SUSPECT_IN_SPREADS = 0.5  # of the target: a smaller error cannot ruin a model
DOMINANT_SHARE = 0.4
GROSS_Z = 8.0
GROSS_IN_WORST_OTHERS = 2.5
NEIGHBOURS = 3
ABSURD_IN_RANGES = 200.0
CODE = re.compile(r"0|9{3,}(\.9+)?|10{3,}|1e\+\d+")
SLIPS = np.array([-1, 10, 100, 1000, 0.1, 0.01, 0.001])
SLIP_Z = 4.0
KEPT = "Kept, as it may be a discovery:"
SUPPORTING_Z = 3.0
SUPPORTING_SHARE = 0.08  # of the suspect's own residual


def without_outliers(fit: FitResult, refit: Callable[[list[int]], FitResult]) -> FitResult:
    """Return `fit`, or the result of `refit` on the rows to set aside. Notes name those that were spared."""
    suspects: list[int] = []
    trial = fit
    for _ in range(ROUNDS):  # a large outlier can hide a smaller one
        if not (more := _suspects(trial)):
            break
        if len(np.unique(trial.setting[~np.isin(trial.kept, more)])) < 2:  # nothing would be left to judge by
            break
        suspects = sorted(suspects + more)
        trial = refit(suspects)
    notes = []
    while suspects:
        lone = [row for row in suspects if _is_gross(trial, row) and not _is_supported(trial, row)]
        confirmed = [row for row in lone if not _may_be_discovery(trial, row)]
        notes += [_note_on_kept(trial, row) for row in lone if row not in confirmed]
        if confirmed == suspects:
            break
        suspects = confirmed
        trial = refit(suspects) if suspects else fit
    return replace(trial, notes=notes + trial.notes) if notes else trial


def _suspects(fit: FitResult) -> list[int]:
    """Find suspects by three measures, since a fit that has bent itself to an outlier can hide it from any
    one.
    """
    y, z = fit.modelled.y[fit.kept], fit.standardised_residuals[fit.kept]
    if len(y) < MIN_ROWS or not fit.posterior.signal_variance:
        return []
    errors = np.abs(np.nan_to_num(y - fit.left_out[0][fit.kept]))
    extremes = np.abs(y - np.median(y))
    farthest = np.argsort(extremes)[-MAX_SUSPECTS:]  # a model of many rows has scored only a sample
    errors[farthest] = np.abs(np.nan_to_num(_residuals(fit, fit.kept[farthest])[0]))
    found = np.unique(np.concatenate([_dominant(values) for values in (np.nan_to_num(z), errors, extremes)]))
    # An extreme value that the other rows largely foresee is part of the pattern.
    least = np.maximum(SUSPECT_IN_SPREADS * np.delete(y, found).std(), extremes[found] / 3)
    return fit.kept[found[errors[found] > least]].tolist()


def _dominant(values: Array) -> NDArray[np.intp]:
    """Return the few largest, if they are far from typical and make up much of the sum of squares."""
    squares = values**2
    worst = np.argsort(-squares)[: min(MAX_SUSPECTS, len(values) // MIN_ROWS)]
    worst = worst[squares[worst] > max(SUSPECT_IN_MEDIANS**2 * np.median(squares), squares[worst[0]] / 3)]
    dominates = squares[worst].sum() > DOMINANT_SHARE * squares.sum()
    return worst if dominates else worst[:0]


def _residuals(fit: FitResult, rows: NDArray[np.intp]) -> tuple[Array, Array]:
    """Return leave-one-out residuals on the modelled scale, plain and standardised."""
    mean, variance = fit.left_out_at(rows)
    residuals = fit.modelled.y[rows] - mean
    return residuals, residuals / np.sqrt(variance.clip(1e-200))


def _note_on_kept(fit: FitResult, row: int) -> str:
    """The value names the row, since the fit may have been given only some of the user's."""
    return (
        f"{KEPT} one row has {fit.data.y[row]:.6g} where the others predict "
        f"{fit.mean(fit.data.X[[row]])[0]:.6g}. It sways the whole model, so measure it again, or remove it "
        "if it is wrong."
    )


def is_implausible(fit: FitResult, row: int) -> bool:
    """Return whether a row that was set aside is wrong on its face, and not only by this model's lights."""
    return _beyond(fit, row) > 0 or _looks_mistyped(fit, row)


def _may_be_discovery(fit: FitResult, row: int) -> bool:
    """A result beyond all the others is what experiments are run for, so being far out is no evidence."""
    return 0 < _beyond(fit, row) <= ABSURD_IN_RANGES * float(
        np.ptp(fit.data.y[fit.kept])
    ) and not _looks_mistyped(fit, row)


def _beyond(fit: FitResult, row: int) -> float:
    value, others = fit.data.y[row], fit.data.y[fit.kept]
    return float(max(value - others.max(), others.min() - value))


def _looks_mistyped(fit: FitResult, row: int) -> bool:
    value, has_replicate = fit.data.y[row], (fit.data.X[fit.kept] == fit.data.X[row]).all(axis=1).any()
    if has_replicate or CODE.fullmatch(f"{abs(value):.12g}"):
        return True
    mean, variance = fit.left_out_at(np.array([row]))
    low, high = fit.warp.inverse(mean + SLIP_Z * np.sqrt(variance) * np.array([-1, 1]))
    meant = value * SLIPS
    # If the prediction could be zero, any value divided often enough would match it.
    return bool(low * high > 0 and ((low <= meant) & (meant <= high)).any())


def _is_gross(fit: FitResult, row: int) -> bool:
    if not fit.posterior.signal_variance:  # the one event in a flat record is the signal, not a slip
        return False
    z = np.abs(fit.standardised_residuals)
    few_rows = 1 + 2 * len(fit.params) / len(fit.kept)
    return bool(z[row] > max(GROSS_Z * few_rows, GROSS_IN_WORST_OTHERS * np.nanmax(z[fit.kept])))


def _is_supported(fit: FitResult, row: int) -> bool:
    data, scales = fit.modelled, fit.posterior.length_scales()
    used = list(scales) or np.flatnonzero(~data.columns.constant).tolist()
    units = np.array(list(scales.values())) if scales else data.X[:, used].std(axis=0)
    distances = np.square((data.X[:, used] - data.X[row, used]) / units).sum(axis=1)
    distances[row] = np.inf
    nearest = np.argsort(distances)[:NEIGHBOURS]
    residuals, z = _residuals(fit, nearest)
    alike = residuals / (data.y[row] - fit.left_out[0][row]) > SUPPORTING_SHARE
    return bool((alike & (np.abs(z) > SUPPORTING_Z)).any())
