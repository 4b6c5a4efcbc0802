"""Inserting whole columns, which is several times faster than inserting dictionaries."""

from typing import Any

import numpy as np
import pyarrow as pa
from sqlalchemy import Connection, Table

from ...bayes_core.kernels.arrays import pc

_ROWS_AT_ONCE = 50_000  # held as Python objects
_ROWS_IN_A_STATEMENT = 100  # which share the driver's cost for each statement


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
    placeholder = "?" if connection.dialect.name == "sqlite" else "%s"
    values = [str(constant) for constant in constants.values()] + [placeholder] * len(arrays)
    one_row = f"({', '.join(values)})"

    def insert(cells: np.ndarray, rows_in_a_statement: int) -> None:
        if len(cells):
            statement = (
                f"INSERT INTO {table.name} ({names}) VALUES {', '.join([one_row] * rows_in_a_statement)}"
            )
            parameters = cells.reshape(-1, rows_in_a_statement * len(arrays))  # (statements, placeholders)
            connection.exec_driver_sql(statement, list(map(tuple, parameters.tolist())))

    for batch in pa.table(arrays).to_batches(_ROWS_AT_ONCE):
        cells = np.empty((len(batch), len(arrays)), object)  # (rows, columns)
        for place, column in enumerate(batch.columns):
            cells[:, place] = _as_objects(column)
        in_full_statements = len(batch) - len(batch) % _ROWS_IN_A_STATEMENT
        insert(cells[:in_full_statements], _ROWS_IN_A_STATEMENT)
        insert(cells[in_full_statements:], 1)


def _as_objects(column: pa.Array) -> Any:
    if pa.types.is_string(column.type):
        column = pc.replace_substring(column, "\0", storable("\0"))
    elif column.null_count:  # NumPy would turn them into NaN
        return column.to_pylist()
    return column.to_numpy(zero_copy_only=False)
