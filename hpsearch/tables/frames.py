"""Data frames of other libraries (polars, Arrow, DuckDB, ...) as pandas, so that columns go by name."""

from typing import Any

import numpy as np
import pandas as pd


def as_pandas(table: Any) -> Any:
    """Any library's data frame or series becomes pandas' own, and anything else is returned as it is."""
    if table is None or isinstance(table, pd.DataFrame | pd.Series | np.ndarray | list | tuple | float):
        return table
    import narwhals

    frame = narwhals.from_native(table, pass_through=True, allow_series=True)
    if isinstance(frame, narwhals.LazyFrame):
        frame = frame.collect()
    if isinstance(frame, narwhals.Series):
        return frame.to_pandas().rename(frame.name or None)
    return frame.to_pandas() if isinstance(frame, narwhals.DataFrame) else table
