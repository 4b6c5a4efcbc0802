"""The files that a name, a folder or a glob stands for, on this machine or behind a URL."""

import os
from collections.abc import Iterator, Sequence
from fnmatch import fnmatch
from pathlib import Path
from typing import TYPE_CHECKING, cast

from ...bayes_core.messages import suggestion
from ..formats.registry import format_starting, read_extension, read_formats
from .errors import SourceError, StoreError
from .left_out import LeftOut, LeftOutReason, is_marker, note_on, why_no_table, why_passed_over
from .locations import Entry, is_glob, is_remote, magic_of, partition_of, path_of, shown

if TYPE_CHECKING:
    from .remote_path import RemotePath

_ANY_DEPTH = "**"


class FileSearch:
    """One pattern's search. What is spelled out is taken, and what a folder or a wildcard reaches is judged by name."""

    def __init__(self) -> None:
        self.left_out: list[LeftOut] = []
        self._searched: set[str] = set()  # folders, since links can lead to one twice

    def files_matching(self, pattern: str, base: Path) -> Iterator[Entry]:
        path = path_of(pattern, base)
        named = _entry_at(path)
        if named is None and is_glob(pattern):
            matches = self._globbed(pattern, base)
        elif named is None:
            yield from self._tables_in(path)  # none, but a store says here if the bucket is missing
            return
        elif named.is_folder or named.is_file or not named.path.exists():
            matches = [named]
        else:
            problem = "it is a pipe or a device. Save the data as a file, which can be read twice."
            raise SourceError(named.path, problem)
        for entry in matches:
            if entry.is_folder:
                yield from self._tables_in(entry.path)
            elif self._is_readable(entry):
                yield entry

    def _tables_in(self, folder: Path) -> Iterator[Entry]:
        if not _is_first_visit(folder, self._searched):
            return
        for entry in _entries_in(folder):
            if not self._admits(entry):
                continue
            if entry.is_folder:
                yield from self._tables_in(entry.path)
            elif self._is_readable(entry) and self._is_table(entry.path):
                yield entry

    def _globbed(self, pattern: str, base: Path) -> list[Entry]:
        """Sorted. Brackets in `base` are not part of the glob."""
        whole = path_of(with_any_case_extension(pattern))
        start = next((folder for folder in whole.parents if not is_glob(str(folder))), None)
        if start is None:
            return []
        *folder_globs, name_glob = whole.parts[len(start.parts) :]
        if name_glob == _ANY_DEPTH:
            folder_globs.append(_ANY_DEPTH)
            name_glob = "*"
        folders = [start if is_remote(start) else base / start]
        for glob in folder_globs:
            if glob == _ANY_DEPTH:
                visited: set[str] = set()
                folders = [below for folder in folders for below in self._folders_from(folder, visited)]
            else:
                folders = [entry.path for entry in self._matching(glob, folders) if entry.is_folder]
        return sorted(self._matching(name_glob, folders), key=lambda entry: str(entry.path))

    def _folders_from(self, folder: Path, visited: set[str]) -> Iterator[Path]:
        if not _is_first_visit(folder, visited):
            return
        yield folder
        for entry in _entries_in(folder):
            if entry.is_folder and self._admits(entry):
                yield from self._folders_from(entry.path, visited)

    def _matching(self, glob: str, folders: Sequence[Path]) -> Iterator[Entry]:
        if not is_glob(glob):
            yield from filter(None, (_entry_at(folder / glob) for folder in folders))
            return
        for folder in folders:
            for entry in _entries_in(folder):
                if fnmatch(entry.path.name, glob) and self._admits(entry, glob):
                    yield entry

    def _admits(self, entry: Entry, glob: str = "*") -> bool:
        name = entry.path.name
        if is_marker(name, entry.is_folder):
            return False
        reason = why_passed_over(name, entry.is_folder, glob)
        if reason is not None:
            self.left_out.append(LeftOut(entry.path, reason, entry.is_folder))
        return reason is None

    def _is_readable(self, entry: Entry) -> bool:
        if not entry.is_file:
            reason = LeftOutReason.DEVICE if entry.path.exists() else LeftOutReason.BROKEN_LINK
            self.left_out.append(LeftOut(entry.path, reason))
        return entry.is_file

    def _is_table(self, path: Path) -> bool:
        if read_extension(path.name) is not None:
            return True
        if not path.suffix and format_starting(
            magic_of(path)
        ):  # Hive and Athena write parts with no extension
            return True
        self.left_out.append(LeftOut(path, why_no_table(path.name)))
        return False


def is_pointer(link: Path) -> bool:
    """Whether a link, like latest.csv, points at a file that has a name of its own, and may point at another next.

    Otherwise the link is the file's name. It repeats the target's, gives it a partition, or leads into the store of a
    tool such as DVC or git-annex, where each version of one file has another name.
    """
    target = link.resolve()
    folder = link.parent.resolve()
    if target.parent == folder:
        return True
    if target.name == link.name or read_extension(target.name) is None:
        return False
    if partition_of(folder / link.name) not in ({}, partition_of(target)):
        return False
    below_shared_folders = (part for part in target.parent.parts if part not in folder.parts)
    return not any(part.startswith(".") for part in below_shared_folders)


def why_none_match(path: Path, left_out: Sequence[LeftOut]) -> str:
    if path.is_dir():
        problem = f"The folder {shown(path)} holds no {read_formats()} file."
    elif is_glob(str(path)):
        problem = f"No file matches {shown(path)}."
    else:
        problem = f"There is no file {shown(path)}."
        if not left_out and (neighbours := _tables_beside(path)):
            return f"{problem} {suggestion(path.name, neighbours)}"
    return f"{problem} {note_on(left_out)}" if left_out else problem


def is_under(location: str, pattern: Path) -> bool:
    """Whether the pattern names the file or a folder above it. Neither need exist."""
    if not is_remote(pattern) and pattern.is_dir():
        pattern = pattern.resolve()
    return _starts_with(location.split("/"), str(pattern).rstrip("/").split("/"))


def with_any_case_extension(pattern: str) -> str:
    """The glob *.csv also finds WEEK.CSV. A plain name stays as it is."""
    extension = read_extension(pattern)
    if extension is None or not is_glob(pattern):
        return pattern
    stem, ending = extension.split(pattern)
    return stem + _in_either_case(ending)


def _in_either_case(text: str) -> str:
    return "".join(f"[{c.lower()}{c.upper()}]" if c.isalpha() else c for c in text)


def _starts_with(parts: Sequence[str], globs: Sequence[str]) -> bool:
    for place, glob in enumerate(globs):
        if glob == _ANY_DEPTH:
            return any(_starts_with(parts[start:], globs[place + 1 :]) for start in range(place, len(parts)))
        if place == len(parts):
            return False
        if parts[place] != glob and not fnmatch(parts[place], with_any_case_extension(glob)):
            return False
    return True


def _tables_beside(path: Path) -> list[str]:
    try:
        names = [entry.path.name for entry in _entries_in(path.parent)]
    except (OSError, StoreError):  # a file may be open to those who may not list its folder
        return []
    return [name for name in names if read_extension(name)]


def _is_first_visit(folder: Path, visited: set[str]) -> bool:
    real_location = str(folder if is_remote(folder) else folder.resolve())
    is_first = real_location not in visited
    visited.add(real_location)
    return is_first


def _entry_at(path: Path) -> Entry | None:
    if is_remote(path):
        return cast("RemotePath", path).entry()
    if not (path.is_symlink() or path.exists()):
        return None
    return Entry(path, path.is_dir(), path.is_file(), path.is_symlink())


def _entries_in(folder: Path) -> list[Entry]:
    """In the order of their names. A folder that is missing has none, but one that cannot be listed is an error."""
    if is_remote(folder):
        return cast("RemotePath", folder).entries()
    try:
        with os.scandir(folder) as listing:
            names = sorted(listing, key=lambda listed: listed.name)
    except (FileNotFoundError, NotADirectoryError):
        return []
    entries = []
    for listed in names:
        path = folder / listed.name
        if listed.is_symlink():  # `path` takes a link that leads in a circle for a broken one
            entries.append(Entry(path, path.is_dir(), path.is_file(), is_link=True))
        else:
            entries.append(Entry(path, listed.is_dir(), listed.is_file()))
    return entries
