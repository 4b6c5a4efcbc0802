"""How sources relate to each other, to the files that a model counted, and to a ledger of scored inputs.

Working out a content key reads the whole source, so each function first tries what is known without reading.
Those that say "reads nothing" never work one out.

    has_content_of, grew_from, same_partition   one source against one counted file
    ContentFilter                               which sources could be among many counted files
    is_present, unchanged_source                what became of a counted file
    files_named                                 which counted files a person means
    not_among                                   which sources a ledger lacks
    largest_first
"""

from collections.abc import Collection, Hashable, Iterable, Sequence

from .counted_file import CountedFile
from .file_search import is_under
from .finding import exists_at, source_at
from .locations import located, path_of
from .source import Identity, Source

_SHORTEST_KEY_PREFIX = 8  # characters. A shorter one could be a mistyped name that matches by chance


def has_content_of(source: Source, file: CountedFile) -> bool:
    """Wherever each of them is."""
    return source.size == file.size and source.content_key == file.content_key


def grew_from(source: Source, file: CountedFile) -> bool:
    """Whether the source is the file's content with more appended."""
    return source.size > file.size and source.key_of_first(file.size) == file.content_key


def same_partition(source: Source, file: CountedFile) -> bool:
    """Reads nothing."""
    return _partition_key(source) == _partition_key(file)


class ContentFilter:
    """Rules out most of the sources that have the content of none of some files. Reads nothing."""

    def __init__(self, files: Iterable[CountedFile] = ()) -> None:
        self._sizes = {file.size for file in files}

    def add(self, file: CountedFile) -> None:
        self._sizes.add(file.size)

    def could_match(self, source: Source) -> bool:
        return source.size in self._sizes


def is_present(file: CountedFile) -> bool:
    """Whether anything is still at its location. Reads nothing."""
    return exists_at(file.location)


def unchanged_source(file: CountedFile) -> Source | None:
    """The source that was counted, if it is still there with that content."""
    source = source_at(file.location)
    return source if source is not None and has_content_of(source, file) else None


def files_named(pattern: str, files: Sequence[CountedFile]) -> list[CountedFile]:
    """A file is named by its location, a folder or glob that holds it, the start of its content key, or a copy."""
    path = located(path_of(pattern))
    if found := [file for file in files if is_under(file.location, path)]:
        return found
    found = [file for file in files if file.content_key.startswith(pattern)]
    if found and len(pattern) >= _SHORTEST_KEY_PREFIX:
        return found
    copy = source_at(str(path))
    if copy is None:
        return []
    found = [file for file in files if has_content_of(copy, file)]
    is_ambiguous = len({file.location for file in found}) > 1  # the content was counted as several repeats
    return [] if is_ambiguous else found


def not_among(sources: Sequence[Source], done: Collection[Identity]) -> list[Source]:
    """The sources that are not in a ledger, under their own location or under that of a folder that has moved.

    A source is read only if its location is in the ledger, or some folder in the ledger is gone.
    """
    if not sources:
        return []
    locations = {identity.location for identity in done}
    folders = {_folder_of(location) for location in locations}
    lost_folders = {folder for folder in folders if not exists_at(folder)}
    moved = {(_name_of(location), key) for location, key in done if _folder_of(location) in lost_folders}

    def is_done(source: Source) -> bool:
        if source.location in locations and source.identity in done:
            return True
        return bool(moved) and (source.name, source.content_key) in moved

    return [source for source in sources if not is_done(source)]


def largest_first(sources: Iterable[Source]) -> list[Source]:
    """Reads nothing. Those of one size keep their order."""
    return sorted(sources, key=lambda source: -source.size)


def _partition_key(holder: Source | CountedFile) -> Hashable:
    return tuple(holder.partition.items())


def _folder_of(location: str) -> str:
    return location.rpartition("/")[0]


def _name_of(location: str) -> str:
    return location.rpartition("/")[2]
