"""A fit with other rows, or with other values for some of its hyperparameters."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hpsearch.errors import InputError, unknown_name
from hpsearch.gp.inference.base import Conditioned
from hpsearch.gp.inference.exact.posterior import Posterior
from hpsearch.gp.inputs import varies
from hpsearch.gp.linalg.threads import threads_for
from hpsearch.gp.observations import observe, settings_of
from hpsearch.gp.problem import Array, Parameter
from hpsearch.models.fit import fit, notes_on_rows, observations_of, posterior_at_best, setup_of
from hpsearch.models.result import FitResult
from hpsearch.models.spec import Spec
from hpsearch.models.targets import match_errors, match_targets
from hpsearch.models.training import Training, require_aligned
from hpsearch.search.options import SearchOptions
from hpsearch.search.result import NothingFactorised
from hpsearch.search.run import search

NOISE_NAMES = ("noise", "noise_variance", "noise_ratio")
FREED_RANGE = 1e6  # to each side of its value, for a parameter that was fixed and so has no box


@dataclass(frozen=True)
class RowChange:
    """These are rows to add to, delete from or replace in a model's training data."""

    X: Any
    y: Any
    noise_variance: Any
    delete: Any
    replace: Any

    @property
    def only_adds(self) -> bool:
        return self.delete is None and self.replace is None and self.X is not None

    def by_target(self, names: list[str]) -> list["RowChange"]:
        targets = [None] * len(names) if self.y is None else match_targets(self.y, names)
        pairs = zip(targets, match_errors(self.noise_variance, names), strict=True)
        return [replace(self, y=y, noise_variance=errors) for y, errors in pairs]

    def applied(self, old: FitResult) -> tuple[Training, list[int]]:
        """Return the changed rows, and where the outliers that were not touched now are."""
        data, n = old.data, len(old.data.y)
        replaced, deleted = _positions("replace", self.replace, n), _positions("delete", self.delete, n)
        order = np.arange(n)
        if any(given is not None for given in (self.X, self.y, self.noise_variance, self.replace)):
            data = data.followed_by(self._new_rows(data, replaced))
            order = np.arange(len(data.y) if self.replace is None else n)
            order[replaced] = n + np.arange(len(replaced))
        order = np.delete(order, deleted)
        if len(order) < 2:
            raise InputError("A model needs at least 2 rows: delete fewer.")
        return data.subset(order), np.flatnonzero(np.isin(order, old.outliers)).tolist()

    def _new_rows(self, data: Training, replaced: NDArray[np.intp]) -> Training:
        if data.gradients is not None:
            raise InputError("A model fitted with gradients cannot take rows without them: fit it again.")
        if self.replace is None and (self.X is None or self.y is None):
            raise InputError("To add rows give both X and y; to change some, name them in replace=.")
        columns, X = (
            (data.columns, data.with_gaps[replaced]) if self.X is None else data.columns.admit(self.X)
        )
        y, errors = self.y, self.noise_variance
        require_aligned(self.X, y)
        require_aligned(self.X, errors, "noise_variance")
        if self.replace is not None:
            if len(X) != len(replaced):
                raise InputError(f"replace names {len(replaced)} rows, but X has {len(X)}.")
            y = data.y[replaced] if y is None else y
            errors = (
                data.noise_variance[replaced]
                if errors is None and data.noise_variance is not None
                else errors
            )
        elif errors is None and data.noise_variance is not None:
            raise InputError(
                "The model has a known error for each row: give noise_variance for the new ones."
            )
        return Training.of_encoded(columns, X, y, errors)


def _positions(option: str, rows: Any, n_rows: int) -> NDArray[np.intp]:
    given = np.atleast_1d([] if rows is None else rows)
    try:
        return np.arange(n_rows)[given if given.size else []]
    except IndexError as error:
        raise InputError(f"{option} takes positions from 0 to {n_rows - 1}, but got {rows!r}.") from error


def update(
    spec: Spec,
    old: FitResult,
    options: SearchOptions,
    change: RowChange,
    params: Mapping[str, Any],
    reestimate: bool | list[str],
) -> FitResult:
    """Change the rows, then set `params`, then search the names in `reestimate`, or all if it is True."""
    data, outliers = change.applied(old)
    options = replace(options, sampler=options.sampler or "gradient", start={})
    gp = old.gp
    data.require_within(*spec.target_range)
    if spec.selection is not None and reestimate is not True and gp.signal_variance:
        if params or reestimate:
            raise InputError(
                "Each member has its own hyperparameters, so none can be named: pass reestimate=True."
            )
        if not _woken(old, data.without(outliers)):
            return spec.selection.update(spec, old, data, outliers)
        reestimate = True
    if spec.averaging is not None and reestimate is not True:
        raise InputError("An average of GPs must choose its members anew to change: pass reestimate=True.")
    if reestimate is True or not isinstance(gp, Conditioned):
        given = _by_full_name(params, gp.model.parameters, old) if isinstance(gp, Conditioned) else params
        return fit(spec, data, replace(options, start=old.params and old.params | dict(given)))

    rows, n_old = data.warped(old.warp).without(outliers), len(old.kept)
    features = old.input_map.apply(rows.X)
    if woken := _woken(old, rows):
        raise InputError(
            f"Column {data.columns.names[min(woken)]!r} was constant and now varies, so it has no length "
            "scale: use reestimate=True."
        )
    new = replace(old, data=data, search=None, objective_value=math.nan, outliers=outliers, outlier_names=[])
    with threads_for(len(rows.y)):
        if change.only_adds and not (params or reestimate) and _takes_as_new(gp, features[n_old:]):
            return _extended(spec, new, replace(rows, X=features).take(np.arange(n_old, len(rows.y))))
        return reconditioned(spec, new, rows, replace(options, storage=None), params, reestimate or [])


def _woken(old: FitResult, rows: Training) -> set[int]:
    """Return the columns that were constant and now vary, and so have no length scale."""
    return _varying(rows.X) - _varying(old.data.X[old.kept]) - set(np.flatnonzero(old.length_scales < np.inf))


def _varying(X: Array) -> set[int]:
    return set(np.flatnonzero(varies(X.min(axis=0), X.max(axis=0))).tolist())


def _takes_as_new(gp: Conditioned, X: Array) -> bool:
    """Only an exact GP's factor can gain rows, and only for settings that it does not have."""
    n, together = len(gp.observations), np.vstack([gp.observations.X, X])
    return type(gp) is Posterior and n < len(settings_of(together)[0]) == len(together)


def _extended(spec: Spec, old: FitResult, added: Training) -> FitResult:
    assert isinstance(old.gp, Posterior)
    settings = old.gp.observations
    spec.check_size(len(settings) + len(added.y))
    observations, setting = observe(added.X, added.y, added.noise_variance, settings.repeat_variance)
    gp = old.gp.extended(observations.stretched(settings.stretch))
    setting = np.concatenate([old.setting, len(settings) + setting])
    return replace(old, gp=gp, setting=setting, notes=notes_on_rows(gp, setting))


def reconditioned(
    spec: Spec,
    old: FitResult,
    rows: Training,
    options: SearchOptions,
    params: Mapping[str, Any],
    names: list[str],
) -> FitResult:
    """The search is not stored, since its fingerprint would not tell which parameters were free."""
    before = old.gp
    assert isinstance(before, Conditioned)
    observations, setting = observations_of(spec, rows)
    observations = replace(observations, X=old.input_map.apply(observations.X))
    if "noise_ratio" not in params:
        observations = observations.stretched(before.observations.stretch)
    known = before.model.parameters
    values = before.params | _by_full_name(params, known, old)
    free = {name for pattern in names for name in _matching(pattern, known, old)}
    if "noise_ratio" in free and not values["noise_ratio"]:  # the noise was a fixed variance
        values["noise_ratio"] = max(before.noise_variance / before.signal_variance, 1 / FREED_RANGE)
    profiled = "signal_variance" in free and not observations.noise.any()
    free -= {"signal_variance"} if profiled else set()
    parameters = tuple((_freed if p.name in free else Parameter.fixed_at)(p, values[p.name]) for p in known)
    model = replace(before.model, parameters=parameters, profiled=profiled, pretrained=False)

    setup = replace(setup_of(spec, options), searches=bool(free))
    while True:
        tuning = spec.inference.prepare(model, observations, setup)
        try:
            found = search(tuning.problem, options)
            break
        except NothingFactorised:  # values at the edge of what factorises may be beyond it for other rows
            model = model.with_more_jitter()
    gp, value, notes = posterior_at_best(spec, tuning, found, setting, setup)
    assert isinstance(gp, Conditioned)
    gp.model = replace(before.model, jitter=gp.model.jitter)  # its box, for next time

    reported = (old.params.keys() | free) - (set() if gp.params["noise_ratio"] else {"noise_ratio"})
    if observations.noise.any() and spec.signal_variance is None:  # as in the trials of a fresh fit
        reported.add("signal_variance")
    shown = {name: number for name, number in gp.params.items() if name in reported}
    new = replace(old, gp=gp, setting=setting, params=shown, notes=notes)
    return replace(new, search=found, objective_value=value) if names else new


def _freed(parameter: Parameter, value: float) -> Parameter:
    if parameter.fixed:
        return replace(parameter, start=value, low=value / FREED_RANGE, high=value * FREED_RANGE)
    low, high = min(parameter.low, value), max(parameter.high, value)
    return replace(
        parameter, start=value, low=low, high=high, suggested=parameter.suggested or parameter.start
    )


def _by_full_name(params: Mapping[str, Any], known: Sequence[Parameter], old: FitResult) -> dict[str, float]:
    """A name that stands for several parameters takes one value for all, or one for each."""
    values, signed = {}, {p.name for p in known if p.domain == "real"}
    for pattern, given in params.items():
        names = _matching(pattern, known, old)
        if np.ndim(given) and np.shape(given) != (len(names),):
            raise InputError(f"{pattern} takes one value, or one for each of {names}; got {given!r}.")
        for name, value in zip(names, given if np.ndim(given) else [given] * len(names), strict=True):
            is_number = isinstance(value, Real) and math.isfinite(value)
            if not (is_number and (value > 0 or name in signed or (value == 0 and name == "noise_ratio"))):
                raise InputError(f"{pattern} must be a positive number, but got {given!r}.")
            values[name] = float(value)
    return values


def _matching(pattern: str, known: Sequence[Parameter], old: FitResult) -> list[str]:
    """The name of a family passes over the members that the kernel fixed, unless it fixed them all."""
    pattern = "noise_ratio" if pattern in NOISE_NAMES else pattern
    if pattern in ("scalar_length_scales", "curve_length_scales"):
        of_curves, curves = pattern == "curve_length_scales", old.input_map.groups
        names = [p.name for p in known if p.role == "length_scale" and (p.owner in curves) == of_curves]
    else:
        family = [p for p in known if p.name == pattern or p.name.startswith(f"{pattern}[")]
        names = [p.name for p in family if not p.fixed] or [p.name for p in family]
    if not names:
        raise unknown_name("parameter", pattern, (p.name for p in known))
    return names
