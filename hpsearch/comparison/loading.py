"""Comparisons are read back from their database alone, and nothing in it is run as code."""

import pandas as pd

from hpsearch.comparison.execution.store import Store
from hpsearch.comparison.result import Comparison
from hpsearch.comparison.storage.formats import read_comparison, read_index
from hpsearch.errors import InputError, unknown_name
from hpsearch.search.storage.address import Storage


def load_comparison(storage: Storage, name: str | None = None) -> Comparison:
    """Read a finished comparison from its database.

    Parameters
    ----------
    storage : str or path-like
        The SQLite file or the database URL that `compare` was given.
    name : str, optional
        The comparison's name, as `list_comparisons` gives it. The default is the one that finished last.

    Returns
    -------
    Comparison
        The result as `compare` returned it, with its model.

    Examples
    --------
    >>> import hpsearch
    >>> X, y = hpsearch.problems.example(n=30)
    >>> result = hpsearch.compare(X, y, objectives="map", samplers="gradient", storage="loaded.db")
    >>> hpsearch.load_comparison("loaded.db").verdict == result.verdict
    True
    """
    with Store(storage, create=False) as store:
        names = read_index(store)["name"]
        if names.empty:
            raise InputError(
                f"{store.address} holds no finished comparison. If one was interrupted, "
                "run the same command again to finish it."
            )
        keys = dict(zip(names, names.index, strict=True))
        if name is not None and name not in keys:
            raise unknown_name("comparison", name, keys)
        result, _ = read_comparison(store, names.index[-1] if name is None else keys[name])
        return result


def list_comparisons(storage: Storage) -> pd.DataFrame:
    """List the finished comparisons in a database, oldest first.

    Parameters
    ----------
    storage : str or path-like
        An SQLite file or a database URL.

    Returns
    -------
    DataFrame
        One row per comparison: its ``name``, ``target``, ``source``, ``n_runs``, the ``recommended``
        method, and when it ``finished``, in UTC.

    Examples
    --------
    >>> import hpsearch
    >>> X, y = hpsearch.problems.example(n=30)
    >>> result = hpsearch.compare(X, y, objectives="map", samplers="gradient", storage="listed.db")
    >>> hpsearch.list_comparisons("listed.db")[["target", "n_runs"]]
      target  n_runs
    0  yield       5
    """
    with Store(storage, create=False) as store:
        return read_index(store).reset_index(drop=True)
