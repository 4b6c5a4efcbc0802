"""A text column as a bounded vocabulary of words and word pairs, and how often each row has each."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..cells.vocabulary import Vocabulary
from ..columns.kinds.text import MOST_PAIRS, MOST_WORDS, pair_hashes
from ..columns.listed_values import FoldedValues
from ..kernels.arrays import Floats, Hashes, Ints, pc
from ..kernels.hashing import hash_strings
from ..terms.words import WordsTerm
from .rows import Part, Rows

Sparse = Any  # SciPy's csr_array, which is slow to import

MOST_TOKENS = 50_000  # words, and as many pairs
_MOST_CELLS = 600_000  # of words x classes, and of pairs x classes
_FEWEST_WITH_PAIR = 3
_TEXT_VARIANCE = 10.0  # of the sum of an average text's lookups, at first


@dataclass(frozen=True)
class Text:
    """Tokens are coded as in a `WordsTerm`: the words, two unused codes, then the pairs."""

    name: str
    vocabulary: Vocabulary
    counts: Ints  # (words, classes) of all rows
    pairs: Ints
    occurrences: Sparse  # (distinct rows, tokens)

    def token_variances(self, training: Part) -> Floats:
        """Rare tokens may say more than common ones, words more than pairs, and a long text's tokens little."""
        found, shares = self.occurrences[training.places], training.weights / training.weights.sum()
        rarity = 1 - np.log(found.sign().T @ shares + 1 / training.counts.sum()).clip(max=0)
        rarity[len(self.counts) :] /= 2
        return _TEXT_VARIANCE * rarity / max(shares @ (found.power(2) @ rarity), 1)

    def term(self, table: Floats, weight: float) -> WordsTerm:
        return WordsTerm(self.name, self.vocabulary, table, weight, self.pairs, MOST_WORDS, MOST_PAIRS)


def text_of(name: str, table: FoldedValues, rows: Rows) -> Text:
    from scipy.sparse import csr_array

    most = min(MOST_TOKENS, _MOST_CELLS // table.counts.shape[1])
    kept = _commonest(table.counts.sum(axis=1), most)
    vocabulary = Vocabulary(table.vocabulary.keys.take(kept), table.vocabulary.spellings.take(kept))
    cells = rows.cells[name].combine_chunks()
    tokens, token_rows = cells.flatten().dictionary_encode(), pc.list_parent_indices(cells).to_numpy()
    hashes, places = tokens.dictionary.to_numpy(), tokens.indices.to_numpy()

    codes, first_pair = vocabulary.codes_of_hashes(hashes), len(vocabulary) + 2
    keys = _pair_keys(hashes, vocabulary)
    totals = np.bincount(places, rows.counts[token_rows], len(hashes))
    pairs = np.flatnonzero((codes == vocabulary.unseen) & (keys >= 0) & (totals >= _FEWEST_WITH_PAIR))
    pairs = pairs[np.argsort(keys[pairs])]
    pairs = pairs[_commonest(totals[pairs], most)]
    codes[pairs] = first_pair + np.arange(len(pairs))

    is_known = codes[places] != vocabulary.unseen
    entries = np.ones(np.count_nonzero(is_known), np.float32), (token_rows[is_known], codes[places[is_known]])
    occurrences = csr_array(entries, (len(rows), first_pair + len(pairs)))
    return Text(name, vocabulary, table.counts[kept], keys[pairs], occurrences)


def _commonest(totals: np.ndarray, most: int) -> Ints:
    return np.sort(np.argsort(-totals, kind="stable")[:most])


def _pair_keys(tokens: Hashes, vocabulary: Vocabulary) -> Ints:
    """Each token's key as a pair of known words, or -1."""
    words = hash_strings(vocabulary.keys)
    order = np.argsort(words)
    halves = np.append(words[order] >> np.uint64(32), np.uint64(2**32))
    first, second = (np.searchsorted(halves, half) for half in np.divmod(tokens, np.uint64(2**32)))
    first, second = (order[places.clip(max=len(order) - 1)] for places in (first, second))
    is_pair = pair_hashes(words[first], words[second]) == tokens
    return np.where(is_pair, first * (len(vocabulary) + 2) + second, -1)
