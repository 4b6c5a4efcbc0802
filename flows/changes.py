"""Which files are new to a model, which it already counts, and which are ambiguous."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from ..storage.database.versions import CountedFile
from ..storage.tables.locations import shown
from ..storage.tables.sources import FileError, Source, partition_of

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
    has_rows: Callable[[Source], bool],
) -> Changes:
    """A file is hashed here only if its path or size matches another's. Files with no rows are never copies."""
    changes = Changes()
    at_path: dict[str, list[CountedFile]] = {}
    for file in counted:
        at_path.setdefault(file.path, []).append(file)

    candidates: list[tuple[Source, CountedFile | None]] = []
    for source in sources:
        earlier = at_path.get(str(source.path), [])
        if any(file.size == source.size and file.sha256 == source.sha256 for file in earlier):
            changes.already_counted.append(source)
        else:
            candidates.append((source, _replaced(source, earlier[-1], rewritten) if earlier else None))

    changes.removed = [old for _, old in candidates if old is not None]
    kept = [file for file in counted if file not in changes.removed and file.row_count]
    sizes = Counter([*(file.size for file in kept), *(source.size for source, _ in candidates)])
    holders = {_content(file.sha256, file.path): file.path for file in kept}
    for source, old in candidates:
        if duplicates != "count" and sizes[source.size] > 1:
            twin = holders.setdefault(_content(source.sha256, source.path), str(source.path))
            if twin != str(source.path) and has_rows(source):
                changes.notes.append(_copy_of(twin, source, duplicates))
                continue
        changes.added.append(source)
        if old is not None:
            changes.notes.append(f"{shown(source.path)} replaces its earlier content.")
    return changes


def _replaced(source: Source, earlier: CountedFile, rewritten: Rewritten) -> CountedFile | None:
    if rewritten == "replace" or source.grew_from(earlier.size, earlier.sha256):
        return earlier
    if rewritten == "add":
        return None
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
        'really happened again, pass --duplicates count. In a pipeline, set duplicates = "skip" or "count".',
    )


def _content(sha256: str, path: Path | str) -> tuple[str, ...]:
    """The same bytes in two partitions are different rows."""
    return sha256, *map(repr, partition_of(Path(str(path))).items())
