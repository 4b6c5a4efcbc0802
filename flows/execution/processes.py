"""Running many small jobs in processes. They are mostly Python calls, which threads cannot run side by side."""

import os
import signal
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

import pyarrow as pa

from ...bayes_core.kernels.threads import windowed_map
from .own_process import tune_own_process

A = TypeVar("A")
B = TypeVar("B")

_MOST_PROCESSES = 8
_ITEMS_FOR_A_PROCESS = 3  # or starting it costs more than it saves


def map_in_processes(work: Callable[[A], B], items: Sequence[A]) -> Iterator[B]:
    """Results in order. The processes end with the iteration, or with this process however it dies."""
    processes = min(pa.cpu_count(), len(items) // _ITEMS_FOR_A_PROCESS, _MOST_PROCESSES)
    if processes < 2:
        yield from map(work, items)
        return
    # The standard library's pool would fork our threads, or run a user's script again in each process.
    from loky import ProcessPoolExecutor

    pool = ProcessPoolExecutor(processes, initializer=_start, initargs=(os.getpid(),))
    try:
        with _ctrl_c_held_back():
            pool.submit(int)  # starts them
        yield from windowed_map(pool, work, items, 2 * processes)
    finally:
        pool.shutdown()


def _start(parent: int) -> None:
    from .lifeline import exit_with_supervisor

    tune_own_process()
    exit_with_supervisor(parent)


@contextmanager
def _ctrl_c_held_back() -> Iterator[None]:
    """A terminal sends it to every process. Those started meanwhile never get it, and print no traceback."""
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    from multiprocessing import resource_tracker

    resource_tracker.ensure_running()  # starting it later would let the signal through again
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)
