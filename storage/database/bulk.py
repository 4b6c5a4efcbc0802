"""Inserting whole columns, which is several times faster than inserting dictionaries."""

from typing import Any

import pyarrow as pa
from sqlalchemy import Connection, Table

from ...bayes_core.arrays import pc

_ROWS_AT_ONCE = 50_000


def storable(text: str) -> str:
    """PostgreSQL's text cannot hold NUL, so its picture stands in."""
    return text.replace("\0", "\u2400")


def insert_columns(connection: Connection, table: Table, **columns: Any) -> None:
    """A column is an array, a list, or one integer for all rows. NaN is stored as NULL."""
    constants = {name: column for name, column in columns.items() if isinstance(column, int)}
    arrays = {
        name: pa.array(column, from_pandas=True) for name, column in columns.items() if name not in constants
    }
    names = ", ".join(f'"{name}"' for name in (*constants, *arrays))
    for batch in pa.table(arrays).to_batches(_ROWS_AT_ONCE):
        if len(batch) == 0:
            continue
        lists = [[constant] * len(batch) for constant in constants.values()]
        rows = list(zip(*lists, *map(_as_list, batch.columns), strict=True))
        marks = ", ".join(["?" if connection.dialect.name == "sqlite" else "%s"] * len(columns))
        connection.exec_driver_sql(f"INSERT INTO {table.name} ({names}) VALUES ({marks})", rows)


def _as_list(column: pa.Array) -> list[Any]:
    if pa.types.is_string(column.type):
        column = pc.replace_substring(column, "\0", storable("\0"))
    elif column.null_count:
        return column.to_pylist()
    return column.to_numpy(zero_copy_only=False).tolist()
