"""The command that exports a version."""

import sys
from pathlib import Path
from typing import Literal

from ...bayes_core.messages import printable
from ...flows.present import exports
from ...flows.versions.stored import load_model
from ...storage.database.database import Database
from ..flags import Db, Json, Reference
from ..output.terminal import note


def export(
    name: Reference,
    /,
    *,
    format: Literal["json", "sql"] | None = None,
    table: str | None = None,
    dialect: Literal["sqlite", "postgresql"] | None = None,
    prefix: str = "",
    output: Path | None = None,
    overwrite: bool = False,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Write a version as JSON, or as one SQL SELECT that scores a table.

    Example: `tallyflow export churn --format sql --table customers --dialect postgresql`

    Parameters
    ----------
    format
        JSON, unless --table, --dialect or an output ending in .sql is given.
    table
        The table or view that the SQL scores; by default `observations`.
    dialect
        The engine that will run the SQL; by default that of the models database.
    prefix
        Put this before the name of each column that the SQL adds.
    output
        A file to write, in place of printing.
    overwrite
        Replace the output even if Tallyflow did not write it.
    """
    database = Database(db)
    model = load_model(database, name)
    has_sql_name = output is not None and output.suffix.lower() == ".sql"
    implies_sql = not as_json and (table or dialect or has_sql_name)
    if format == "sql" or (format is None and implies_sql):
        text = exports.as_sql(database, model, table or "observations", dialect, prefix)
    else:
        text = exports.as_json(model)
    if output is not None:
        exports.write_document(database, output, text.encode(), overwrite)
        note(f"Wrote {output}.")
    elif sys.stdout.isatty():
        print("\n".join(map(printable, text.split("\n"))), end="")
    else:
        sys.stdout.buffer.write(text.encode())
