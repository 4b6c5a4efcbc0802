"""Files that appear whole or not at all: written as a hidden draft, sealed, and then given their name."""

import os
import platform
import re
import secrets
import time
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from zlib import crc32

from ...bayes_core.errors import TallyflowError
from ..sources.locations import is_remote, shown
from .fingerprints import Fingerprint, attach

# A draft is named for its machine and its process, to tell whether its writer is alive, and for its job if any.
_MACHINE = f"{crc32(platform.node().encode()):08x}"
_DRAFT_NAME = re.compile(
    r"\.tallyflow-(?P<machine>\w{8})-(?P<pid>\d+)-\w+(?:-(?P<job>\w{8}))?\.(?P<state>tmp|ready)"
)
_LONGEST_PAUSE = 24 * 3600  # seconds for which a live writer on another machine may leave its draft alone
_CLOCK_SLACK = 60  # seconds by which a file's time may lag that of a process
_SUCCESS = "_SUCCESS"  # Hadoop's mark of a complete folder of parts
_PART_NAME = re.compile(r"part-\d{5,}\.[\w.]+")
_ALL_MAY_READ_AND_WRITE = 0o666  # less the umask
_OWNER_MAY_READ_AND_WRITE = 0o600


def write_whole(path: Path, content: bytes, record: Callable[[Fingerprint], None] | None = None) -> None:
    """With `record` the file is an output, and its fingerprint is recorded before it gets its name."""
    with draft_of(path) as draft:
        draft.write_bytes(content)
        fingerprint = Fingerprint.of(draft)
        if record is not None:
            if not is_remote(draft):
                attach(draft, fingerprint)
            record(fingerprint)
        if not is_remote(draft):
            _sync(draft)
        give_name(draft, path)


@contextmanager
def draft_of(path: Path, has_parts: bool = False, job: str | None = None) -> Iterator[Path]:
    """A hidden file, or folder for parts, beside `path`. Unless it is sealed, it is removed again."""
    refuse_folder(path)
    name = f".tallyflow-{_MACHINE}-{os.getpid()}-{secrets.token_hex(4)}"
    if job is not None:
        name += f"-{_tag_of(job)}"
    draft = path.with_name(f"{name}.tmp")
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


def output_holding(file: Path) -> Path:
    """The file itself, or the folder of which it is a part."""
    return file.parent if _PART_NAME.fullmatch(file.name) else file


def refuse_folder(path: Path) -> None:
    if path.is_dir() and not _holds_only_parts(path):
        raise TallyflowError(f"{shown(path)} is a folder. Name a file to write.")


def seal(draft: Path, path: Path) -> tuple[Path, dict[str, Fingerprint]]:
    """Make a finished draft durable. All that is left is to give it its name, which is `path`.

    Also gives the fingerprint of each of its files, by their coming locations. An object would have to be fetched
    for that, so it has none.
    """
    if is_remote(draft):
        return draft, {}
    fingerprints = {}
    with ThreadPoolExecutor(1) as spare_core:
        for file in files_of_output(draft):
            synced = spare_core.submit(_sync, file)
            fingerprint = Fingerprint.of(file)
            attach(file, fingerprint)
            fingerprints[str(path / file.relative_to(draft))] = fingerprint
            synced.result()
    return draft.replace(draft.with_suffix(".ready")), fingerprints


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


def sweep(folder: Path, job: str | None = None, recorded: Collection[str] = ()) -> None:
    """Remove the drafts that killed processes left behind.

    A job's sealed draft may be waiting to be published, so only that job removes it. The `recorded` ones stay.
    """
    if is_remote(folder):
        return
    own_tags = (None, None if job is None else _tag_of(job))
    for draft in folder.glob(".tallyflow-*"):
        name = _DRAFT_NAME.fullmatch(draft.name)
        if name is None or str(draft) in recorded:
            continue
        if (name["state"] == "tmp" or name["job"] in own_tags) and is_abandoned(draft):
            with suppress(
                FileNotFoundError, PermissionError
            ):  # another process was first, or it is another user's
                discard(draft)


def is_abandoned(draft: Path) -> bool:
    """Whether it is there, and its writer is dead."""
    import psutil  # slow to import, and seldom needed

    name = _DRAFT_NAME.fullmatch(draft.name)
    if name is None:
        return False
    try:
        touched = max(file.stat().st_mtime for file in (draft, *files_of_output(draft)))
    except FileNotFoundError:
        return False
    if name["machine"] != _MACHINE:
        return time.time() - touched > _LONGEST_PAUSE
    try:
        writer = psutil.Process(int(name["pid"]))
        has_reused_the_id = writer.create_time() > touched + _CLOCK_SLACK
        return has_reused_the_id or writer.status() == psutil.STATUS_ZOMBIE
    except psutil.Error as error:
        return isinstance(error, psutil.NoSuchProcess)


def files_of_output(path: Path) -> list[Path]:
    """The file itself, or those in a folder of parts."""
    return list(path.iterdir()) if path.is_dir() else [path]


def _tag_of(job: str) -> str:
    return f"{crc32(job.encode()):08x}"


def _sync(file: Path) -> None:
    with file.open("r+b") as stream:
        os.fsync(stream.fileno())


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
