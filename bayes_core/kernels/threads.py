"""Running whole-array work on all cores. Arrow and NumPy release the GIL, so threads suffice."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from itertools import chain, islice
from typing import TypeVar

import pyarrow as pa

A = TypeVar("A")
B = TypeVar("B")

_MOST_THREADS = 16  # each holds a block in memory, and past this the reader cannot feed them


def ordered_map(work: Callable[[A], B], items: Iterable[A]) -> Iterator[B]:
    """Like `map`, on all cores, and never more than a few items ahead of the consumer."""
    items = iter(items)
    first = list(islice(items, 2))
    if len(first) < 2:
        yield from map(work, first)
        return
    threads = min(pa.cpu_count(), _MOST_THREADS)
    pool = ThreadPoolExecutor(threads, "tallyflow")
    items = chain(iter(first), items)
    del first  # or its blocks would stay in memory to the end
    try:
        yield from windowed_map(pool, work, items, threads)
    finally:
        pool.shutdown()


def windowed_map(executor: Executor, work: Callable[[A], B], items: Iterable[A], ahead: int) -> Iterator[B]:
    running: deque[Future[B]] = deque()
    try:
        for item in items:
            running.append(executor.submit(work, item))
            if len(running) > ahead:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        for future in running:
            future.cancel()
