"""An open models database: its transactions, its locks and its format."""

import hashlib
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path

from sqlalchemy import Connection, Inspector, func, inspect, select
from sqlalchemy.exc import DBAPIError, OperationalError

from ...bayes_core.errors import TallyflowError
from ...bayes_core.messages import Setting
from ..sources.locations import shown
from . import schema
from .engines import database_url, postgresql_engine, sqlite_engine
from .views import create_views

FORMAT_TABLE = "tf_format"
FORMATS = ("0001", "0002")  # the migrations, oldest first. Listing them here spares importing Alembic

_LOCK_KEY_BYTES = 8  # PostgreSQL's advisory locks are named by a 64-bit integer
_OWNER_ONLY = 0o600
# A standby, or a role that may only select. NULL where the table does not exist.
_IS_READ_ONLY = """SELECT current_setting('transaction_read_only') = 'on'
OR NOT has_table_privilege(to_regclass('tf_version'), 'INSERT')"""


class DatabaseError(TallyflowError):
    """The database refused, or could not be reached."""


class DatabaseUnavailableError(DatabaseError):
    """A fault that may pass, such as a lost connection or a full disk."""


def now() -> datetime:
    return datetime.now(UTC).replace(tzinfo=None, microsecond=0)


class Database:
    """Nothing is created until something is written."""

    path: Path | None  # SQLite's file, or None for PostgreSQL
    name: str  # for messages, with no password

    def __init__(self, location: str | Path | None = None, base: Path = Path()) -> None:
        url = database_url(None if location is None else str(location), base)
        if url.drivername == "sqlite":
            self.path = Path(url.database or "")
            self.name = shown(self.path)
            self._engine = sqlite_engine(self.path)
        else:
            self.path = None
            self.name = url.set(drivername="postgresql", query={}).render_as_string(hide_password=True)
            self._engine = postgresql_engine(url)
        self._is_ready = False

    def __repr__(self) -> str:
        return f"Database({self.name!r})"

    @cached_property
    def is_read_only(self) -> bool:
        """Whether it exists, and this process may read it but not write to it."""
        if self.path is not None:
            # SQLite keeps its log beside the file.
            is_writable = os.access(self.path, os.W_OK) and os.access(self.path.parent, os.W_OK)
            return self.path.exists() and not is_writable
        with self._connection() as connection:
            return bool(connection.exec_driver_sql(_IS_READ_ONLY).scalar())

    def exists(self) -> bool:
        """Whether it has been created. One of an earlier format is upgraded; a foreign one is refused."""
        if not self._is_ready and (found := self._format()) is not None:
            if found != FORMATS[-1]:
                self._upgrade()
            self._is_ready = True
        return self._is_ready

    def require(self) -> None:
        if not self.exists():
            raise DatabaseError(
                f"There is no models database at {self.name}. Train a model first, or give ",
                Setting("db"),
                ".",
            )

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """One consistent view."""
        self.require()
        with self._connection() as connection:
            if self.path is None:
                connection.execution_options(isolation_level="REPEATABLE READ", postgresql_readonly=True)
            yield connection

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """One transaction: all of it is stored, or none."""
        if not self.exists():
            self._upgrade()
        with self._connection() as connection, self._transaction(connection):
            yield connection

    @contextmanager
    def lock(self, name: str) -> Iterator[None]:
        """Waits until no other process holds `name`. A lock dies with its process."""
        digest = hashlib.sha256(name.encode()).digest()[:_LOCK_KEY_BYTES]
        if self.path is None:
            with self._connection() as connection:
                connection.execute(select(func.pg_advisory_lock(int.from_bytes(digest, signed=True))))
                connection.commit()
                yield
        else:
            from filelock import FileLock

            folder = self.path.with_name(f".{self.path.name}-locks")
            folder.mkdir(parents=True, exist_ok=True)
            with FileLock(folder / digest.hex()):
                yield

    def scrub(self) -> None:
        """Rewrite the storage, so that deleted rows are gone from the disk too."""
        with self._connection() as connection:
            if self.path is None:
                connection.execution_options(isolation_level="AUTOCOMMIT")
                tables = [name for name in inspect(connection).get_table_names() if name.startswith("tf_")]
                connection.exec_driver_sql(f"VACUUM (FULL, ANALYZE) {', '.join(tables)}")
            else:
                with closing(connection.connection.cursor()) as cursor:
                    cursor.execute("VACUUM")
                    cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    @contextmanager
    def _connection(self) -> Iterator[Connection]:
        try:
            with self._engine.connect() as connection:
                yield connection
        except (DBAPIError, sqlite3.Error) as error:
            cause = error.orig if isinstance(error, DBAPIError) else error
            if getattr(cause, "sqlite_errorcode", None) == sqlite3.SQLITE_NOTADB:
                raise self._not_ours() from None
            reason = str(cause).strip().partition("\n")[0]
            if isinstance(error, OperationalError | sqlite3.OperationalError):
                raise DatabaseUnavailableError(f"{self.name}: {reason}") from None
            raise DatabaseError(f"{self.name}: {reason}") from None

    @contextmanager
    def _transaction(self, connection: Connection) -> Iterator[None]:
        connection.info["writes"] = True  # SQLite's engine then takes the write lock at once
        with connection.begin():
            yield

    def _format(self) -> str | None:
        """The last migration that it has had, or None if it has not been created."""
        if self.path is not None and not self.path.exists():
            return None
        if self.path is not None and self.path.is_dir():
            raise DatabaseError(f"{self.name} is a folder. Name a database file in it.")
        with self._connection() as connection:
            inspector = inspect(connection)
            if FORMAT_TABLE not in inspector.get_table_names():
                # A PostgreSQL database may hold a team's other tables. A file is ours alone.
                if self.path is not None and _holds_anything(self.path, inspector):
                    raise self._not_ours()
                return None
            found = connection.exec_driver_sql(f"SELECT version_num FROM {FORMAT_TABLE}").scalar()
        if found not in FORMATS:
            raise DatabaseError(
                f"{self.name} was written by a newer Tallyflow (format {found}). Upgrade to open it."
            )
        return found

    def _not_ours(self) -> DatabaseError:
        return DatabaseError(
            f"{self.name} is not a Tallyflow database, so it is left alone. Choose another ",
            Setting("db"),
            ".",
        )

    def _upgrade(self) -> None:
        with self.lock("format"):  # also since switching a file to WAL fails when several try at once
            if self.path is not None and not self.path.exists():
                self.path.touch(_OWNER_ONLY)
            found = self._format()  # another process may have upgraded it while we waited
            if found != FORMATS[-1]:
                self._bring_up_from(found)
        self._is_ready = True

    def _bring_up_from(self, found: str | None) -> None:
        with self._connection() as connection:
            if self.path is not None:
                with closing(connection.connection.cursor()) as cursor:
                    cursor.execute("PRAGMA journal_mode = WAL")
                    # With them on, altering a table deletes its children.
                    cursor.execute("PRAGMA foreign_keys = OFF")
            with self._transaction(connection):
                if found is None:
                    _create(connection)
                else:
                    _migrate(connection)


def _holds_anything(path: Path, inspector: Inspector) -> bool:
    is_one_byte = path.stat().st_size == 1  # which SQLite takes for an empty database
    return is_one_byte or bool(inspector.get_table_names() or inspector.get_view_names())


def _create(connection: Connection) -> None:
    """As the migrations would, without the time that importing Alembic takes."""
    schema.metadata.create_all(connection, checkfirst=False)
    connection.exec_driver_sql(
        f"CREATE TABLE {FORMAT_TABLE} "
        f"(version_num VARCHAR(32) NOT NULL, CONSTRAINT {FORMAT_TABLE}_pkc PRIMARY KEY (version_num))"
    )
    connection.exec_driver_sql(f"INSERT INTO {FORMAT_TABLE} VALUES ('{FORMATS[-1]}')")
    create_views(connection)


def _migrate(connection: Connection) -> None:
    from .migrations import migrate

    migrate(connection, FORMAT_TABLE)
