"""A fitted exact GP with other rows, or other values for some of its hyperparameters."""

from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone

from hpsearch.errors import InputError, unknown_name
from hpsearch.gp import objectives
from hpsearch.gp.loss import Loss
from hpsearch.gp.observations import observe, settings_of
from hpsearch.gp.posterior import Posterior
from hpsearch.gp.problem import Parameter
from hpsearch.gp.threads import threads_for
from hpsearch.models.exact import ExactGP
from hpsearch.models.fitted import Fitted, Learned
from hpsearch.models.limits import require_exact_size
from hpsearch.models.training import Training
from hpsearch.models.tuned import learned_or_fixed

Estimator = TypeVar("Estimator", bound=ExactGP)


@dataclass(frozen=True)
class RowChange:
    X: Any
    y: Any
    noise_variance: Any
    delete: Any
    replace: Any

    @property
    def only_adds(self) -> bool:
        return self.delete is None and self.replace is None and self.X is not None

    def applied(self, fit: Fitted, y: Any) -> tuple[Training, list[int]]:
        """The changed rows, and where the outliers that were not touched now are."""
        data, n = fit.data, len(fit.data.y)
        replaced, deleted = _positions("replace", self.replace, n), _positions("delete", self.delete, n)
        order = np.arange(n)
        if self.replace is not None or self.X is not None or y is not None:
            data = _joined(data, self._new_rows(data, y, replaced))
            order = np.arange(len(data.y) if self.replace is None else n)
            order[replaced] = n + np.arange(len(replaced))
        order = np.delete(order, deleted)
        if len(order) < 2:
            raise InputError("A model needs at least 2 rows: delete fewer.")
        data = data.take(order)
        data = replace(data, columns=data.columns.spanning(data.X))
        return data, np.flatnonzero(np.isin(order, fit.outliers)).tolist()

    def _new_rows(self, data: Training, y: Any, replaced: NDArray[np.intp]) -> Training:
        if data.gradients is not None:
            raise InputError("A model fitted with gradients cannot take rows without them: fit it again.")
        if self.replace is None and (self.X is None or y is None):
            raise InputError("To add rows give both X and y; to change some, name them in replace=.")
        columns, X = (data.columns, data.X[replaced]) if self.X is None else data.columns.admit(self.X)
        known = self.noise_variance
        if self.replace is not None:
            if len(X) != len(replaced):
                raise InputError(f"replace names {len(replaced)} rows, but X has {len(X)}.")
            y = data.y[replaced] if y is None else y
            known = data.known[replaced] if known is None and data.known is not None else known
        elif known is None and data.known is not None:
            raise InputError(
                "The model has a known error for each row: give noise_variance for the new ones."
            )
        return Training.of_encoded(columns, X, np.atleast_1d(y), known)


def updated(model: Estimator, rows: RowChange, params: dict[str, float], reestimate: Any) -> Estimator:
    n_targets = len(model.fits_)
    if rows.y is not None and np.ndim(rows.y) == 2 and np.shape(rows.y)[1] == n_targets:
        named = set(model.target_names_) <= set(getattr(rows.y, "columns", ()))
        targets = list(np.asarray(rows.y[model.target_names_] if named else rows.y).T)
    elif rows.y is None or n_targets == 1:
        targets = [rows.y] * n_targets
    else:
        raise InputError(f"The model has {n_targets} targets: give y a column for each.")
    new = clone(model)
    params = dict(params)
    if "noise_variance" in params:
        new.noise, new.nugget = params.pop("noise_variance"), None
        params["noise_ratio"] = 0.0
    names = [reestimate] if isinstance(reestimate, str) else reestimate or []
    with threads_for(len(model.fits_[0].data.y)):
        fits = [
            _updated(new, fit, rows, y, params, names) for fit, y in zip(model.fits_, targets, strict=True)
        ]
    new._adopt(fits, model.target_names_)
    return new


def _updated(
    model: ExactGP, fit: Fitted, rows: RowChange, y: Any, params: dict[str, float], names: Any
) -> Fitted:
    data, outliers = rows.applied(fit, y)
    changed = Fitted(data, fit.learned, fit.logged, outliers)
    kept, old = changed.modelled.take(changed.kept), fit.posterior
    searcher = clone(model)
    searcher.sampler, searcher.start_from = model.sampler or "gradient", fit.learned.params | params
    if (
        names is True
        or not isinstance(old, Posterior)
        or (kept.columns.constant < fit.data.columns.constant).any()
    ):
        if names is not True and isinstance(old, Posterior):
            raise InputError(
                "An input that was constant now varies, and has no length scale: use reestimate=True."
            )
        return searcher._fitted(data)
    n_old = len(fit.kept)
    if rows.only_adds and not (params or names) and _are_new_settings(old, kept.X[n_old:]):
        learned = _extended(old, fit.learned, kept.take(np.arange(n_old, len(kept.y))))
    else:
        searcher.start_from = None
        learned = _reconditioned(searcher, old, fit.learned, kept, params, names)
    return Fitted(data, learned, fit.logged, outliers)


def _are_new_settings(old: Posterior, X: NDArray[np.float64]) -> bool:
    together = np.vstack([old.observations.X, X])
    return len(settings_of(together)[0]) == len(together)


def _extended(old: Posterior, learned: Learned, added: Training) -> Learned:
    require_exact_size(len(old.a) + len(added.y))
    observations, setting = observe(added.X, added.y, added.known, old.observations.repeat_variance)
    points = np.concatenate([learned.point_of_row, len(old.a) + setting])
    return Learned(old.extended(observations), points, params=learned.params, details=learned.details)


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
    known = [p.name for p in old.model.parameters]
    values = dict(zip(known, old.values.tolist(), strict=True))
    for pattern, value in params.items():
        if not learned_or_fixed(pattern, value) and pattern != "noise_ratio":
            raise InputError(f"{pattern} must be a positive number, but got {value!r}.")
        values |= dict.fromkeys(_matching(pattern, known), float(value))
    free = {name for pattern in names for name in _matching(pattern, known)}
    profiled = "signal_variance" in free and not observations.noise.any()
    free -= {"signal_variance"} if profiled else set()
    parameters = tuple(_from(p, values[p.name], p.name in free) for p in old.model.parameters)
    loss = Loss(
        replace(old.model, parameters=parameters, profiled=profiled),
        objectives.make(model.objective),
        observations,
    )
    model.storage = None  # type: ignore[attr-defined]
    new = model._tuned(loss, setting, data, None)
    assert isinstance(new.posterior, Posterior)
    new.posterior.model = replace(
        old.model, jitter=new.posterior.model.jitter
    )  # with its bounds, for next time
    values = dict(zip(known, new.posterior.values.tolist(), strict=True))
    tuned = [name for name in learned.params if name != "noise_ratio" or model._fixed_noise() is None]
    return replace(new, params={name: values[name] for name in tuned}, details=learned.details)


def _from(parameter: Parameter, value: float, free: bool) -> Parameter:
    if not free:
        return replace(parameter, start=value, low=value, high=value)
    value = value or 1e-6
    low, high = (1e-6 * value, 1e6 * value) if parameter.fixed else (parameter.low, parameter.high)
    suggested = None if parameter.fixed else parameter.suggested or parameter.start
    return replace(parameter, start=value, low=min(low, value), high=max(high, value), suggested=suggested)


def _matching(pattern: str, names: list[str]) -> list[str]:
    pattern = "noise_ratio" if pattern in ("noise", "noise_variance") else pattern
    found = [name for name in names if name == pattern or name.startswith(f"{pattern}[")]
    if not found:
        raise unknown_name("parameter", pattern, names)
    return found


def _positions(option: str, rows: Any, n_rows: int) -> NDArray[np.intp]:
    given = np.atleast_1d([] if rows is None else rows)
    try:
        return np.arange(n_rows)[given if given.size else []]
    except IndexError as error:
        raise InputError(f"{option} takes positions from 0 to {n_rows - 1}, but got {rows!r}.") from error


def _joined(old: Training, new: Training) -> Training:
    known = None
    if new.known is not None:
        known = np.concatenate([np.zeros(len(old.y)) if old.known is None else old.known, new.known])
    return Training(new.columns, np.vstack([old.X, new.X]), np.concatenate([old.y, new.y]), known)
