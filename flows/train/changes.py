"""Which files are new to a model, which it already counts, and which are ambiguous."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Literal

from ...storage.database.versions import CountedFile
from ...storage.sources.locations import path_of, shown
from ...storage.sources.source import FileError, Source, partition_of
from .earlier_rows import Lineage

Duplicates = Literal["skip", "count"] | None
Rewritten = Literal["replace", "add"] | None


class RewrittenError(FileError):
    """A known path has other content."""


class DuplicateError(FileError):
    """Known content has another path."""


@dataclass
class Changes:
    added: list[Source] = field(default_factory=list)
    removed: list[CountedFile] = field(default_factory=list)
    already_counted: list[Source] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def changes_for(
    counted: Sequence[CountedFile],
    sources: Sequence[Source],
    duplicates: Duplicates,
    rewritten: Rewritten,
    lineage: Lineage,
) -> Changes:
    changes, new = Changes(), []
    at_path: dict[str, list[CountedFile]] = {}
    for file in counted:
        at_path.setdefault(file.path, []).append(file)
    overwritten = set()
    for source in sources:
        earlier = at_path.get(str(source.path), [])
        if any(file.size == source.size and file.sha256 == source.sha256 for file in earlier):
            changes.already_counted.append(source)
            overwritten.update(file for file in earlier if file.sha256 != source.sha256)
            continue
        new.append(source)
        if earlier and _replaces(source, earlier[-1], rewritten, lineage):
            changes.removed.append(earlier[-1])
            changes.notes.append(f"{shown(source.path)} replaces its earlier content.")
        elif earlier:
            changes.notes.append(
                f"{shown(source.path)} was rewritten, and counts on top of its earlier content."
            )
        overwritten.update(earlier)

    kept = [file for file in counted if file not in changes.removed]
    gone = [file for file in kept if file in overwritten or not path_of(file.path).exists()] if new else []
    for source in without_copies(new, kept, duplicates, lineage.has_rows, changes.notes):
        # A file may have been renamed or compressed since it was counted, and have grown too.
        elsewhere = [f for f in gone if f.path != str(source.path) and _keys(f.path) == _keys(source.path)]
        old, has_grown = lineage.earlier_self(source, elsewhere) or (None, False)
        if old is not None and duplicates != "count":
            if not has_grown:
                changes.notes.append(_copy_of(old.path, source, duplicates))
                continue
            gone.remove(old)
            changes.removed.append(old)
            changes.notes.append(
                f"{shown(source.path)} starts with the rows of {shown(old.path)}, and replaces it."
            )
        changes.added.append(source)
    return changes


def without_copies(
    sources: Sequence[Source],
    kept: Sequence[CountedFile],
    duplicates: Duplicates,
    has_rows: Callable[[Source], bool],
    notes: list[str],
) -> list[Source]:
    """A file is hashed here only if its size matches another's. Files with no rows are never copies."""
    sizes = Counter(file.size for file in (*kept, *sources))
    holders = {(file.sha256, _keys(file.path)): file.path for file in kept if file.row_count}
    originals = []
    for source in sources:
        path = str(source.path)
        is_suspect = duplicates != "count" and sizes[source.size] > 1
        twin = holders.setdefault((source.sha256, _keys(path)), path) if is_suspect else path
        if twin != path and has_rows(source):
            notes.append(_copy_of(twin, source, duplicates))
        else:
            originals.append(source)
    return originals


def _replaces(source: Source, earlier: CountedFile, rewritten: Rewritten, lineage: Lineage) -> bool:
    if (
        rewritten == "replace"
        or source.grew_from(earlier.size, earlier.sha256)
        or lineage.earlier_self(source, [earlier])
    ):
        return True
    if rewritten == "add":
        return False
    raise RewrittenError(
        source.path,
        "it was counted with other content. If the new content corrects the old, pass --rewritten replace; "
        "if it is further rows, pass --rewritten add.",
    )


def _copy_of(twin: str, source: Source, duplicates: Duplicates) -> str:
    if duplicates == "skip":
        return f"{shown(source.path)} is a copy of {shown(twin)}, and is skipped."
    raise DuplicateError(
        source.path,
        f"it has the same content as {shown(twin)}. If it is a copy, pass --duplicates skip; if the same rows "
        "really happened again, pass --duplicates count.",
    )


@lru_cache(maxsize=1 << 16)
def _keys(path: Path | str) -> tuple[tuple[str, str | None], ...]:
    """The same bytes in two partitions are different rows."""
    return tuple(partition_of(Path(str(path))).items())
