"""Locks by name, which die with their process: a file's for SQLite, and an advisory one for PostgreSQL."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import Connection

from .waiting import wait

_KEY_BYTES = 8  # PostgreSQL's advisory locks are named by a 64-bit integer
# For this transaction alone. Not every release of PostgreSQL has both settings.
_LIFT_TIMEOUTS = """SELECT set_config(name, '0', true) FROM pg_settings
WHERE name IN ('idle_in_transaction_session_timeout', 'transaction_timeout')"""


@contextmanager
def file_lock(database: Path, name: str) -> Iterator[None]:
    from filelock import FileLock, Timeout

    folder = database.with_name(f".{database.name}-locks")
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / _key(name).hex())

    def attempt() -> str | None:
        try:
            lock.acquire(blocking=False)
        except Timeout:
            return _holder_of(name)
        return None

    try:
        wait(attempt)
        yield
    finally:
        lock.release()


class AdvisoryLocks:
    """Those that this process holds.

    Each belongs to a transaction that stays open, and not to a session: a pooler lends a session to others
    between transactions, and a server may end one that is idle. The transaction has no snapshot, so it does
    not hold back vacuuming.
    """

    def __init__(self) -> None:
        self._names: dict[Any, str] = {}  # by the driver's connection

    @contextmanager
    def holding(self, connection: Connection, name: str) -> Iterator[None]:
        """The connection serves nothing else, and is closed afterwards."""
        connection.execution_options(isolation_level="READ COMMITTED")
        # Not a parameter: a statement that has any keeps its snapshot until the next one.
        take = f"SELECT pg_try_advisory_xact_lock({int.from_bytes(_key(name), signed=True)})"

        def attempt() -> str | None:
            if connection.exec_driver_sql(take).scalar():
                return None
            connection.rollback()  # or those who wait could fill a pool, and starve the holder
            return _holder_of(name)

        wait(attempt)
        connection.exec_driver_sql(_LIFT_TIMEOUTS)
        driver = connection.connection.driver_connection
        self._names[driver] = name
        try:
            yield
        finally:
            del self._names[driver]
            if not _is_alive(driver):
                connection.invalidate()  # there is nothing to roll back

    def lost(self) -> list[str]:
        """The names of those whose connections have been cut."""
        cut = [driver for driver in list(self._names) if not _is_alive(driver)]
        # Another thread may have released one meanwhile.
        return [name for driver, name in list(self._names.items()) if driver in cut]


def _is_alive(driver: Any) -> bool:
    try:
        driver.execute("SELECT 1")
    except driver.Error:
        return False
    return True


def _key(name: str) -> bytes:
    return hashlib.sha256(name.encode()).digest()[:_KEY_BYTES]


def _holder_of(name: str) -> str:
    return f"another process to finish with {name}"
