"""The term for a text column."""

import numpy as np

from .arrays import Floats
from .reading import Reading
from .records import record
from .vocabulary import Vocabulary


@record
class WordsTerm:
    """The sum of a lookup for each word of a text."""

    column: str
    vocabulary: Vocabulary
    table: Floats  # (words + 2, classes): the last row is for an unseen word
    weight: float = 1.0

    @property
    def columns(self) -> tuple[str, ...]:
        return (self.column,)

    def evidence(self, reading: Reading) -> Floats:
        from scipy.sparse import csr_array  # slow to import, and only text needs it

        words = reading.texts[self.column]
        codes = self.vocabulary.codes_of(words.vocabulary)[words.codes]
        starts = np.searchsorted(words.rows, np.arange(reading.rows + 1))
        occurrences = csr_array((np.ones(len(codes)), codes, starts), (reading.rows, len(self.table)))
        return (occurrences @ self.table).T
