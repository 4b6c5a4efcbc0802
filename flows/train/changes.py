"""Which sources are new to a model, which it already counts, and which are ambiguous."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from ...bayes_core.messages import Choice, Message, Note
from ...storage.sources.counted_file import CountedFile
from ...storage.sources.errors import SourceError
from ...storage.sources.identity import (
    grew_from,
    has_content_of,
    is_present,
    possible_copies,
    rows_key,
    same_partition,
)
from ...storage.sources.source import Source
from .earlier_rows import EarlierRows

Duplicates = Literal["skip", "count"] | None
Rewritten = Literal["replace", "add"] | None


class RewrittenError(SourceError):
    """A known location has other content."""


class DuplicateError(SourceError):
    """Known content has another location."""


@dataclass(frozen=True)
class Changes:
    added: Sequence[Source] = ()
    removed: Sequence[CountedFile] = ()
    already_counted: Sequence[Source] = ()
    notes: Sequence[Note] = ()

    def kept_of(self, counted: Iterable[CountedFile]) -> list[CountedFile]:
        removed = set(self.removed)
        return [file for file in counted if file not in removed]


def changes_for(
    counted: Sequence[CountedFile],
    sources: Sequence[Source],
    duplicates: Duplicates,
    rewritten: Rewritten,
    earlier_rows: EarlierRows,
) -> Changes:
    """Each source is compared with what was counted at its own location, and then with what was counted elsewhere."""
    in_place, overwritten = _compare_in_place(counted, sources, rewritten, earlier_rows)
    if not in_place.added:
        return in_place
    kept = in_place.kept_of(counted)
    gone = [file for file in kept if file in overwritten or not is_present(file)]
    originals = without_copies(in_place.added, kept, duplicates, earlier_rows.has_rows)
    moved = _compare_with_gone(originals.added, gone, duplicates, earlier_rows)
    notes = [*in_place.notes, *originals.notes, *moved.notes]
    return Changes(moved.added, [*in_place.removed, *moved.removed], in_place.already_counted, notes)


def without_copies(
    sources: Sequence[Source],
    kept: Sequence[CountedFile],
    duplicates: Duplicates,
    has_rows: Callable[[Source], bool],
) -> Changes:
    """Adds the sources that are copies neither of a kept file nor of each other. Files with no rows never are."""
    if duplicates == "count":
        return Changes(sources)
    suspects = possible_copies(sources, kept)
    holders: dict[object, Source | CountedFile] = {rows_key(file): file for file in kept if file.row_count}
    originals = []
    notes = []
    for source in sources:
        holder = holders.setdefault(rows_key(source), source) if source in suspects else source
        if holder.location != source.location and has_rows(source):
            notes.append(_skipped_as_copy(source, holder.shown, duplicates))
        else:
            originals.append(source)
    return Changes(originals, notes=notes)


def _compare_in_place(
    counted: Sequence[CountedFile], sources: Sequence[Source], rewritten: Rewritten, earlier_rows: EarlierRows
) -> tuple[Changes, set[CountedFile]]:
    """Also gives the files whose location holds other content by now."""
    at_location = defaultdict(list)
    for file in counted:
        at_location[file.location].append(file)
    added, removed, already_counted, notes = [], [], [], []
    overwritten = set()
    for source in sources:
        earlier = at_location[source.location]
        others = [file for file in earlier if not has_content_of(source, file)]
        overwritten.update(others)
        if len(others) < len(earlier):
            already_counted.append(source)
            continue
        added.append(source)
        if not earlier:
            continue
        if _replaces(source, earlier[-1], rewritten, earlier_rows):
            removed.append(earlier[-1])
            notes.append(f"{source.shown} replaces its earlier content.")
        else:
            notes.append(f"{source.shown} was rewritten, and counts on top of its earlier content.")
    return Changes(added, removed, already_counted, notes), overwritten


def _compare_with_gone(
    sources: Sequence[Source], gone: Sequence[CountedFile], duplicates: Duplicates, earlier_rows: EarlierRows
) -> Changes:
    """A file may have been renamed or compressed since it was counted, and have grown too."""
    if duplicates == "count":
        return Changes(sources)
    added, removed, notes = [], [], []
    for source in sources:
        candidates = [
            file
            for file in gone
            if file not in removed and file.location != source.location and same_partition(source, file)
        ]
        earlier = earlier_rows.earlier_self(source, candidates)
        if earlier is None:
            added.append(source)
        elif earlier.has_grown:
            added.append(source)
            removed.append(earlier.file)
            notes.append(f"{source.shown} starts with the rows of {earlier.file.shown}, and replaces it.")
        else:
            notes.append(_skipped_as_copy(source, earlier.file.shown, duplicates))
    return Changes(added, removed, notes=notes)


def _replaces(source: Source, earlier: CountedFile, rewritten: Rewritten, earlier_rows: EarlierRows) -> bool:
    if rewritten == "replace" or grew_from(source, earlier) or earlier_rows.earlier_self(source, [earlier]):
        return True
    if rewritten == "add":
        return False
    problem = Message(
        "it was counted with other content. If the new content corrects the old, pass ",
        Choice("rewritten", "replace"),
        "; if it is further rows, pass ",
        Choice("rewritten", "add"),
        ".",
    )
    raise RewrittenError(source.location, problem)


def _skipped_as_copy(source: Source, original: str, duplicates: Duplicates) -> str:
    if duplicates == "skip":
        return f"{source.shown} is a copy of {original}, and is skipped."
    problem = Message(
        f"it has the same content as {original}. If it is a copy, pass ",
        Choice("duplicates", "skip"),
        "; if the same rows really happened again, pass ",
        Choice("duplicates", "count"),
        ".",
    )
    raise DuplicateError(source.location, problem)
