"""What stands for a value that must not be stored: a hash simple enough for exported SQL to compute too.

It is a pair of polynomial hashes, as in Karp and Rabin, "Efficient randomized pattern-matching algorithms", IBM
Journal of Research and Development 31(2), 1987. Stored tallies hold them, so they never change.
"""

import numpy as np
import pyarrow as pa

from ..kernels.arrays import Hashes, pc, ranges, string_bytes, string_lengths
from .values import Coded, coded, keys_of

PREFIX = "#"
MODULUS = 2**31 - 1  # a prime whose square fits SQL's integers
MULTIPLIERS = (742_938_285, 950_706_376)  # primitive roots, so that no two places in a text weigh the same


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
    texts = pc.replace_substring_regex(pc.ascii_ltrim(texts, "+"), r"\.0$", "")
    high, low = (_polynomial_hashes(texts, multiplier) for multiplier in MULTIPLIERS)
    digits = pa.array(high * MODULUS + low).cast(pa.string())
    pseudonyms = pc.binary_join_element_wise(PREFIX, digits, "")
    return Coded(pc.if_else(pc.equal(texts, ""), "", pseudonyms), column.codes)


def _polynomial_hashes(texts: pa.Array, multiplier: int) -> Hashes:
    """What `hash = (hash + byte) * multiplier % MODULUS` gives, from 0, over each text's UTF-8 bytes."""
    offsets, data = string_bytes(texts)
    lengths = string_lengths(texts).astype(np.int64)
    powers = np.array([multiplier], np.uint64)  # the first, the second, and so on
    while len(powers) < lengths.max(initial=0):
        powers = np.append(powers, powers * powers[-1] % MODULUS)
    bytes_to_come = lengths.repeat(lengths) - 1 - ranges(np.zeros_like(lengths), lengths)
    terms = data[offsets[0] : offsets[-1]] * powers[bytes_to_come]
    running_sums = np.concatenate([np.zeros(1, np.uint64), terms.cumsum()])
    return np.diff(running_sums[offsets - offsets[0]]) % MODULUS
