"""Running the same work here, or on the workers of a Dask cluster."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import Any, TypeVar

from ...bayes_core.errors import TallyflowError
from ...bayes_core.kernels.threads import windowed_map
from ...bayes_core.messages import Setting
from ...storage.formats.reader import TableReader

A = TypeVar("A")
B = TypeVar("B")

PART_ROWS = 8_000_000  # of a table, in one task
_TASKS_FOR_A_THREAD = 2  # in flight, so that no worker waits for its next
_SECONDS_TO_CONNECT = 10
_SECONDS_FOR_A_WORKER = 60  # a cluster may be starting its first


def map_on(scheduler: str | None, work: Callable[[A], B], items: Iterable[A]) -> Iterator[B]:
    """Results in order. Dask runs an item again elsewhere if its worker dies."""
    if scheduler is None:
        return map(work, items)
    client = _client(scheduler)
    in_flight = _TASKS_FOR_A_THREAD * sum(client.nthreads().values())
    return _reporting_losses(windowed_map(client.get_executor(pure=False), work, items, in_flight))


def parts_of(table: TableReader) -> list[TableReader]:
    """On a cluster, a large table is shared out, if its format can be read in parts."""
    return [table] if table.options.scheduler is None else table.split(PART_ROWS)


@cache
def _client(scheduler: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise TallyflowError(
            Setting("scheduler"), " needs Dask: install Tallyflow with the `cluster` extra."
        ) from None
    try:
        client = Client(scheduler, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
        client.wait_for_workers(1, timeout=_SECONDS_FOR_A_WORKER)
    except (OSError, ValueError) as error:
        raise TallyflowError(f"No Dask scheduler with a worker answers at {scheduler}: {error}") from None
    return client


def _reporting_losses(results: Iterator[B]) -> Iterator[B]:
    from concurrent.futures import CancelledError

    from distributed import KilledWorker

    try:
        yield from results
    except (KilledWorker, CancelledError):
        _client.cache_clear()
        raise TallyflowError(
            "The Dask cluster lost this work for good. See its logs, and run the command again."
        ) from None
