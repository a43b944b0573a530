"""What to measure next."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types

from hpsearch.checks import whole
from hpsearch.errors import HpsearchWarning, InputError, unknown_name
from hpsearch.estimators.base import BaseRegressor
from hpsearch.estimators.catalogue import AUTO, make_model
from hpsearch.estimators.prediction import making_room
from hpsearch.experiments.bounds import Bounds
from hpsearch.experiments.box import Box
from hpsearch.experiments.limits import within_range
from hpsearch.experiments.selection import from_box, from_candidates
from hpsearch.gp.acquisition import rules
from hpsearch.gp.acquisition.batch import Batch
from hpsearch.gp.linalg.threads import threads_for
from hpsearch.gp.problem import Array
from hpsearch.models.columns import UNSEEN, Columns
from hpsearch.models.gaps import fill_gaps
from hpsearch.models.result import FitResult
from hpsearch.search.options import seed_of
from hpsearch.tables.frames import as_pandas

SIGNS = {"maximize": -1, "minimize": 1}
MAX_SUGGESTIONS = 1000
WEAK_Q2 = 0.2


def suggest(
    X: Any = None,
    y: Any = None,
    direction: str = "maximize",
    candidates: Any = None,
    n: int = 3,
    random_state: Any = 0,
    *,
    bounds: Any = None,
    steps: Any = None,
    sums: Any = None,
    model: Any = None,
    acquisition: str | rules.Acquisition = "ei",
    level: float = 0.95,
) -> pd.DataFrame:
    """Propose the next experiments, the most promising first.

    None of them has been measured, and each is chosen in the light of those before it.

    Parameters
    ----------
    X : DataFrame or array of shape (n_rows, n_inputs), optional
        The experiments so far, in which the automatic model allows gaps. A fitted `model` needs neither
        `X` nor `y`.
    y : array of shape (n_rows,), optional
        What they measured.
    direction : {"maximize", "minimize"}, default "maximize"
        Whether a high or a low target is wanted.
    candidates : DataFrame or array, optional
        A table to choose rows from, whose index and other columns are kept.
    n : int, default 3
        The number of experiments, up to 1,000.
    random_state : int, Generator or None, default 0
        The seed.
    bounds : dict or list, optional
        For each input, (low, high), one value to hold it at, or the categories allowed. They default to
        what has been measured. With `candidates`, they leave out the rows beyond them.
    steps : dict, optional
        For each input, the multiple to keep to, or 0 for any value. Whole numbers stay whole by
        default.
    sums : list of lists of str, optional
        Inputs whose sum must stay as in the table. By default they are found, and [] means none.
    model : str, Kernel or estimator, optional
        The model to fit, by default the automatic one. A fitted one is used as it is. No gain is expected
        beyond its `target_range`, or beyond a limit at which the targets pile up.
    acquisition : {"ei", "gp-ucb", "rgp-ucb", "irgp-ucb"} or a rule, default "ei"
        How promise is weighed against uncertainty.
    level : float, default 0.95
        The share of new measurements that the limits should hold.

    Returns
    -------
    DataFrame
        The inputs of each experiment, and `<target>_mean`, `_std`, `_lower` and `_upper`. What else the
        reader should know is in `.attrs["notes"]`.

    Examples
    --------
    >>> import hpsearch
    >>> X, y = hpsearch.problems.example(n=30)
    >>> plan = hpsearch.suggest(X, y, "maximize", n=2, bounds={"pressure": 4.0})
    >>> plan["pressure"].tolist()
    [4.0, 4.0]
    """
    _check(direction, n, candidates is not None and (steps is not None or sums is not None))
    X, candidates = as_pandas(X), as_pandas(candidates)
    rule, seed = rules.make(acquisition), seed_of(random_state)
    model, rng = _fitted(model, X, y, seed), np.random.default_rng(seed)
    fit, columns = model.fits_[0], model.columns_
    rows = fit.data.with_gaps if X is None else np.vstack([fit.data.with_gaps, columns.encode(X)])
    rows, limits = np.unique(rows, axis=0), Bounds.of(bounds, columns)
    measured, rule = np.unique(_filled(rows, fit), axis=0), within_range(rule, fit, SIGNS[direction])
    with threads_for(len(measured)):
        if candidates is None:
            box = Box(columns, rows, limits, steps, sums)
            batch = Batch(fit.posterior, SIGNS[direction], measured, _extent(columns, [box.low, box.high]))
            table, notes = _typed(columns.decode(from_box(batch, box, n, rule, rng)), X, box), box.notes()
        else:
            table, encoded = _candidates(candidates, fit, limits)
            batch = Batch(
                fit.posterior, SIGNS[direction], measured, _extent(columns, np.vstack([measured, encoded]))
            )
            table, notes = table.iloc[from_candidates(batch, encoded, n, rule, rng)], []
    _require_enough(len(table), n, "candidates" if candidates is not None else "settings within the bounds")
    predicted = model.predict_table(table, level)
    result = pd.concat([making_room(table, predicted.columns), predicted], axis=1)
    result.attrs = {"notes": notes + _cautions(model, table, direction)}
    return result


def _check(direction: str, n: object, shapes_candidates: bool) -> None:
    if not isinstance(direction, str) or direction not in SIGNS:
        raise unknown_name("direction", direction, SIGNS)
    whole(1, MAX_SUGGESTIONS).require("n", n)
    if shapes_candidates:
        raise InputError("Candidates are taken as they are, so steps and sums do not apply: leave them out.")


def _fitted(model: Any, X: Any, y: Any, seed: int) -> BaseRegressor:
    if not (isinstance(model, BaseRegressor) and hasattr(model, "fits_")):
        if X is None or y is None:
            raise InputError("suggest needs the table so far as X and y, or a fitted model as model=.")
        options = (
            {} if isinstance(model, BaseRegressor) else {"target_transform": "auto", "random_state": seed}
        )
        model = make_model(AUTO if model is None else model, **options).fit(X, y)
    if len(model.fits_) > 1:
        raise InputError(f"suggest improves one target, but got {model.target_names_}. Choose one.")
    return model


def _filled(X: Array, fit: FitResult) -> Array:
    """Return the rows with the model's own guess in each gap."""
    return fill_gaps(X, fit.data.with_gaps, fit.data.columns.categorical)[0] if np.isnan(X).any() else X


def _candidates(candidates: Any, fit: FitResult, limits: Bounds) -> tuple[pd.DataFrame, Array]:
    """Return the rows within the limits, as given and encoded."""
    if not np.size(candidates):
        raise InputError("The table of candidates has no rows.")
    columns = fit.data.columns
    encoded = columns.encode(candidates)
    if not isinstance(candidates, pd.DataFrame):
        candidates = pd.DataFrame(candidates, columns=columns.names)
    if (encoded[:, columns.categorical] == UNSEEN).any():  # new categories differ from each other too
        encoded = columns.admit(candidates)[1]
    is_blank, encoded = np.isnan(encoded).all(axis=1), _filled(encoded, fit)
    if is_blank.all():
        raise InputError("The candidates have no value for any input. Fill in their settings.")
    inside = limits.contain(encoded) & ~is_blank
    if not inside.any():
        raise InputError("No candidate lies within the bounds. Widen them.")
    return candidates[inside], encoded[inside]


def _extent(columns: Columns, rows: Any) -> Array:
    """Return the length that counts as a whole range: for categories, the step from one code to the next."""
    extent = np.ptp(rows, axis=0)
    return np.where(columns.categorical | (extent == 0), 1.0, extent)


def _typed(table: pd.DataFrame, X: Any, box: Box) -> pd.DataFrame:
    """Give whole numbers as integers, and categories and switches as the user's table has them."""
    whole = (
        (box.step > 0)
        & (box.step % 1 == 0)
        & (box.low % 1 == 0)
        & (np.abs([box.low, box.high]).max(axis=0) < 2**53)
    )
    kinds = zip(table, box.columns.kinds, whole, strict=True)
    table = table.astype({name: "int64" for name, kind, is_whole in kinds if is_whole and kind == "number"})
    if isinstance(X, pd.DataFrame) and box.columns.named:
        given, suggested = box.columns.encode(X), box.columns.encode(table)
        for j, (name, column) in enumerate(X.rename(columns=str)[box.columns.names].items()):
            matches = suggested[:, j, None] == given[:, j]
            if (box.columns.categorical[j] or types.is_bool_dtype(column)) and matches.any(axis=1).all():
                table[name] = column.iloc[matches.argmax(axis=1)].array
    return table


def _require_enough(found: int, n: int, what: str) -> None:
    if not found:
        raise InputError(f"All the {what} have been measured. Allow others.")
    if found < n:
        message = f"Only {found} of the {n} experiments are suggested: no other {what} are left to measure."
        warnings.warn(message, HpsearchWarning, stacklevel=3)


def _cautions(model: BaseRegressor, table: pd.DataFrame, direction: str) -> list[str]:
    notes, fit = [], model.fits_[0]
    if (limit := fit.target_range[direction == "maximize"]) in fit.data.y[fit.kept]:
        is_declared = limit in (model.target_range or ())
        notes.append(
            f"The target has already reached its limit of {limit:g}, so no experiment can do better."
            if is_declared
            else f"The results pile up, as if the target had already reached its limit of {limit:g}. "
            "If it can pass that, declare its true range (target_range, --target-range)."
        )
    if fit.data.is_flat:
        notes.append("The target has not varied yet, so these experiments only fill the largest gaps.")
    elif model.q2_ < WEAK_Q2:
        notes.append(
            f"The model predicts left-out rows poorly (Q2 = {model.q2_:.2f}), so these experiments explore "
            "more than they promise."
        )
    outside = model.outside_range(table).any()
    if outside.any():
        names = ", ".join(outside.index[outside])
        notes.append(f"Some go beyond what has been measured in {names}: trust those predictions less.")
    return notes
