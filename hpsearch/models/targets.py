"""One target or several, as a list with the values of each."""

from typing import Any

import numpy as np
import pandas as pd

from hpsearch.errors import InputError
from hpsearch.models.columns import unmasked, with_text_names
from hpsearch.tables.frames import as_pandas


def split_targets(y: Any) -> dict[str, Any]:
    """Return the targets by name. A 2-D `y` has a target in each column."""
    y = as_pandas(y)
    if not (y is None or isinstance(y, pd.Series | pd.DataFrame)):
        y = _rectangular(y, "y")
        if y.ndim == 2:
            y = pd.DataFrame(y, columns=["y"]) if y.shape[1] == 1 else pd.DataFrame(y).add_prefix("y")
    if not isinstance(y, pd.DataFrame):
        name = getattr(y, "name", None)
        return {"y" if name is None else str(name): y}
    if not y.shape[1]:
        raise InputError("y has no columns: give at least one target.")
    return dict(with_text_names(y).items())


def match_targets(values: Any, names: list[str], what: str = "y") -> list[Any]:
    """Find each of the targets `names`: by name in a table that has them all, and otherwise by position."""
    if isinstance(values := as_pandas(values), pd.DataFrame):
        table = with_text_names(values)
        found = [table[name] for name in (names if set(names) <= set(table) else table)]
    elif isinstance(values, pd.Series):
        found = [values]
    else:
        array = np.atleast_1d(_rectangular(values, what))
        found = list(array.T) if array.ndim == 2 else [array]
    if len(found) != len(names):
        raise InputError(f"{what} needs a column for each of the targets {names}, but has {len(found)}.")
    return found


def match_errors(noise_variance: Any, names: list[str]) -> list[Any]:
    """Known errors have a column for each target, or are the same for all."""
    if (errors := _rectangular(noise_variance, "noise_variance")).ndim == 2:
        if len(names) == 1 < errors.shape[1] and names[0] not in getattr(noise_variance, "columns", ()):
            raise InputError("noise_variance takes one value per row. Pass gradients by name: gradients=...")
        return match_targets(noise_variance, names, "noise_variance")
    return [noise_variance] * len(names)


def _rectangular(values: Any, what: str) -> Any:
    try:
        return np.asarray(unmasked(values))
    except ValueError as error:
        raise InputError(f"The rows of {what} differ in length: give each as many values.") from error


def one_target(y: Any, job: str) -> Any:
    """Return `y`, or its only column."""
    targets = list(split_targets(y).values())
    if len(targets) != 1:
        raise InputError(f"{job} takes one target, but y has {len(targets)} columns: take each in turn.")
    return targets[0]
