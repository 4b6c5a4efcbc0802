"""Files that appear whole or not at all: written as a hidden draft, sealed, and then given their name."""

import os
import platform
import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from zlib import crc32

from ...bayes_core.errors import TallyflowError
from ..sources.locations import is_remote, shown

# A draft is named for its machine and its process, so that `sweep` can tell whether its writer is alive.
_DRAFT_PREFIX = f".tallyflow-{crc32(platform.node().encode()):08x}"
_SUCCESS = "_SUCCESS"  # Hadoop's mark of a complete folder of parts
_PART_NAME = re.compile(r"part-\d{5,}\.[\w.]+")
_ALL_MAY_READ_AND_WRITE = 0o666  # less the umask
_OWNER_MAY_READ_AND_WRITE = 0o600


def write_whole(path: Path, content: bytes) -> None:
    with draft_of(path) as draft:
        draft.write_bytes(content)
        give_name(seal(draft), path)


@contextmanager
def draft_of(path: Path, has_parts: bool = False) -> Iterator[Path]:
    """A hidden file, or folder for parts, beside `path`. Unless it is sealed, it is removed again."""
    if path.is_dir() and not _holds_only_parts(path):
        raise TallyflowError(f"{shown(path)} is a folder. Name a file to write.")
    draft = path.with_name(f"{_DRAFT_PREFIX}-{os.getpid()}-{secrets.token_hex(4)}.tmp")
    new_folders = []
    try:
        if not is_remote(path):  # an object store has no folders or permissions to prepare
            new_folders = [folder for folder in path.parents if not folder.exists()]
            path.parent.mkdir(parents=True, exist_ok=True)
            if has_parts:
                draft.mkdir()
            else:
                draft.touch(_mode_for(path), exist_ok=False)
        yield draft
    finally:
        discard(draft)
        for folder in new_folders:
            if folder.exists() and not any(folder.iterdir()):
                folder.rmdir()


def part_name(index: int, ending: str) -> str:
    return f"part-{index:05}{ending}"


def seal(draft: Path) -> Path:
    """Make a finished draft durable. All that is left is to give it its name."""
    if is_remote(draft):
        return draft
    for part in files_of_output(draft):
        with part.open("r+b") as file:
            os.fsync(file.fileno())
    return draft.replace(draft.with_suffix(".ready"))


def give_name(sealed: Path, path: Path) -> None:
    """A file appears at once. An object store moves a folder part by part, so `_SUCCESS` comes last."""
    has_parts = sealed.is_dir()
    if has_parts or path.is_dir():
        discard(path)
    if not is_remote(path):
        sealed.replace(path)
    elif has_parts:
        for part in sealed.iterdir():
            _copy_in_store(part, path / part.name)
    else:
        _copy_in_store(sealed, path)
    if has_parts:
        (path / _SUCCESS).write_bytes(b"")
    discard(sealed)


def discard(path: Path) -> None:
    for file in files_of_output(path):
        file.unlink(missing_ok=True)
    if not is_remote(path) and path.is_dir():
        path.rmdir()


def sweep(folder: Path) -> None:
    """Remove the drafts that killed processes on this machine left behind."""
    if is_remote(folder):
        return
    for draft in folder.glob(f"{_DRAFT_PREFIX}-*-*.tmp"):
        from psutil import pid_exists  # slow to import, and seldom needed

        pid, _ = draft.name.removeprefix(f"{_DRAFT_PREFIX}-").split("-", 1)
        if not pid_exists(int(pid)):
            discard(draft)


def files_of_output(path: Path) -> list[Path]:
    """The file itself, or those in a folder of parts."""
    return list(path.iterdir()) if path.is_dir() else [path]


def _mode_for(path: Path) -> int:
    """A file that replaces a private one stays private."""
    if not path.exists():
        return _ALL_MAY_READ_AND_WRITE
    return (path.stat().st_mode & _ALL_MAY_READ_AND_WRITE) | _OWNER_MAY_READ_AND_WRITE


def _copy_in_store(origin: Any, target: Path) -> None:
    origin.copy(target)


def _holds_only_parts(folder: Path) -> bool:
    names = {path.name for path in folder.iterdir()}
    return _SUCCESS in names and all(map(_PART_NAME.fullmatch, names - {_SUCCESS}))
