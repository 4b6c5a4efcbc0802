"""Running a person's own SQL, which can only read."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from typing import Any

from ...bayes_core.errors import TallyflowError
from .database import Database
from .views import VIEWS

_READS = (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE)
_READING_PRAGMAS = ("table_info", "table_xinfo", "table_list", "index_list", "integrity_check", "quick_check")
# In the errors of SQLite and of PostgreSQL.
_SIGNS_OF_A_REFUSED_WRITE = ("authoriz", "read-only", "readonly", "because it is a view", "may not be")
_READ_ONLY = "`sql` only reads. Models change through train, update, forget, promote and prune."


@contextmanager
def query(database: Database, sql: str) -> Iterator[tuple[list[str], Iterator[Sequence[Any]]]]:
    """The names of the result's columns, and its rows."""
    with database.reading() as connection:
        connection.begin()  # never committed, so that no setting outlasts it in a pooled session
        driver: Any = connection.connection.driver_connection
        with closing(driver.cursor()) as cursor:
            try:
                if database.path is None:
                    with driver.pipeline():  # it takes single statements, so no write can follow a COMMIT
                        cursor.execute(sql)
                else:
                    driver.execute("PRAGMA query_only = ON")
                    driver.set_authorizer(_authorize)
                    cursor.execute(sql)
                if cursor.description is None:
                    raise TallyflowError(f"The query returns no rows. {_READ_ONLY}")
                yield [column[0] for column in cursor.description], iter(cursor)
            except connection.dialect.loaded_dbapi.Error as error:
                raise TallyflowError(_explained(str(error).partition("\n")[0])) from None
            finally:
                if database.path is not None:
                    driver.set_authorizer(None)


def _authorize(action: int, subject: str | None, *_: str | None) -> int:
    is_reading = action in _READS or (action == sqlite3.SQLITE_PRAGMA and subject in _READING_PRAGMAS)
    # Setting up json_each and its kind is reported as a change to the schema. query_only bars real ones.
    is_table_function = action == sqlite3.SQLITE_UPDATE and subject == "sqlite_master"
    return sqlite3.SQLITE_OK if is_reading or is_table_function else sqlite3.SQLITE_DENY


def _explained(reason: str) -> str:
    if any(sign in reason for sign in _SIGNS_OF_A_REFUSED_WRITE):
        return _READ_ONLY
    if reason.startswith(("no such table", "relation")):
        return f"The query failed: {reason}. The views are {', '.join(view.name for view in VIEWS)}."
    return f"The query failed: {reason}"
