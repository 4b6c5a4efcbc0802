"""pandas, Polars and Arrow tables, and plain arrays, as Arrow."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from .cells.values import fold, without_marks
from .errors import TallyflowError
from .messages import quoted, suggestion


def is_pandas(data: Any) -> bool:
    return hasattr(data, "iloc")


def is_table(data: Any) -> bool:
    """Whether it has named columns. One of SciPy's sparse types is a dict, and has none."""
    return (
        (isinstance(data, dict) and not hasattr(data, "nnz"))
        or hasattr(data, "columns")
        or _is_series(data)
        or hasattr(data, "__arrow_c_stream__")
    )


def framed(data: Any) -> Any:
    """A pandas or Polars series is a table of one column."""
    return data.to_frame() if _is_series(data) else data


def as_table(data: Any) -> pa.Table:
    if not is_table(data):
        raise TallyflowError(
            f"Pass a pandas, Polars or Arrow table, or a dict of columns, not a {type(data).__name__}."
        )
    data = framed(data)
    if is_pandas(data):
        table = _from_pandas(data)
    elif isinstance(data, dict):
        table = _from_dict(data)
    else:
        table = pa.table(data)
    if len({fold(name) for name in table.column_names}) < table.num_columns:
        raise TallyflowError(f"Columns share a name, letter case apart: {quoted(table.column_names)}.")
    return table


def _from_pandas(frame: Any) -> pa.Table:
    if len(frame) == 1 and not any(map(_is_narrow_float, frame.dtypes.to_numpy())):
        # For one row, taking the columns out one by one would be most of the time.
        columns = [as_cells([cell]) for cell in _only_row(frame)]
    else:
        columns = [as_cells(cells) for _, cells in frame.items()]
    return pa.Table.from_arrays(columns, list(map(str, frame.columns)))


def _from_dict(columns: dict[Any, Any]) -> pa.Table:
    if lone := [str(name) for name, cells in columns.items() if np.isscalar(cells) or cells is None]:
        raise TallyflowError(f"Each column is a list of cells, even for one row. {quoted(lone)} is not.")
    return pa.table({str(name): as_cells(cells) for name, cells in columns.items()})


def as_cells(cells: Any) -> pa.Array | pa.ChunkedArray:
    """A column of mixed Python objects becomes text, as it would in a CSV file."""
    if isinstance(cells, pa.Array | pa.ChunkedArray):
        return cells
    if is_pandas(cells):
        cells = cells.to_numpy() if isinstance(cells.dtype, np.dtype) else cells.array
    elif hasattr(cells, "__arrow_c_stream__"):
        return pa.chunked_array(cells)
    try:
        is_floats = isinstance(cells, np.ndarray) and cells.dtype.kind == "f"  # NaN is missing anyway
        return pa.array(cells, from_pandas=not is_floats)
    except (pa.ArrowException, OverflowError):
        return pa.array([None if _is_gap(cell) else str(cell) for cell in cells], pa.string())


def with_columns(table: pa.Table, required: Sequence[str], optional: Sequence[str] = ()) -> pa.Table:
    """Just these columns, found by name and spelled as asked. An optional one that is absent is all missing."""
    own = {fold(name): name for name in table.column_names}
    if absent := [name for name in required if fold(name) not in own]:
        raise TallyflowError(
            f"There is no column {quoted(absent)}. {suggestion(absent[0], table.column_names)}"
        )
    names = list(dict.fromkeys([*required, *optional]))
    columns = [table[own[fold(n)]] if fold(n) in own else pa.nulls(len(table), pa.string()) for n in names]
    return pa.Table.from_arrays(columns, names) if names else table.select([])


def _is_series(data: Any) -> bool:
    return hasattr(type(data), "to_frame")  # of the type, since a table may have a column of that name


def _only_row(frame: Any) -> np.ndarray:
    row = frame.iloc[0]  # the quickest way, but a type common to all cells may round a long integer
    return row.to_numpy() if row.dtype == object else frame.to_numpy(object)[0]


def _is_narrow_float(dtype: Any) -> bool:
    """As a Python float, its 0.1 would no longer be 0.1."""
    return dtype.kind == "f" and getattr(dtype, "itemsize", 8) < 8


def _is_gap(cell: Any) -> bool:
    return (
        cell is None
        or type(cell).__name__ in ("NAType", "NaTType")
        or (isinstance(cell, float) and cell != cell)
    )


def table_without_marks(table: pa.Table, marks: Sequence[str]) -> pa.Table:
    """With null for each cell that is one of the marks of a missing value."""
    if not marks:
        return table
    columns = [
        column if pa.types.is_nested(column.type) else without_marks(column.combine_chunks(), marks)
        for column in table.columns
    ]
    return pa.Table.from_arrays(columns, table.column_names)
