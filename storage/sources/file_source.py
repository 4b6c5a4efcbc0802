"""A file as a source, on this machine or in an object store. Its content key is the SHA-256 of its bytes."""

import hashlib
from collections.abc import Collection, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from pathlib import Path, PurePath
from threading import Thread
from typing import TYPE_CHECKING

from ...bayes_core.errors import TallyflowError
from ..formats.registry import format_of, read_extension
from .file_search import FileSearch, is_pointer, why_none_match
from .left_out import LeftOut
from .locations import (
    HASH_STAMP,
    Entry,
    Partition,
    is_remote,
    located,
    partition_of,
    path_of,
    size_and_stamp,
)
from .source import Source

if TYPE_CHECKING:
    from ...configs.reading import ReadOptions
    from ..formats.protocols import FormatReader

_WORTH_A_THREAD = 1 << 22  # bytes
_HASHED_AT_ONCE = 1 << 22  # bytes


class FileSource(Source):
    """Its size is in bytes."""

    def __init__(self, path: Path, listed: tuple[int, str] | None = None) -> None:
        """`listed` is its size and stamp, if a listing gave them."""
        self.path = located(path)
        self.link: Path | None = None  # by which it was first found, if not by its own name
        self._name = path.name
        super().__init__(str(self.path), *(listed or size_and_stamp(path)))
        if self.stamp.startswith(HASH_STAMP):
            self._content_key = self.stamp.removeprefix(HASH_STAMP)

    @classmethod
    def claims(cls, pattern: str) -> bool:
        return True

    @classmethod
    def find(cls, pattern: str, base: Path, may_be_none: bool) -> list[Source]:
        sources, _ = cls.search(pattern, base, may_be_none)
        return sources

    @classmethod
    def search(cls, pattern: str, base: Path, may_be_none: bool) -> tuple[list[Source], list[LeftOut]]:
        """The same, with what was passed over."""
        search = FileSearch()
        sources: list[Source] = []
        for entry in search.files_matching(pattern, base):
            with suppress(FileNotFoundError):  # taken away since it was listed
                sources.append(cls._listed_as(entry))
        if not sources and not may_be_none:
            raise TallyflowError(why_none_match(path_of(pattern, base), search.left_out))
        return sources, search.left_out

    @classmethod
    def _listed_as(cls, entry: Entry) -> "FileSource":
        if not (entry.is_link and is_pointer(entry.path)):
            return cls(entry.path, entry.size_and_stamp)
        source = cls(entry.path.resolve())
        source.link = located(entry.path)
        source._name = entry.path.name  # outputs are named for what the user gave
        return source

    @classmethod
    def exists_at(cls, location: str) -> bool:
        return path_of(location).exists()

    @classmethod
    def found_at(cls, location: str) -> Source | None:
        path = path_of(location)
        return cls(path) if path.is_file() else None

    @property
    def name(self) -> str:
        return self._name

    @property
    def stem(self) -> str:
        extension = read_extension(self.name)
        if extension is None:
            return PurePath(self.name).stem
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
        if is_remote(self.path) or not self.path.is_symlink():
            return self.location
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
        except Exception as error:  # any, or the caller would wait for ever
            key.set_exception(error)
