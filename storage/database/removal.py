"""Deleting versions, and whatever only they used. The bytes stay on the disk until `Database.scrub`."""

from collections.abc import Collection
from typing import Literal
from uuid import uuid4

from sqlalchemy import ColumnElement, Connection, delete, exists, insert, select

from ...bayes_core.kernels.hashing import digest
from ..sources.counted_file import CountedFile
from ..sources.source import Identity
from . import schema
from .versions import in_version

Deletion = Literal["prune", "erase", "drop"]


def delete_versions(connection: Connection, model_id: int, numbers: Collection[int]) -> None:
    if not numbers:
        return
    _record_deletion(connection, model_id, "prune")
    version = schema.version.c
    file = schema.file.c
    tally = schema.tally.c
    for number in numbers:
        connection.execute(
            delete(schema.version).where(version.model_id == model_id, version.number == number)
        )
    is_used = exists().where(version.model_id == model_id, in_version(model_id, version.number))
    _delete_files(connection, file.model_id == model_id, ~is_used)
    used_keys = select(file.tally_key).where(file.model_id == model_id)
    connection.execute(delete(schema.tally).where(tally.model_id == model_id, tally.key.not_in(used_keys)))


def delete_model(connection: Connection, model_id: int) -> None:
    _record_deletion(connection, model_id, "drop")
    _delete_files(connection, schema.file.c.model_id == model_id)
    connection.execute(delete(schema.model).where(schema.model.c.id == model_id))


def delete_mentions(
    connection: Connection, model: str, model_id: int, files: Collection[CountedFile]
) -> None:
    """The model's evaluations and scoring runs that name these files, and records of their failures."""
    _record_deletion(connection, model_id, "erase")
    evaluation = schema.evaluation.c
    run = schema.run.c
    own_versions = select(schema.version.c.id).where(schema.version.c.model_id == model_id)
    for file in files:
        names_it = ("\n" + evaluation.source + "\n").contains(f"\n{file.location}\n", autoescape=True)
        connection.execute(delete(schema.evaluation).where(evaluation.version_id.in_(own_versions), names_it))
        connection.execute(delete(schema.run).where(run.model == model, run.input_sha256 == file.content_key))
        connection.execute(delete(schema.failure).where(schema.failure.c.path == file.location))


def versions_holding(connection: Connection, model_id: int, files: Collection[CountedFile]) -> set[int]:
    """The numbers of the model's versions that count any of these files."""
    version = schema.version.c
    file = schema.file.c
    wanted = {counted.identity for counted in files}
    query = select(version.number, file.path, file.sha256).where(
        version.model_id == model_id,
        in_version(model_id, version.number),
        file.path.in_({identity.location for identity in wanted}),
    )
    return {
        number for number, location, key in connection.execute(query) if Identity(location, key) in wanted
    }


def models_holding(connection: Connection, files: Collection[CountedFile]) -> list[str]:
    """The names of the models that count any of these contents, at whatever location."""
    keys = {file.content_key for file in files}
    query = select(schema.model.c.name).join(schema.file).where(schema.file.c.sha256.in_(keys))
    return sorted(set(connection.scalars(query)))


def is_unfinished(connection: Connection, model: str, action: Deletion) -> bool:
    """Whether such a deletion from the model has yet to be scrubbed."""
    deletion = schema.deletion.c
    query = select(deletion.token).where(deletion.model_digest == digest(model), deletion.action == action)
    return connection.scalar(query) is not None


def _record_deletion(connection: Connection, model_id: int, action: Deletion) -> None:
    name = connection.scalar(select(schema.model.c.name).where(schema.model.c.id == model_id))
    row = {"token": uuid4().hex, "model_digest": digest(name), "action": action}
    connection.execute(insert(schema.deletion), row)


def _delete_files(connection: Connection, *where: ColumnElement[bool]) -> None:
    paths = select(schema.file.c.path).where(*where)
    connection.execute(delete(schema.seen).where(schema.seen.c.path.in_(paths)))
    connection.execute(delete(schema.file).where(*where))
