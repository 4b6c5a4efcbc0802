"""Telling finished files from those still being copied."""

import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

import psutil

from .source import Source

SETTLE_SECONDS = 2.0


def unfinished(sources: Sequence[Source]) -> list[Source]:
    """Those that a process on this machine has open for writing, or that change while they are watched.

    Only files written in the last moments are watched, and only for those moments.
    """
    files = {source: file for source in sources if (file := source.local_file) is not None}
    if not files:
        return []
    time.sleep(_seconds_to_settle(files.values()))
    being_written = _open_for_writing()
    return [
        source
        for source, file in files.items()
        if str(file.resolve()) in being_written or source.has_changed()
    ]


def _seconds_to_settle(files: Iterable[Path]) -> float:
    ages = [time.time() - file.stat().st_ctime for file in files if file.exists()]
    youngest = max(min(ages, default=SETTLE_SECONDS), 0)  # a file server's clock may be ahead of ours
    return max(SETTLE_SECONDS - youngest, 0)


def _open_for_writing() -> set[str]:
    paths = set()
    for process in psutil.process_iter():
        with suppress(psutil.Error):  # gone, or another user's
            paths.update(file.path for file in process.open_files() if getattr(file, "mode", "r") != "r")
    return paths
