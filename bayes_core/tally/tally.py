"""A classifier's tally: all that one pass over some rows leaves behind. Tallies add up."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from ..cells.profile import Profile
from ..columns.kind import ColumnTally
from ..columns.layout import Layout
from ..columns.spelling_tally import SpellingTally
from ..kernels.arrays import Ints, count_by, strings
from .classes import require_few_classes
from .sample import Sample

_BYTES_A_NUMBER = 8


@dataclass(frozen=True, eq=False)
class Tally:
    classes: tuple[str, ...]  # keys, sorted
    labels: SpellingTally  # the target's own spellings
    columns: dict[str, ColumnTally]
    sample: Sample | None
    rows: int  # counted
    skipped: int  # for want of a target

    @staticmethod
    def of_no_rows(skipped: int = 0) -> "Tally":
        nothing = np.empty(0, np.int64)
        return Tally((), SpellingTally(strings([]), nothing, nothing, nothing), {}, None, 0, skipped)

    @staticmethod
    def sum(parts: Sequence["Tally"], layout: Layout) -> "Tally":
        """The tally of all the parts' rows. They share `layout`; their classes may differ."""
        skipped = sum(part.skipped for part in parts)
        parts = [part for part in parts if part.rows]
        if not parts:
            return Tally.of_no_rows(skipped)
        classes = sorted({key for part in parts for key in part.classes})
        require_few_classes(classes, layout.target)
        place_of = {key: place for place, key in enumerate(classes)}
        placed = [(part, np.array([place_of[key] for key in part.classes], np.intp)) for part in parts]

        labels = SpellingTally.sum([(part.labels, places) for part, places in placed], len(classes))
        columns = {name: _column_sum(name, placed, len(classes), layout) for name in parts[0].columns}
        samples = [(part.sample, places) for part, places in placed if part.sample is not None]
        sample = Sample.sum(samples, len(classes)) if samples else None
        return Tally(tuple(classes), labels, columns, sample, sum(part.rows for part in parts), skipped)

    @property
    def class_totals(self) -> Ints:
        return count_by(self.labels.class_codes, len(self.classes), self.labels.counts)

    @property
    def size(self) -> int:
        """Roughly how many numbers it holds."""
        sampled = 0 if self.sample is None else self.sample.cells.get_total_buffer_size() // _BYTES_A_NUMBER
        return sampled + sum(column.size for column in self.columns.values())

    def profile(self, column: str, layout: Layout) -> Profile:
        return layout.counted[column].profile(self.columns[column])

    def spellings(self, layout: Layout) -> dict[str, pa.Array]:
        """Those seen in each column that is matched by spelling."""
        found = {name: layout.counted[name].spellings(column) for name, column in self.columns.items()}
        return {name: spellings for name, spellings in found.items() if spellings is not None}

    def checksums(self) -> dict[str | None, Any]:
        """Equal for tallies of the same rows, however their files spelled them."""
        counts = {name: column.counts for name, column in self.columns.items() if column.counts is not None}
        return {None: self.labels.checksum()} | {name: own.checksum() for name, own in counts.items()}


def _column_sum(name: str, placed: Sequence[tuple[Tally, Ints]], classes: int, layout: Layout) -> ColumnTally:
    kind = layout.counted[name]
    counts = [(part.columns[name].counts, places) for part, places in placed]
    profiles = [profile for part, _ in placed if (profile := part.columns[name].profile) is not None]
    return ColumnTally(
        kind.sum_counts(name, counts, classes, layout.peers[kind.name]),
        Profile.sum(profiles) if profiles else None,
    )
