"""Files that a person put into a model or took out of it. A pipeline respects both.

`Choices` is a plain value. `load_choices` reads a model's from the database, and `Choices.of` makes one from files:

>>> file = CountedFile.in_memory("a key", row_count=10, skipped_rows=0)
>>> Choices.of(pinned=[file]).wants(file), Choices().wants(file)
(True, False)
"""

import hashlib
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from sqlalchemy import Connection, delete, select

from ...bayes_core.identity.sketch import RowSketch
from ..sources.counted_file import CountedFile
from ..sources.source import Source
from . import schema
from .codec import from_bytes, to_bytes
from .saving import upsert


class Trace(NamedTuple):
    """What is kept of a chosen file: enough to know it again, and nothing that an erasure must remove."""

    path_digest: str
    content_digest: str
    size: int

    @classmethod
    def of(cls, file: CountedFile) -> "Trace":
        return cls(decision_digest(file.location), decision_digest(file.content_key), file.size)


class Remains(NamedTuple):
    """What else is kept of a forgotten file, to know its rows in other bytes. It holds no cell."""

    name_digest: str
    sketch: RowSketch

    @classmethod
    def of(cls, file: CountedFile, sketch: RowSketch) -> "Remains":
        return cls(name_digest(file), sketch)


@dataclass(frozen=True)
class Choices:
    pinned: frozenset[Trace] = frozenset()
    taken_out: frozenset[Trace] = frozenset()
    erased: frozenset[Trace] = frozenset()  # of those taken out
    remains: Mapping[Trace, Remains] = field(default_factory=dict)

    @classmethod
    def of(cls, pinned: Iterable[CountedFile] = (), taken_out: Iterable[CountedFile] = ()) -> "Choices":
        return cls(pinned=frozenset(map(Trace.of, pinned)), taken_out=frozenset(map(Trace.of, taken_out)))

    def wants(self, file: CountedFile) -> bool:
        """Whether a person put it in, so that it stays even if it vanishes."""
        return Trace.of(file) in self.pinned

    def traces_of(self, holder: Source | CountedFile) -> list[Trace]:
        """Those of its content that a person took out. A source is read only if anything was taken out."""
        return (
            self._taken_out_by_content.get(decision_digest(holder.content_key), []) if self.taken_out else []
        )

    def rejects(self, source: Source) -> bool:
        """Whether its bytes alone show that a person took it out. Another day's file may have the same few rows."""
        return any(
            trace.path_digest == decision_digest(source.location)
            or trace not in self.remains
            or self.remains[trace].sketch.is_distinctive
            for trace in self.traces_of(source)
        )

    def rejects_start_of(self, source: Source) -> bool:
        """Whether it has grown from content that a person took out at this location."""
        path_digest = decision_digest(source.location)
        return any(
            trace.path_digest == path_digest
            and trace.size < source.size
            and decision_digest(source.key_of_first(trace.size)) == trace.content_digest
            for trace in self.taken_out
        )

    @cached_property
    def _taken_out_by_content(self) -> dict[str, list[Trace]]:
        traces = defaultdict(list)
        for trace in self.taken_out:
            traces[trace.content_digest].append(trace)
        return dict(traces)


def name_digest(file: CountedFile) -> str:
    return decision_digest(f"{file.partition}/{file.bare_name}")


def load_choices(connection: Connection, model_id: int) -> Choices:
    pinned = set()
    taken_out = set()
    erased = set()
    remains = {}
    untold = []
    for row in connection.execute(select(schema.decision).where(schema.decision.c.model_id == model_id)):
        trace = Trace(row.path_digest, row.content_digest, row.size)
        (pinned if row.is_wanted else taken_out).add(trace)
        if row.is_erased:
            erased.add(trace)
        elif row.is_erased is None and not row.is_wanted:
            untold.append(trace)
        if row.sketch is not None:
            remains[trace] = Remains(*from_bytes(row.sketch))
    if untold:  # format 0001 did not say. What was only forgotten is still in some version
        keys = connection.scalars(select(schema.file.c.sha256).where(schema.file.c.model_id == model_id))
        stored = set(map(decision_digest, keys))
        erased.update(trace for trace in untold if trace.content_digest not in stored)
    return Choices(frozenset(pinned), frozenset(taken_out), frozenset(erased), remains)


def record_forgotten(
    connection: Connection, model_id: int, files: Mapping[CountedFile, RowSketch], is_erased: bool
) -> None:
    """Each file comes with its sketch, or that of no rows."""
    rows = {
        Trace.of(file): {"sketch": to_bytes(Remains.of(file, sketch)) if sketch.rows else None}
        for file, sketch in files.items()
    }
    common = {"model_id": model_id, "is_wanted": False, "is_erased": is_erased}
    upsert(connection, schema.decision, [common | trace._asdict() | row for trace, row in rows.items()])


def record_put_back(connection: Connection, model_id: int, traces: Iterable[Trace]) -> None:
    decision = schema.decision.c
    for trace in traces:
        is_same = (decision.path_digest == trace.path_digest) & (
            decision.content_digest == trace.content_digest
        )
        connection.execute(
            delete(schema.decision).where(decision.model_id == model_id, ~decision.is_wanted, is_same)
        )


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
    is_rejection = (decision.model_id == model_id) & ~decision.is_wanted & decision.is_erased.is_not(True)
    if connection.scalar(select(decision.size).where(is_rejection).limit(1)) is None:
        return  # the usual case, which spares a statement for each file
    for trace in map(Trace.of, files):
        is_same = (decision.content_digest == trace.content_digest) | (
            decision.path_digest == trace.path_digest
        )
        connection.execute(delete(schema.decision).where(is_rejection, is_same))


def _store(connection: Connection, model_id: int, files: Iterable[CountedFile], is_wanted: bool) -> None:
    traces = set(map(Trace.of, files))
    rows = [
        {"model_id": model_id, "is_wanted": is_wanted, "is_erased": False, **trace._asdict()}
        for trace in traces
    ]
    upsert(connection, schema.decision, rows)


def decision_digest(text: str) -> str:
    return hashlib.sha256(f"decision:{text}".encode()).hexdigest()
