"""Which files went along with a folder that was moved or copied.

A project is known by an anchor: its database, or its pipeline file. The anchor may have gone alone, so each folder
beside it is judged by itself, from where its files are.
"""

import os
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple

_MOST_CONSULTED = 200  # locations, to find a folder that was not recorded


class Move(NamedTuple):
    old: Path
    new: Path

    def counterpart(self, path: Path) -> Path:
        return self.new / path.relative_to(self.old)

    def origin(self, path: Path) -> Path:
        return self.old / path.relative_to(self.new)


def new_locations(locations: Collection[str], move: Move) -> dict[str, str]:
    """For each location that went along, where it is. `move` is that of the anchor's folder."""
    remaining = _local_paths(locations)
    found = {}
    for level in _levels(move):
        inside = {path for path in remaining if path.is_relative_to(level.old) and path != level.old}
        remaining -= inside
        for path in _gone_along(inside, level, may_presume=level == move):
            found[str(path)] = str(level.counterpart(path))
    return found


def earlier_folder(locations: Collection[str], anchor: Path) -> Path:
    """Where the anchor was, if that was not recorded: a folder that had the same files, and is gone or has its twin."""
    paths = sorted(_local_paths(locations))
    here = anchor.parent
    if any(path.is_relative_to(here) for path in paths):
        return here
    step = len(paths) // _MOST_CONSULTED + 1
    votes = Counter(
        folder
        for path in paths[::step]
        for folder in reversed(path.parents)
        if _exists(Move(folder, here).counterpart(path))
    )
    for folder, _ in votes.most_common():
        if not _exists(folder) or _exists(folder / anchor.name):
            return folder
    return here


def _levels(move: Move) -> Iterator[Move]:
    """The folder's move, and those of the folders above it that it may be part of.

    >>> [str(level.new) for level in _levels(Move(Path("/shop/models"), Path("/copy/models")))]
    ['/copy/models', '/copy']
    """
    yield move
    while move.old.name and move.old.name == move.new.name:
        move = Move(move.old.parent, move.new.parent)
        yield move


def _gone_along(paths: Collection[Path], move: Move, may_presume: bool) -> list[Path]:
    """The files under one subfolder go or stay together, and so do those directly in the folder.

    They went if any is in the new place, and stayed if any is only in the old. With `may_presume`, files that are in
    neither went along if their folder did.
    """
    by_folder: dict[Path, list[Path]] = defaultdict(list)
    for path in paths:
        first, *deeper = path.relative_to(move.old).parts
        by_folder[move.old / first if deeper else move.old].append(path)
    went = []
    vanished = []
    has_any_stayed = False
    for folder, files in by_folder.items():
        if any(_exists(move.counterpart(file)) for file in files):
            went.append(folder)
        elif any(map(_exists, files)):
            has_any_stayed = True
        elif may_presume:
            vanished.append(folder)
    is_whole = bool(went) or not has_any_stayed
    went += [
        folder
        for folder in vanished
        if not _exists(folder) or (is_whole and _exists(move.counterpart(folder)))
    ]
    return [file for folder in went for file in by_folder[folder]]


def _local_paths(locations: Collection[str]) -> set[Path]:
    return {path for path in map(Path, locations) if path.is_absolute()}


def _exists(path: Path) -> bool:
    return os.path.exists(path)  # noqa: PTH110 (a Path raises where another user's folder is closed)
