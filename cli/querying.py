"""The command that runs SQL."""

import math
from decimal import Decimal
from typing import Any

from ..storage.database import queries
from ..storage.database.database import Database
from .flags import Db, Json
from .terminal import print_json, table


def sql(query: str, /, *, db: Db = None, as_json: Json = False) -> None:
    """Run a read-only query on the models database.

    Example: `tallyflow sql "SELECT * FROM counts WHERE is_current LIMIT 5"`

    Parameters
    ----------
    query
        One SELECT statement.
    """
    with queries.query(Database(db), query) as (names, cursor):
        rows = [list(map(_plain, row)) for row in cursor]
    if as_json:
        keys = [
            name if name not in names[:place] else f"{name}_{place + 1}" for place, name in enumerate(names)
        ]
        print_json([dict(zip(keys, row, strict=True)) for row in rows])
    else:
        texts = [["" if value is None else str(value) for value in row] for row in rows]
        table(names, texts, text_columns=len(names))


def _plain(value: Any) -> Any:
    if isinstance(value, bytes):
        return f"<{len(value):,} bytes>"
    if isinstance(value, Decimal):
        return int(value) if value.is_finite() and value == int(value) else float(value)
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value
