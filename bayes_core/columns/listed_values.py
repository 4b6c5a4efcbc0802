"""What categories and texts share: counts by spelling, which fold into a table of values by classes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..cells.vocabulary import Vocabulary
from ..errors import TooManyValuesError
from ..kernels.arrays import Floats, Ints
from ..limits import MAX_VALUES
from ..messages import Setting
from ..settings.classifier import Smoothing
from ..terms.axes import CategoryAxis
from .folded import Baseline, ClassSummary, FoldedColumn, ValueTable
from .spelling_tally import SpellingTally

_BASELINE_VALUES = 20  # the commonest get a cell each
_BASELINE_LEAST_COUNT = 5  # below it, a cell's share is mostly chance


def sum_spellings(
    name: str, parts: Sequence[tuple[SpellingTally, Ints]], classes: int, noun: str
) -> SpellingTally:
    total = SpellingTally.sum(parts, classes)
    if len(total.spellings) > MAX_VALUES:
        raise TooManyValuesError(
            f"Column {name!r} has more than {MAX_VALUES:,} distinct {noun}, the limit. Leave it out with ",
            Setting("ignore", name),
            ".",
            column=name,
        )
    return total


@dataclass(frozen=True, eq=False)
class FoldedValues(FoldedColumn):
    vocabulary: Vocabulary
    counts: Ints  # (values, classes)

    @property
    def value_table(self) -> ValueTable:
        return ValueTable(self.vocabulary, self.counts)

    def class_summary(self) -> ClassSummary:
        nothing = np.full(len(self.class_totals), np.nan)
        return ClassSummary(self.counts.sum(axis=0), nothing, nothing)

    def log_likelihoods(self, smoothing: Smoothing, alpha: float) -> Floats:
        """(codes, classes): log P(value | class), then a row for missing and one for unseen."""
        values = len(self.counts)
        totals = self.counts.sum(axis=0)
        table = np.zeros((self.vocabulary.code_count, len(totals)))
        if values == 0:
            return table
        if smoothing == "laplace":
            # (count + alpha) / (total + alpha * values), arranged so that a huge alpha cannot overflow.
            table[:values] = np.log(self.counts + alpha) - np.log(totals / values + alpha) - np.log(values)
        else:
            never_seen = -np.log(totals + 1)
            frequencies = self.counts.clip(min=1) / totals.clip(min=1)
            table[:values] = np.where(self.counts > 0, np.log(frequencies), never_seen)
            table[self.vocabulary.unseen] = never_seen
        return table

    def baseline_with(self, missing: float) -> Baseline:
        """A cell for each of the commonest values, then cells for the rest, for unseen and for missing."""
        totals = self.counts.sum(axis=1)
        common = np.argsort(-totals, kind="stable")[:_BASELINE_VALUES]
        common = common[totals[common] >= _BASELINE_LEAST_COUNT]
        rest_cell = len(common)
        unseen_cell = rest_cell + 1
        missing_cell = rest_cell + 2
        groups = np.full(self.vocabulary.code_count, rest_cell, np.int8)
        groups[common] = np.arange(len(common))
        groups[self.vocabulary.unseen] = unseen_cell
        groups[self.vocabulary.missing] = missing_cell
        # New rows hold new values about as often as training held values only once. I. J. Good, "The population
        # frequencies of species and the estimation of population parameters", Biometrika 40, 1953.
        seen_once = np.count_nonzero(totals == 1)
        rest = totals.sum() - totals[common].sum() - seen_once
        counts = np.array([*totals[common], rest, seen_once, missing], np.float64)
        return Baseline(CategoryAxis(self.name, len(counts), groups), counts, self.rows)
