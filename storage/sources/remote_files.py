"""Open files behind a URL, whose reads and writes outlast a passing fault."""

import io
from collections.abc import Callable
from tempfile import TemporaryFile
from typing import IO, TYPE_CHECKING, Any, TypeVar

from .errors import SourceChangingError
from .store_faults import patiently

if TYPE_CHECKING:
    from .remote_path import RemotePath

T = TypeVar("T")


class RemoteReader(io.RawIOBase):
    """Fetches ranges, or the whole file where a web server sends no less."""

    def __init__(self, path: "RemotePath", cache_type: str) -> None:
        """`cache_type` is fsspec's."""
        self._path = path
        self._position = 0
        self._file: Any = None  # fsspec's
        self._copy: IO[bytes] | None = None
        self.fault: Exception | None = None  # the last. Arrow may report it as an error of its own
        self._file = self._patiently(lambda: path.open_in_store(cache_type))
        self._size = self._file.size
        if self._size is None:
            self._fetch_whole()

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        origins = {io.SEEK_SET: 0, io.SEEK_CUR: self._position, io.SEEK_END: self._size}
        position = origins[whence] + offset
        if position < 0:
            raise ValueError("Seek before the start of the file")
        self._position = position
        return self._position

    def read(self, size: int | None = -1) -> bytes:
        left = max(self._size - self._position, 0)
        size = left if size is None or size < 0 else min(size, left)
        data = self._patiently(lambda: self._read_here(size)) if size else b""
        self._position += len(data)
        return data

    def readall(self) -> bytes:
        return self.read()

    def close(self) -> None:
        for file in (self._file, self._copy):
            if file is not None:
                file.close()
        super().close()

    def _read_here(self, size: int) -> bytes:
        if self._copy is None and (data := self._read_range(size)) is not None:
            return data
        copy = self._copy or self._fetch_whole()
        copy.seek(self._position)
        return copy.read(size)

    def _read_range(self, size: int) -> bytes | None:
        """None if a web server does not send that range."""
        if self._path.is_on_web and not self._file.seekable():
            return None
        try:
            self._file.seek(self._position)
            data = self._file.read(size)
        except ValueError:  # how fsspec says so
            if self._path.is_on_web:
                return None
            raise
        if len(data) == size:
            return data
        if self._path.is_on_web:
            return None
        raise ConnectionError(f"{len(data):,} of {size:,} bytes arrived")

    def _fetch_whole(self) -> IO[bytes]:
        copy = self._patiently(self._path.download)
        self._size = copy.seek(0, io.SEEK_END)
        self._copy = copy
        return copy

    def _patiently(self, request: Callable[[], T]) -> T:
        location = str(self._path)
        try:
            return patiently(location, request)
        except FileNotFoundError:  # it was there when it was found
            self.fault = SourceChangingError.during_read(location)
            raise self.fault from None
        except Exception as error:
            self.fault = error
            raise


class RemoteWriter(io.RawIOBase):
    """Gathers its bytes in a temporary file and sends them on closing, so that a failed upload can start again."""

    def __init__(self, path: "RemotePath") -> None:
        self._path = path
        self._copy = TemporaryFile()  # noqa: SIM115 (closed with this file)

    def __del__(self) -> None:
        """Nothing is sent of a file that was abandoned."""
        self._copy.close()

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        return self._copy.write(data)

    def tell(self) -> int:
        return self._copy.tell()

    def close(self) -> None:
        if self.closed:
            return
        super().close()
        with self._copy:
            self._path.upload(self._copy)
