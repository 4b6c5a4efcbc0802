"""Writing bytes on a thread of their own, so that the disk or network works while the next are encoded."""

from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

import pyarrow as pa

_BUFFER_BYTES = 1 << 23


def open_sink(path: Path) -> pa.NativeFile:
    return pa.BufferedOutputStream(pa.PythonFile(_BackgroundFile(path), "w"), _BUFFER_BYTES)


class _BackgroundFile:
    def __init__(self, path: Path) -> None:
        self._file, self._thread = path.open("wb"), ThreadPoolExecutor(1)
        self._last: Future[int] | None = None

    @property
    def closed(self) -> bool:
        return self._file.closed

    def write(self, data: bytes) -> None:
        self.flush()
        self._last = self._thread.submit(self._file.write, bytes(data))

    def flush(self) -> None:
        last, self._last = self._last, None
        if last is not None:
            last.result()

    def close(self) -> None:
        with self._file, self._thread:
            self.flush()
