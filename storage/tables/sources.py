"""Finding input files, and telling what they hold without parsing them."""

import glob
import hashlib
import os
import re
from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from threading import Thread
from urllib.parse import unquote

from ...bayes_core.errors import TallyflowError, suggestion

TABLE_EXTENSION = re.compile(r"\.(parquet|pq|(csv|tsv|psv)(\.gz|\.zst)?)$", re.IGNORECASE)
_WORTH_A_THREAD = 1 << 22
_UNFINISHED = (".tmp", ".part", ".partial", ".filepart", ".crdownload", ".crc", "~")


class FileError(TallyflowError):
    """One file cannot be used. Others may be fine."""

    def __init__(self, path: Path, problem: str, where: str = "") -> None:
        super().__init__(path, problem, where)
        self.path, self.problem, self.where = path, problem, where

    def __str__(self) -> str:
        return f"{shown(self.path)}{self.where and ', '}{self.where}: {self.problem}"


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
        status = path.stat()
        stamp = f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}:{status.st_ino}"
        return Source(located(path), status.st_size, stamp)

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
        return not self.path.exists() or Source.at(self.path).stamp != self.stamp

    def check_unchanged(self) -> None:
        if self.has_changed():
            raise FileChangingError(
                self.path, "it changed while it was being read. Try again once it is complete."
            )


def partition_of(path: Path) -> dict[str, str | None]:
    """The keys of the `key=value` folders directly above a file."""
    keys: dict[str, str | None] = {}
    for folder in path.parents:
        key, is_partition, value = folder.name.partition("=")
        if not (key and is_partition):
            break
        keys = {unquote(key): None if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value)} | keys
    return keys


def located(path: Path) -> Path:
    """One name for a file however its folder is reached. A link to a file keeps its own name."""
    return path.parent.resolve() / path.name


def shown(path: Path | str) -> str:
    path = Path(path)
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


def is_glob(pattern: str) -> bool:
    return glob.escape(pattern) != pattern


def find_sources(patterns: Iterable[str], base: Path = Path(), may_be_none: bool = False) -> list[Source]:
    """The files that some names, folders and globs stand for: each once, in the order given."""
    found: dict[Path, Source] = {}
    for pattern in patterns:
        paths = list(_matches(os.path.expanduser(pattern), base))  # noqa: PTH111
        if not paths and not may_be_none:
            raise TallyflowError(_nothing_at(base / pattern))
        for source in map(Source.at, paths):
            found.setdefault(source.path.resolve(), source)
    return list(found.values())


def _matches(pattern: str, base: Path) -> Iterator[Path]:
    path = base / pattern
    if path.is_dir():
        yield from _tables_in(path)
    elif path.is_file():
        yield path
    elif path.exists():
        raise FileError(path, "it is a pipe or a device. Save the data as a file, which can be read twice.")
    else:
        for match in sorted(glob.glob(pattern, root_dir=base, recursive=True)):  # noqa: PTH207
            if not _is_marker(Path(match).name):
                yield from _matches(match, base) if (base / match).exists() else ()


def _tables_in(folder: Path) -> Iterator[Path]:
    for path in sorted(folder.iterdir()):
        if path.is_dir():
            if "=" in path.name or not _is_marker(path.name):
                yield from _tables_in(path)
        elif not _is_marker(path.name) and path.is_file() and _is_table(path):
            yield path


def _is_table(path: Path) -> bool:
    if path.suffix:
        return TABLE_EXTENSION.search(path.name) is not None
    with path.open("rb") as file:  # Hive and Athena write Parquet parts with no extension
        return file.read(4) == b"PAR1"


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
