"""New rows in a model's own terms: codes for categories and words, floats for numbers."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from ..cells.block import Block
from ..cells.numbers import require_numbers
from ..cells.values import coded
from ..cells.vocabulary import Vocabulary
from ..cells.words import Words, read_words
from ..columns.layout import Kind, Layout
from ..kernels.arrays import Floats, Ints


@dataclass(frozen=True)
class Reading:
    rows: int
    categories: dict[str, Ints]  # codes of the column's vocabulary, `missing` and `unseen` included
    numbers: dict[str, Floats]  # NaN where missing
    texts: dict[str, Words]
    # Edges, and `Binner`'s answer for them.
    bins: dict[str, tuple[Floats, Ints]] = field(default_factory=dict)


def read_block(block: Block, layout: Layout, vocabularies: Mapping[str, Vocabulary]) -> Reading:
    cells = block.cells
    return Reading(
        len(cells),
        {
            n: read_codes(block, n, vocabularies[n], layout.case_sensitive)
            for n in layout.names(Kind.CATEGORY)
        },
        {n: require_numbers(cells[n], n, block.first_row).values for n in layout.names(Kind.NUMBER)},
        {n: read_words(cells[n], layout.case_sensitive) for n in layout.names(Kind.TEXT)},
    )


def read_codes(block: Block, name: str, vocabulary: Vocabulary, case_sensitive: bool) -> Ints:
    cells = block.cells[name]
    is_one_text = len(cells) == 1 and cells.type == pa.string()  # spare a service the set-up of array work
    if is_one_text and (code := vocabulary.code_by_spelling.get(cells[0].as_py())) is not None:
        return np.array([code])
    column = coded(cells)
    return vocabulary.codes_of_spellings(column.spellings, case_sensitive).take(column.codes)
