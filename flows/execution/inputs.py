"""The inputs of a command, with the identities that are known before any is read here."""

from collections.abc import Sequence
from operator import attrgetter
from pathlib import Path

from ...storage.database.database import Database
from ...storage.database.hashes import recall_hashes
from ...storage.database.runs import without_outputs
from ...storage.sources.finding import Listing, search
from ...storage.sources.source import Source
from .cluster import map_on


def find_inputs(
    database: Database, patterns: Sequence[str], scheduler: str | None, is_for_training: bool
) -> Listing:
    found = search(patterns)
    recall_hashes(database, found.sources)
    hash_on(scheduler, found.sources)
    return found


def find_job_inputs(database: Database, patterns: Sequence[str], folder: Path) -> Listing:
    """Those of a pipeline's job, which may have none yet. Nothing is read."""
    found = search(patterns, folder, may_be_none=True)
    sources = without_outputs(database, found.sources)
    recall_hashes(database, sources)
    return Listing(sources, found.notes)


def hash_on(scheduler: str | None, sources: Sequence[Source]) -> None:
    """On this machine a source is identified while it is read. On a cluster that is a task of its own."""
    if scheduler is None:
        return
    unknown = [source for source in sources if source.known_identity is None]
    for source, identity in zip(unknown, map_on(scheduler, attrgetter("identity"), unknown), strict=True):
        source.learn(identity)
