"""Running the same work here, or on the workers of a Dask cluster."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import Any, TypeVar

from ...bayes_core.errors import TallyflowError
from ...bayes_core.kernels.threads import windowed_map
from ...storage.formats.reader import TableReader

A = TypeVar("A")
B = TypeVar("B")

PART_ROWS = 8_000_000


def map_on(scheduler: str | None, work: Callable[[A], B], items: Iterable[A]) -> Iterator[B]:
    """Results in order. Dask runs an item again elsewhere if its worker dies."""
    if scheduler is None:
        return map(work, items)
    client = _client(scheduler)
    return _reporting_losses(
        windowed_map(client.get_executor(pure=False), work, items, 2 * sum(client.nthreads().values()))
    )


def parts_of(table: TableReader) -> list[TableReader]:
    """On a cluster, a large Parquet file is shared out by row groups."""
    return [table] if table.options.scheduler is None else table.split(PART_ROWS)


@cache
def _client(scheduler: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise TallyflowError("--scheduler needs Dask: install Tallyflow with the `cluster` extra.") from None
    try:
        client = Client(scheduler, timeout=10, set_as_default=False)
        client.wait_for_workers(1, timeout=60)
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
