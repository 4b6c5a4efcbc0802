"""Lists of models and versions, read through the same views that people query."""

from typing import Any

from sqlalchemy import Connection, text

from .evaluations import log_losses
from .runs import moved_columns
from .versions import aliases_of, find_version

# Lengths of a time as text. SQLite gives text and PostgreSQL a datetime, and `str` spells both alike.
_TO_THE_SECOND = len("2025-01-31 12:00:00")
_TO_THE_MINUTE = len("2025-01-31 12:00")


def list_models(connection: Connection) -> list[dict[str, Any]]:
    rows = connection.execute(text("SELECT * FROM models ORDER BY model")).mappings()
    return [dict(row) | {"trained_at": str(row["trained_at"])[:_TO_THE_SECOND]} for row in rows]


def list_versions(connection: Connection, name: str) -> list[dict[str, Any]]:
    current = find_version(connection, name)
    aliases = aliases_of(connection, current.model_id)
    losses = log_losses(connection, current.model_id)
    query = text("SELECT * FROM versions WHERE model = :name ORDER BY version")
    return [
        {
            "version": row.version,
            "aliases": sorted(alias for alias, number in aliases.items() if number == row.version),
            "created_at": str(row.created_at)[:_TO_THE_SECOND],
            "action": row.action,
            "parent": row.parent,
            "files": row.file_count,
            "rows": row.row_count,
            "held_out_log_loss": losses.get(row.version, {}).get("held_out"),
            "evaluated_log_loss": losses.get(row.version, {}).get("evaluated"),
        }
        for row in connection.execute(query, {"name": current.model})
    ]


def list_scoring_runs(connection: Connection, name: str, last: int) -> list[dict[str, Any]]:
    """Newest first."""
    query = text("SELECT * FROM scoring_runs WHERE model = :name ORDER BY run DESC LIMIT :last")
    return [
        dict(row)
        | {
            "finished_at": str(row["finished_at"])[:_TO_THE_MINUTE],
            "moved": moved_columns(connection, row["run"]),
        }
        for row in connection.execute(query, {"name": name, "last": last}).mappings().all()
    ]
