"""Engines for SQLite and PostgreSQL, set up so that concurrent writers queue and none fails."""

import os
import re
import sqlite3
from functools import partial
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Engine, NullPool, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError

from ...bayes_core.errors import TallyflowError
from ..sources.locations import path_of
from .read_only import log_of
from .waiting import wait

_WAIT_SECONDS = 3600  # while another connection recovers the log or folds it into the file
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


def sqlite_engine(path: Path, is_read_only: bool = False) -> Engine:
    def connect() -> sqlite3.Connection:
        if not is_read_only:
            access = "mode=rw"  # which never creates the file
        elif log_of(path).exists():
            access = "mode=ro"
        else:
            access = "immutable=1"  # or SQLite would have to create a log
        # With no isolation level, the BEGIN below is the only one.
        connection = sqlite3.connect(
            f"{path.as_uri()}?{access}",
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
        if connection.info.get("writes"):
            # A plain BEGIN that reads and then writes fails at once, however long it is willing to wait.
            driver: Any = connection.connection.driver_connection
            wait(partial(try_to_write, driver, "BEGIN IMMEDIATE"))
        else:
            connection.exec_driver_sql("BEGIN")

    return engine


def try_to_write(driver: sqlite3.Connection, statement: str) -> str | None:
    """An attempt for `wait`. SQLite's own waiting is silent, and deaf to Ctrl-C."""
    driver.execute("PRAGMA busy_timeout = 0")
    try:
        driver.execute(statement)
    except sqlite3.OperationalError as error:
        if not error.sqlite_errorname.startswith("SQLITE_BUSY"):
            raise
        return "another program to finish writing to the database"
    finally:
        driver.execute(f"PRAGMA busy_timeout = {_WAIT_SECONDS * 1000}")
    return None


def postgresql_engine(url: URL) -> Engine:
    arguments: dict[str, Any] = {
        "client_encoding": "utf8",  # whatever the database's is. Under SQL_ASCII, text would come as bytes
        "prepare_threshold": None,  # behind a pooler, clients' prepared statements clash
    }
    if "connect_timeout" not in url.query:
        arguments["connect_timeout"] = _SECONDS_TO_CONNECT
    try:
        return create_engine(url, poolclass=NullPool, hide_parameters=True, connect_args=arguments)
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
