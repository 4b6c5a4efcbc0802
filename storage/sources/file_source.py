"""A file as a source, on this machine or in an object store. Its content key is the SHA-256 of its bytes."""

import hashlib
from collections.abc import Collection, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from pathlib import Path
from threading import Thread
from typing import TYPE_CHECKING

from ...bayes_core.errors import TallyflowError
from ..formats.registry import format_of, read_extension
from .file_search import files_matching, why_none_match
from .locations import Partition, is_remote, located, partition_of, path_of, reaching, size_and_stamp
from .source import Source

if TYPE_CHECKING:
    from ...configs.reading import ReadOptions
    from ..formats.protocols import FormatReader

_WORTH_A_THREAD = 1 << 22  # bytes
_HASHED_AT_ONCE = 1 << 22  # bytes


class FileSource(Source):
    """Its size is in bytes."""

    def __init__(self, path: Path) -> None:
        self.path = located(path)
        super().__init__(str(self.path), *size_and_stamp(path))

    @classmethod
    def claims(cls, pattern: str) -> bool:
        return True

    @classmethod
    def find(cls, pattern: str, base: Path, may_be_none: bool) -> list[Source]:
        with reaching(pattern):
            paths = list(files_matching(pattern, base))
            if not paths and not may_be_none:
                raise TallyflowError(why_none_match(path_of(pattern, base)))
            return [cls(path) for path in paths]

    @classmethod
    def exists_at(cls, location: str) -> bool:
        return path_of(location).exists()

    @classmethod
    def found_at(cls, location: str) -> Source | None:
        path = path_of(location)
        return cls(path) if path.is_file() else None

    @property
    def name(self) -> str:
        return self.path.name

    @property
    def stem(self) -> str:
        extension = read_extension(self.name)
        if extension is None:
            return self.path.stem
        stem, _ = extension.split(self.name)
        return stem

    @property
    def partition(self) -> Partition:
        return partition_of(self.location)

    @property
    def written(self) -> str:
        if is_remote(self.path):
            return super().written
        _, modified, *_ = self.stamp.split(":")
        return f"{self.location}@{modified}"

    @property
    def real_location(self) -> str:
        return str(self.path.resolve())

    @property
    def local_file(self) -> Path | None:
        return None if is_remote(self.path) else self.path  # an object in a store appears whole

    def open_reader(self, wanted: Collection[str], options: "ReadOptions") -> "FormatReader":
        return format_of(self.path).reader_class(self, wanted, options)

    def key_of_first(self, size: int) -> str:
        digest = hashlib.sha256()
        with self.path.open("rb") as file:
            while size and (data := file.read(min(size, _HASHED_AT_ONCE))):
                digest.update(data)
                size -= len(data)
        return digest.hexdigest()

    def has_changed(self) -> bool:
        try:
            _, stamp = size_and_stamp(self.path)
        except FileNotFoundError:
            return True
        return stamp != self.stamp

    @contextmanager
    def _identifying(self) -> Iterator[None]:
        """A large file is hashed on a spare core while the caller reads it."""
        if self._content_key is not None or self.size <= _WORTH_A_THREAD:
            with super()._identifying():
                yield
            return
        key: Future[str] = Future()
        Thread(
            target=self._hash_into, args=[key], daemon=True
        ).start()  # a daemon, so that Ctrl-C need not wait
        yield
        self._content_key = key.result()

    def _hash_into(self, key: Future[str]) -> None:
        try:
            key.set_result(self.key_of_first(self.size))
        except OSError as error:
            key.set_exception(error)
