"""Columns that identify people who come back. Each is a category whose values are stored only as hashes."""

import pyarrow as pa

from ...cells.block import Block
from ...cells.profile import Profile, profile_coded
from ...cells.pseudonyms import pseudonymised
from ...cells.values import coded
from ...cells.vocabulary import Vocabulary
from ...kernels.arrays import Ints
from ..kind import Claim, ColumnTally, CountedColumn, LabelledRows, Strength
from ..personal import could_be_people, is_named_as_things, is_sparse, why_personal
from ..spelling_tally import SpellingTally
from .category import CategoryKind
from .identifier import ends_in_id

_HOW_TO_READ_IT = "declare it a category to keep it readable"


class HashedKind(CategoryKind):
    name = "hashed"
    setting = None
    disguises_values = True

    def claim(self, name: str, profile: Profile) -> Claim | None:
        if reason := why_personal(name, profile):
            return Claim(Strength.PERSONAL, reason)
        if is_named_as_things(name):
            return None
        if ends_in_id(name) and is_sparse(profile) and not (profile.is_measured or profile.has_sentences):
            return Claim(Strength.PERSONAL, f"an id with few rows each; {_HOW_TO_READ_IT}")
        if could_be_people(profile):
            return Claim(Strength.SPARSENESS, f"like names or ids; {_HOW_TO_READ_IT}")
        return None

    def count(
        self, name: str, cells: pa.Array, rows: LabelledRows, so_far: ColumnTally | None
    ) -> CountedColumn:
        column = pseudonymised(cells, rows.case_sensitive)
        counts = SpellingTally.of(column.spellings, column.codes, rows.labels, rows.classes, rows.weights)
        return CountedColumn(ColumnTally(counts, profile_coded(coded(cells), rows.weights)), column)

    def profile(self, tally: ColumnTally) -> Profile:
        """Of the cells, since their pseudonyms all look alike."""
        assert tally.profile is not None
        return tally.profile

    def encode(self, name: str, block: Block, vocabulary: Vocabulary | None, case_sensitive: bool) -> Ints:
        assert vocabulary is not None
        column = pseudonymised(block.cells[name], case_sensitive)
        return vocabulary.codes_of(column.spellings).take(column.codes)


HASHED = HashedKind()
