"""The term for a text column."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from ..cells.vocabulary import Vocabulary
from ..cells.words import Words
from ..kernels.arrays import Floats, Ints, pc
from .encoded import Reading


@dataclass(frozen=True, eq=False)
class WordsTerm:
    """The sum of a lookup for each word of a text, and for each known pair of neighbouring words.

    The codes of `table` are those of the vocabulary, with missing and unseen, and then the pairs.
    """

    column: str
    vocabulary: Vocabulary
    table: Floats  # (words + 2 + pairs, classes)
    weight: float = 1.0
    pairs: Ints | None = None  # ascending: first word's code * (words + 2) + second word's code
    most_words: int | None = None  # how far into a text it reads
    most_pairs: int = 0  # and how far it looks for pairs

    @property
    def columns(self) -> tuple[str, ...]:
        return (self.column,)

    def word_evidence(self, reading: Reading) -> tuple[Ints, Ints]:
        """The row (ascending) and code of each lookup: `table[codes]`, summed by row, is the evidence."""
        words = reading.texts[self.column]
        if self.most_words is not None:
            words = first_words(words, self.most_words)
        rows, codes = words.rows, self.vocabulary.codes_of(words.vocabulary)[words.codes]
        if self.pairs is None or len(self.pairs) == 0:
            return rows, codes
        first_pair = len(self.vocabulary) + 2
        starts = pair_starts(rows, self.most_pairs)
        keys = codes[starts] * first_pair + codes[starts + 1]
        places = np.searchsorted(self.pairs, keys).clip(max=len(self.pairs) - 1)
        is_known = self.pairs[places] == keys
        starts = starts[is_known]
        return np.insert(rows, starts, rows[starts]), np.insert(codes, starts, first_pair + places[is_known])

    def spellings(self) -> pa.Array:
        """The text to show for each code: a word, two words with a space between, or "" for an unseen word."""
        words = pa.concat_arrays(
            [self.vocabulary.spellings, pa.array(["", ""], self.vocabulary.spellings.type)]
        )
        if self.pairs is None:
            return words
        first, second = np.divmod(self.pairs, len(words))
        return pa.concat_arrays(
            [words, pc.binary_join_element_wise(words.take(first), words.take(second), " ")]
        )

    def evidence(self, reading: Reading) -> Floats:
        from scipy.sparse import csr_array  # slow to import, and only text needs it

        rows, codes = self.word_evidence(reading)
        starts = np.searchsorted(rows, np.arange(reading.rows + 1))
        occurrences = csr_array((np.ones(len(codes)), codes, starts), (reading.rows, len(self.table)))
        return (occurrences @ self.table).T


def first_words(words: Words, most: int) -> Words:
    """Each text cut to its first `most` words."""
    is_late = words.rows[most:] == words.rows[:-most]
    if not is_late.any():
        return words
    is_kept = np.concatenate([np.ones(most, bool), ~is_late])
    return Words(words.vocabulary, words.rows[is_kept], words.codes[is_kept])


def pair_starts(rows: Ints, most: int) -> Ints:
    """The places of the first `most` words of each text that have a word after them."""
    is_start = rows[:-1] == rows[1:]
    is_start[most:] &= rows[most:-1] != rows[: -most - 1]
    return np.flatnonzero(is_start)
