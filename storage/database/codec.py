"""Records as bytes: one compressed Arrow stream of arrays, with a JSON outline. Nothing is pickled.

A record's fields are JSON scalars, tuples, dicts, arrays, Arrow tables and other records.
"""

import json
from collections import defaultdict
from dataclasses import fields
from functools import cache
from typing import Any

import numpy as np
import pyarrow as pa

from .records import FIRST_VERSION, builder_of, record_of

_SCALARS = {int, float, bool, str}


def to_bytes(value: Any) -> bytes:
    shelf = _Shelf()
    outline = json.dumps(_outline(value, shelf), check_circular=False)
    batch = pa.record_batch(shelf.columns(), metadata={"outline": outline})
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, batch.schema) as writer:
        writer.write_batch(batch)
    return pa.compress(sink.getvalue(), "zstd", asbytes=True)


def from_bytes(data: bytes) -> Any:
    batch = pa.ipc.open_stream(pa.CompressedInputStream(pa.BufferReader(data), "zstd")).read_next_batch()
    arrays = {name: batch[name].values for name in batch.schema.names}
    arrays |= {
        name: array.to_numpy(zero_copy_only=False)
        for name, array in arrays.items()
        if name.startswith("numpy")
    }
    return _restored(json.loads(batch.schema.metadata[b"outline"]), arrays)


class _Shelf:
    """Arrays of one type lie end to end in one column, since a tally has hundreds of small ones."""

    def __init__(self) -> None:
        self._arrays: dict[str, list[Any]] = defaultdict(list)
        self._lengths: dict[str, int] = defaultdict(int)

    def add(self, name: str, array: Any) -> dict[str, Any]:
        self._arrays[name].append(array)
        start = self._lengths[name]
        self._lengths[name] = stop = start + len(array)
        return {"array": name, "start": start, "stop": stop}

    def columns(self) -> dict[str, pa.Array]:
        joined = {
            n: np.concatenate(a) if n.startswith("numpy") else pa.concat_arrays(a)
            for n, a in self._arrays.items()
        }
        return {
            name: pa.LargeListArray.from_arrays(np.array([0, len(array)]), array)
            for name, array in joined.items()
        }


def _outline(value: Any, shelf: _Shelf) -> Any:
    if isinstance(value, np.ndarray):
        place = shelf.add(_numpy_name(value.dtype), value.ravel())
        place["shape"] = value.shape
        return place
    if type(value) in _SCALARS:
        return value
    if hasattr(value, "__dataclass_fields__"):
        record = record_of(type(value))
        parts = {field: _outline(getattr(value, field), shelf) for field in _field_names(type(value))}
        return {"record": record.name, "version": record.version, "fields": parts}
    if isinstance(value, pa.Array):
        return shelf.add(str(value.type), value)
    if isinstance(value, pa.Table):
        return {"table": {n: _outline(value[n].combine_chunks(), shelf) for n in value.column_names}}
    if isinstance(value, dict):
        return {"dict": {key: _outline(item, shelf) for key, item in value.items()}}
    if isinstance(value, tuple | list):
        return [_outline(item, shelf) for item in value]
    return value.item() if isinstance(value, np.generic) else value


@cache
def _field_names(cls: Any) -> list[str]:
    return [field.name for field in fields(cls)]


@cache
def _numpy_name(dtype: np.dtype) -> str:
    return f"numpy {dtype.str}"


def _restored(outline: Any, arrays: dict[str, Any]) -> Any:
    match outline:
        case list():
            return tuple(_restored(item, arrays) for item in outline)
        case {"array": name, "start": start, "stop": stop}:
            array = arrays[name][start:stop]
            return array.reshape(outline["shape"]) if "shape" in outline else array
        case {"table": columns}:
            return pa.table(_restored({"dict": columns}, arrays))
        case {"dict": items}:
            return {key: _restored(item, arrays) for key, item in items.items()}
        case {"record": name, "fields": parts}:
            build = builder_of(name, outline.get("version", FIRST_VERSION))
            return build(**_restored({"dict": parts}, arrays))
        case _:
            return outline
