"""Keeping stored paths right when a project's folder is moved or copied.

Paths are absolute. `tf_folder` remembers where the project was, and once it is found elsewhere they are rewritten.
A SQLite file speaks for all paths. A pipeline file speaks for each of its jobs' paths, since its database may be
outside the folder, and shared with other projects.
"""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, Table, bindparam, delete, select, true, update

from . import schema
from .choices import decision_digest
from .database import Database
from .moves import Move, earlier_folder, new_locations
from .runs import unpublished_runs, withdraw_runs
from .saving import upsert

_WHOLE_DATABASE = "database"  # as an owner of paths. The others are jobs, by keys such as models.churn


class _PathColumns(NamedTuple):
    table: Table
    names: tuple[str, ...]
    rows: ColumnElement[bool]
    has_lines: bool = False  # a cell holds several paths, one on each line

    def paths_in(self, cell: str | None) -> list[str]:
        if cell is None:
            return []
        return cell.split("\n") if self.has_lines else [cell]


# They describe files, whoever uses them. So they follow any owner's paths.
_FACTS_OF_FILES = (
    _PathColumns(schema.seen, ("path",), true()),
    _PathColumns(schema.output, ("path",), true()),
)


def follow_folder(database: Database, anchor: Path, owner: str = _WHOLE_DATABASE) -> None:
    """Record where `anchor` is, and rewrite the paths that came with it. A job's caller holds its lock."""
    here = anchor.parent
    if database.exists():
        with database.reading() as connection:
            if _recorded_folder(connection, owner) == here:
                return
    if database.is_read_only:
        return
    with database.writing() as connection:
        move, moved = _find_move(connection, anchor, owner)
        if move.old != move.new:
            _leave_drafts_behind(connection, move, moved, owner)
        if moved:
            for columns in (*_columns_of(owner), *_FACTS_OF_FILES):
                _rewrite(connection, columns, moved)
            _rewrite_decisions(connection, moved, owner)
        upsert(connection, schema.folder, [{"owner": owner, "path": str(here)}])


def moved_locations(connection: Connection, anchor: Path, owner: str) -> dict[str, str]:
    """What `follow_folder` would rewrite, and to what."""
    if _recorded_folder(connection, owner) == anchor.parent:
        return {}
    _, moved = _find_move(connection, anchor, owner)
    return moved


def _recorded_folder(connection: Connection, owner: str) -> Path | None:
    path = connection.scalar(select(schema.folder.c.path).where(schema.folder.c.owner == owner))
    return None if path is None else Path(path)


def _find_move(connection: Connection, anchor: Path, owner: str) -> tuple[Move, dict[str, str]]:
    locations = set()
    for columns in _columns_of(owner):
        for name in columns.names:
            for cell in connection.scalars(select(columns.table.c[name]).where(columns.rows).distinct()):
                locations.update(columns.paths_in(cell))
    move = Move(_recorded_folder(connection, owner) or earlier_folder(locations, anchor), anchor.parent)
    if move.old == move.new:
        return move, {}
    return move, new_locations(locations, move)


def _columns_of(owner: str) -> list[_PathColumns]:
    is_run = true()
    is_failure = true()
    if owner != _WHOLE_DATABASE:
        is_run = ("scoring." + schema.run.c.job) == owner
        is_failure = schema.failure.c.job == owner
    versions = select(schema.version.c.id).where(_is_owners_model(schema.version, owner))
    columns = [
        _PathColumns(schema.file, ("path",), _is_owners_model(schema.file, owner)),
        _PathColumns(
            schema.evaluation, ("source",), schema.evaluation.c.version_id.in_(versions), has_lines=True
        ),
        _PathColumns(schema.run, ("input_path", "output_path", "draft_path"), is_run),
        _PathColumns(schema.failure, ("path",), is_failure),
    ]
    if owner == _WHOLE_DATABASE:
        columns += _FACTS_OF_FILES
    return columns


def _is_owners_model(table: Table, owner: str) -> ColumnElement[bool]:
    if owner == _WHOLE_DATABASE:
        return true()
    return table.c.model_id.in_(select(schema.model.c.id).where(("models." + schema.model.c.name) == owner))


def _leave_drafts_behind(connection: Connection, move: Move, moved: Mapping[str, str], owner: str) -> None:
    """A draft that is only in the old folder is not this one's to publish. Its input is scored again."""
    for run in unpublished_runs(connection):
        if run.draft_path is None or owner not in (_WHOLE_DATABASE, f"scoring.{run.job}"):
            continue
        draft = Path(run.draft_path)
        is_in_old_folder = draft.is_relative_to(move.old) or run.draft_path in moved
        has_come_along = run.draft_path in moved and Path(moved[run.draft_path]).exists()
        if is_in_old_folder and not has_come_along and draft.exists():
            withdraw_runs(connection, run.draft_path)


def _rewrite(connection: Connection, columns: _PathColumns, moved: Mapping[str, str]) -> None:
    table = columns.table
    keys = [column.name for column in table.primary_key]
    is_keyed_by_path = not set(keys).isdisjoint(columns.names)
    wanted = table.c if is_keyed_by_path else [table.c[name] for name in (*keys, *columns.names)]
    old_keys = []
    new_rows = []
    for row in connection.execute(select(*wanted).where(columns.rows)).mappings().all():
        new_row: dict[str, Any] = dict(row)
        for name in columns.names:
            if paths := columns.paths_in(row[name]):
                new_row[name] = "\n".join(moved.get(path, path) for path in paths)
        if new_row != row:
            old_keys.append({f"old_{key}": row[key] for key in keys})
            new_rows.append(new_row)
    if not new_rows:
        return
    is_old_row = [table.c[key] == bindparam(f"old_{key}") for key in keys]
    if is_keyed_by_path:  # another row may have the new key
        connection.execute(delete(table).where(*is_old_row), old_keys)
        upsert(connection, table, new_rows)
    else:
        changes = [old_key | new_row for old_key, new_row in zip(old_keys, new_rows, strict=True)]
        connection.execute(update(table).where(*is_old_row), changes)


def _rewrite_decisions(connection: Connection, moved: Mapping[str, str], owner: str) -> None:
    """A decision has only the digest of its path. That of an erased file is found among its neighbours."""
    is_owners = _is_owners_model(schema.decision, owner)
    pairs = [*moved.items(), *_neighbours(moved)]
    digests = {decision_digest(old): decision_digest(new) for old, new in pairs}
    _rewrite(connection, _PathColumns(schema.decision, ("path_digest",), is_owners), digests)


def _neighbours(moved: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    """The old and the new location of all that is in the same folders."""
    for move in {Move(Path(old).parent, Path(new).parent) for old, new in moved.items()}:
        with suppress(OSError):
            for path in move.new.iterdir():
                yield str(move.origin(path)), str(path)
