"""How often each spelling, or each word, occurs in each class."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from ..kernels.arrays import Ints, count_by, count_sparse, firsts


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
        slots = codes * classes
        slots += labels
        slots, counts = count_sparse(slots, len(spellings) * classes, weights)
        codes = slots // classes
        labels, is_first = slots - codes * classes, firsts(codes)
        if np.count_nonzero(is_first) < len(spellings):
            spellings, codes = spellings.take(codes[is_first]), is_first.cumsum() - 1
        return SpellingTally(spellings, codes.astype(np.int32), labels.astype(np.int16), counts)

    @staticmethod
    def sum(parts: Sequence[tuple["SpellingTally", Ints]], classes: int) -> "SpellingTally":
        """Each part comes with the place of its classes among the `classes` of the sum."""
        merged = pa.concat_arrays([part.spellings for part, _ in parts]).dictionary_encode()
        starts = np.cumsum([0] + [len(part.spellings) for part, _ in parts])
        rows = np.concatenate(
            [p.spelling_codes + start for (p, _), start in zip(parts, starts, strict=False)]
        )
        return SpellingTally.of(
            merged.dictionary,
            merged.indices.to_numpy().astype(np.intp)[rows],
            np.concatenate([places[part.class_codes] for part, places in parts]),
            classes,
            np.concatenate([part.counts for part, _ in parts]),
        )

    @property
    def totals(self) -> Ints:
        """The count of each spelling over all classes."""
        return count_by(self.spelling_codes, len(self.spellings), self.counts)
