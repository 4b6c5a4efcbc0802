"""What is stored to know counted rows again: the sketch behind each tally, and when each file was written."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import islice

from sqlalchemy import Connection, bindparam, select, update

from ..sources.counted_file import CountedFile
from . import schema
from .saving import upsert

KEYS_IN_A_STATEMENT = 200


def add_sketches(connection: Connection, model_id: int, sketches: Iterable[tuple[str, bytes]]) -> None:
    """Each comes with the key of a stored tally."""
    rows = ({"model_id": model_id, "key": key, "data": data} for key, data in sketches)
    while some := list(islice(rows, KEYS_IN_A_STATEMENT)):
        upsert(connection, schema.sketch, some)


def sketched_keys(connection: Connection, model_id: int) -> set[str]:
    sketch = schema.sketch.c
    return set(connection.scalars(select(sketch.key).where(sketch.model_id == model_id)))


def load_sketches(connection: Connection, model_id: int, keys: Sequence[str]) -> dict[str, bytes]:
    """Of up to `KEYS_IN_A_STATEMENT` keys, those that have one."""
    sketch = schema.sketch.c
    query = select(sketch.key, sketch.data).where(sketch.model_id == model_id, sketch.key.in_(keys))
    return {row.key: row.data for row in connection.execute(query)}


def set_written(connection: Connection, model_id: int, files: Mapping[CountedFile, str]) -> None:
    """Give each counted file its time of writing."""
    file = schema.file.c
    query = select(file.id, file.path, file.tally_key, file.written).where(file.model_id == model_id)
    times = {(counted.location, counted.tally_key, counted.written): time for counted, time in files.items()}
    rows = [
        {"row_id": row_id, "time": times[tuple(known)]}
        for row_id, *known in connection.execute(query)
        if tuple(known) in times
    ]
    statement = update(schema.file).where(file.id == bindparam("row_id")).values(written=bindparam("time"))
    connection.execute(statement, rows)
