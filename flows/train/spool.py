"""New tallies and sketches wait on disk until their version is stored, so that memory does not grow with the files."""

import os
from collections.abc import Iterable, Iterator
from tempfile import SpooledTemporaryFile

from ...storage.sources.counted_file import CountedFile

_BYTES_IN_MEMORY = 1 << 24


class Spool:
    """Encoded records, by the key of their file's tally."""

    def __init__(self) -> None:
        self._file = SpooledTemporaryFile(_BYTES_IN_MEMORY)  # noqa: SIM115 (it closes when it is collected)
        self._extents: dict[str, tuple[int, int]] = {}

    def __contains__(self, key: str) -> bool:
        return key in self._extents

    def put(self, key: str, record: bytes) -> None:
        start = self._file.seek(0, os.SEEK_END)
        self._extents[key] = start, self._file.write(record)

    def get(self, key: str) -> bytes:
        start, size = self._extents[key]
        self._file.seek(start)
        return self._file.read(size)

    def records_of(self, files: Iterable[CountedFile]) -> Iterator[tuple[str, bytes]]:
        """Those that it holds, each once, with its key."""
        for key in dict.fromkeys(file.tally_key for file in files):
            if key in self:
                yield key, self.get(key)
