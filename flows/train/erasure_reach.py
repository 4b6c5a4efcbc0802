"""All that an erasure must cover: the same rows may be counted under other names, and in earlier versions."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from ...bayes_core.identity.overlap import have_same_rows
from ...bayes_core.messages import Note
from ...storage.sources.counted_file import CountedFile
from .comparing import Comparer


class Reach(NamedTuple):
    taken_out: set[CountedFile]  # they have no other rows, and must never come back
    tainted: set[CountedFile]  # no longer current, but with some of the rows, so their versions go
    notes: list[Note]


def reach_of(
    chosen: Collection[CountedFile],
    known: Sequence[CountedFile],
    current: Sequence[CountedFile],
    comparer: Comparer,
) -> Reach:
    """`known` are the files of all the model's versions."""
    chosen = _without_rotated(chosen, current, comparer)
    reach = Reach(set(chosen), set(), [])
    current_identities = {file.identity for file in current}
    contents = {file.content_key for file in chosen}
    others = [file for file in known if file not in reach.taken_out]
    overlaps = comparer.overlaps(list(chosen), others)
    for file in others:
        shared = {other: rows for other, rows in overlaps[file].items() if other in chosen}
        is_copy = file.content_key in contents
        if not (shared or is_copy):
            if file.identity not in current_identities and _may_be_among(file, chosen, comparer):
                reach.tainted.add(file)
            continue
        sketch = comparer.sketch(file)
        if file.identity not in current_identities:
            is_twin = is_copy or any(have_same_rows(sketch, comparer.sketch(other)) for other in shared)
            (reach.taken_out if is_twin else reach.tainted).add(file)
        elif is_copy and current_identities.isdisjoint(other.identity for other in chosen):
            reach.taken_out.add(file)  # it was named as it used to be called
        elif sketch.is_distinctive and (is_copy or any(comparer.holds(other, file) for other in shared)):
            reach.taken_out.add(file)
        elif file in current:
            rows = next(iter(shared.values()), f"{file.row_count:,} row(s)")
            reach.notes.append(
                f"{file.shown} stays, and has {rows} like those erased. If they are the same ones, erase it too."
            )
    return reach


def _without_rotated(
    chosen: Collection[CountedFile], current: Sequence[CountedFile], comparer: Comparer
) -> set[CountedFile]:
    """A path stands for all that it ever held, except what has moved on to another file and made room for this one."""
    reused = {file.location for file in current if file in chosen}
    earlier = [file for file in chosen if file.location in reused and file not in current]
    staying = [file for file in current if file not in chosen]
    holders = comparer.overlaps(staying, earlier)
    successors = comparer.overlaps([file for file in current if file in chosen], earlier)
    rotated = {
        file
        for file in earlier
        if any(other in current for other in holders[file])
        and not any(other in current for other in successors[file])
    }
    return set(chosen) - rotated


def _may_be_among(file: CountedFile, chosen: Collection[CountedFile], comparer: Comparer) -> bool:
    """With no sketch to go by, an old version is better lost than left with erased rows."""
    if comparer.tallies.has_sketch(file.tally_key):
        return False
    return any(file.row_count == other.row_count or file.bare_name == other.bare_name for other in chosen)
