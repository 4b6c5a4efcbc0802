"""The term for a text column."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from ..cells.vocabulary import Vocabulary
from ..cells.words import Words
from ..kernels.arrays import Floats, Ints, count_sparse, pc, strings
from .axes import ValueConditions
from .encoded import EncodedBlock, Marginal
from .term import Contest, Reason, Term, information_gain


@dataclass(frozen=True, eq=False)
class WordsTerm(Term):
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

    kind = "words"

    @property
    def columns(self) -> tuple[str, ...]:
        return (self.column,)

    def lookups(self, block: EncodedBlock) -> tuple[Ints, Ints]:
        """The row (ascending) and code of each lookup: `table[codes]`, summed by row, is the evidence."""
        words: Words = block[self.column]
        if self.most_words is not None:
            words = words.first(self.most_words)
        rows = words.rows
        codes = self.vocabulary.codes_of(words.vocabulary)[words.codes]
        if self.pairs is None or len(self.pairs) == 0:
            return rows, codes
        first_pair = self.vocabulary.code_count
        starts = words.pair_starts(self.most_pairs)
        keys = codes[starts] * first_pair + codes[starts + 1]
        places = np.searchsorted(self.pairs, keys).clip(max=len(self.pairs) - 1)
        is_known = self.pairs[places] == keys
        starts = starts[is_known]
        return np.insert(rows, starts, rows[starts]), np.insert(codes, starts, first_pair + places[is_known])

    def spellings(self) -> pa.Array:
        """The text to show for each code: a word, two words with a space between, or "" for an unseen word."""
        words = pa.concat_arrays([self.vocabulary.spellings, strings(["", ""])])
        if self.pairs is None:
            return words
        first, second = np.divmod(self.pairs, len(words))
        pairs = pc.binary_join_element_wise(words.take(first), words.take(second), " ")
        return pa.concat_arrays([words, pairs])

    def evidence(self, block: EncodedBlock) -> Floats:
        from scipy.sparse import csr_array  # slow to import, and only text needs it

        rows, codes = self.lookups(block)
        starts = np.searchsorted(rows, np.arange(block.rows + 1))
        occurrences = csr_array((np.ones(len(codes)), codes, starts), (block.rows, len(self.table)))
        return (occurrences @ self.table).T

    def reasons(
        self, block: EncodedBlock, contest: Contest, most: int, values: ValueConditions
    ) -> list[Reason]:
        """Each row's strongest word, its second strongest, and so on. A repeated word is one reason."""
        rows, codes = self.lookups(block)
        slots, repeats = count_sparse(rows * len(self.table) + codes, block.rows * len(self.table))
        rows, codes = np.divmod(slots, len(self.table))
        log_odds = self.table[codes, contest.predicted[rows]] - self.table[codes, contest.rivals[rows]]
        weights = repeats * log_odds
        strongest_first = np.lexsort((-np.abs(weights), rows))
        rank_in_row = np.arange(len(rows)) - np.searchsorted(rows, rows)
        reasons = []
        for rank in range(min(most, rank_in_row.max(initial=-1) + 1)):
            picked = strongest_first[rank_in_row == rank]
            reasons.append(self._reason(block.rows, rows[picked], codes[picked], weights[picked]))
        return reasons

    def bits(self, marginals: Mapping[str, Marginal], prior: Floats, rows: int) -> float:
        marginal = marginals[self.column]
        codes = self.vocabulary.codes_of(marginal.values.vocabulary)
        bits = marginal.counts @ information_gain(self.table.T, prior)[codes] / rows
        entropy = -prior @ np.log2(prior)
        return float(min(bits, entropy))  # a row's words repeat each other's evidence

    def as_json(self) -> dict[str, Any]:
        evidence = dict(zip(self.spellings().to_pylist(), self.table.tolist(), strict=True))
        return {
            "kind": self.kind,
            "column": self.column,
            "unseen": evidence.pop(""),
            "evidence": evidence,
            "most_words": self.most_words,
            "most_pairs": self.most_pairs,
        }

    def _reason(self, size: int, rows: Ints, codes: Ints, weights: Floats) -> Reason:
        """Of `size` rows, those not among `rows` have nothing to say."""
        all_weights = np.zeros(size)
        all_weights[rows] = weights
        all_codes = np.zeros(size, np.intp)
        all_codes[rows] = codes
        return Reason(all_weights, lambda wanted: self._conditions.take(all_codes[wanted]))

    @cached_property
    def _conditions(self) -> pa.Array:
        words = self.spellings()
        known = pc.binary_join_element_wise(f'{self.column} has "', words, '"', "")
        return pc.if_else(pc.equal(words, ""), f"{self.column} has a new word", known)
