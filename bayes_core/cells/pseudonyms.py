"""What stands for a value that must not be stored: a hash simple enough for exported SQL to compute too.

It is a pair of polynomial hashes, as in Karp and Rabin, "Efficient randomized pattern-matching algorithms", IBM
Journal of Research and Development 31(2), 1987. Stored tallies hold them, so they never change.
"""

import numpy as np
import pyarrow as pa
from numpy.lib.stride_tricks import sliding_window_view

from ..kernels.arrays import Ints, mask, pc, string_bytes, string_lengths
from .values import Coded, coded, keys_of

PREFIX = "#"
MODULUS = 2**31 - 1  # a prime whose square fits SQL's integers
MULTIPLIERS = (742_938_285, 950_706_376)  # primitive roots, so that no two places in a text weigh the same

_DECIMAL = ".0"


def pseudonymised(cells: pa.Array, case_sensitive: bool) -> Coded:
    """The column with a pseudonym for each spelling. A missing cell stays "".

    >>> column = pseudonymised(pa.array(["Ann", None]), case_sensitive=False)
    >>> column.spellings.to_pylist()
    ['#3884910880154374816', '']
    """
    column = coded(cells)
    texts = column.spellings
    if pa.types.is_floating(cells.type):
        texts = keys_of(texts)  # which writes whole numbers with no exponent
    if not case_sensitive:
        texts = pc.ascii_lower(texts)  # SQLite folds no other letters
    # A tool that takes an id for a number drops its plus sign, or adds a decimal.
    texts = pc.ascii_ltrim(texts, "+")
    offsets, data = string_bytes(texts)
    lengths = string_lengths(texts) - np.where(mask(pc.ends_with(texts, _DECIMAL)), len(_DECIMAL), 0)
    high, low = _polynomial_hashes(data, offsets[:-1], lengths).T
    digits = pa.array(high * MODULUS + low, mask=lengths == 0).cast(pa.string())
    return Coded(pc.binary_join_element_wise(PREFIX, digits, "").fill_null(""), column.codes)


def _polynomial_hashes(data: np.ndarray, starts: Ints, lengths: Ints) -> Ints:
    """(texts, multipliers): what `hash = (hash + byte) * multiplier % MODULUS` gives over each text's bytes."""
    powers = np.array([MULTIPLIERS], np.int64)  # (exponents from 1, multipliers)
    while len(powers) < lengths.max(initial=0):
        powers = np.vstack([powers, powers * powers[-1] % MODULUS])
    hashes = np.zeros((len(starts), len(MULTIPLIERS)), np.int64)
    for length in np.unique(lengths[lengths > 0]):  # texts of one length make a matrix
        rows = np.flatnonzero(lengths == length)
        hashes[rows] = sliding_window_view(data, length)[starts[rows]] @ powers[:length][::-1]
    return hashes % MODULUS
