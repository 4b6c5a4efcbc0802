"""How often each spelling, or each word, occurs in each class."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from ..cells.values import keys_of
from ..cells.vocabulary import Vocabulary, fold_spellings
from ..kernels.arrays import Ints, count_by, count_sparse, firsts
from ..kernels.hashing import hash_strings


@dataclass(frozen=True, eq=False)
class SpellingTally:
    """A sparse (spellings, classes) table. Spellings are folded into values only when a model is fitted."""

    spellings: pa.Array
    spelling_codes: Ints
    class_codes: Ints
    counts: Ints

    @staticmethod
    def of(
        spellings: pa.Array, codes: Ints, labels: Ints, classes: int, weights: Ints | None
    ) -> "SpellingTally":
        """From each row's place in `spellings`, and its class. Spellings that no row has are dropped."""
        slots = codes * classes
        slots += labels
        slots, counts = count_sparse(slots, len(spellings) * classes, weights)
        spelling_codes = slots // classes
        class_codes = slots - spelling_codes * classes
        is_first = firsts(spelling_codes)
        if np.count_nonzero(is_first) < len(spellings):
            spellings = spellings.take(spelling_codes[is_first])
            spelling_codes = is_first.cumsum() - 1
        return SpellingTally(spellings, spelling_codes.astype(np.int32), class_codes.astype(np.int16), counts)

    @staticmethod
    def sum(parts: Sequence[tuple["SpellingTally", Ints]], classes: int) -> "SpellingTally":
        """Each part comes with the place of its classes among the `classes` of the sum."""
        tallies = [tally for tally, _ in parts]
        merged = pa.concat_arrays([tally.spellings for tally in tallies]).dictionary_encode()
        starts = np.cumsum([0] + [len(tally.spellings) for tally in tallies[:-1]])
        places = np.concatenate(
            [tally.spelling_codes + start for tally, start in zip(tallies, starts, strict=True)]
        )
        codes = merged.indices.to_numpy().astype(np.intp)[places]
        labels = np.concatenate([class_places[tally.class_codes] for tally, class_places in parts])
        counts = np.concatenate([tally.counts for tally in tallies])
        return SpellingTally.of(merged.dictionary, codes, labels, classes, counts)

    @property
    def size(self) -> int:
        return len(self.counts)

    @property
    def listed_values(self) -> int:
        """How many rows its folded table has, at most."""
        return len(self.spellings)

    @property
    def totals(self) -> Ints:
        """The count of each spelling over all classes."""
        return count_by(self.spelling_codes, len(self.spellings), self.counts)

    def folded(self, keys: pa.Array, classes: int) -> tuple[Vocabulary, Ints]:
        """The values behind the spellings' `keys`, and their (values + 1, classes) counts. The last is missing."""
        vocabulary, codes = fold_spellings(self.spellings, keys, self.totals)
        slots = codes[self.spelling_codes] * classes + self.class_codes
        counts = count_by(slots, (len(vocabulary) + 1) * classes, self.counts)
        return vocabulary, counts.reshape(-1, classes)

    def checksum(self) -> int:
        """Equal for the same rows, however they were spelled."""
        return weighted_checksum(self.spellings, self.spelling_codes, self.counts * (self.class_codes + 1))


def weighted_checksum(spellings: pa.Array, codes: Ints | slice, weights: Ints) -> int:
    return int((hash_strings(keys_of(spellings))[codes] * weights.astype(np.uint64)).sum())
