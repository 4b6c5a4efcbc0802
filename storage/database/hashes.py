"""Remembered content hashes, so that an unchanged file is not read again."""

from collections.abc import Iterable, Sequence

from sqlalchemy import Connection, select

from ..sources.source import Source
from . import schema
from .database import Database
from .saving import upsert

_AT_ONCE = 5000


def recall_hashes(database: Database, sources: Sequence[Source]) -> None:
    if not database.exists():
        return
    by_path = {str(source.path): source for source in sources}
    paths = list(by_path)
    with database.reading() as connection:
        for start in range(0, len(paths), _AT_ONCE):
            query = select(schema.seen).where(schema.seen.c.path.in_(paths[start : start + _AT_ONCE]))
            for path, stamp, sha256 in connection.execute(query):
                if by_path[path].stamp == stamp:
                    by_path[path].known_sha256, by_path[path].is_remembered = sha256, True


def remember_hashes(connection: Connection, sources: Iterable[Source]) -> None:
    new = [source for source in sources if source.known_sha256 is not None and not source.is_remembered]
    upsert(
        connection, schema.seen, [{"path": str(s.path), "stamp": s.stamp, "sha256": s.sha256} for s in new]
    )
