"""Writing a file on a thread of its own, so that the next rows are read and scored meanwhile."""

import os
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from pathlib import Path

import pyarrow as pa

from ..sources.locations import is_remote

_BUFFER_BYTES = 1 << 20
_MOST_PENDING = 2  # writes. A deeper queue takes memory and is no faster


class Sink:
    def __init__(self, path: Path) -> None:
        if is_remote(path):
            self._file = pa.PythonFile(path.open("wb"), "w")
        else:
            self._file = pa.OSFile(os.fsencode(path), "w")
        self._can_advise = hasattr(os, "posix_fadvise") and not is_remote(path)
        self.stream = pa.BufferedOutputStream(self._file, _BUFFER_BYTES)
        self._thread = ThreadPoolExecutor(1)
        self._pending: deque[Future[None]] = deque()

    def run(self, writing: Callable[[], object]) -> None:
        """Queue some writing to `stream`. Its error is raised by a later call."""
        if len(self._pending) >= _MOST_PENDING:
            self._pending.popleft().result()
        self._pending.append(self._thread.submit(self._write, writing))

    def wait(self) -> None:
        wait(self._pending)  # for all, so that none is still writing when an error is raised
        while self._pending:
            self._pending.popleft().result()

    def close(self) -> None:
        with self.stream, self._thread:
            self.wait()

    def _write(self, writing: Callable[[], object]) -> None:
        writing()
        if self._can_advise and not self._file.closed:
            # The disk then starts now, not at the final sync, and a large output evicts no cached input.
            os.posix_fadvise(self._file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
