"""Remembered content keys, so that an unchanged source is not read again."""

from collections.abc import Iterable, Sequence

from sqlalchemy import Connection, select

from ..sources.source import Identity, Source
from . import schema
from .database import Database
from .saving import upsert

_LOCATIONS_IN_A_QUERY = 5000  # well below either engine's limit on parameters


def recall_hashes(database: Database, sources: Sequence[Source]) -> None:
    """Each source that has the stamp under which it was remembered learns its identity."""
    if not database.exists():
        return
    by_location = {source.location: source for source in sources}
    locations = list(by_location)
    with database.reading() as connection:
        for start in range(0, len(locations), _LOCATIONS_IN_A_QUERY):
            some = locations[start : start + _LOCATIONS_IN_A_QUERY]
            for location, stamp, key in connection.execute(
                select(schema.seen).where(schema.seen.c.path.in_(some))
            ):
                source = by_location[location]
                if source.stamp == stamp:
                    source.learn(Identity(location, key))
                    source.is_remembered = True


def remember_hashes(connection: Connection, sources: Iterable[Source]) -> None:
    """Stores the identities that are known and new. Reads no source."""
    rows = [
        {"path": source.location, "stamp": source.stamp, "sha256": source.content_key}
        for source in sources
        if source.known_identity is not None and not source.is_remembered
    ]
    upsert(connection, schema.seen, rows)
