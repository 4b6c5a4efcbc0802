"""Columns of free text. Each word is counted."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from ...cells.block import Block
from ...cells.profile import Profile, profile_cells
from ...cells.vocabulary import Vocabulary
from ...cells.words import Words, read_words
from ...errors import TallyflowError
from ...kernels.arrays import Hashes, Ints, count_by
from ...kernels.hashing import hash_strings, mix
from ...kernels.segments import count_cells_in_segments, count_true_in_segments
from ...messages import Choice
from ...settings.classifier import Smoothing
from ...terms.encoded import Marginal
from ...terms.sql import SqlWriter
from ...terms.term import Term
from ...terms.words import WordsTerm
from ..bands import Band, bands_of
from ..folded import Baseline
from ..kind import Claim, ColumnTally, CountedColumn, LabelledRows, ModelledKind, Strength
from ..listed_values import FoldedValues, sum_spellings
from ..sampled import SampledColumn
from ..spelling_tally import SpellingTally

# How much of one text the sample holds, from its start.
MOST_WORDS = 1_000
MOST_PAIRS = 60

_MANY_SENTENCES = 1000  # distinct ones, which make a text even if each is repeated
_MOST_REPEATS = 100  # of each of those
_MOST_BANDS = 16
_HALF_BITS = np.uint64(32)
_SHUFFLE_BITS = np.uint64(40)  # of a sort key, below the bits of the row
_TINY = 1e-300


class TextKind(ModelledKind):
    name = "text"
    setting = "text"
    is_split_into_words = True

    def claim(self, name: str, profile: Profile) -> Claim | None:
        seldom_repeats = profile.rows_per_value < 2
        is_varied = profile.distinct > _MANY_SENTENCES and profile.rows_per_value < _MOST_REPEATS
        if profile.has_sentences and (seldom_repeats or is_varied):
            return Claim(Strength.CELLS, "several words a cell")
        return None

    def count(
        self, name: str, cells: pa.Array, rows: LabelledRows, so_far: ColumnTally | None
    ) -> CountedColumn:
        profile, _ = profile_cells(cells, rows.weights)
        words = read_words(cells, rows.case_sensitive)
        labels = rows.labels[words.rows]
        counts = SpellingTally.of(
            words.vocabulary, words.codes, labels, rows.classes, rows.weights_at(words.rows)
        )
        return CountedColumn(ColumnTally(counts, profile), words)

    def sum_counts(
        self, name: str, parts: Sequence[tuple[Any, Ints]], classes: int, peers: int
    ) -> SpellingTally:
        return sum_spellings(name, parts, classes, "words")

    def sampled(self, parsed: Sequence[Words], case_sensitive: bool) -> Sequence[SampledColumn]:
        return [SampledText(words) for words in parsed]

    def fold(self, name: str, tally: ColumnTally, class_totals: Ints, case_sensitive: bool) -> "FoldedText":
        keys = tally.counts.spellings  # words were folded as they were read
        vocabulary, counts = tally.counts.folded(keys, len(class_totals))
        return FoldedText(name, class_totals, vocabulary, counts[:-1], self.profile(tally).filled)

    def encode(self, name: str, block: Block, vocabulary: Vocabulary | None, case_sensitive: bool) -> Words:
        return read_words(block.cells[name], case_sensitive)

    def observe(self, encoded: Words, baseline: Baseline, vocabulary: Vocabulary | None, sizes: Ints) -> Ints:
        """Words are counted, but missing counts the cells that have none."""
        assert vocabulary is not None
        cell_of_word = baseline.axis.cells_of_conditions()[vocabulary.codes_of(encoded.vocabulary)]
        words_in_file = np.diff(np.searchsorted(encoded.rows, sizes.cumsum()), prepend=0)
        counts = count_cells_in_segments(encoded.codes, cell_of_word, baseline.axis.size, words_in_file)
        is_wordless = count_by(encoded.rows, int(sizes.sum())) == 0
        counts[:, -1] = count_true_in_segments(is_wordless, sizes)
        return counts

    def as_sql(self, name: str, sql: SqlWriter) -> str:
        raise TallyflowError(
            f"SQL cannot split the text of {name!r} into words. Use `score`, or ",
            Choice("format", "json"),
            ".",
        )


@dataclass(frozen=True)
class SampledText(SampledColumn):
    """A cell is stored as the hashes of its words and word pairs, shuffled."""

    words: Words

    def hashes(self, rows: int, salt: np.uint64) -> Hashes:
        sums = np.zeros(rows, np.uint64)
        np.add.at(sums, self.words.rows, hash_strings(self.words.vocabulary)[self.words.codes])
        return sums * salt

    def take(self, kept: Ints, rows: int) -> pa.Array:
        is_kept = np.zeros(rows, bool)
        is_kept[kept] = True
        words = self.words.where(is_kept[self.words.rows]).first(MOST_WORDS)
        hashes = hash_strings(words.vocabulary)[words.codes]
        starts = words.pair_starts(MOST_PAIRS)
        tokens = np.concatenate([hashes, pair_hashes(hashes[starts], hashes[starts + 1])])
        token_rows = np.concatenate([words.rows, words.rows[starts]]).astype(np.uint64)
        shuffle = mix(tokens) >> (np.uint64(64) - _SHUFFLE_BITS)
        order = np.argsort(token_rows << _SHUFFLE_BITS | shuffle)
        offsets = np.append(np.searchsorted(token_rows[order], kept.astype(np.uint64)), len(tokens))
        return pa.LargeListArray.from_arrays(offsets, tokens[order])

    def list_lengths(self, rows: int) -> Ints:
        lengths = np.bincount(self.words.rows, minlength=rows)
        return lengths.clip(max=MOST_WORDS) + (lengths - 1).clip(0, MOST_PAIRS)


@dataclass(frozen=True, eq=False)
class FoldedText(FoldedValues):
    filled_rows: int

    def plain_term(self, smoothing: Smoothing, alpha: float) -> Term:
        return WordsTerm(self.name, self.vocabulary, self.log_likelihoods(smoothing, alpha))

    def marginal(self) -> Marginal:
        each = np.arange(len(self.vocabulary))
        return Marginal(Words(self.vocabulary.keys, rows=each, codes=each), self.counts.sum(axis=1))

    def baseline(self) -> Baseline:
        return self.baseline_with(self.rows - self.filled_rows)

    def bands(self) -> list[Band]:
        """The most telling words: informative, and not spread over so many classes that they point to none."""
        uses = self.counts.sum(axis=1)
        expected = np.outer(uses, self.counts.sum(axis=0)) / max(self.counts.sum(), 1)
        information = (self.counts * np.log(self.counts.clip(min=1) / expected.clip(min=_TINY))).sum(axis=1)
        purity = self.counts.max(axis=1) / uses.clip(min=1)
        shown = np.argsort(-information * np.square(purity), kind="stable")[:_MOST_BANDS]
        return bands_of(self.vocabulary.spellings.take(shown).to_pylist(), self.counts[shown])


def pair_hashes(first: Hashes, second: Hashes) -> Hashes:
    """The upper half of each word's hash, so that a vocabulary can name the pair again."""
    return first >> _HALF_BITS << _HALF_BITS | second >> _HALF_BITS


TEXT = TextKind()
