"""Engines for SQLite and PostgreSQL, set up so that concurrent writers queue and none fails."""

import os
import re
import sqlite3
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Engine, NullPool, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError

from ...bayes_core.errors import TallyflowError
from ..sources.locations import path_of

_WAIT_SECONDS = 3600  # for another writer, which may be storing millions of counts
_SECONDS_TO_CONNECT = 10
# Also a mistyped URL, which must not become the name of a file with a password in it.
_LOOKS_LIKE_A_URL = re.compile(r"[\w+]{2,}:/|.*password=")


def database_url(location: str | None, base: Path = Path()) -> URL:
    """A path is relative to `base`, unless it comes from TALLYFLOW_DB."""
    if location is None and os.environ.get("TALLYFLOW_DB"):
        location = os.environ["TALLYFLOW_DB"]
        base = Path()
    location = location or "tallyflow.db"
    if not _LOOKS_LIKE_A_URL.match(location):
        return _sqlite_url(path_of(location, base))
    url = _parsed(location)
    if url.get_backend_name() == "sqlite" and url.database:
        return _sqlite_url(base / url.database)
    if url.get_backend_name() not in ("postgres", "postgresql"):
        raise TallyflowError("The database must be a SQLite file or a postgresql:// URL.")
    return url.set(drivername="postgresql+psycopg")


def sqlite_engine(path: Path) -> Engine:
    def connect() -> sqlite3.Connection:
        # mode=rw never creates the file. With no isolation level, the BEGIN below is the only one.
        connection = sqlite3.connect(
            f"{path.as_uri()}?mode=rw",
            timeout=_WAIT_SECONDS,
            isolation_level=None,
            check_same_thread=False,
            uri=True,
        )
        connection.execute("PRAGMA foreign_keys = ON")
        connection.execute("PRAGMA secure_delete = ON")
        return connection

    engine = create_engine("sqlite://", creator=connect, poolclass=NullPool, hide_parameters=True)

    @event.listens_for(engine, "begin")
    def begin(connection: Connection) -> None:
        # A plain BEGIN that reads and then writes fails at once, however long it is willing to wait.
        connection.exec_driver_sql("BEGIN IMMEDIATE" if connection.info.get("writes") else "BEGIN")

    return engine


def postgresql_engine(url: URL) -> Engine:
    timeout: dict[str, Any] = (
        {} if "connect_timeout" in url.query else {"connect_timeout": _SECONDS_TO_CONNECT}
    )
    try:
        return create_engine(url, poolclass=NullPool, hide_parameters=True, connect_args=timeout)
    except ImportError:
        raise TallyflowError(
            "PostgreSQL needs its driver: install Tallyflow with the `postgres` extra."
        ) from None


def _sqlite_url(path: Path) -> URL:
    return URL.create("sqlite", database=str(path.resolve()))


def _parsed(location: str) -> URL:
    unreadable = TallyflowError(
        "The database URL cannot be read. Write postgresql://USER:PASSWORD@HOST/NAME, "
        "with %40 for each @ in the password."
    )
    try:
        url = make_url(location)
    except (ArgumentError, ValueError):
        raise unreadable from None
    # With an unescaped @ in it, part of the password would be taken for the host and shown in errors.
    if url.drivername != "sqlite" and "@" in f"{url.host}{url.database}":
        raise unreadable
    return url
