"""From a table and constraints to a finished structure search."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from hpsearch.errors import InputError
from hpsearch.estimators.base import spec_of
from hpsearch.estimators.catalogue import with_options
from hpsearch.estimators.functional import FunctionalGPRegressor
from hpsearch.gp.maps.curve_options import find_curves, scalars_beside
from hpsearch.gp.observations import settings_of
from hpsearch.models.targets import one_target
from hpsearch.models.training import Training
from hpsearch.search.options import SearchOptions, seed_of
from hpsearch.search.samplers.ants import ColonySettings
from hpsearch.structure.colony import sampler_for
from hpsearch.structure.constraints import CurveConstraints, space_of
from hpsearch.structure.problem import StructureProblem, validation_rows
from hpsearch.structure.result import StructureSelection


def select_structure(
    X: Any,
    y: Any,
    curves: Mapping[str, Any] | None = None,
    *,
    sampler: Any = "ants",
    colony: Mapping[str, Any] | None = None,
    n_trials: int | None = None,
    timeout: float | None = None,
    keep: Sequence[str | int] | None = None,
    distances: Any = None,
    bases: Any = None,
    dimensions: int | Mapping[str, int] | None = None,
    max_dimensions: int | Mapping[str, int] | None = None,
    derivatives: Any = None,
    kernels: Any = None,
    validation: Any = None,
    groups: Any = None,
    model: FunctionalGPRegressor | None = None,
    noise_variance: Any = None,
    n_jobs: int | None = None,
    storage: str | os.PathLike[str] | None = None,
    random_state: Any = 0,
) -> StructureSelection:
    """Choose the inputs to use, each curve's distance, dimension and basis, and the kernel, by Q2.

    curves: as for `FunctionalGPRegressor`. Without any, this selects among scalar inputs.
    sampler: "ants", "tpe", "random" or any Optuna sampler. colony: the ants' settings, by name.
    n_trials, timeout: the most structures to propose (by default 15 generations of 10), and seconds.
    keep: inputs that are always on.
    distances, bases: those allowed. dimensions, max_dimensions: a fixed one, or the largest.
    derivatives: the orders allowed; by default 0, and 1 and 2 where they leave the curves smooth.
        Each of these five is one value for all curves, or a dict by name.
    kernels: those allowed; by default "rbf", "matern52" and "matern32".
    validation: None for leave-one-out; a number of random splits that each hold out a fifth; the positions
        of the rows to hold out; or a list of such positions, one for each split.
    groups: a label for each row. Rows of one group are held out together, in five splits by default.
    model: an estimator whose other options (objective, noise, mean, ...) every structure is fitted with.
    n_jobs: processes that fit the structures of a generation side by side.
    storage: an SQLite path or a database URL, in which the study is kept, resumed and extended.
    """
    seed = seed_of(random_state)
    options = SearchOptions(
        sampler,
        n_trials,
        timeout=timeout,
        n_jobs=n_jobs,
        seed=seed,
        storage=storage,
        name="structure selection",
    )
    data = Training.of(X, one_target(y, "Structure selection"), noise_variance)
    if data.is_flat:
        raise InputError("The target is constant, so no structure is better than another.")
    template, columns, colony = _template(model, seed), data.columns, dict(colony or {})
    spec_of(template).check_size(len(settings_of(data.X)[0]))
    found = find_curves(template.curves if curves is None else curves, columns.names, columns.kinds)
    template.curves = {name: [columns.names[j] for j in positions] for name, positions in found.items()}
    constraints = CurveConstraints(distances, bases, dimensions, max_dimensions, derivatives)
    space = space_of(data, found, constraints, kernels, keep, template.ignore)
    inputs, held_out = (
        [*scalars_beside(found, columns.names), *found],
        validation_rows(validation, data, groups, seed),
    )
    settings = getattr(sampler_for(sampler, colony, space, len(data.y), seed), "settings", ColonySettings)
    problem = StructureProblem(space, template, inputs, data, held_out, settings.n_ants)
    return StructureSelection(problem, options, colony, None if groups is None else np.array(groups))


def _template(model: FunctionalGPRegressor | None, seed: int) -> FunctionalGPRegressor:
    """Every structure is scored on every row: one that set its worst rows aside would win unfairly."""
    if model is None:
        model = FunctionalGPRegressor(n_restarts=0, random_state=seed)
    if not isinstance(model, FunctionalGPRegressor):
        raise InputError(f"model must be a FunctionalGPRegressor; got a {type(model).__name__}.")
    return with_options(
        model, outliers="keep", start_from=None, storage=None, random_state=seed_of(model.random_state)
    )
