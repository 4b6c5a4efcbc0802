"""Telling finished files from those still being copied."""

import time
from collections.abc import Sequence
from contextlib import suppress

import psutil

from .locations import is_remote
from .source import Source

SETTLE_SECONDS = 2.0


def unfinished(sources: Sequence[Source]) -> list[Source]:
    """Those that a process on this machine has open for writing, or that change while they are watched.

    Only files written in the last moments are watched, and only for those moments.
    """
    sources = [source for source in sources if not is_remote(source.path)]  # an object appears whole
    if not sources:
        return []
    ages = [time.time() - source.path.stat().st_ctime for source in sources if source.path.exists()]
    time.sleep(min(max(SETTLE_SECONDS - min(ages, default=SETTLE_SECONDS), 0), SETTLE_SECONDS))
    being_written = _open_for_writing()
    return [
        source for source in sources if str(source.path.resolve()) in being_written or source.has_changed()
    ]


def _open_for_writing() -> set[str]:
    paths = set()
    for process in psutil.process_iter():
        with suppress(psutil.Error):  # gone, or another user's
            paths.update(file.path for file in process.open_files() if getattr(file, "mode", "r") != "r")
    return paths
