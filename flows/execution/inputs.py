"""The inputs of a command, with the identities that are known before any is read here."""

from collections.abc import Sequence
from operator import attrgetter

from ...storage.database.database import Database
from ...storage.database.hashes import recall_hashes
from ...storage.sources.finding import find_sources
from ...storage.sources.source import Source
from .cluster import map_on


def find_inputs(database: Database, patterns: Sequence[str], scheduler: str | None) -> list[Source]:
    sources = find_sources(patterns)
    recall_hashes(database, sources)
    hash_on(scheduler, sources)
    return sources


def hash_on(scheduler: str | None, sources: Sequence[Source]) -> None:
    """On this machine a source is identified while it is read. On a cluster that is a task of its own."""
    if scheduler is None:
        return
    unknown = [source for source in sources if source.known_identity is None]
    for source, identity in zip(unknown, map_on(scheduler, attrgetter("identity"), unknown), strict=True):
        source.learn(identity)
