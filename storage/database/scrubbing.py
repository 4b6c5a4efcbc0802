"""Rewriting the storage, so that deleted rows are gone from the disk too.

No statement here queues for a lock, since writers would queue behind it. Each function returns what it has
waited for in vain, or None once the bytes are gone.
"""

import sqlite3
from functools import partial
from typing import Any

from sqlalchemy import Connection, LargeBinary, Text, text

from . import schema
from .engines import try_to_write
from .waiting import wait

PATIENCE_SECONDS = 20  # a query ends by then; a forgotten cursor may never

_STEPS_BETWEEN_SIGNALS = 10_000  # of SQLite's virtual machine
_TRANSACTION_IDS = 2**32  # they wrap around
# They hold no cell or path, and queries filter on them.
_TABLES_OF_NAMES = (schema.model, schema.alias, schema.column)

_OWNERS_NEEDED = """SELECT DISTINCT pg_get_userbyid(c.relowner) FROM pg_class c, pg_database d
WHERE c.oid = ANY(CAST(:tables AS regclass[])) AND d.datname = current_database()
AND NOT pg_has_role(c.relowner, 'USAGE') AND NOT pg_has_role(d.datdba, 'USAGE')"""
_SESSION = "'the transaction of PostgreSQL process ' || pid || ' (role ' || usename || ') to end'"
# A rewrite copies the deleted rows that these may still see. A writer counts in whichever database it is.
_OLDER_TRANSACTIONS = f"""WITH horizon AS (SELECT age(CAST(CAST(:id AS text) AS xid)) AS age)
SELECT {_SESSION} FROM pg_stat_activity, horizon
WHERE pid <> pg_backend_pid() AND usename IS NOT NULL AND (age(backend_xid) >= horizon.age
    OR age(backend_xmin) >= horizon.age AND COALESCE(datname = current_database(), true))
UNION ALL SELECT 'the replication slot ' || slot_name || ' to catch up' FROM pg_replication_slots, horizon
WHERE age(xmin) >= horizon.age
UNION ALL SELECT 'the prepared transaction ' || gid || ' to end' FROM pg_prepared_xacts, horizon
WHERE age(transaction) >= horizon.age"""
_USERS_OF_TABLE = f"""SELECT {_SESSION} FROM pg_locks JOIN pg_stat_activity USING (pid)
WHERE relation = CAST(:table AS regclass) AND database = datid AND datname = current_database()"""


def scrub_sqlite(connection: Connection) -> str | None:
    driver: Any = connection.connection.driver_connection

    def empty_the_log() -> str | None:
        is_busy, _, _ = driver.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
        return "another program to end its query or transaction on the database" if is_busy else None

    # Python hears Ctrl-C only while it runs. SQLite turns the exception into an error of its own.
    driver.set_progress_handler(lambda: None, _STEPS_BETWEEN_SIGNALS)
    try:
        if obstacle := wait(partial(try_to_write, driver, "VACUUM"), PATIENCE_SECONDS):
            return obstacle
        driver.execute("PRAGMA busy_timeout = 0")
        return wait(empty_the_log, PATIENCE_SECONDS)
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode == sqlite3.SQLITE_INTERRUPT:
            raise KeyboardInterrupt from None
        raise


def scrub_postgresql(connection: Connection) -> str | None:
    connection.execution_options(isolation_level="AUTOCOMMIT")
    remaining = list(schema.metadata.tables)
    after_deletion = {"id": connection.execute(text("SELECT txid_current()")).scalar_one() % _TRANSACTION_IDS}

    def attempt() -> str | None:
        if older := connection.scalar(text(_OLDER_TRANSACTIONS), after_deletion):
            return older
        remaining[:] = [table for table in remaining if not _rewrite(connection, table)]
        if not remaining:
            return None
        user = connection.scalar(text(_USERS_OF_TABLE), {"table": remaining[0]})
        return user or "other sessions to leave the tables"

    return wait(attempt, PATIENCE_SECONDS)


def owners_needed(connection: Connection) -> list[str]:
    """The roles that own the PostgreSQL tables which this one may not rewrite."""
    return list(connection.scalars(text(_OWNERS_NEEDED), {"tables": list(schema.metadata.tables)}))


def keep_values_out_of_statistics(connection: Connection) -> None:
    """PostgreSQL's planner would keep samples of users' words and paths, where no rewrite reaches them."""
    for table in schema.metadata.tables.values():
        names = [column.name for column in table.c if isinstance(column.type, Text | LargeBinary)]
        if names and table not in _TABLES_OF_NAMES:
            changes = ", ".join(f'ALTER "{name}" SET STATISTICS 0' for name in names)
            connection.exec_driver_sql(f"ALTER TABLE {table.name} {changes}")


def _rewrite(connection: Connection, table: str) -> bool:
    """Whether it was rewritten. VACUUM only warns of a table that it skips, so the table's file must tell."""
    file_of_table = text(f"SELECT pg_relation_filenode('{table}')")
    before = connection.scalar(file_of_table)
    connection.exec_driver_sql(f"VACUUM (FULL, ANALYZE, SKIP_LOCKED) {table}")
    return connection.scalar(file_of_table) != before
