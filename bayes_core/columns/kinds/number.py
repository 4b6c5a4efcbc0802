"""Columns of measurements. Each class keeps its mean, its variance and a fine histogram."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa

from ...cells.block import Block
from ...cells.numbers import require_numbers
from ...cells.profile import AMOUNT_SHAPE, NUMBER_SHAPE, Profile, profile_numbers
from ...cells.vocabulary import Vocabulary
from ...kernels.arrays import Floats, Hashes, Ints
from ...kernels.segments import count_true_in_segments
from ...settings.classifier import Smoothing
from ...terms.axes import NumberAxis, edges_in_words
from ...terms.encoded import Marginal
from ...terms.gaussian import GaussianTerm
from ...terms.sql import SqlWriter
from ...terms.term import Term
from ..bands import Band, bands_of
from ..folded import Baseline, ClassSummary, FoldedColumn
from ..kind import Claim, ColumnTally, CountedColumn, LabelledRows, ModelledKind, Strength
from ..number_tally import NumberTally, most_buckets, pool_moments
from ..sampled import SampledColumn

VARIANCE_FLOOR = 1e-9  # of the column's own variance
_LEAST_VARIANCE = 1e-90  # the largest squared distance over this is still finite

# With more distinct values than these, a column is a measurement even if some of its cells are words.
_MANY_WHOLE_NUMBERS = 100
_MANY_FRACTIONS = 20
_FEW_STRAY_WORDS = 3  # distinct ones, which may then fill up to half of the cells
_NUMBERS_FOR_EACH_WORD = 19  # where there are more: one cell in twenty
_SHARE_WITH_UNITS = 0.9


class NumberKind(ModelledKind):
    name = "number"
    setting = "number"

    def claim(self, name: str, profile: Profile) -> Claim | None:
        # As a category, a measurement with a stray word would be ruined in silence. As a number, counting names it.
        if profile.has_only_numbers or _has_units(profile) or _has_stray_words(profile):
            return Claim(Strength.CELLS, "numbers")
        return None

    def count(
        self, name: str, cells: pa.Array, rows: LabelledRows, so_far: ColumnTally | None
    ) -> CountedColumn:
        numbers = require_numbers(cells, name, 0)
        order, class_starts = rows.by_class
        if numbers.has_gaps:
            filled = np.flatnonzero(~np.isnan(numbers.values).take(order))
            order = order.take(filled)
            class_starts = np.searchsorted(filled, class_starts)
        buckets = most_buckets(rows.peers[self.name], rows.classes)
        dropped_bits = None if so_far is None else so_far.counts.dropped_bits or None
        counts = NumberTally.of(
            numbers.values.take(order), class_starts, rows.weights_at(order), buckets, dropped_bits
        )
        return CountedColumn(ColumnTally(counts, profile_numbers(numbers, rows.weights)), numbers.values)

    def sum_counts(
        self, name: str, parts: Sequence[tuple[Any, Ints]], classes: int, peers: int
    ) -> NumberTally:
        return NumberTally.sum(parts, classes, most_buckets(peers, classes))

    def sampled(self, parsed: Sequence[Floats], case_sensitive: bool) -> Sequence[SampledColumn]:
        return [SampledNumber(values) for values in parsed]

    def fold(self, name: str, tally: ColumnTally, class_totals: Ints, case_sensitive: bool) -> "FoldedNumber":
        return FoldedNumber(name, class_totals, tally.counts)

    def encode(self, name: str, block: Block, vocabulary: Vocabulary | None, case_sensitive: bool) -> Floats:
        return require_numbers(block.cells[name], name, block.first_row).values

    def observe(
        self, encoded: Floats, baseline: Baseline, vocabulary: Vocabulary | None, sizes: Ints
    ) -> Ints:
        (edges,) = baseline.axis.cuts().values()
        missing = count_true_in_segments(np.isnan(encoded), sizes)
        # A few comparisons beat one binary search.
        from_each_edge = [count_true_in_segments(encoded >= edge, sizes) for edge in edges]
        from_each_bin = [sizes - missing, *from_each_edge, np.zeros_like(sizes)]
        in_each_bin = [from_here - from_next for from_here, from_next in pairwise(from_each_bin)]
        return np.column_stack([*in_each_bin, missing])

    def as_sql(self, name: str, sql: SqlWriter) -> str:
        return sql.number(name)


@dataclass(frozen=True)
class SampledNumber(SampledColumn):
    """A cell is stored as it is, with NaN for missing."""

    values: Floats

    def hashes(self, rows: int, salt: np.uint64) -> Hashes:
        values = self.values + 0.0  # one bit pattern for zero
        if np.isnan(values.sum()):
            np.fmax(values, -np.inf, out=values)  # and one for every NaN
        hashes = values.view(np.uint64)
        hashes *= salt
        return hashes

    def take(self, kept: Ints, rows: int) -> pa.Array:
        return pa.array(self.values[kept] + 0.0)


@dataclass(frozen=True, eq=False)
class FoldedNumber(FoldedColumn):
    tally: NumberTally

    @property
    def missing(self) -> Ints:
        return self.class_totals - self.tally.totals

    def plain_term(self, smoothing: Smoothing, alpha: float) -> Term | None:
        is_constant = len(self.tally.buckets) <= 1
        return None if is_constant else gaussian(self.name, self.tally)

    def marginal(self) -> Marginal:
        values = np.append(self.tally.lower_edges, np.nan)
        return Marginal(values, np.append(self.tally.counts.sum(axis=1), self.missing.sum()))

    def baseline(self) -> Baseline:
        axis = NumberAxis.cut_at(self.name, self.tally.deciles())
        return Baseline(axis, axis.cell_counts(self.marginal()), self.rows)

    def bands(self) -> list[Band]:
        """Its deciles, and missing."""
        edges = self.tally.deciles()
        counts = np.zeros((len(edges) + 1, len(self.class_totals)), np.int64)
        np.add.at(counts, np.searchsorted(edges, self.tally.lower_edges, side="right"), self.tally.counts)
        return bands_of([*_band_labels(edges), "missing"], np.vstack([counts, self.missing]))

    def class_summary(self) -> ClassSummary:
        totals = self.tally.totals
        means = np.where(totals > 0, self.tally.means, np.nan)
        variances = np.where(totals > 0, self.tally.squares / totals.clip(min=1), np.nan)
        return ClassSummary(totals, means, variances)


def gaussian(name: str, tally: NumberTally) -> GaussianTerm:
    """A class with no value in the column gets the mean and variance of all classes together."""
    totals = tally.totals
    pooled_mean, pooled_squares = pool_moments(totals, tally.means, tally.squares)
    pooled_variance = float(pooled_squares / totals.sum())
    means = np.where(totals > 0, tally.means, pooled_mean)
    variances = np.where(totals > 0, tally.squares / totals.clip(min=1), pooled_variance)
    floor = max(VARIANCE_FLOOR * pooled_variance, _LEAST_VARIANCE)
    return GaussianTerm(name, means, variances.clip(min=floor))


def _has_units(profile: Profile) -> bool:
    return profile.distinct > _MANY_FRACTIONS and bool(
        np.mean(profile.shapes == AMOUNT_SHAPE) >= _SHARE_WITH_UNITS
    )


def _has_stray_words(profile: Profile) -> bool:
    is_word = profile.shapes != NUMBER_SHAPE
    numbers_for_each_word = 1 if np.count_nonzero(is_word) <= _FEW_STRAY_WORDS else _NUMBERS_FOR_EACH_WORD
    if profile.codes or profile.numbers < numbers_for_each_word * profile.words:
        return False
    distinct_numbers = int(np.count_nonzero(~is_word)) / profile.sketched_share
    return distinct_numbers > (_MANY_WHOLE_NUMBERS if profile.all_whole else _MANY_FRACTIONS)


def _band_labels(edges: Floats) -> list[str]:
    words = edges_in_words(edges)
    if not words:
        return ["given"]
    return [f"< {words[0]}", *(f"{low} to {high}" for low, high in pairwise(words)), f">= {words[-1]}"]


NUMBER = NumberKind()
