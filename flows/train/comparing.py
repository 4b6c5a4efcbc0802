"""Comparing the rows of counted files: by their sketches, and by reading one where those leave it open."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np

from ...bayes_core.identity.candidates import candidates_among
from ...bayes_core.identity.overlap import Overlap, overlap_of, seems_to_hold, surely_holds
from ...bayes_core.identity.sketch import NO_ROWS, RowSketch
from ...bayes_core.kernels.arrays import Hashes
from ...storage.database.sketches import KEYS_IN_A_STATEMENT
from ...storage.sources.counted_file import CountedFile
from ...storage.sources.identity import grew_from, unchanged_source
from ...storage.sources.source import Source
from ..kinds.counter import TallyCounter
from .file_counting import row_hashes_of
from .file_tallies import FileTallies

_MOST_MISSES = 4  # candidates come likeliest first, so after so many the rest are matches by chance
_SKETCHES_AT_HAND = 256
_CHECKSUMS = 2**64


class Comparer:
    def __init__(self, tallies: FileTallies, counter: TallyCounter[Any]) -> None:
        self.tallies = tallies
        self.counter = counter
        self._at_hand: dict[str, RowSketch] = {}
        self._lent: dict[str, RowSketch] = {}
        self._guessed: set[str] = set()

    def sketch(self, file: CountedFile) -> RowSketch:
        """That of no rows, if the file has none."""
        return (
            self._lent.get(file.tally_key) or self._at_hand.get(file.tally_key) or next(self.sketches([file]))
        )

    def sketches(self, files: Sequence[CountedFile]) -> Iterator[RowSketch]:
        keys = (file.tally_key for file in files)
        while some := list(islice(keys, KEYS_IN_A_STATEMENT)):
            for key, sketch in zip(some, self.tallies.sketches(some), strict=True):
                if len(self._at_hand) >= _SKETCHES_AT_HAND:
                    del self._at_hand[next(iter(self._at_hand))]
                self._at_hand[key] = sketch or NO_ROWS
                yield self._lent.get(key) or self._at_hand[key]

    def lend(self, file: CountedFile, sketch: RowSketch, is_guess: bool) -> None:
        """For a file that was counted without one."""
        self._lent[file.tally_key] = sketch
        if is_guess:
            self._guessed.add(file.tally_key)

    def is_guessed(self, file: CountedFile) -> bool:
        return file.tally_key in self._guessed

    def is_lent(self, file: CountedFile) -> bool:
        return file.tally_key in self._lent

    def overlap(self, first: CountedFile, second: CountedFile) -> Overlap | None:
        return overlap_of(self.sketch(first), self.sketch(second))

    def overlaps(
        self, known: Sequence[CountedFile], new: Sequence[CountedFile]
    ) -> dict[CountedFile, dict[CountedFile, Overlap]]:
        """For each new file, the known files and the earlier new ones that it shares rows with."""
        found: dict[CountedFile, dict[CountedFile, Overlap]] = {file: {} for file in new}
        files = [*known, *new]
        if len(files) < 2:
            return found
        candidates = candidates_among(self.sketches(known), self.sketches(new), len(known), len(new))
        for number, others in sorted(candidates.items()):
            file = files[number]
            misses = 0
            for other in (files[place] for place in others):
                if overlap := self.overlap(other, file):
                    found[file][other] = overlap
                elif (misses := misses + 1) == _MOST_MISSES:
                    break
        return found

    def holds(self, whole: CountedFile, part: CountedFile) -> bool:
        """Whether one has every row of the other. False too where that cannot be proved."""
        if self.is_guessed(part):
            return False
        of_whole = self.sketch(whole)
        of_part = self.sketch(part)
        if surely_holds(of_whole, of_part):
            return True
        source = unchanged_source(whole) if of_whole.rows >= of_part.rows else None
        if source is None:
            return False
        if grew_from(source, part):
            return True
        if not seems_to_hold(of_whole, of_part):
            return False
        return self._has_at_an_end(source, of_whole, of_part) or self._has_scattered(source, part)

    def _has_scattered(self, source: Source, part: CountedFile) -> bool:
        """Both are read, and the part's rows are held in memory as hashes."""
        of_part = unchanged_source(part)
        if of_part is None:
            return False
        sought, missing = np.unique(np.concatenate(list(self._row_hashes(of_part))), return_counts=True)
        for hashes in self._row_hashes(source):
            places = sought.searchsorted(hashes).clip(max=len(sought) - 1)
            np.subtract.at(missing, places[sought[places] == hashes], 1)
        return bool((missing <= 0).all())

    def _row_hashes(self, source: Source) -> Iterator[Hashes]:
        return row_hashes_of(self.tallies.table(source, self.counter.request.values), self.counter)

    def _has_at_an_end(self, source: Source, whole: RowSketch, part: RowSketch) -> bool:
        """Whether the source's first or last rows have the checksum of the part."""
        sought = [
            (part.rows, part.checksum),
            (whole.rows - part.rows, (whole.checksum - part.checksum) % _CHECKSUMS),
        ]
        rows = 0
        checksum = 0
        for hashes in self._row_hashes(source):
            for length, wanted in sought:
                ends_here = rows < length <= rows + len(hashes)
                if ends_here and (checksum + int(hashes[: length - rows].sum())) % _CHECKSUMS == wanted:
                    return True
            rows += len(hashes)
            checksum += int(hashes.sum())
        return False
