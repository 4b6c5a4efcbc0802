"""The inputs of a command, with the identities that are known before any is read here."""

from collections.abc import Sequence
from operator import attrgetter
from pathlib import Path

from ...bayes_core.errors import TallyflowError
from ...bayes_core.messages import Message
from ...storage.database.database import Database
from ...storage.database.hashes import recall_hashes
from ...storage.database.runs import scored_paths
from ...storage.database.versions import counted_paths
from ...storage.sources.finding import Listing, search, under_stored_links
from ...storage.sources.source import Source
from .cluster import map_on
from .own_outputs import InputUse, without_outputs


def find_inputs(
    database: Database,
    patterns: Sequence[str],
    scheduler: str | None,
    is_for_training: bool,
    starts_afresh: bool = False,
) -> Listing:
    """`is_for_training` if the rows are counted, and `starts_afresh` if they are added to no earlier ones."""
    use = InputUse.SCORING
    if is_for_training:
        use = InputUse.COUNTING if starts_afresh else InputUse.ADDING
    found = _as_stored(database, search(patterns))
    recall_hashes(database, found.sources)
    inputs = without_outputs(database, found, patterns, Path(), use)
    if not inputs.sources:
        raise TallyflowError(
            "Tallyflow's own outputs are not data, and there is no other file. Name the files that were scored.",
            *(Message(" ", note) for note in inputs.notes),
        )
    hash_on(scheduler, inputs.sources)
    return inputs


def find_job_inputs(
    database: Database, patterns: Sequence[str], folder: Path, is_for_training: bool = True
) -> Listing:
    """Those of a pipeline's job, which may have none yet."""
    found = _as_stored(database, search(patterns, folder, may_be_none=True))
    recall_hashes(database, found.sources)
    use = InputUse.ADDING if is_for_training else InputUse.WATCHING
    return without_outputs(database, found, patterns, folder, use)


def hash_on(scheduler: str | None, sources: Sequence[Source]) -> None:
    """On this machine a source is identified while it is read. On a cluster that is a task of its own."""
    if scheduler is None:
        return
    unknown = [source for source in sources if source.known_identity is None]
    for source, identity in zip(unknown, map_on(scheduler, attrgetter("identity"), unknown), strict=True):
        source.learn(identity)


def _as_stored(database: Database, found: Listing) -> Listing:
    """A database of format 0001 may know a file by a link's name."""

    def stored_locations() -> set[str]:
        if not database.exists():
            return set()
        with database.reading() as connection:
            return counted_paths(connection) | scored_paths(connection)

    return Listing(under_stored_links(found.sources, stored_locations), found.notes)
