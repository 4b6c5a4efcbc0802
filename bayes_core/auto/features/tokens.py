"""A text column as a bounded vocabulary of words and word pairs, and how often each row has each."""

from dataclasses import dataclass

import numpy as np

from ...cells.vocabulary import Vocabulary
from ...columns.kinds.text import MOST_PAIRS, MOST_WORDS, FoldedText, pair_hashes
from ...kernels.arrays import Floats, Hashes, Ints, pc
from ...kernels.hashing import hash_strings
from ...terms.words import WordsTerm
from ..rows.distinct import DistinctRows
from ..rows.splits import RowSubset
from ..solvers.arrays import Sparse

_MOST_TOKENS = 50_000  # words, and as many pairs: rarer ones seldom come again
_MOST_COEFFICIENTS = 600_000  # words x classes, and pairs x classes, to bound time and memory
_FEWEST_PAIR_USES = 3  # most pairs are rarer, and say nothing that their words do not
_TEXT_VARIANCE = 10.0  # the prior's, for the sum of an average text's coefficients, until it is relaxed
_PAIR_VARIANCE_SHARE = 0.5  # of a word's that is as rare, since a pair only corrects its words
_HALF_HASH = np.uint64(2**32)  # a pair's hash is the upper half of each word's
_NOT_A_PAIR = -1


@dataclass(frozen=True)
class TokenisedText:
    """Tokens are coded as in a `WordsTerm`: the words, two unused codes, then the pairs."""

    name: str
    vocabulary: Vocabulary
    counts: Ints  # (words, classes), of all rows
    pairs: Ints  # their keys, as in a `WordsTerm`
    occurrences: Sparse  # (distinct rows, tokens)

    @staticmethod
    def of(column: FoldedText, rows: DistinctRows) -> "TokenisedText":
        from scipy.sparse import csr_array  # slow to import, and only text needs it

        most = min(_MOST_TOKENS, _MOST_COEFFICIENTS // rows.classes)
        words = _commonest(column.counts.sum(axis=1), most)
        vocabulary = vocabulary_subset(column.vocabulary, words)

        cells = rows.cells[column.name].combine_chunks()
        encoded = cells.flatten().dictionary_encode()
        hashes = encoded.dictionary.to_numpy()  # (distinct tokens,)
        token_of_use = encoded.indices.to_numpy()
        row_of_use = pc.list_parent_indices(cells).to_numpy()

        codes = vocabulary.codes_of_hashes(hashes)
        keys = _pair_keys(hashes, vocabulary)
        uses = np.bincount(token_of_use, rows.counts[row_of_use], len(hashes))
        is_pair = (codes == vocabulary.unseen) & (keys != _NOT_A_PAIR)
        pairs = np.flatnonzero(is_pair & (uses >= _FEWEST_PAIR_USES))
        pairs = pairs[np.argsort(keys[pairs])]
        pairs = pairs[_commonest(uses[pairs], most)]
        codes[pairs] = vocabulary.code_count + np.arange(len(pairs))

        code_of_use = codes[token_of_use]
        is_known = code_of_use != vocabulary.unseen
        ones = np.ones(np.count_nonzero(is_known), np.float32)
        shape = (len(rows), vocabulary.code_count + len(pairs))
        occurrences = csr_array((ones, (row_of_use[is_known], code_of_use[is_known])), shape)
        return TokenisedText(column.name, vocabulary, column.counts[words], keys[pairs], occurrences)

    @property
    def words(self) -> int:
        return len(self.vocabulary)

    @property
    def tokens(self) -> int:
        return self.occurrences.shape[1]

    def prior_variances(self, training: RowSubset) -> Floats:
        """(tokens,): in proportion to inverse document frequency, and lower where texts are long."""
        occurrences = self.occurrences[training.places]
        row_shares = training.weights / training.weights.sum()
        document_frequencies = occurrences.sign().T @ row_shares + 1 / training.counts.sum()
        rarities = 1 - np.log(document_frequencies).clip(max=0)
        rarities[self.words :] *= _PAIR_VARIANCE_SHARE
        of_average_text = row_shares @ (occurrences.power(2) @ rarities)
        return _TEXT_VARIANCE * rarities / max(of_average_text, 1)

    def term(self, table: Floats, weight: float) -> WordsTerm:
        return WordsTerm(self.name, self.vocabulary, table, weight, self.pairs, MOST_WORDS, MOST_PAIRS)


def vocabulary_subset(vocabulary: Vocabulary, codes: Ints) -> Vocabulary:
    """Only the values of these codes, which are ascending."""
    return Vocabulary(vocabulary.keys.take(codes), vocabulary.spellings.take(codes))


def _commonest(totals: np.ndarray, most: int) -> Ints:
    """Their indices, ascending."""
    return np.sort(np.argsort(-totals, kind="stable")[:most])


def _pair_keys(tokens: Hashes, vocabulary: Vocabulary) -> Ints:
    """Each token's key, if it is a pair of known words."""
    words = hash_strings(vocabulary.keys)
    order = np.argsort(words)
    upper_halves = words[order] // _HALF_HASH

    def nearest_word(halves: Hashes) -> Ints:
        return order[np.searchsorted(upper_halves, halves).clip(max=len(order) - 1)]

    first = nearest_word(tokens // _HALF_HASH)
    second = nearest_word(tokens % _HALF_HASH)
    is_pair = pair_hashes(words[first], words[second]) == tokens
    return np.where(is_pair, first * vocabulary.code_count + second, _NOT_A_PAIR)
