"""Comparisons read back from their database. Nothing else is needed, and nothing in it is run."""

from dataclasses import replace

import pandas as pd

from hpsearch.comparison.execution.store import Store
from hpsearch.comparison.record import KEY_PREFIX, Record
from hpsearch.comparison.result import Comparison
from hpsearch.errors import InputError, unknown_name
from hpsearch.search.storage.address import Storage


def load_comparison(storage: Storage, name: str | None = None) -> Comparison:
    """The comparison that last finished in `storage`, a URL or a file, or the one called `name`."""
    with Store(storage, create=False) as store:
        stored = _records(store)
        if not stored:
            raise InputError(
                f"{store.address} holds no finished comparison. If one was interrupted, "
                "run the same command again to finish it."
            )
        keys = {record.name: key for key, record in stored.items()}
        if name is not None and name not in keys:
            raise unknown_name("comparison", name, keys)
        key = list(stored)[-1] if name is None else keys[name]
        return Comparison(replace(stored[key], arrays=store.arrays(key)))


def list_comparisons(storage: Storage) -> pd.DataFrame:
    """One row for each finished comparison in `storage`, oldest first."""
    with Store(storage, create=False) as store:
        rows = [
            (
                r.name,
                r.target,
                r.source,
                len(r.runs),
                r.recommended,
                pd.Timestamp(r.finished, unit="s", tz="UTC"),
            )
            for r in _records(store).values()
        ]
    return pd.DataFrame(rows, columns=["name", "target", "source", "n_runs", "recommended", "finished"])


def _records(store: Store) -> dict[str, Record]:
    """By key, oldest first, without their arrays."""
    try:
        records = {
            key: Record(**found.details) for key, found in store.outcomes(store.keys(KEY_PREFIX)).items()
        }
        return dict(sorted(records.items(), key=lambda item: item[1].finished))
    except TypeError:
        raise store.damaged() from None
