"""A hash of each cell's value: the same for a number in any type or spelling, and 0 where it is missing."""

import numpy as np
import pyarrow as pa

from ..kernels.arrays import Hashes
from ..kernels.hashing import GOLDEN, hash_strings, mix
from .numbers import Numbers
from .values import LARGEST_EXACT_INTEGER, fold_all


def hash_cells(numbers: Numbers) -> tuple[Hashes, pa.Array | None]:
    """Also gives the cells that are words, folded."""
    hashes = hash_numbers(numbers)
    if numbers.words is None or numbers.texts is None:
        return hashes, None
    words = fold_all(numbers.texts.filter(numbers.words))
    hashes[numbers.words] = hash_strings(words)
    return hashes, words


def hash_numbers(numbers: Numbers) -> Hashes:
    hashes = mix((numbers.values + 0.0).view(np.uint64) + GOLDEN)
    if numbers.has_gaps:
        hashes[np.isnan(numbers.values)] = 0
    if numbers.texts is not None:
        is_long = np.abs(numbers.values) >= LARGEST_EXACT_INTEGER  # as floats, neighbours would be equal
        if is_long.any():
            hashes[is_long] = hash_strings(numbers.texts.filter(is_long))
    return hashes
