"""Files that appear whole or not at all."""

import os
import platform
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from zlib import crc32

from ...bayes_core.errors import TallyflowError
from .sources import shown

_PREFIX = f".tallyflow-{crc32(platform.node().encode()):08x}"


@contextmanager
def draft_of(path: Path) -> Iterator[Path]:
    """A hidden file beside `path`. Unless it is sealed, it is removed again, with any folders made for it."""
    if path.is_dir():
        raise TallyflowError(f"{shown(path)} is a folder. Name a file to write.")
    new_folders = [folder for folder in path.parents if not folder.exists()]
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f"{_PREFIX}-{os.getpid()}-{secrets.token_hex(4)}.tmp")
    try:
        draft.touch(path.stat().st_mode & 0o777 | 0o600 if path.exists() else 0o666, exist_ok=False)
        yield draft
    finally:
        draft.unlink(missing_ok=True)
        for folder in new_folders:
            if not any(folder.iterdir()):
                folder.rmdir()


def seal(draft: Path) -> Path:
    """Make a finished draft durable. All that is left is to give it its name."""
    with draft.open("r+b") as file:
        os.fsync(file.fileno())
    return draft.replace(draft.with_suffix(".ready"))


def write_whole(path: Path, content: bytes) -> None:
    with draft_of(path) as draft:
        draft.write_bytes(content)
        seal(draft).replace(path)


def sweep(folder: Path) -> None:
    """Remove the drafts that killed processes on this machine left behind."""
    for draft in folder.glob(f"{_PREFIX}-*-*.tmp"):
        from psutil import pid_exists

        if not pid_exists(int(draft.name.split("-")[2])):
            draft.unlink(missing_ok=True)
