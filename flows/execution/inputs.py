"""The input files of a command, with the hashes that are known before any is read here."""

from collections.abc import Sequence
from operator import attrgetter

from ...storage.database.database import Database
from ...storage.database.hashes import recall_hashes
from ...storage.sources.source import Source, find_sources
from .cluster import map_on


def find_inputs(database: Database, patterns: Sequence[str], scheduler: str | None) -> list[Source]:
    sources = find_sources(patterns)
    recall_hashes(database, sources)
    hash_on(scheduler, sources)
    return sources


def hash_on(scheduler: str | None, sources: Sequence[Source]) -> None:
    """Here, a file is hashed while it is read. On a cluster that is a task of its own."""
    unknown = [source for source in sources if scheduler is not None and source.known_sha256 is None]
    for source, sha256 in zip(unknown, map_on(scheduler, attrgetter("sha256"), unknown), strict=True):
        source.known_sha256 = sha256
