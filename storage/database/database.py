"""An open models database: its transactions, its locks and its format."""

import logging
import shutil
import sqlite3
import weakref
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from tempfile import mkdtemp

from sqlalchemy import Connection, Inspector, bindparam, delete, inspect, select, text
from sqlalchemy.exc import DBAPIError, OperationalError

from ...bayes_core.errors import TallyflowError
from ...bayes_core.messages import Setting, quoted
from ..sources.locations import shown
from . import schema
from .engines import database_url, postgresql_engine, sqlite_engine
from .locks import AdvisoryLocks, file_lock
from .read_only import copy_with_log, has_log_without_index, is_unwritable, log_of, stamp
from .scrubbing import keep_values_out_of_statistics, owners_needed, scrub_postgresql, scrub_sqlite
from .views import VIEWS, create_views

FORMAT_TABLE = "tf_format"
FORMATS = ("0001", "0002")  # the migrations, oldest first. Listing them here spares importing Alembic

_OWNER_ONLY = 0o600
# A standby, or a role that may only select. NULL where the table does not exist.
_IS_READ_ONLY = """SELECT current_setting('transaction_read_only') = 'on'
OR NOT has_table_privilege(to_regclass('tf_version'), 'INSERT')"""
_MAY_UPGRADE = """SELECT current_setting('transaction_read_only') = 'off' AND pg_has_role(relowner, 'USAGE')
FROM pg_class WHERE oid = to_regclass('tf_version')"""
_TAKEN_NAMES = """SELECT relname FROM pg_class JOIN pg_namespace n ON n.oid = relnamespace
WHERE nspname = current_schema() AND relname = ANY(:names) ORDER BY relname"""
_UNTRANSLATABLE_CHARACTER = "22P05"  # PostgreSQL's code for the error
_NOT_YET_ERASED = "The rows are deleted, but their bytes are still on the disk"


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
            self._engine = sqlite_engine(self.path, self.is_read_only)
        else:
            self.path = None
            self.name = url.set(drivername="postgresql", query={}).render_as_string(hide_password=True)
            self._engine = postgresql_engine(url)
        self._is_ready = False
        self._advisory_locks = AdvisoryLocks()

    def __repr__(self) -> str:
        return f"Database({self.name!r})"

    @cached_property
    def is_read_only(self) -> bool:
        """Whether it exists, and this process may read it but not write to it."""
        if self.path is not None:
            return is_unwritable(self.path)
        with self._connection() as connection:
            return bool(connection.exec_driver_sql(_IS_READ_ONLY).scalar())

    def exists(self) -> bool:
        """Whether it has been created. One of an earlier format is upgraded; a foreign one is refused."""
        if self._is_ready:
            return True
        if self._is_read_only_file and self._needs_a_copy():
            self._read_from_a_copy()
        found = self._format()
        if found is None:
            return False
        if found != FORMATS[-1]:
            self._upgrade()
        self._is_ready = True
        self._follow_folder()
        return True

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
        with self._watching_for_writers(), self._connection() as connection:
            if self.path is None:
                connection.execution_options(isolation_level="REPEATABLE READ", postgresql_readonly=True)
            yield connection

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """One transaction: all of it is stored, or none."""
        if self._is_read_only_file:
            raise DatabaseError(
                f"{self.name} is read-only here: this needs the right to write to the file and its folder."
            )
        if not self.exists():
            self._upgrade()
            self._follow_folder()
        with self._connection() as connection, self._transaction(connection):
            yield connection

    @contextmanager
    def lock(self, name: str) -> Iterator[None]:
        """Waits until no other process holds `name`. A lock dies with its process."""
        if self.path is None:
            with self._connection() as connection, self._advisory_locks.holding(connection, name):
                yield
        elif self.is_read_only:
            yield  # it can change nothing, so it need not take turns
        else:
            with file_lock(self.path, name):
                yield

    def scrub(self) -> None:
        """Finish all deletions so far, by rewriting the storage. Hold no lock: it may wait for readers."""
        token = schema.deletion.c.token
        with self.reading() as connection:
            unfinished = list(connection.scalars(select(token)))
        if not unfinished:
            return
        self._require_right_to_scrub()
        scrub = scrub_postgresql if self.path is None else scrub_sqlite
        try:
            with self._connection() as connection:
                obstacle = scrub(connection)
        except DatabaseError as error:
            raise type(error)(f"{_NOT_YET_ERASED}. Run this again to finish. ", error.message) from None
        except KeyboardInterrupt:
            logging.getLogger("tallyflow").warning("%s. Run this again to finish.", _NOT_YET_ERASED)
            raise
        if obstacle is not None:
            raise DatabaseUnavailableError(
                f"{_NOT_YET_ERASED}: that has to wait for {obstacle}. Run this again to finish."
            )
        with self.writing() as connection:
            finished = delete(schema.deletion).where(token == bindparam("finished"))
            connection.execute(finished, [{"finished": one} for one in unfinished])

    def _require_right_to_scrub(self) -> None:
        if self.path is not None:
            return
        with self.reading() as connection:
            owners = owners_needed(connection)
        if owners:
            raise DatabaseError(
                f"{_NOT_YET_ERASED}: only the tables' owner may rewrite them. "
                f"Run this again as the role {quoted(owners)} to finish."
            )

    @property
    def _is_read_only_file(self) -> bool:
        return self.path is not None and self.is_read_only

    def _needs_a_copy(self) -> bool:
        assert self.path is not None
        return has_log_without_index(self.path) or self._format() in FORMATS[:-1]

    def _read_from_a_copy(self) -> None:
        """A private one, which can be upgraded. It is deleted with this object."""
        assert self.path is not None
        folder = mkdtemp(prefix="tallyflow-")
        weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        before = stamp(self.path)
        copy = copy_with_log(self.path, Path(folder))
        self._require_unchanged(before)
        Database(copy).exists()
        self._engine = sqlite_engine(copy)

    @contextmanager
    def _watching_for_writers(self) -> Iterator[None]:
        """A read-only file with no log is read without locks, so its owner's writes could tear what we see."""
        if self.path is None or not self.is_read_only or log_of(self.path).exists():
            yield
            return
        before = stamp(self.path)
        try:
            yield
        finally:
            self._require_unchanged(before)

    def _require_unchanged(self, before: tuple[int, int]) -> None:
        if self.path is not None and stamp(self.path) != before:
            raise DatabaseUnavailableError(f"{self.name} changed while it was being read. Run this again.")

    @contextmanager
    def _connection(self) -> Iterator[Connection]:
        try:
            with self._engine.connect() as connection:
                yield connection
        except (DBAPIError, sqlite3.Error) as error:
            cause = error.orig if isinstance(error, DBAPIError) else error
            if getattr(cause, "sqlite_errorcode", None) == sqlite3.SQLITE_NOTADB:
                raise self._not_ours() from None
            if getattr(cause, "sqlstate", None) == _UNTRANSLATABLE_CHARACTER:
                raise DatabaseError(
                    f"The encoding of {self.name} cannot hold some of this text. "
                    "Use a database that was created with ENCODING 'UTF8'."
                ) from None
            reason = str(cause).strip().partition("\n")[0]
            if isinstance(error, OperationalError | sqlite3.OperationalError):
                raise DatabaseUnavailableError(f"{self.name}: {reason}") from None
            raise DatabaseError(f"{self.name}: {reason}") from None

    @contextmanager
    def _transaction(self, connection: Connection) -> Iterator[None]:
        connection.info["writes"] = True  # SQLite's engine then takes the write lock at once
        with connection.begin():
            yield
            if lost := self._advisory_locks.lost():
                raise DatabaseUnavailableError(
                    f"{self.name}: the connection that held the lock on {quoted(lost)} was cut, so this change "
                    "was not stored. Run it again. A pooler's idle_transaction_timeout must be longer than a run."
                )

    def _follow_folder(self) -> None:
        from .folders import follow_folder  # which imports this module

        if self.path is not None:
            follow_folder(self, self.path)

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
                if self.path is None:
                    self._check_server(connection, found)
                if found is None:
                    _create(connection)
                else:
                    _migrate(connection)
                if self.path is None:
                    keep_values_out_of_statistics(connection)

    def _check_server(self, connection: Connection, found: str | None) -> None:
        """That PostgreSQL will let us create the tables, or upgrade those of the format `found`."""
        if found is None:
            names = [*schema.metadata.tables, *(view.name for view in VIEWS)]
            if taken := connection.scalars(text(_TAKEN_NAMES), {"names": names}).all():
                raise DatabaseError(
                    f"{self.name} already has {quoted(taken)}, and Tallyflow needs that name. Give it a schema of "
                    "its own: run CREATE SCHEMA tf, and end the URL with ?options=-csearch_path=tf"
                )
        elif not connection.scalar(text(_MAY_UPGRADE)):
            raise DatabaseError(
                f"{self.name} is in format {found}, and this connection may not upgrade it. "
                "Run `tallyflow models` once on the primary server, as the role that owns the tables."
            )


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
