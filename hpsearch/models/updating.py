"""A fitted exact GP with other rows, or other values for some of its hyperparameters."""

import copy
import math
import warnings
from collections.abc import Sequence
from dataclasses import replace
from numbers import Real
from typing import Any, TypeVar

import numpy as np
from sklearn.base import clone

from hpsearch.errors import HpsearchWarning, InputError, unknown_name
from hpsearch.gp import objectives
from hpsearch.gp.kernels.inputs import varies
from hpsearch.gp.loss import Loss
from hpsearch.gp.observations import observe, settings_of
from hpsearch.gp.posterior import Posterior
from hpsearch.gp.problem import Array, Parameter
from hpsearch.gp.threads import threads_for
from hpsearch.models.exact import ExactGP
from hpsearch.models.fitted import Fitted, Learned
from hpsearch.models.limits import require_exact_size
from hpsearch.models.row_change import RowChange
from hpsearch.models.training import Training

Estimator = TypeVar("Estimator", bound=ExactGP)

NOISE_NAMES = ("noise", "noise_variance", "noise_ratio")
FREED_RANGE = 1e6  # to each side of its value, for a parameter that was fixed and so has no box


def updated(model: Estimator, rows: RowChange, params: dict[str, float], reestimate: Any) -> Estimator:
    anew = isinstance(reestimate, bool | np.bool_) and bool(reestimate)
    names = [] if anew else [reestimate] if isinstance(reestimate, str) else list(reestimate or ())
    old_fits, new, params = model.fits_, clone(model), dict(params)
    _restate_noise(new, params, names)
    fits = []
    with threads_for(len(old_fits[0].data.y)):
        for fit, change in zip(old_fits, rows.by_target(model.target_names_), strict=True):
            if anew or not isinstance(fit.posterior, Posterior):
                fits.append(_refitted(new, fit, change, params))
            else:
                fits.append(_updated(new, fit, fit.posterior, change, params, names))
    new._adopt(fits, model.target_names_)
    for fit in fits if anew else ():
        for note in new._outlier_notes(fit):
            warnings.warn(note, HpsearchWarning, stacklevel=3)
    return new


def _restate_noise(model: ExactGP, params: dict[str, float], names: list[str]) -> None:
    """Whatever is said of the noise replaces the old noise, fixed or learned, and never adds to it."""
    variances = [params.pop(name) for name in ("noise", "noise_variance") if name in params]
    said_otherwise = "noise_ratio" in params or any(name in NOISE_NAMES for name in names)
    if len(variances) + said_otherwise > 1:
        raise InputError("Name the noise once: give noise_variance or noise_ratio, or estimate it again.")
    if variances:
        model.noise, model.nugget = variances[0], None
        params["noise_ratio"] = 0.0
    elif said_otherwise:
        model.noise, model.nugget = "learn", None


def _searcher(model: ExactGP, start_from: dict[str, float] | None) -> ExactGP:
    searcher = copy.copy(model)
    searcher.sampler, searcher.start_from = model.sampler or "gradient", start_from
    return searcher


def _refitted(model: ExactGP, fit: Fitted, change: RowChange, params: dict[str, float]) -> Fitted:
    """By a whole search, which starts at the old values and `params`."""
    start = fit.learned.params
    if start:
        known = fit.posterior.model.parameters if isinstance(fit.posterior, Posterior) else None
        start = start | (params if known is None else _by_full_name(params, known))
    return _searcher(model, start)._fitted(change.applied(fit)[0])


def _updated(
    model: ExactGP, fit: Fitted, old: Posterior, change: RowChange, params: dict[str, float], names: list[str]
) -> Fitted:
    data, outliers = change.applied(fit)
    changed = Fitted(data, fit.learned, fit.logged, outliers)
    kept, n_old = changed.modelled.take(changed.kept), len(fit.kept)
    if woken := _varying(kept.X) - _varying(old.observations.X) - old.length_scales().keys():
        raise InputError(
            f"Column {data.columns.names[min(woken)]!r} was constant and now varies, so it has no length "
            "scale: use reestimate=True."
        )
    if change.only_adds and not (params or names) and _are_new_settings(old, kept.X[n_old:]):
        learned = _extended(model, old, fit.learned, kept.take(np.arange(n_old, len(kept.y))))
    else:
        learned = _reconditioned(_searcher(model, None), old, fit.learned, kept, params, names)
    return Fitted(data, learned, fit.logged, outliers)


def _varying(X: Array) -> set[int]:
    return set(np.flatnonzero(varies(X.min(axis=0), X.max(axis=0))).tolist())


def _are_new_settings(old: Posterior, X: Array) -> bool:
    together = np.vstack([old.observations.X, X])
    return len(old.a) < len(settings_of(together)[0]) == len(together)


def _extended(model: ExactGP, old: Posterior, learned: Learned, added: Training) -> Learned:
    require_exact_size(len(old.a) + len(added.y))
    observations, setting = observe(added.X, added.y, added.known, old.observations.repeat_variance)
    posterior = old.extended(observations.stretched(old.observations.stretch))
    assert learned.point_of_row is not None
    points = np.concatenate([learned.point_of_row, len(old.a) + setting])
    notes = model._notes(None, len(points), len(posterior.a), posterior.jitter)
    return Learned(posterior, points, params=learned.params, notes=notes, details=learned.details)


def _reconditioned(
    model: ExactGP,
    old: Posterior,
    learned: Learned,
    data: Training,
    params: dict[str, float],
    names: list[str],
) -> Learned:
    observations, setting = model._observe(data)
    require_exact_size(len(observations))
    if "noise_ratio" not in params:
        observations = observations.stretched(old.observations.stretch)
    known = old.model.parameters
    values = dict(zip((p.name for p in known), old.values.tolist(), strict=True))
    values |= _by_full_name(params, known)
    free = {name for pattern in names for name in _matching(pattern, known)}
    if "noise_ratio" in free and not values["noise_ratio"]:  # the noise was a fixed variance
        values["noise_ratio"] = max(old.noise_variance / old.signal_variance, 1 / FREED_RANGE)
    profiled = "signal_variance" in free and not observations.noise.any()
    free -= {"signal_variance"} if profiled else set()
    parameters = tuple((_freed if p.name in free else Parameter.fixed_at)(p, values[p.name]) for p in known)
    searched = replace(old.model, parameters=parameters, profiled=profiled)
    model.__dict__["storage"] = None  # its fingerprint would not tell which parameters were free
    new = model._tuned(Loss(searched, objectives.make(model.objective), observations), setting, data, None)

    assert isinstance(new.posterior, Posterior)
    new.posterior.model = replace(old.model, jitter=new.posterior.model.jitter)  # its box, for next time
    values = dict(zip(values, new.posterior.values.tolist(), strict=True))
    reported = (learned.params.keys() | free) - ({"noise_ratio"} if not values["noise_ratio"] else set())
    if observations.noise.any() and model.signal_variance == "learn":  # as in the trials of a fresh fit
        reported.add("signal_variance")
    new = replace(new, params={k: v for k, v in values.items() if k in reported}, details=learned.details)
    return new if names else replace(new, search=None, objective_value=math.nan)


def _freed(parameter: Parameter, value: float) -> Parameter:
    if parameter.fixed:
        return replace(parameter, start=value, low=value / FREED_RANGE, high=value * FREED_RANGE)
    low, high = min(parameter.low, value), max(parameter.high, value)
    return replace(
        parameter, start=value, low=low, high=high, suggested=parameter.suggested or parameter.start
    )


def _by_full_name(params: dict[str, float], known: Sequence[Parameter]) -> dict[str, float]:
    values: dict[str, float] = {}
    for pattern, value in params.items():
        is_number = isinstance(value, Real) and 0 <= value < math.inf
        if not is_number or (value == 0 and pattern != "noise_ratio"):
            raise InputError(f"{pattern} must be a positive number, but got {value!r}.")
        values |= dict.fromkeys(_matching(pattern, known), float(value))
    return values


def _matching(pattern: str, known: Sequence[Parameter]) -> list[str]:
    """The name of a family passes over the members that the kernel fixed, unless it fixed them all."""
    pattern = "noise_ratio" if pattern in NOISE_NAMES else pattern
    family = [p for p in known if p.name == pattern or p.name.startswith(f"{pattern}[")]
    if not family:
        raise unknown_name("parameter", pattern, (p.name for p in known))
    return [p.name for p in family if not p.fixed] or [p.name for p in family]
