"""The values that a column had in training."""

from functools import cached_property

import numpy as np
import pyarrow as pa

from .arrays import Hashes, Ints, hash_strings
from .records import record


@record
class Vocabulary:
    """A value's code is its place here. The two codes after the last are `missing` and `unseen`."""

    keys: pa.Array  # sorted
    spellings: pa.Array  # the commonest of each

    def __len__(self) -> int:
        return len(self.keys)

    @property
    def missing(self) -> int:
        return len(self)

    @property
    def unseen(self) -> int:
        return len(self) + 1

    def codes_of(self, keys: pa.Array) -> Ints:
        return self.codes_of_hashes(hash_strings(keys))

    def codes_of_hashes(self, hashes: Hashes) -> Ints:
        known, codes = self._by_hash
        places = np.searchsorted(known, hashes).clip(max=len(known) - 1)
        return np.where(known[places] == hashes, codes[places], self.unseen)

    @cached_property
    def _by_hash(self) -> tuple[Hashes, Ints]:
        # Arrow's index_in would build a hash table of all the keys again for every block.
        hashes = np.append(hash_strings(self.keys), np.uint64(0))
        order = np.argsort(hashes)
        return hashes[order], order
