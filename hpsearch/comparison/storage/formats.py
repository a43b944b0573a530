"""A comparison is stored as one outcome: JSON for its tables and sentences, and arrays for the bulk.

Format 2 holds the comparison as it was reported, so its verdict stays the same whichever release reads it.
Format 1, of release 0.1, holds only the runs and the model, and `_from_format_1` works out the rest.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd

from hpsearch.comparison.execution.store import Store
from hpsearch.comparison.execution.task import Outcome
from hpsearch.comparison.result import HELD_OUT, Comparison
from hpsearch.comparison.selection.advice import add_drop_check, add_suggestions
from hpsearch.comparison.selection.summary import summarise
from hpsearch.errors import InputError

KEY_PREFIX = "comparison/"

# These names are the format: changing them, or what they hold, takes a new `FORMAT` and a migration.
VALUES = (
    *("name", "target", "source", "command", "direction", "finished", "splits"),
    *("recommended", "headline", "verdict", "no_model", "drop_check", "suggestions_note"),
    *("data_notes", "model_notes", "protocol", "cuts", "limits"),
)
TABLES = ("leaderboard", "runs", "baselines", "failures", "anytime", "length_scales", "suggestions")


def write_comparison(store: Store, key: str, result: Comparison, model_file: bytes | None) -> None:
    details = {name: getattr(result, name) for name in VALUES}
    details |= {name: _encode_table(getattr(result, name)) for name in TABLES}
    arrays = {column: result.held_out[column].to_numpy() for column in HELD_OUT}
    if model_file is not None:
        arrays["model"] = np.frombuffer(model_file, np.uint8)
    store.finish(key, Outcome(details={**details, "n_runs": len(result.runs)}, arrays=arrays))


def read_comparison(store: Store, key: str) -> tuple[Comparison, bytes | None]:
    """Return the comparison that is stored under `key`, and the bytes of its model file."""
    details, arrays = store.outcomes([key])[key].details, store.arrays(key)
    model_file = arrays["model"].tobytes() if "model" in arrays else None
    with _refusing_damage(store):
        held_out = pd.DataFrame({column: arrays.get(column, ()) for column in HELD_OUT})
        if store.format_of(key) == 1:
            result = _from_format_1(details, held_out, model_file, arrays.get("groups"))
        else:
            values = {name: details[name] for name in VALUES}
            tables: dict[str, Any] = {name: _decode_table(details[name]) for name in TABLES}
            result = Comparison(**values, **tables, held_out=held_out, model=model_file)
    return result, model_file


def read_index(store: Store) -> pd.DataFrame:
    """Describe each stored comparison by its key, oldest first, without reading any in full."""
    rows = {}
    with _refusing_damage(store):
        for key, outcome in store.outcomes(store.keys(KEY_PREFIX)).items():
            details = outcome.details
            rows[key] = (
                details["name"],
                details["target"],
                details["source"],
                len(details["runs"]) if store.format_of(key) == 1 else details["n_runs"],
                details["recommended"],
                pd.Timestamp(details["finished"], unit="s", tz="UTC"),
            )
    columns = ["name", "target", "source", "n_runs", "recommended", "finished"]
    index = pd.DataFrame(list(rows.values()), index=list(rows), columns=columns)
    return index.sort_values("finished", kind="stable")


def _from_format_1(
    details: Mapping[str, Any], held_out: pd.DataFrame, model_file: bytes | None, groups: np.ndarray | None
) -> Comparison:
    """Migrate a comparison in memory. The database is left as it is, so release 0.1 can still read it."""
    settings = ("target", "n_settings", "n_folds", "grouped", "n_trials", "row_word", "cuts", "limits")
    result = summarise(details["runs"], details["splits"], **{name: details[name] for name in settings})
    for name in ("name", "source", "command", "direction", "finished", "data_notes", "model_notes"):
        setattr(result, name, details[name])
    result.held_out, result.model = held_out, model_file
    if details["no_model"]:
        result.no_model, result.limits = details["no_model"], [*result.limits, details["no_model"]]
    add_drop_check(result, groups)
    add_suggestions(result, details["random_state"])
    return result


@contextmanager
def _refusing_damage(store: Store) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (AttributeError, LookupError, TypeError, ValueError):
        raise store.damaged() from None


def _encode_table(table: pd.DataFrame | None) -> dict[str, Any] | None:
    """Describe a table exactly, in values that JSON can hold. Its index is not kept."""
    if table is None:
        return None
    columns = []
    for name, column in table.items():
        encoded: dict[str, Any] = {"name": name}
        if isinstance(column.dtype, pd.CategoricalDtype):
            encoded |= {"categories": column.cat.categories.tolist(), "values": column.tolist()}
        elif column.dtype.kind == "M":
            encoded |= {"dtype": str(column.dtype), "values": column.to_numpy().astype(str).tolist()}
        elif column.dtype.kind in "biuf":
            encoded |= {"dtype": str(column.dtype), "values": column.tolist()}
        else:  # the type of text differs between versions of pandas, so the reader's chooses it
            encoded |= {"values": column.tolist()}
        columns.append(encoded)
    return {"columns": columns, "attrs": table.attrs}


def _decode_table(encoded: Mapping[str, Any] | None) -> pd.DataFrame | None:
    if encoded is None:
        return None
    columns = {}
    for column in encoded["columns"]:
        if "categories" in column:
            columns[column["name"]] = pd.Categorical(column["values"], column["categories"])
        elif "dtype" in column:
            columns[column["name"]] = np.array(column["values"], column["dtype"])
        else:
            columns[column["name"]] = pd.Series(column["values"])
    table = pd.DataFrame(columns)
    table.attrs = encoded["attrs"]
    return table
