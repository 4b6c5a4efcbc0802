"""The command that runs SQL."""

import math
import sys
from decimal import Decimal
from typing import Any

import pyarrow as pa

from ...bayes_core.kernels.arrays import strings
from ...storage.database import queries
from ...storage.database.database import Database
from ...storage.formats.csv.writing import csv_lines
from ..flags import Db, Json
from ..output.terminal import print_json, table


def sql(query: str, /, *, csv: bool = False, db: Db = None, as_json: Json = False) -> None:
    """Run a read-only query on the models database.

    Example: `tallyflow sql "SELECT * FROM counts WHERE is_current LIMIT 5"`

    Parameters
    ----------
    query
        One SELECT statement.
    csv
        Print the result as CSV. Text that a spreadsheet would run as a formula gets a leading '.
    """
    with queries.query(Database(db), query) as (names, cursor):
        rows = [list(map(_plain, row)) for row in cursor]
    if as_json:
        keys = [
            name if name not in names[:place] else f"{name}_{place + 1}" for place, name in enumerate(names)
        ]
        print_json([dict(zip(keys, row, strict=True)) for row in rows])
        return
    texts = [["" if value is None else str(value) for value in row] for row in rows]
    if csv:
        cells = pa.record_batch([strings(column) for column in zip(names, *texts, strict=True)], names)
        sys.stdout.buffer.write(csv_lines(cells, ",", raw_formulas=False)[0])
    else:
        table(names, texts, text_columns=len(names), may_shorten=False)


def _plain(value: Any) -> Any:
    if isinstance(value, bytes):
        return f"<{len(value):,} bytes>"
    if isinstance(value, Decimal):
        return int(value) if value.is_finite() and value == int(value) else float(value)
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value
