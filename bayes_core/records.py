"""Frozen types that can be written as bytes: one Arrow stream of arrays, with a JSON outline.

Nothing is pickled. The names of a record and of its fields are part of the database format.
"""

import json
from dataclasses import dataclass, fields
from typing import Any, TypeVar, dataclass_transform

import numpy as np
import pyarrow as pa

T = TypeVar("T")
_RECORDS: dict[str, type] = {}


@dataclass_transform(frozen_default=True)
def record(cls: type[T]) -> type[T]:
    """A frozen dataclass of JSON scalars, tuples, dicts, arrays, Arrow tables and other records."""
    _RECORDS[cls.__name__] = dataclass(frozen=True, eq=False)(cls)
    return cls


def to_bytes(value: Any) -> bytes:
    arrays: list[pa.Array] = []
    outline = json.dumps(_outline(value, arrays))
    ends = [pa.array(np.array([0, len(array)])) for array in arrays]
    columns = list(map(pa.LargeListArray.from_arrays, ends, arrays))
    batch = pa.record_batch(columns, [str(i) for i in range(len(columns))], metadata={"outline": outline})
    sink = pa.BufferOutputStream()
    with pa.CompressedOutputStream(sink, "zstd") as packed, pa.ipc.new_stream(packed, batch.schema) as writer:
        writer.write_batch(batch)
    return sink.getvalue().to_pybytes()


def from_bytes(data: bytes) -> Any:
    batch = pa.ipc.open_stream(pa.CompressedInputStream(pa.BufferReader(data), "zstd")).read_next_batch()
    return _restored(json.loads(batch.schema.metadata[b"outline"]), [c.values for c in batch.columns])


def _outline(value: Any, arrays: list[pa.Array]) -> Any:
    if isinstance(value, np.ndarray):
        arrays.append(pa.array(value.ravel()))
        return {"numpy": len(arrays) - 1, "shape": value.shape}
    if isinstance(value, pa.Array):
        arrays.append(value)
        return {"arrow": len(arrays) - 1}
    if isinstance(value, pa.Table):
        return {"table": {n: _outline(value[n].combine_chunks(), arrays) for n in value.column_names}}
    if isinstance(value, dict):
        return {"dict": {key: _outline(item, arrays) for key, item in value.items()}}
    if isinstance(value, tuple | list):
        return [_outline(item, arrays) for item in value]
    if type(value).__name__ in _RECORDS:
        parts = {field.name: _outline(getattr(value, field.name), arrays) for field in fields(value)}
        return {"record": type(value).__name__, "fields": parts}
    return value.item() if isinstance(value, np.generic) else value


def _restored(outline: Any, arrays: list[pa.Array]) -> Any:
    match outline:
        case list():
            return tuple(_restored(item, arrays) for item in outline)
        case {"numpy": index, "shape": shape}:
            return arrays[index].to_numpy(zero_copy_only=False).reshape(shape)
        case {"arrow": index}:
            return arrays[index]
        case {"table": columns}:
            return pa.table(_restored({"dict": columns}, arrays))
        case {"dict": items}:
            return {key: _restored(item, arrays) for key, item in items.items()}
        case {"record": name, "fields": parts}:
            return _RECORDS[name](**_restored({"dict": parts}, arrays))
        case _:
            return outline
