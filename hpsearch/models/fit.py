"""The one fit: from a spec and encoded rows to a tuned posterior."""

import math
import time
import warnings
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hpsearch.errors import HpsearchWarning, InputError
from hpsearch.gp.inference.base import Setup, Tuning
from hpsearch.gp.inputs import Inputs
from hpsearch.gp.kernels import Kernel, Stationary
from hpsearch.gp.linalg.threads import threads_for
from hpsearch.gp.maps import InputMap
from hpsearch.gp.model import Model
from hpsearch.gp.observations import Observations, observe
from hpsearch.gp.predictive import Flat, Predictive
from hpsearch.gp.trace import clock
from hpsearch.models.outliers import without_outliers
from hpsearch.models.result import FitResult
from hpsearch.models.spec import Spec
from hpsearch.models.training import Training
from hpsearch.search import samplers
from hpsearch.search.options import SearchOptions
from hpsearch.search.result import Search
from hpsearch.search.run import search

SETUP_SHARE_OF_TIMEOUT = 0.5
NATS_TO_PREFER_A_WARP = 2.0
MIN_RATIO_FOR_A_WARP = 1.5  # over a narrower range the logarithm is all but a straight line
MEANING_OF_BOUNDS = {
    ("length_scale", "upper"): ", so as smooth as is allowed (by default, all but ignored)",
    ("length_scale", "lower"): ", so the target may vary faster than the rows can show",
    ("noise_ratio", "upper"): ", so the target looks like pure noise",
    ("noise_ratio", "lower"): ", so the target looks free of noise",
}


def fit(
    spec: Spec, data: Training, options: SearchOptions, outliers: Sequence[int] | None = None
) -> FitResult:
    """Fit the model that `spec` describes. Given `outliers`, it sets those rows aside and seeks no others."""
    data.require_within(*spec.target_range)
    if spec.selection is not None:
        return spec.selection.fit(spec, data, options)
    if len(spec.warps) > 1:
        return _with_best_warp(spec, data, options)
    if spec.screens_outliers and outliers is None:
        return without_outliers(fit(spec, data, options, []), partial(fit, spec, data, options))

    # The rows on the modelled scale, as distinct settings, seen through the input map.
    (warp,), outliers = spec.warps, list(outliers or ())
    rows = data.warped(warp).without(outliers)
    with threads_for(len(rows.y)):
        if rows.is_flat and spec.signal_variance is None:
            return _constant(spec, data, rows, outliers)
        observations, setting = observations_of(spec, rows)
        inputs = inputs_of(spec, rows, observations)
        input_map = spec.input_map.bind(inputs)
        features = input_map.features(inputs)
        observations = replace(observations, X=features.X)

        # The problem to search, and whatever must be found before it can be stated.
        began, cost, setup = time.monotonic(), clock(), setup_of(spec, options)
        bind = partial(model_of, spec, input_map, features, observations, setup)
        if spec.averaging is not None:
            assert isinstance(spec.kernel, Stationary)
            tuning = spec.averaging.prepare(spec.kernel, bind, features, observations, setup)
        elif input_map.is_only_a_start:
            model = model_of(spec, InputMap(), inputs, observations, setup, spec.kernel)
            if not setup.start:
                coarse = spec.inference.prepare(bind(spec.kernel), observations, setup).fit_single_start(
                    setup
                )
                model = model.started_at(coarse.per_input_params(model, list(inputs.names)))
            tuning = spec.inference.prepare(model, observations, setup)
        else:
            tuning = spec.inference.prepare(bind(spec.kernel), observations, setup)

        # The search, and the posterior at its best point.
        spent = time.monotonic() - began, clock() - cost
        found = search(tuning.problem, options, identity=(spec, rows), setup=spent)
        gp, value, notes = posterior_at_best(spec, tuning, found, setting, setup)
    notes += input_map.notes() + ([] if setup.searches else _notes_on_unused(setup.start, found.best_params))
    return FitResult(
        data,
        gp,
        input_map,
        warp,
        setting,
        found,
        found.best_params,
        value,
        notes,
        outliers,
        target_range=spec.target_range,
    )


def observations_of(spec: Spec, rows: Training) -> tuple[Observations, NDArray[np.intp]]:
    """Return the points to condition on, in the table's own columns, and the setting of each row."""
    if rows.gradients is not None and not (spec.input_map.uses_gradients or spec.inference.uses_gradients):
        raise InputError(
            "No part of this model uses gradients. Give input_map=hpsearch.maps.PLS() or "
            "inference=hpsearch.inference.TaylorPoints(), or leave them out."
        )
    columns = rows.columns
    X = np.where(columns.constant, rows.X[0], rows.X)  # rounding there must not split a setting
    observations, setting = observe(X, rows.y, rows.noise_variance, spec.noise.fixed_variance)
    if len(observations) < 2:
        raise InputError("Every row has the same inputs, so there is nothing to learn: vary at least one.")
    spec.check_size(len(observations))
    ranges = np.where(columns.categorical | columns.constant, 0.0, columns.high - columns.low)
    return spec.inference.observe(observations, setting, rows.gradients, ranges), setting


def inputs_of(spec: Spec, rows: Training, observations: Observations) -> Inputs:
    columns = rows.columns
    inputs = Inputs.of(observations.X, observations.y, columns.names, columns.categorical, spec.normalize)
    return replace(inputs, kinds=columns.kinds, gradients=rows.gradients)


def setup_of(spec: Spec, options: SearchOptions) -> Setup:
    deadline = time.monotonic() + SETUP_SHARE_OF_TIMEOUT * (options.timeout or math.inf)
    searches, follows_gradients = options.sampler is not None, samplers.follows_gradients(options.sampler)
    return Setup(
        spec.objective,
        options.seed,
        deadline,
        options.start,
        searches,
        follows_gradients,
        options.start_is_tuned,
    )


def model_of(
    spec: Spec,
    input_map: InputMap,
    features: Inputs,
    observations: Observations,
    setup: Setup,
    kernel: Kernel,
) -> Model:
    model = Model.of(
        kernel, features, observations, mean=spec.mean, noise=spec.noise, signal_variance=spec.signal_variance
    )
    model = replace(model, parameters=input_map.constrain(model.parameters, features))
    if not setup.searches:
        return model.keeping(setup.start)
    return model.started_at(setup.start) if setup.start_is_tuned else model


def posterior_at_best(
    spec: Spec, tuning: Tuning, found: Search, setting: NDArray[np.intp], setup: Setup
) -> tuple[Predictive, float, list[str]]:
    """Return the posterior at the best point of a search, the objective's value there, and the notes."""
    gp = tuning.posterior(found.best_theta, found.trace.latest)
    found.trace.release()
    on_bounds = _notes_on_bounds(found) if setup.searches and tuning.problem.is_differentiable else []
    notes = [*tuning.notes(gp), *found.notes, *notes_on_rows(gp, setting), *on_bounds]
    return gp, (tuning.reported or spec.objective.reported)(found.best_value), notes


def notes_on_rows(gp: Predictive, setting: NDArray[np.intp]) -> list[str]:
    notes = []
    if (n_settings := setting.max() + 1) < len(setting):
        notes.append(f"The {len(setting):,} rows are {n_settings:,} distinct settings.")
    if jitter := gp.jitter:
        notes.append(f"A jitter of {jitter:.2g} was added to the noise variance, for stability.")
    return notes


def _with_best_warp(spec: Spec, data: Training, options: SearchOptions) -> FitResult:
    best = fit(replace(spec, warps=spec.warps[:1]), data, options)
    for warp in spec.warps[1:]:
        if warp.admits(data.y).all() and data.y.max() > MIN_RATIO_FOR_A_WARP * data.y.min():
            challenger = fit(replace(spec, warps=(warp,)), data, options)
            best = challenger if _advantage(challenger, best) > NATS_TO_PREFER_A_WARP else best
    return best


def _advantage(challenger: FitResult, holder: FitResult) -> float:
    """Compare held-out log densities over the rows that both kept. The rows of one setting count once."""
    rows = np.intersect1d(challenger.kept, holder.kept)
    first, second = (one.left_out_forecast.log_density(one.data.y)[rows] for one in (challenger, holder))
    return float(np.nansum(first - second) * holder.n_settings / len(holder.kept))


def _constant(spec: Spec, data: Training, rows: Training, outliers: list[int]) -> FitResult:
    """The map is bound all the same, since it says which columns are one input."""
    gp = Flat(float(rows.y[0]), len(rows.y), spec.noise.fixed_variance or 0.0)
    input_map = spec.input_map.bind(inputs_of(spec, rows, Observations(rows.X, rows.y, 0 * rows.y)))
    note = "The target is constant, so the model predicts that constant."
    return FitResult(
        data,
        gp,
        input_map,
        spec.warps[0],
        np.arange(len(rows.y)),
        notes=[note],
        outliers=outliers,
        target_range=spec.target_range,
    )


def _notes_on_bounds(found: Search) -> list[str]:
    """Name the parameters that the search would have moved further."""
    by_meaning, space = defaultdict(list), found.space
    for side, bound in (("lower", space.lower), ("upper", space.upper)):
        for parameter, gap in zip(space.parameters, found.best_theta - bound, strict=True):
            if abs(gap) < 0.01:
                role = "length_scale" if parameter.role == "component_scale" else parameter.role
                by_meaning[side, MEANING_OF_BOUNDS.get((role, side), "")].append(parameter.name)
    return [
        f"Left on the {side} bound{meaning}: {', '.join(names[:10])}"
        + (f" and {len(names) - 10} more." if len(names) > 10 else ".")
        for (side, meaning), names in by_meaning.items()
    ]


def _notes_on_unused(given: Mapping[str, Any], taken: Mapping[str, Any]) -> list[str]:
    """With names left over on both sides, the values were surely meant for another kernel."""
    usable = {*taken, "signal_variance", "noise_ratio"}
    unused = [name for name in given if name not in usable]
    if not unused:
        return []
    note = f"Not used, being no free parameter of this model: {', '.join(unused[:10])}."
    if missing := [name for name in taken if name not in given and name != "signal_variance"]:
        note += f" Left at their default starts: {', '.join(missing[:10])}."
        remedy = "Give the model the kernel and columns that start_from had."
        warnings.warn(f"{note} {remedy}", HpsearchWarning, stacklevel=2)
    return [note]
