"""A summed tally with its spellings folded into values: the tables that a model is fitted from."""

from collections.abc import Mapping
from dataclasses import dataclass

import pyarrow as pa

from ..cells.values import keys_of
from ..cells.vocabulary import Vocabulary, fold_spellings
from ..columns.layout import MODELLED, Layout
from ..columns.number_tally import NumberTally
from ..columns.spelling_tally import SpellingTally
from ..errors import TallyflowError
from ..kernels.arrays import Ints, count_by
from ..limits import MAX_TABLE_CELLS
from .sample import Sample
from .tally import Tally, not_classes


@dataclass(frozen=True)
class CountTable:
    vocabulary: Vocabulary
    counts: Ints  # (values, classes)
    missing: Ints  # (classes,)


@dataclass(frozen=True)
class FoldedTally:
    layout: Layout
    classes: Vocabulary
    class_totals: Ints
    categories: dict[str, CountTable]
    texts: dict[str, CountTable]
    numbers: dict[str, NumberTally]
    sample: Sample | None


def fold_tally(tally: Tally, layout: Layout, class_spellings: Mapping[str, str] | None = None) -> FoldedTally:
    """`class_spellings`, by key, are those of earlier versions, which a class keeps."""
    _check_can_be_fitted(tally, layout)
    size = len(tally.classes)
    commonest = _fold(tally.labels, size, layout.case_sensitive).vocabulary
    spellings = dict(zip(tally.classes, commonest.spellings.to_pylist(), strict=True))
    spellings = [(class_spellings or {}).get(key, spelling) for key, spelling in spellings.items()]
    return FoldedTally(
        layout,
        Vocabulary(commonest.keys, pa.array(spellings, pa.string())),
        tally.class_totals,
        {name: _fold(table, size, layout.case_sensitive) for name, table in tally.values.items()},
        {name: _fold(table, size, None) for name, table in tally.words.items()},
        tally.numbers,
        tally.sample,
    )


def _fold(table: SpellingTally, classes: int, case_sensitive: bool | None) -> CountTable:
    """Words, for which `case_sensitive` is None, are their own keys."""
    keys = table.spellings if case_sensitive is None else keys_of(table.spellings, case_sensitive)
    vocabulary, codes = fold_spellings(table.spellings, keys, table.totals)
    slots = codes[table.spelling_codes] * classes + table.class_codes
    counts = count_by(slots, (len(vocabulary) + 1) * classes, table.counts).reshape(-1, classes)
    return CountTable(vocabulary, counts[:-1], counts[-1])


def _check_can_be_fitted(tally: Tally, layout: Layout) -> None:
    target, classes = layout.target, len(tally.classes)
    if classes == 0:
        raise TallyflowError(
            f"No row has a value in the target column {target!r}, so there is nothing to learn."
        )
    if classes == 1:
        raise TallyflowError(
            f"The target {target!r} has only one class, {tally.labels.spellings[0].as_py()!r}. "
            "A classifier needs rows of at least two."
        )
    if classes >= 30 and classes > tally.class_totals.sum() / 2:
        raise not_classes(tally.classes, target, f"{classes:,} distinct values in {tally.rows:,} rows")
    if not layout.names(*MODELLED):
        left_out = "; ".join(f"{column.name!r} is {column.kind}" for column in layout.columns[:8])
        raise TallyflowError(
            f"No column is left to predict {target!r} from ({left_out or 'it is the only one'}). "
            "Declare one with --category, --number or --text."
        )
    sizes = {name: len(table.spellings) for name, table in (tally.values | tally.words).items()}
    if sum(sizes.values()) * classes > MAX_TABLE_CELLS:
        widest = max(sizes, key=lambda name: sizes[name])
        raise TallyflowError(
            f"{sum(sizes.values()):,} distinct values x {classes:,} classes is past the limit of "
            f"{MAX_TABLE_CELLS:,} counts. Leave out the widest column with --ignore {widest!r}."
        )
