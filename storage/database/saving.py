"""Writing a version, and pointing aliases at versions."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from importlib import import_module
from typing import Any

from sqlalchemy import Connection, Table, func, insert, select, update

from ...bayes_core.errors import TallyflowError
from ...bayes_core.settings.base import ModelSettings
from ...configs.reading import ReadOptions
from ..sources.counted_file import CountedFile
from . import schema
from .database import DatabaseUnavailableError, now
from .versions import Version, find_model, find_version


def add_version(
    connection: Connection,
    name: str,
    *,
    action: str,
    parent: int | None,
    settings: ModelSettings,
    reading: ReadOptions,
    files: Sequence[CountedFile],
    new_tallies: Iterable[tuple[str, bytes]],
    summed_tally: bytes,
    fitted: bytes,
) -> Version:
    """The model's next version; a model of that name is started if there is none. No alias moves.

    `new_tallies` are the encoded tallies, by key, of those files whose tallies may not be stored yet.
    """
    model = find_model(connection, name)
    if model is None:
        row = {"name": name, "kind": settings.model_kind, "last_number": 0}
        model = connection.execute(insert(schema.model).values(row).returning(schema.model)).one()
    check_kind(name, model.kind, settings)
    number = model.last_number + 1
    update_model(connection, model.id, last_number=number)
    row = {
        "model_id": model.id,
        "number": number,
        "parent": parent,
        "created_at": now(),
        "action": action,
        "settings": settings.model_dump_json(),
        "reading": reading.model_dump_json(include={"missing", "encoding", "decimal"}),
        "row_count": sum(file.row_count for file in files),
        "skipped_rows": sum(file.skipped_rows for file in files),
    }
    version_id = connection.execute(insert(schema.version).returning(schema.version.c.id), row).scalar_one()
    _drop_idle_sums(connection, model.id)
    connection.execute(
        insert(schema.version_data), {"version_id": version_id, "fitted": fitted, "tally": summed_tally}
    )
    _add_tallies(connection, model.id, files, new_tallies)
    _set_files(connection, model.id, number, files)
    return find_version(connection, f"{name}@{number}")


def check_kind(name: str, kind: str, settings: ModelSettings) -> None:
    if kind != settings.model_kind:
        raise TallyflowError(f"{name!r} is a {kind}, and a model keeps its kind. Choose another name.")


def update_model(connection: Connection, model_id: int, **values: Any) -> None:
    connection.execute(update(schema.model).where(schema.model.c.id == model_id).values(values))


def set_alias(connection: Connection, version: Version, alias: str) -> None:
    row = {"model_id": version.model_id, "name": alias, "number": version.number, "set_at": now()}
    upsert(connection, schema.alias, [row])


def upsert(connection: Connection, table: Table, rows: Sequence[Mapping[str, Any]]) -> None:
    """Insert the rows, each in place of any that has its primary key."""
    if not rows:
        return
    dialect = import_module(f"sqlalchemy.dialects.{connection.dialect.name}")
    statement = dialect.insert(table)
    changes = {column.name: statement.excluded[column.name] for column in table.c if not column.primary_key}
    connection.execute(statement.on_conflict_do_update(index_elements=table.primary_key, set_=changes), rows)


def _drop_idle_sums(connection: Connection, model_id: int) -> None:
    """Those of the versions with no alias. Each is as large as all its files' tallies, which can rebuild it."""
    version = schema.version.c
    data = schema.version_data.c
    aliased = select(schema.alias.c.number).where(schema.alias.c.model_id == model_id)
    idle = select(version.id).where(version.model_id == model_id, version.number.not_in(aliased))
    # SQLite would load a value to test it for NULL, but not to tell its length.
    has_sum = func.length(data.tally) > 0
    connection.execute(
        update(schema.version_data).where(data.version_id.in_(idle), has_sum).values(tally=None)
    )


def _add_tallies(
    connection: Connection, model_id: int, files: Sequence[CountedFile], new: Iterable[tuple[str, bytes]]
) -> None:
    stored = connection.scalars(select(schema.tally.c.key).where(schema.tally.c.model_id == model_id))
    needed = {file.tally_key for file in files}.difference(stored)
    for key, data in new:
        if key in needed:
            connection.execute(insert(schema.tally), {"model_id": model_id, "key": key, "data": data})
            needed.remove(key)
    if needed:
        raise DatabaseUnavailableError(
            "The model was pruned while it was being trained. Run the command again."
        )


def _set_files(connection: Connection, model_id: int, number: int, files: Sequence[CountedFile]) -> None:
    """Write only what differs from the version numbered before."""
    file = schema.file.c
    query = select(file.path, file.tally_key, file.written, file.id).where(
        file.model_id == model_id, file.removed_in.is_(None)
    )
    before = {(row.path, row.tally_key, row.written): row.id for row in connection.execute(query)}
    after = {(counted.location, counted.tally_key, counted.written): counted for counted in files}
    for removed in before.keys() - after.keys():
        connection.execute(update(schema.file).where(file.id == before[removed]).values(removed_in=number))
    added = [counted for key, counted in after.items() if key not in before]
    if added:
        rows = [asdict(counted) | {"model_id": model_id, "added_in": number} for counted in added]
        connection.execute(insert(schema.file), rows)
