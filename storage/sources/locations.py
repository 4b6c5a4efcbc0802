"""Where a file is: a path on this machine, or an fsspec URL such as s3://bucket/key."""

import glob
import os
import re
from functools import lru_cache
from pathlib import Path, PurePath
from typing import TYPE_CHECKING, BinaryIO, NamedTuple, cast
from urllib.parse import unquote

from ...bayes_core.errors import TallyflowError

if TYPE_CHECKING:
    from .remote_path import RemotePath

_URL = re.compile(r"[a-z][a-z0-9+]+://", re.IGNORECASE)
_URL_WITH_PASSWORD = re.compile(r"[^/]*//[^/]*:[^/]*@")
_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"
HASH_STAMP = "sha256:"  # how a stamp starts that is the hash of the content
MAGIC_BYTES = 8  # enough to tell any format or compression by

Partition = dict[str, str | None]  # the value of each of some columns


class Entry(NamedTuple):
    """A name in a folder. A link is what it leads to."""

    path: Path
    is_folder: bool
    is_file: bool
    is_link: bool = False
    size_and_stamp: tuple[int, str] | None = None  # if the listing gave them


def path_of(location: str, base: Path = Path()) -> Path:
    """A URL gives a `RemotePath`, which has the methods of a Path."""
    if not _URL.match(location):
        return base / os.path.expanduser(location)  # noqa: PTH111 (a Path raises on an unknown ~name)
    if location.startswith("file://"):
        return Path(location.removeprefix("file://"))
    if _URL_WITH_PASSWORD.match(location):
        raise TallyflowError(
            "A file's URL is stored, so it may not hold a password. Use fsspec's settings for that."
        )
    try:
        from .remote_path import RemotePath

        path = RemotePath.at(location)
    except (ImportError, ValueError) as error:
        raise TallyflowError(
            f"Cannot open {location}: {error}. The `cluster` extra brings what S3 needs."
        ) from None
    return cast(Path, path)


def is_remote(path: Path) -> bool:
    return not isinstance(path, Path)


def located(path: Path) -> Path:
    """One name for a file however its folder is reached. A link to a file keeps its own name."""
    return path if is_remote(path) else path.parent.resolve() / path.name


def shown(path: Path | str) -> str:
    """For a message: relative to the working folder, if it is inside that."""
    if _URL.match(str(path)):
        return str(path)
    path = Path(path)
    here = Path.cwd()
    return str(path.relative_to(here) if path.is_relative_to(here) else path)


def partition_of(location: str | Path) -> Partition:
    """The keys of the `key=value` folders directly above a file, outermost first.

    >>> partition_of("sales/year=2024/region=north/part-0.parquet")
    {'year': '2024', 'region': 'north'}
    """
    return dict(_partition_pairs(str(location)))


@lru_cache(maxsize=1 << 16)  # an update compares each new file with each counted file that is gone
def _partition_pairs(location: str) -> tuple[tuple[str, str | None], ...]:
    pairs = []
    for folder in PurePath(location).parents:
        key, equals_sign, value = folder.name.partition("=")
        if not (key and equals_sign):
            break
        pairs.append((unquote(key), None if value == _NULL_PARTITION else unquote(value)))
    return tuple(reversed(pairs))


def is_glob(pattern: str) -> bool:
    return glob.escape(pattern) != pattern


def size_and_stamp(path: Path) -> tuple[int, str]:
    """The stamp changes whenever the content may have. A remote file with no ETag is read for it."""
    if is_remote(path):
        return cast("RemotePath", path).size_and_stamp()
    status = path.stat()
    return status.st_size, f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}:{status.st_ino}"


def open_exactly(path: Path) -> BinaryIO:
    """For reads here and there: a remote file would otherwise fetch megabytes ahead of each."""
    if is_remote(path):
        return cast("RemotePath", path).open_exactly()
    return path.open("rb")


def magic_of(path: Path) -> bytes:
    """The first bytes, by which a format is known."""
    with open_exactly(path) as file:
        return file.read(MAGIC_BYTES)
