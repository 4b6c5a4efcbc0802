"""Files that appear whole or not at all."""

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
from ...configs.outputs import OUTPUT_EXTENSION
from ..sources.locations import is_remote, shown

_PREFIX = f".tallyflow-{crc32(platform.node().encode()):08x}"


@contextmanager
def draft_of(path: Path, has_parts: bool = False) -> Iterator[Path]:
    """A hidden file, or folder for parts, beside `path`. Unless it is sealed, it is removed again."""
    if path.is_dir() and not _holds_only_parts(path):
        raise TallyflowError(f"{shown(path)} is a folder. Name a file to write.")
    draft = path.with_name(f"{_PREFIX}-{os.getpid()}-{secrets.token_hex(4)}.tmp")
    new_folders = [] if is_remote(path) else [folder for folder in path.parents if not folder.exists()]
    try:
        if not is_remote(path):
            (draft if has_parts else path.parent).mkdir(parents=True, exist_ok=True)
            if not has_parts:
                draft.touch(path.stat().st_mode & 0o666 | 0o600 if path.exists() else 0o666, exist_ok=False)
        yield draft
    finally:
        discard(draft)
        for folder in new_folders:
            if folder.exists() and not any(folder.iterdir()):
                folder.rmdir()


def part_name(index: int, path: Path) -> str:
    extension = OUTPUT_EXTENSION.search(path.name)
    return f"part-{index:05}{extension[0] if extension else ''}"


def seal(draft: Path) -> Path:
    """Make a finished draft durable. All that is left is to give it its name."""
    if is_remote(draft):
        return draft
    for part in draft.iterdir() if draft.is_dir() else [draft]:
        with part.open("r+b") as file:
            os.fsync(file.fileno())
    return draft.replace(draft.with_suffix(".ready"))


def give_name(sealed: Path, path: Path) -> None:
    """A file appears at once. An object store moves a folder part by part, so `_SUCCESS` comes last."""
    has_parts = sealed.is_dir()
    if has_parts or path.is_dir():
        discard(path)
    if is_remote(path):
        for part in sealed.iterdir() if has_parts else [sealed]:
            remote: Any = part
            remote.copy(path / part.name if has_parts else path)
    else:
        sealed.replace(path)
    if has_parts:
        (path / "_SUCCESS").write_bytes(b"")
    discard(sealed)


def discard(path: Path) -> None:
    is_folder = path.is_dir()
    for file in list(path.iterdir()) if is_folder else [path]:
        file.unlink(missing_ok=True)
    if is_folder and not is_remote(path):
        path.rmdir()


def _holds_only_parts(folder: Path) -> bool:
    names = [path.name for path in folder.iterdir()]
    return "_SUCCESS" in names and all(re.fullmatch(r"_SUCCESS|part-\d{5,}\.[\w.]+", name) for name in names)


def write_whole(path: Path, content: bytes) -> None:
    with draft_of(path) as draft:
        draft.write_bytes(content)
        give_name(seal(draft), path)


def sweep(folder: Path) -> None:
    """Remove the drafts that killed processes on this machine left behind."""
    for draft in [] if is_remote(folder) else folder.glob(f"{_PREFIX}-*-*.tmp"):
        from psutil import pid_exists

        if not pid_exists(int(draft.name.split("-")[2])):
            discard(draft)
