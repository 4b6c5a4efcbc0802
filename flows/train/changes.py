"""Which sources are new to a model, which take the place of counted files, and which must be refused.

The sources that are not yet counted as they are, the arrivals, are counted first. Their sketches then settle:

1. Successors. An arrival that provably has every row of a file that is no longer there takes its place.
2. Rewrites. Other new content at a known location replaces the old or adds to it, as the user has said.
3. Overlaps. Whatever rows an arrival still shares with another file are skipped or counted, as the user has said.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from ...bayes_core.identity.order import arrangement_bits
from ...bayes_core.identity.overlap import Overlap, have_same_rows, starts_alike
from ...bayes_core.identity.sketch import EVENTFUL_BITS
from ...bayes_core.messages import Choice, Message, Note
from ...storage.database.choices import Choices, Trace
from ...storage.sources.counted_file import CountedFile
from ...storage.sources.identity import grew_from, has_content_of, is_present
from ...storage.sources.source import Source
from .comparing import Comparer
from .policy import OverlapError, Policy, RewrittenError, raise_together
from .taken_out import screen
from .unsketched import lend_sketches, without_rows_fitted_in_memory

_MOST_NOTES = 10
_MIXED_BITS = 0.9  # any outcomes hold as many, unless they are all the same
_MOST_ROTATED = 8  # files in one run. More that are rewritten at once were exported again, not rotated


@dataclass(frozen=True)
class Changes:
    added: Sequence[Source] = ()
    removed: Sequence[CountedFile] = ()
    already_counted: Sequence[Source] = ()
    notes: Sequence[Note] = ()
    put_back: Sequence[Trace] = ()  # what a person had taken out, and now adds again

    def kept_of(self, counted: Iterable[CountedFile]) -> list[CountedFile]:
        removed = set(self.removed)
        return [file for file in counted if file not in removed]


def changes_for(
    counted: Sequence[CountedFile],
    sources: Sequence[Source],
    count: Callable[[Sequence[Source]], Sequence[CountedFile]],
    comparer: Comparer,
    policy: Policy,
    choices: Choices,
) -> Changes:
    """`count` gives a counted file for each source."""
    at_location = defaultdict(list)
    for file in counted:
        at_location[file.location].append(file)
    already_counted = []
    arriving = []
    for source in sources:
        is_counted = _is_counted(source, at_location.get(source.location, []), comparer, policy)
        (already_counted if is_counted else arriving).append(source)
    if not arriving:
        return Changes(already_counted=already_counted)

    arrivals = dict(zip(count(arriving), arriving, strict=True))
    lend_sketches(counted, arrivals, comparer)
    arrivals, skipped = without_rows_fitted_in_memory(counted, arrivals, comparer, policy)
    screened = screen(arrivals, at_location, choices, comparer, policy)
    settlement = _Settlement(counted, at_location, screened.allowed, comparer, policy)
    changes = settlement.changes(screened.refusals)
    notes = [*skipped, *screened.notes, *changes.notes]
    if len(notes) > _MOST_NOTES:
        notes = [*notes[:_MOST_NOTES], f"There are {len(notes) - _MOST_NOTES:,} more such notes."]
    return replace(changes, already_counted=already_counted, notes=notes, put_back=screened.put_back)


def _is_counted(source: Source, earlier: Sequence[CountedFile], comparer: Comparer, policy: Policy) -> bool:
    """Where a location is reused, the same bytes written again may be new rows that happen to be equal."""
    same = [file for file in earlier if has_content_of(source, file)]
    if not same or not policy.adds_rewritten or not all(file.was_rewritten_as(source) for file in same):
        return bool(same)
    sketch = comparer.sketch(same[0])
    return sketch.rows == 0 or sketch.is_distinctive


class _Settlement:
    def __init__(
        self,
        counted: Sequence[CountedFile],
        at_location: Mapping[str, Sequence[CountedFile]],
        arrivals: Mapping[CountedFile, Source],
        comparer: Comparer,
        policy: Policy,
    ) -> None:
        self._counted = counted
        self._arrivals = arrivals
        self._comparer = comparer
        self._policy = policy
        # For each arrival at a known location, what was last counted there.
        self._earlier = {
            file: at_location[file.location][-1] for file in arrivals if file.location in at_location
        }
        self._in_turn = sorted(arrivals, key=lambda file: file not in self._earlier)
        self._overlaps = comparer.overlaps(counted, self._in_turn)
        self._dropped: set[CountedFile] = set()  # counted files and arrivals that the new version will lack
        self._notes: list[Note] = []

    def changes(self, refusals: Sequence[OverlapError]) -> Changes:
        self._compare_with_overwritten()
        reused = {file.location for file in self._earlier}
        for file in self._in_turn:
            self._succeed(file, reused)
        refusals = list(refusals)
        for step, files in ((self._rewrite, self._earlier), (self._settle_overlaps, self._in_turn)):
            for file in files:
                if file not in self._dropped and (problem := step(file)):
                    refusals.append(OverlapError(file.location, problem))
                    self._dropped.add(file)
        raise_together(refusals)
        added = [source for file, source in self._arrivals.items() if file not in self._dropped]
        return Changes(added, [file for file in self._counted if file in self._dropped], notes=self._notes)

    def _compare_with_overwritten(self) -> None:
        """Content that has just left its location is looked for on weaker evidence: it may have been rotated."""
        for file, earlier in self._earlier.items():
            if overlap := self._comparer.overlap(earlier, file):
                self._overlaps[file][earlier] = overlap
        if len(self._earlier) > _MOST_ROTATED:
            return
        for earlier in self._earlier.values():
            for file in self._in_turn:
                if file.location != earlier.location and self._starts_with(file, earlier):
                    self._overlaps[file].setdefault(earlier, Overlap(earlier.row_count, is_exact=True))

    def _succeed(self, file: CountedFile, reused: set[str]) -> None:
        policy = self._policy
        for other in self._overlaps[file]:
            is_in_place = other.location == file.location
            is_overruled = policy.duplicates == "count" and (policy.rewritten == "add" or not is_in_place)
            if is_overruled or other in self._dropped or other in self._arrivals:
                continue
            if other.location not in reused and is_present(other):
                continue
            if self._comparer.sketch(other).is_distinctive and self._comparer.holds(file, other):
                self._replace(other, file)

    def _rewrite(self, file: CountedFile) -> Note | None:
        """Gives the problem, if there is one."""
        policy = self._policy
        earlier = self._earlier[file]
        if earlier in self._dropped:
            return None
        if policy.rewritten == "replace" or earlier.row_count == 0:
            return self._replace(earlier, file)
        of_earlier = self._comparer.sketch(earlier)
        is_same = have_same_rows(self._comparer.sketch(file), of_earlier)
        is_known = not self._comparer.is_guessed(earlier)
        if is_same and is_known and not policy.adds_rewritten:
            return self._replace(earlier, file)
        may_have_grown = not is_same and self._starts_with(file, earlier) and policy.rewritten is None
        if may_have_grown and self._is_no_usual_start(earlier) and self._comparer.holds(file, earlier):
            return self._replace(earlier, file)
        if not policy.adds_rewritten:
            raise RewrittenError(file.location, _what_rewritten_means(self._overlaps[file].get(earlier)))
        if may_have_grown:
            return Message(
                f"it starts with the {earlier.row_count:,} row(s) that it had, but they say too little to tell "
                "whether they are the same ones. If it has grown, pass ",
                Choice("rewritten", "replace"),
                "; if all its rows are new, pass ",
                Choice("rewritten", "add"),
                ".",
            )
        if policy.rewritten == "add" and not is_known:
            self._overlaps[file].pop(earlier, None)
        if earlier not in self._overlaps[file]:
            self._notes.append(f"{file.shown} was rewritten, and counts on top of its earlier content.")
        return None

    def _settle_overlaps(self, file: CountedFile) -> Note | None:
        """Gives the problem, if there is one."""
        shared = {other: rows for other, rows in self._overlaps[file].items() if other not in self._dropped}
        if self._policy.duplicates == "count":
            for other, rows in islice(shared.items(), 1):
                self._notes.append(
                    f"{file.shown} shares {rows} with {_named(other, file)}, and they count again."
                )
            return None
        if self._policy.duplicates is None:
            return next((self._what_overlap_means(file, other, rows) for other, rows in shared.items()), None)
        for other in shared:
            if self._comparer.holds(other, file):
                self._notes.append(f"{file.shown} is skipped: {_named(other, file)} has all its rows.")
                self._dropped.add(file)
                return None
        for other, rows in shared.items():
            if not self._comparer.holds(file, other):
                return self._what_overlap_means(file, other, rows)
        for other in shared:
            self._replace(other, file)
        return None

    def _replace(self, old: CountedFile, new: CountedFile) -> None:
        self._dropped.add(old)
        if old.location == new.location:
            self._notes.append(f"{new.shown} replaces its earlier content.")
        else:
            self._notes.append(f"{new.shown} has all the rows of {old.shown}, and replaces it.")

    def _starts_with(self, file: CountedFile, earlier: CountedFile) -> bool:
        of_earlier = self._comparer.sketch(earlier)
        if of_earlier.rows == 0:
            return False
        is_appended = file.location == earlier.location and grew_from(self._arrivals[file], earlier)
        return is_appended or starts_alike(self._comparer.sketch(file), of_earlier)

    def _is_no_usual_start(self, file: CountedFile) -> bool:
        """Whether a new day's file would hardly start with just these rows, though they prove nothing elsewhere."""
        sketch = self._comparer.sketch(file)
        bits = arrangement_bits(
            self._comparer.counter.outcome_totals(self._comparer.tallies.load(file.tally_key))
        )
        if not self._policy.accumulates:
            return sketch.is_varied or bits >= _MIXED_BITS  # any other new content there would be refused
        return sketch.rows > 1 and bits >= (_MIXED_BITS if sketch.is_varied else EVENTFUL_BITS)

    def _what_overlap_means(self, file: CountedFile, other: CountedFile, rows: Overlap) -> Note:
        named = _named(other, file)
        if_repeats = Message(
            "if the same rows really happened again, pass ", Choice("duplicates", "count"), "."
        )
        if self._comparer.holds(other, file):
            shown = f"it has the same content as {named}: {rows}"
            if other.row_count != file.row_count:
                shown = f"all its {file.row_count:,} row(s) are in {named}"
            return Message(f"{shown}. If it is a copy, pass ", Choice("duplicates", "skip"), "; ", if_repeats)
        if self._comparer.holds(file, other):
            return Message(
                f"it has all {other.row_count:,} row(s) of {named}, and more. To count them once, pass ",
                Choice("duplicates", "skip"),
                "; ",
                if_repeats,
            )
        if other.location == file.location:
            correction = Message("pass ", Choice("rewritten", "replace"))
        else:
            correction = Message("`train` on the files that should count")
        return Message(
            f"it shares {rows} with {named}, and neither is known to have all the other's. If it supersedes that, ",
            correction,
            "; if the extracts overlap, export them so that they do not; ",
            if_repeats,
        )


def _named(other: CountedFile, file: CountedFile) -> str:
    return "its earlier content" if other.location == file.location else other.shown


def _what_rewritten_means(shared: Overlap | None) -> Message:
    in_common = "" if shared is None else f", with which it shares {shared}"
    return Message(
        f"it was counted with other content{in_common}. If the new content corrects the old, pass ",
        Choice("rewritten", "replace"),
        "; if it is further rows, pass ",
        Choice("rewritten", "add"),
        ".",
    )
