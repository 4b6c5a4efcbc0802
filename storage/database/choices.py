"""Files that a person put into a model or took out of it. A pipeline respects both."""

import hashlib
from collections.abc import Collection

from sqlalchemy import Connection, delete, select

from ..sources.source import Source
from . import schema
from .saving import upsert
from .versions import CountedFile


def record_choice(
    connection: Connection,
    model_id: int,
    old: Collection[CountedFile],
    new: Collection[CountedFile],
    pins: bool,
) -> None:
    """A person moved the model from the files `old` to `new`. With `pins`, those added stay even if they vanish."""
    added, decision = set(new) - set(old), schema.decision.c
    for file in (
        added
        if connection.scalar(select(decision.size).where(~decision.is_wanted).limit(1)) is not None
        else ()
    ):
        same = (decision.content_digest == _digest(file.sha256)) | (
            decision.path_digest == _digest(file.path)
        )
        connection.execute(
            delete(schema.decision).where(decision.model_id == model_id, ~decision.is_wanted, same)
        )
    # Content that a newer self has replaced was not turned down.
    kept, sizes = {file.sha256 for file in new}, {file.path: file.size for file in added}
    dropped = [
        file
        for file in set(old) - set(new)
        if file.size >= sizes.get(file.path, 0) and (file.sha256 not in kept or file.path not in sizes)
    ]
    rows = {(_digest(f.path), _digest(f.sha256), False): f.size for f in dropped}
    rows |= {(_digest(f.path), _digest(f.sha256), True): f.size for f in added if pins}
    keys = ("path_digest", "content_digest", "is_wanted")
    upsert(
        connection,
        schema.decision,
        [dict(zip(keys, key, strict=True), model_id=model_id, size=size) for key, size in rows.items()],
    )


class Choices:
    def __init__(self, connection: Connection | None = None, model_id: int | None = None) -> None:
        query = select(schema.decision).where(schema.decision.c.model_id == model_id)
        rows = [] if connection is None else connection.execute(query).all()
        self._wanted = {(row.path_digest, row.content_digest) for row in rows if row.is_wanted}
        self._unwanted = [row for row in rows if not row.is_wanted]
        self._unwanted_content = {row.content_digest for row in self._unwanted}

    def wants(self, file: CountedFile) -> bool:
        return (_digest(file.path), _digest(file.sha256)) in self._wanted

    def rejects(self, source: Source) -> bool:
        """Whether it is content that a person took out."""
        return bool(self._unwanted) and _digest(source.sha256) in self._unwanted_content

    def rejects_start_of(self, source: Source) -> bool:
        path = _digest(str(source.path))
        return any(
            row.path_digest == path
            and row.size < source.size
            and _digest(source.sha256_of_first(row.size)) == row.content_digest
            for row in self._unwanted
        )


def _digest(text: str) -> str:
    return hashlib.sha256(f"decision:{text}".encode()).hexdigest()
