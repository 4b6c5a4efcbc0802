"""The values that a column had in training."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa

from ..kernels.arrays import Hashes, Ints, pc, strings
from ..kernels.hashing import hash_strings
from .values import coded, keys_of

_FITS_IN_CACHE = 10_000  # values


@dataclass(frozen=True, eq=False)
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

    @property
    def code_count(self) -> int:
        return len(self) + 2

    def codes_of_cells(self, cells: pa.Array, case_sensitive: bool) -> Ints:
        is_one_text = (
            len(cells) == 1 and cells.type == pa.string()
        )  # spare a service the set-up of array work
        if is_one_text and (code := self._code_by_spelling.get(cells[0].as_py())) is not None:
            return np.array([code])
        column = coded(cells)
        return self.codes_of_spellings(column.spellings, case_sensitive).take(column.codes)

    def codes_of_spellings(self, spellings: pa.Array, case_sensitive: bool) -> Ints:
        if len(self) <= _FITS_IN_CACHE:
            # Usually every spelling is the one that training saw most, and there is nothing to fold.
            codes = pc.index_in(spellings, self._spellings_and_missing)
            if codes.null_count == 0:
                return codes.to_numpy().astype(np.intp)
        return self.codes_of(keys_of(spellings, case_sensitive))

    def codes_of(self, keys: pa.Array) -> Ints:
        return self.codes_of_hashes(hash_strings(keys))

    def codes_of_hashes(self, hashes: Hashes) -> Ints:
        known, codes = self._by_hash
        # Searching in order keeps a large vocabulary in the processor's cache.
        order = np.argsort(hashes) if len(known) > _FITS_IN_CACHE else slice(None)
        places = np.searchsorted(known, hashes[order]).clip(max=len(known) - 1)
        found = np.empty(len(hashes), np.intp)
        found[order] = np.where(known[places] == hashes[order], codes[places], self.unseen)
        return found

    @cached_property
    def _code_by_spelling(self) -> dict[str, int]:
        return {spelling: code for code, spelling in enumerate(self.spellings[:_FITS_IN_CACHE].to_pylist())}

    @cached_property
    def _spellings_and_missing(self) -> pa.Array:
        return pa.concat_arrays([self.spellings, strings([""])])

    @cached_property
    def _by_hash(self) -> tuple[Hashes, Ints]:
        # Arrow's index_in would build a hash table of all the keys again for every block.
        hashes = np.append(hash_strings(self.keys), np.uint64(0))
        order = np.argsort(hashes)
        return hashes[order], order


def fold_spellings(spellings: pa.Array, keys: pa.Array, totals: Ints) -> tuple[Vocabulary, Ints]:
    """The values behind some spellings, and the code of each. Of equally common spellings, the first in
    sorted order is shown."""
    table = pa.table({"key": keys, "total": totals, "spelling": spellings})
    by = [("key", "ascending"), ("total", "descending"), ("spelling", "ascending")]
    order = pc.sort_indices(table, by).to_numpy()
    ordered = keys.take(order)
    is_first = np.ones(len(keys), bool)
    is_first[1:] = pc.not_equal(ordered[1:], ordered[:-1]).to_numpy(zero_copy_only=False)
    is_filled = pc.not_equal(ordered, "").to_numpy(zero_copy_only=False)
    is_first &= is_filled
    vocabulary = Vocabulary(
        ordered.filter(is_first), pc.utf8_normalize(spellings.take(order[is_first]), "NFC")
    )
    codes = np.empty(len(keys), np.intp)
    codes[order] = np.where(is_filled, np.cumsum(is_first) - 1, vocabulary.missing)
    return vocabulary, codes
