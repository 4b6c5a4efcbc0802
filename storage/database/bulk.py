"""Inserting whole columns, which is several times faster than inserting dictionaries."""

from typing import Any

import numpy as np
import pyarrow as pa
from sqlalchemy import Connection, Table

from ...bayes_core.kernels.arrays import pc

_ROWS_AT_ONCE, _ROWS_A_STATEMENT = 50_000, 100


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
    mark = "?" if connection.dialect.name == "sqlite" else "%s"
    row = f"({', '.join([*map(str, constants.values()), *[mark] * len(arrays)])})"
    for batch in pa.table(arrays).to_batches(_ROWS_AT_ONCE):
        cells = np.empty((len(batch), len(arrays)), object)
        for place, column in enumerate(batch.columns):
            cells[:, place] = _as_objects(column)
        whole = len(batch) - len(batch) % _ROWS_A_STATEMENT
        for part, rows in ((cells[:whole], _ROWS_A_STATEMENT), (cells[whole:], 1)):
            if len(part):
                statement = f"INSERT INTO {table.name} ({names}) VALUES {', '.join([row] * rows)}"
                connection.exec_driver_sql(
                    statement, list(map(tuple, part.reshape(-1, rows * len(arrays)).tolist()))
                )


def _as_objects(column: pa.Array) -> Any:
    if pa.types.is_string(column.type):
        column = pc.replace_substring(column, "\0", storable("\0"))
    elif column.null_count:
        return column.to_pylist()
    return column.to_numpy(zero_copy_only=False)
