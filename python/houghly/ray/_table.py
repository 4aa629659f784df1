"""Results as Arrow tables, whose schema depends on the detector alone."""

from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

import houghly

Rows: TypeAlias = NDArray[np.void]
Outcome: TypeAlias = Rows | houghly.Error


def schema_of(dtype: np.dtype[np.void]) -> pa.Schema:
    fields = [(name, _arrow_type(dtype[name])) for name in dtype.names or ()]
    return pa.schema([("source", pa.string()), ("rank", pa.int64()), *fields, ("error", pa.string())])


def _arrow_type(field: np.dtype[Any]) -> pa.DataType:
    kind = pa.from_numpy_dtype(field.base)
    # Many readers of Parquet refuse nulls among lists of a fixed size.
    for _ in field.shape:
        kind = pa.list_(kind)
    return kind


def table_of(schema: pa.Schema, source: str, outcome: Outcome) -> pa.Table:
    """A row for each shape of one file. An error, or the lack of any shape, has a row with no rank."""
    if isinstance(outcome, houghly.Error):
        # The position in a worker's batch means nothing to the caller.
        failure = _rankless(schema, source, str(outcome).removeprefix(f"item {outcome.index}: "))
        if outcome.partial is None or not len(outcome.partial):
            return failure
        return pa.concat_tables([table_of(schema, source, outcome.partial), failure])
    count = len(outcome)
    if not count:
        return _rankless(schema, source, None)
    fields = [outcome[name] if outcome[name].ndim == 1 else outcome[name].tolist() for name in schema.names[2:-1]]
    return pa.table([pa.repeat(source, count), np.arange(count), *fields, pa.nulls(count, pa.string())], schema=schema)


def _rankless(schema: pa.Schema, source: str, error: str | None) -> pa.Table:
    return pa.Table.from_pylist([{"source": source, "error": error}], schema)
