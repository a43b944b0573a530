"""The rows of a Parquet file, with each cell written as text so that every reading option applies."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from typing import BinaryIO

from hpsearch.errors import InputError
from hpsearch.tables.reading.cells import Record, cell_text
from hpsearch.text.units import stated_units

SIGNATURE = b"PAR1"
MAX_CELLS_PER_BATCH = 200_000


class ParquetTable:
    """A Parquet file states its columns and holds nothing but rows, so it has no layout to find."""

    def __init__(self, file: BinaryIO) -> None:
        import pyarrow.parquet  # slow to load, and few tables need it

        with _naming_damage():
            self._file = pyarrow.parquet.ParquetFile(file)
        schema = self._file.schema_arrow
        metadata = schema.pandas_metadata or {}
        # pandas stores its index last, where it would be taken for the target.
        index = metadata.get("index_columns", ())
        fields = sorted(enumerate(schema), key=lambda item: item[1].name not in index)
        fields = [(i, field) for i, field in fields if not field.name.startswith("__index_level_")]
        if not fields:
            raise InputError("It is empty.")
        self._positions = [position for position, _ in fields]
        self.names = [field.name for _, field in fields]
        self.is_category = [pyarrow.types.is_dictionary(field.type) for _, field in fields]
        with _naming_damage():
            self.units = stated_units(json.loads((schema.metadata or {}).get(b"PANDAS_ATTRS", "{}")))

    def records(self) -> Iterator[Record]:
        numbers = count(1)
        with _naming_damage():
            for batch in self._file.iter_batches(MAX_CELLS_PER_BATCH // len(self.names) + 200):
                columns = [map(cell_text, batch.column(i).to_pylist()) for i in self._positions]
                yield from ((next(numbers), list(cells)) for cells in zip(*columns, strict=True))


@contextmanager
def _naming_damage() -> Iterator[None]:
    from pyarrow import ArrowException

    try:
        yield
    except (ArrowException, OSError, json.JSONDecodeError) as error:
        raise InputError(f"It is a damaged or incomplete Parquet file ({error}). Export it again.") from None
