"""Files that a person put into a model or took out of it. A pipeline respects both.

`Choices` is a plain value. `load_choices` reads a model's from the database, and `Choices.of` makes one from files:

>>> file = CountedFile.in_memory("a key", row_count=10, skipped_rows=0)
>>> Choices.of(pinned=[file]).wants(file), Choices().wants(file)
(True, False)
"""

import hashlib
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from sqlalchemy import Connection, delete, select

from ..sources.counted_file import CountedFile
from ..sources.source import Source
from . import schema
from .saving import upsert


class Trace(NamedTuple):
    """What is kept of a chosen file: enough to know it again, and nothing that an erasure must remove."""

    path_digest: str
    content_digest: str
    size: int

    @classmethod
    def of(cls, file: CountedFile) -> "Trace":
        return cls(_digest(file.location), _digest(file.content_key), file.size)


@dataclass(frozen=True)
class Choices:
    pinned: frozenset[Trace] = frozenset()
    taken_out: frozenset[Trace] = frozenset()

    @classmethod
    def of(cls, pinned: Iterable[CountedFile] = (), taken_out: Iterable[CountedFile] = ()) -> "Choices":
        return cls(pinned=frozenset(map(Trace.of, pinned)), taken_out=frozenset(map(Trace.of, taken_out)))

    def wants(self, file: CountedFile) -> bool:
        """Whether a person put it in, so that it stays even if it vanishes."""
        return Trace.of(file) in self.pinned

    def rejects(self, source: Source) -> bool:
        """Whether it is content that a person took out. It is read only if anything was taken out."""
        return bool(self.taken_out) and _digest(source.content_key) in self._contents_taken_out

    def rejects_start_of(self, source: Source) -> bool:
        """Whether it has grown from content that a person took out at this location."""
        path_digest = _digest(source.location)
        return any(
            trace.path_digest == path_digest
            and trace.size < source.size
            and _digest(source.key_of_first(trace.size)) == trace.content_digest
            for trace in self.taken_out
        )

    @cached_property
    def _contents_taken_out(self) -> set[str]:
        return {trace.content_digest for trace in self.taken_out}


def load_choices(connection: Connection, model_id: int) -> Choices:
    rows = connection.execute(select(schema.decision).where(schema.decision.c.model_id == model_id))
    pinned, taken_out = set(), set()
    for row in rows:
        traces = pinned if row.is_wanted else taken_out
        traces.add(Trace(row.path_digest, row.content_digest, row.size))
    return Choices(pinned=frozenset(pinned), taken_out=frozenset(taken_out))


def record_choice(
    connection: Connection,
    model_id: int,
    old: Collection[CountedFile],
    new: Collection[CountedFile],
    pins: bool,
) -> None:
    """A person moved the model from the files `old` to `new`. With `pins`, those added stay even if they vanish."""
    added = set(new) - set(old)
    _lift_rejections(connection, model_id, added)
    _store(connection, model_id, _turned_down(old, new), is_wanted=False)
    if pins:
        _store(connection, model_id, added, is_wanted=True)


def _turned_down(old: Collection[CountedFile], new: Collection[CountedFile]) -> list[CountedFile]:
    """The files that were dropped, less those that a newer self at the same location has replaced."""
    kept_contents = {file.content_key for file in new}
    successors = {file.location: file for file in set(new) - set(old)}

    def is_replaced(file: CountedFile) -> bool:
        successor = successors.get(file.location)
        return successor is not None and (successor.size > file.size or file.content_key in kept_contents)

    return [file for file in set(old) - set(new) if not is_replaced(file)]


def _lift_rejections(connection: Connection, model_id: int, files: Iterable[CountedFile]) -> None:
    decision = schema.decision.c
    is_rejection = (decision.model_id == model_id) & ~decision.is_wanted
    if connection.scalar(select(decision.size).where(is_rejection).limit(1)) is None:
        return  # the usual case, which spares a statement for each file
    for trace in map(Trace.of, files):
        is_same = (decision.content_digest == trace.content_digest) | (
            decision.path_digest == trace.path_digest
        )
        connection.execute(delete(schema.decision).where(is_rejection, is_same))


def _store(connection: Connection, model_id: int, files: Iterable[CountedFile], is_wanted: bool) -> None:
    traces = set(map(Trace.of, files))
    rows = [{"model_id": model_id, "is_wanted": is_wanted, **trace._asdict()} for trace in traces]
    upsert(connection, schema.decision, rows)


def _digest(text: str) -> str:
    return hashlib.sha256(f"decision:{text}".encode()).hexdigest()
