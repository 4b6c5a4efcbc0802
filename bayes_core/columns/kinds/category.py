"""Columns of labels, such as a plan or a country. Each value is counted."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

import numpy as np
import pyarrow as pa

from ...cells.block import Block
from ...cells.profile import Profile, profile_cells
from ...cells.values import Coded, coded, keys_of
from ...cells.vocabulary import Vocabulary
from ...kernels.arrays import Hashes, Ints
from ...kernels.hashing import hash_strings
from ...kernels.segments import count_cells_in_segments
from ...settings.classifier import Smoothing
from ...terms.axes import CategoryAxis
from ...terms.encoded import Marginal
from ...terms.sql import SqlWriter
from ...terms.table import TableTerm
from ...terms.term import Term
from ..bands import Band, bands_of
from ..folded import Baseline
from ..kind import Claim, ColumnTally, CountedColumn, LabelledRows, ModelledKind, Strength
from ..listed_values import FoldedValues, sum_spellings
from ..sampled import SampledColumn
from ..spelling_tally import SpellingTally
from .identifier import ends_in_id

_MOST_BANDS = 10


class CategoryKind(ModelledKind):
    name = "category"
    setting = "category"
    has_few_values = True

    def claim(self, name: str, profile: Profile) -> Claim | None:
        if ends_in_id(name) and not profile.is_measured:
            return Claim(Strength.NAME, "an id with many rows each")
        if profile.has_only_numbers and profile.all_whole and profile.low >= 0 and profile.high <= 1:
            return Claim(Strength.PATTERN, "only 0 and 1")
        if profile.words == 0:
            return Claim(Strength.FALLBACK, "leading zeros or 16+ digits")
        return Claim(Strength.FALLBACK, "words among numbers" if profile.numbers else "labels")

    def count(
        self, name: str, cells: pa.Array, rows: LabelledRows, so_far: ColumnTally | None
    ) -> CountedColumn:
        column = coded(cells)
        counts = SpellingTally.of(column.spellings, column.codes, rows.labels, rows.classes, rows.weights)
        return CountedColumn(ColumnTally(counts, None), column)

    def sum_counts(
        self, name: str, parts: Sequence[tuple[Any, Ints]], classes: int, peers: int
    ) -> SpellingTally:
        return sum_spellings(name, parts, classes, "values")

    def profile(self, tally: ColumnTally) -> Profile:
        profile, _ = profile_cells(tally.counts.spellings, tally.counts.totals)
        return profile

    def spellings(self, tally: ColumnTally) -> pa.Array:
        return tally.counts.spellings

    def sampled(self, parsed: Sequence[Coded], case_sensitive: bool) -> Sequence[SampledColumn]:
        # Most columns have few spellings, so one call for all of them is much quicker than one each.
        spellings = pa.concat_arrays([column.spellings for column in parsed])
        hashes = hash_strings(keys_of(spellings, case_sensitive))
        ends = accumulate(len(column.spellings) for column in parsed)
        return [
            SampledCategory(hashes[end - len(column.spellings) : end], column.codes)
            for column, end in zip(parsed, ends, strict=True)
        ]

    def fold(
        self, name: str, tally: ColumnTally, class_totals: Ints, case_sensitive: bool
    ) -> "FoldedCategory":
        keys = keys_of(tally.counts.spellings, case_sensitive)
        vocabulary, counts = tally.counts.folded(keys, len(class_totals))
        return FoldedCategory(name, class_totals, vocabulary, counts[:-1], missing=counts[-1])

    def encode(self, name: str, block: Block, vocabulary: Vocabulary | None, case_sensitive: bool) -> Ints:
        assert vocabulary is not None
        return vocabulary.codes_of_cells(block.cells[name], case_sensitive)

    def observe(self, encoded: Ints, baseline: Baseline, vocabulary: Vocabulary | None, sizes: Ints) -> Ints:
        return count_cells_in_segments(
            encoded, baseline.axis.cells_of_conditions(), baseline.axis.size, sizes
        )

    def as_sql(self, name: str, sql: SqlWriter) -> str:
        return sql.code(name)


@dataclass(frozen=True)
class SampledCategory(SampledColumn):
    """A cell is stored as the hash of its key, which is 0 if it is missing."""

    key_hashes: Hashes  # of each spelling
    codes: Ints  # each row's spelling

    def hashes(self, rows: int, salt: np.uint64) -> Hashes:
        return (self.key_hashes * salt).take(self.codes)

    def take(self, kept: Ints, rows: int) -> pa.Array:
        return pa.array(self.key_hashes[self.codes[kept]])


@dataclass(frozen=True, eq=False)
class FoldedCategory(FoldedValues):
    missing: Ints  # (classes,)

    def plain_term(self, smoothing: Smoothing, alpha: float) -> Term:
        table = self.log_likelihoods(smoothing, alpha)
        return TableTerm((CategoryAxis(self.name, len(table)),), np.ascontiguousarray(table.T))

    def marginal(self) -> Marginal:
        unseen = 0
        counts = np.append(self.counts.sum(axis=1), [self.missing.sum(), unseen])
        return Marginal(np.arange(len(counts)), counts)

    def baseline(self) -> Baseline:
        return self.baseline_with(self.missing.sum())

    def bands(self) -> list[Band]:
        """The commonest values, the rest together, and missing."""
        commonest_first = np.argsort(-self.counts.sum(axis=1), kind="stable")
        shown, others = np.split(commonest_first, [_MOST_BANDS])
        labels = [*self.vocabulary.spellings.take(shown).to_pylist(), f"{len(others):,} others", "missing"]
        return bands_of(
            labels, np.vstack([self.counts[shown], self.counts[others].sum(axis=0), self.missing])
        )


CATEGORY = CategoryKind()
