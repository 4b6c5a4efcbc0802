"""From what a user wrote, or a ledger holds, to sources. Nothing here reads their content."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from ...bayes_core.messages import Note
from .file_source import FileSource
from .locations import is_glob, path_of
from .source import Source

# The first that claims a pattern has it. Any text could be a file's name, so files come last.
SOURCE_KINDS: tuple[type[Source], ...] = (FileSource,)


def find_sources(patterns: Iterable[str], base: Path = Path(), may_be_none: bool = False) -> list[Source]:
    """The sources that some names, folders and globs stand for: each once, in the order given."""
    found: dict[str, Source] = {}
    for pattern in patterns:
        for source in _kind_of(pattern).find(pattern, base, may_be_none):
            found.setdefault(source.real_location, source)
    return list(found.values())


class Listing(NamedTuple):
    sources: list[Source]
    notes: list[Note]  # on what was left out


def search(patterns: Iterable[str], base: Path = Path(), may_be_none: bool = False) -> Listing:
    """The same, with what there is to say."""
    return Listing(find_sources(patterns, base, may_be_none), [])


def source_at(location: str) -> Source | None:
    """Whatever source is at a stored location now."""
    return _kind_of(location).found_at(location)


def exists_at(location: str) -> bool:
    return _kind_of(location).exists_at(location)


def has_folder(pattern: str, base: Path) -> bool:
    """Whether the folder in which a pattern looks is there. An empty inbox is fine, but a missing one is a mistake."""
    for folder in path_of(pattern, base).parents:
        if folder.is_dir():
            return True
        if not is_glob(str(folder)):
            return False
    return False


def _kind_of(pattern: str) -> type[Source]:
    return next(kind for kind in SOURCE_KINDS if kind.claims(pattern))
