"""Finding input files, and telling what they hold without parsing them."""

import hashlib
import re
from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from threading import Thread
from urllib.parse import unquote

from ...bayes_core.errors import TallyflowError
from ...bayes_core.messages import Message, Note, suggestion
from .locations import expand, is_glob, located, open_exactly, path_of, reaching, shown, size_and_stamp

TABLE_EXTENSION = re.compile(r"\.(parquet|pq|(csv|tsv|psv)(\.gz|\.zst)?)$", re.IGNORECASE)
_WORTH_A_THREAD = 1 << 22
_UNFINISHED = (".tmp", ".part", ".partial", ".filepart", ".crdownload", ".crc", "~")


class FileError(TallyflowError):
    """One file cannot be used. Others may be fine."""

    def __init__(self, path: Path, problem: Note, where: str = "") -> None:
        self.args = (path, problem, where)
        self.path = path
        self.problem = problem
        self.where = where

    @property
    def message(self) -> Message:
        place = f"{shown(self.path)}, {self.where}" if self.where else shown(self.path)
        return Message(f"{place}: ", self.problem)


class FileChangingError(FileError):
    """Something is still writing the file."""


@dataclass
class Source:
    """An input file as it was when it was found."""

    path: Path  # absolute
    size: int
    stamp: str  # changes whenever the content may have
    known_sha256: str | None = None
    is_remembered: bool = False  # whether the database already has that hash

    @staticmethod
    def at(path: Path) -> "Source":
        return Source(located(path), *size_and_stamp(path))

    @property
    def sha256(self) -> str:
        if self.known_sha256 is None:
            self.known_sha256 = self.sha256_of_first(self.size)
        return self.known_sha256

    @property
    def stem(self) -> str:
        return (
            TABLE_EXTENSION.sub("", self.path.name)
            if TABLE_EXTENSION.search(self.path.name)
            else self.path.stem
        )

    @contextmanager
    def hashing(self) -> Iterator[None]:
        """Hash the file on a spare core while the caller reads it, and check that both saw one content."""
        if self.known_sha256 is None and self.size > _WORTH_A_THREAD:
            result: Future[str] = Future()
            Thread(target=self._hash_into, args=[result], daemon=True).start()  # so that Ctrl-C need not wait
            yield
            self.known_sha256 = result.result()
        else:
            yield
            self.known_sha256 = self.sha256
        self.check_unchanged()

    def _hash_into(self, result: Future[str]) -> None:
        try:
            result.set_result(self.sha256_of_first(self.size))
        except OSError as error:
            result.set_exception(error)

    def sha256_of_first(self, size: int) -> str:
        digest = hashlib.sha256()
        with self.path.open("rb") as file:
            while size and (data := file.read(min(size, 1 << 22))):
                digest.update(data)
                size -= len(data)
        return digest.hexdigest()

    def grew_from(self, size: int, sha256: str) -> bool:
        return self.size > size and self.sha256_of_first(size) == sha256

    def has_changed(self) -> bool:
        try:
            return size_and_stamp(self.path)[1] != self.stamp
        except FileNotFoundError:
            return True

    def check_unchanged(self) -> None:
        if self.has_changed():
            raise FileChangingError(
                self.path, "it changed while it was being read. Try again once it is complete."
            )


def magic_of(path: Path) -> bytes:
    with open_exactly(path) as file:
        return file.read(4)


def partition_of(path: Path) -> dict[str, str | None]:
    """The keys of the `key=value` folders directly above a file."""
    keys: dict[str, str | None] = {}
    for folder in path.parents:
        key, is_partition, value = folder.name.partition("=")
        if not (key and is_partition):
            break
        keys = {unquote(key): None if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value)} | keys
    return keys


def find_sources(patterns: Iterable[str], base: Path = Path(), may_be_none: bool = False) -> list[Source]:
    """The files that some names, folders and globs stand for: each once, in the order given."""
    found: dict[Path, Source] = {}
    for pattern in patterns:
        with reaching(pattern):
            paths = list(_matches(pattern, base))
            if not paths and not may_be_none:
                raise TallyflowError(_nothing_at(path_of(pattern, base)))
            for source in map(Source.at, paths):
                found.setdefault(source.path.resolve(), source)
    return list(found.values())


def _matches(pattern: str, base: Path) -> Iterator[Path]:
    named = path_of(pattern, base)
    paths = [named] if named.exists() else _globbed(pattern, base)
    for path in paths:
        if path.is_dir():
            yield from _tables_in(path)
        elif path.is_file():
            yield path
        elif path.exists():
            raise FileError(
                path, "it is a pipe or a device. Save the data as a file, which can be read twice."
            )


def _globbed(pattern: str, base: Path) -> list[Path]:
    return [path for path in expand(with_any_case_extension(pattern), base) if not _is_marker(path.name)]


def with_any_case_extension(pattern: str) -> str:
    """The glob *.csv also finds WEEK.CSV. A plain name stays as it is."""
    if not is_glob(pattern):
        return pattern
    return TABLE_EXTENSION.sub(lambda extension: _in_either_case(extension[0]), pattern)


def _in_either_case(text: str) -> str:
    return "".join(f"[{c.lower()}{c.upper()}]" if c.isalpha() else c for c in text)


def _tables_in(folder: Path) -> Iterator[Path]:
    for path in sorted(folder.iterdir(), key=lambda path: path.name):
        if path.is_dir():
            if "=" in path.name or not _is_marker(path.name):
                yield from _tables_in(path)
        elif not _is_marker(path.name) and path.is_file() and _is_table(path):
            yield path


def _is_table(path: Path) -> bool:
    if path.suffix:
        return TABLE_EXTENSION.search(path.name) is not None
    return magic_of(path) == b"PAR1"  # Hive and Athena write Parquet parts with no extension


def _is_marker(name: str) -> bool:
    """Hidden files, markers such as _SUCCESS, Excel's lock files and downloads under way."""
    is_underscored = name.startswith("_") and not TABLE_EXTENSION.search(name)
    return is_underscored or name.startswith((".", "~$")) or name.lower().endswith(_UNFINISHED)


def _nothing_at(path: Path) -> str:
    if path.is_dir():
        return f"The folder {shown(path)} holds no CSV or Parquet file."
    if is_glob(str(path)):
        return f"No file matches {shown(path)}."
    neighbours = sorted(p.name for p in path.parent.glob("*") if TABLE_EXTENSION.search(p.name))
    return (
        f"There is no file {shown(path)}. {suggestion(path.name, neighbours) if neighbours else ''}".strip()
    )
