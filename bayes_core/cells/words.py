"""Splitting text into words."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from ..kernels.arrays import Ints, Mask, mask, pc, ranges
from .values import as_text, fold_all

UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]\pM*"  # scripts with no spaces between words


@dataclass(frozen=True)
class Words:
    """Every word of a column, in reading order: its row, and its index into `vocabulary`."""

    vocabulary: pa.Array
    rows: Ints
    codes: Ints

    def where(self, is_kept: Mask) -> "Words":
        return Words(self.vocabulary, self.rows[is_kept], self.codes[is_kept])

    def first(self, most: int) -> "Words":
        """Each text cut to its first `most` words."""
        is_late = self.rows[most:] == self.rows[:-most]
        if not is_late.any():
            return self
        return self.where(np.concatenate([np.ones(most, bool), ~is_late]))

    def pair_starts(self, most: int) -> Ints:
        """The places of the first `most` words of each text that have a word after them."""
        is_start = self.rows[:-1] == self.rows[1:]
        is_start[most:] &= self.rows[most:-1] != self.rows[: -most - 1]
        return np.flatnonzero(is_start)


def read_words(cells: pa.Array, case_sensitive: bool = False) -> Words:
    """A word is a run of letters, digits, marks and underscores, or one character of an unspaced script.

    >>> words = read_words(pa.array(["Where's my card?", None, "card"]))
    >>> words.vocabulary.take(words.codes).to_pylist(), words.rows.tolist()
    (['where', 's', 'my', 'card', 'card'], [0, 0, 0, 0, 2])
    """
    # Splitting at spaces is cheap. Folding and the pattern then run on the distinct pieces alone.
    split = pc.ascii_split_whitespace(as_text(cells))
    pieces = split.flatten().dictionary_encode()
    spaced = pc.replace_substring_regex(fold_all(pieces.dictionary, case_sensitive), UNSPACED, r" \0 ")
    parts = pc.split_pattern_regex(spaced, r"[^\pL\pN\pM_]+")
    is_word = pc.not_equal(parts.flatten(), "")
    words = parts.flatten().filter(is_word).dictionary_encode()

    words_in_piece = np.bincount(
        pc.list_parent_indices(parts).to_numpy()[mask(is_word)], minlength=len(parts)
    )
    first_word = np.cumsum(words_in_piece) - words_in_piece
    piece_codes = pieces.indices.to_numpy().astype(np.intp)
    lengths = words_in_piece[piece_codes]
    rows = np.repeat(pc.list_parent_indices(split).to_numpy(), lengths)
    codes = words.indices.to_numpy().astype(np.intp)[ranges(first_word[piece_codes], lengths)]
    return Words(words.dictionary, rows, codes)
