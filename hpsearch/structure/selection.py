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

    The five options for curves, from `distances` to `derivatives`, take one value for all or a dict by
    name.

    Parameters
    ----------
    X : DataFrame or array of shape (n_rows, n_inputs)
        The inputs.
    y : array of shape (n_rows,)
        The target.
    curves : dict, optional
        The columns of each curve, as for `FunctionalGPRegressor`. Without any, scalars alone are
        selected.
    sampler : str or optuna.samplers.BaseSampler, default "ants"
        What proposes the structures, such as "ants", "tpe" or "random".
    colony : dict, optional
        The ants' settings, by name.
    n_trials : int, optional
        The most structures to propose. By default these are 15 generations of 10.
    timeout : float, optional
        No new structure is begun after this many seconds.
    keep : list of str or int, optional
        The inputs that are always on.
    distances, bases : str, list of str or dict, optional
        Those that are allowed. By default all are.
    dimensions, max_dimensions : int or dict, optional
        A fixed dimension, or the largest.
    derivatives : int, list of int or dict, optional
        The orders allowed. By default these are 0, and 1 and 2 where they leave the curves smooth.
    kernels : list of str or Kernel, optional
        Those that are allowed. By default these are "rbf", "matern52" and "matern32".
    validation : int, list of int or list of lists of int, optional
        A number of random splits that each hold out a fifth, the positions of the rows to hold out, or
        such positions for each split. By default each row is left out in turn.
    groups : array of shape (n_rows,), optional
        Rows with one label are held out together, in five splits by default.
    model : FunctionalGPRegressor, optional
        Every structure is fitted with its other options, such as `objective`, `noise` and `mean`.
    noise_variance : float or array of shape (n_rows,), optional
        A known error variance for each row.
    n_jobs : int, optional
        The processes that fit the structures of a generation side by side.
    storage : str or path, optional
        An SQLite file or a database URL, in which the study is kept, resumed and extended.
    random_state : int, Generator or None, default 0
        The seed.

    Returns
    -------
    StructureSelection
        The best structure as a fitted model, and the score of every other.

    Examples
    --------
    >>> import hpsearch
    >>> X, y = hpsearch.problems.example(n=30)
    >>> found = hpsearch.select_structure(X, y, keep=["temperature"], n_trials=4)
    >>> "temperature" in found.structure.inputs
    True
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
