"""Lists of models and versions, read through the same views that people query."""

from typing import Any

from sqlalchemy import Connection, text

from .evaluations import log_losses
from .runs import moved_columns
from .versions import aliases_of, find_version


def list_models(connection: Connection) -> list[dict[str, Any]]:
    rows = connection.execute(text("SELECT * FROM models ORDER BY model")).mappings()
    return [dict(row) | {"trained_at": str(row["trained_at"])[:19]} for row in rows]


def list_versions(connection: Connection, name: str) -> list[dict[str, Any]]:
    current = find_version(connection, name)
    aliases, losses = aliases_of(connection, current.model_id), log_losses(connection, current.model_id)
    query = text("SELECT * FROM versions WHERE model = :name ORDER BY version")
    return [
        {
            "version": row.version,
            "aliases": sorted(alias for alias, number in aliases.items() if number == row.version),
            "created_at": str(row.created_at)[:19],
            "action": row.action,
            "parent": row.parent,
            "files": row.file_count,
            "rows": row.row_count,
            **{f"{key}_log_loss": losses.get(row.version, {}).get(key) for key in ("held_out", "evaluated")},
        }
        for row in connection.execute(query, {"name": current.model})
    ]


def list_scoring_runs(connection: Connection, name: str, last: int) -> list[dict[str, Any]]:
    """Newest first."""
    query = text("SELECT * FROM scoring_runs WHERE model = :name ORDER BY run DESC LIMIT :last")
    return [
        dict(row)
        | {"finished_at": str(row["finished_at"])[:16], "moved": moved_columns(connection, row["run"])}
        for row in connection.execute(query, {"name": name, "last": last}).mappings().all()
    ]
