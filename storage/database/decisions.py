"""Files that a person put into a model or took out of it. A pipeline respects both."""

import hashlib
from collections.abc import Iterable

from sqlalchemy import Connection, delete, select

from ..tables.sources import Source
from . import schema
from .saving import upsert
from .versions import CountedFile


def record_decisions(
    connection: Connection, model_id: int, files: Iterable[CountedFile], is_wanted: bool
) -> None:
    rows = {
        (_digest(file.path), _digest(file.sha256)): {"size": file.size, "is_wanted": is_wanted}
        for file in files
    }
    keyed = [
        {"model_id": model_id, "path_digest": p, "content_digest": c, **row} for (p, c), row in rows.items()
    ]
    upsert(connection, schema.decision, keyed)


def clear_decisions(
    connection: Connection, model_id: int, files: Iterable[CountedFile] | None = None
) -> None:
    decision = schema.decision.c
    of_model = delete(schema.decision).where(decision.model_id == model_id)
    if files is None:
        connection.execute(of_model)
    for file in files or ():
        connection.execute(
            of_model.where(decision.content_digest == _digest(file.sha256), ~decision.is_wanted)
        )


class Decisions:
    def __init__(self, connection: Connection | None = None, model_id: int | None = None) -> None:
        query = select(schema.decision).where(schema.decision.c.model_id == model_id)
        rows = [] if connection is None else connection.execute(query).all()
        self._wanted = {(row.path_digest, row.content_digest) for row in rows if row.is_wanted}
        self._unwanted = [row for row in rows if not row.is_wanted]
        self._unwanted_content = {row.content_digest for row in self._unwanted}

    def wants(self, file: CountedFile) -> bool:
        return (_digest(file.path), _digest(file.sha256)) in self._wanted

    def rejects(self, source: Source) -> bool:
        """Whether it is, or still starts with, content that a person took out."""
        if not self._unwanted:
            return False
        path = _digest(str(source.path))
        return _digest(source.sha256) in self._unwanted_content or any(
            row.path_digest == path
            and row.size < source.size
            and _digest(source.sha256_of_first(row.size)) == row.content_digest
            for row in self._unwanted
        )


def _digest(text: str) -> str:
    return hashlib.sha256(f"decision:{text}".encode()).hexdigest()
