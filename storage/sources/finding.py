"""From what a user wrote, or a ledger holds, to sources. Nothing here parses their content."""

from collections.abc import Callable, Collection, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, cast

from ...bayes_core.messages import Note
from .file_source import FileSource
from .left_out import LeftOut, not_reached, note_on
from .locations import is_glob, is_remote, path_of
from .source import Source

if TYPE_CHECKING:
    from .remote_path import RemotePath

# The first that claims a pattern has it. Any text could be a file's name, so files come last.
SOURCE_KINDS: tuple[type[Source], ...] = (FileSource,)


class Listing(NamedTuple):
    sources: list[Source]
    notes: list[Note]  # on what was left out


def search(patterns: Iterable[str], base: Path = Path(), may_be_none: bool = False) -> Listing:
    """The sources that some names, folders and globs stand for: each once, in the order given."""
    found: dict[str, Source] = {}
    left_out: list[LeftOut] = []
    for pattern in patterns:
        kind = _kind_of(pattern)
        if issubclass(kind, FileSource):
            sources, passed_over = kind.search(pattern, base, may_be_none)
            left_out += passed_over
        else:
            sources = kind.find(pattern, base, may_be_none)
        for source in sources:
            real_location = source.real_location
            earlier = found.get(real_location)
            found[real_location] = source if earlier is None else _better_named(earlier, source)
    unread = not_reached(left_out, found)
    return Listing(list(found.values()), [note_on(unread)] if unread else [])


def find_sources(patterns: Iterable[str], base: Path = Path(), may_be_none: bool = False) -> list[Source]:
    """The same, without the notes."""
    return search(patterns, base, may_be_none).sources


def under_stored_links(sources: Sequence[Source], stored: Callable[[], Collection[str]]) -> list[Source]:
    """A file that was found by a link takes the link's location if a ledger already knows it by that.

    `stored` gives the ledger's locations, and is called only if there is such a link.
    """
    links = {source: link for source in sources if (link := _link_to(source)) is not None}
    if not links:
        return list(sources)
    locations = stored()
    renamed = {source: FileSource(link) for source, link in links.items() if str(link) in locations}
    return [renamed.get(source, source) for source in sources]


def source_at(location: str) -> Source | None:
    """Whatever source is at a stored location now."""
    return _kind_of(location).found_at(location)


def exists_at(location: str) -> bool:
    return _kind_of(location).exists_at(location)


def has_folder(pattern: str, base: Path) -> bool:
    """Whether the folder in which a pattern looks is there. An empty inbox is fine, but a missing one is a mistake."""
    path = path_of(pattern, base)
    if is_remote(path) and cast("RemotePath", path).is_in_bucket:
        return True  # a prefix exists only while it holds objects. A search fails if the bucket is missing
    for folder in path.parents:
        if folder.is_dir():
            return True
        if not is_glob(str(folder)):
            return False
    return False


def _better_named(earlier: Source, later: Source) -> Source:
    """Of two ways to one file, the first, unless only the second is by the file's own name."""
    if not isinstance(later, FileSource) or later.link is not None or later.location != later.real_location:
        return earlier
    if earlier.location == later.location:
        later.link = _link_to(earlier)
    else:
        later.link = earlier.local_file
    return later


def _link_to(source: Source) -> Path | None:
    return source.link if isinstance(source, FileSource) else None


def _kind_of(pattern: str) -> type[Source]:
    return next(kind for kind in SOURCE_KINDS if kind.claims(pattern))
