"""Turning a block of rows into a tally: the one counting path."""

from collections.abc import Mapping

import numpy as np

from ..cells.block import Block, KeptRows
from ..cells.numbers import require_counts
from ..cells.values import Coded, coded, keys_of
from ..columns.kind import CountedColumn, LabelledRows
from ..columns.layout import Layout
from ..columns.sampled import SampledColumn
from ..columns.spelling_tally import SpellingTally
from ..errors import CellError
from ..kernels.arrays import Floats, Ints, pc, string_lengths
from .classes import require_few_classes
from .sample import Sample, sample_rows
from .tally import Tally


def count_block(block: Block, layout: Layout, so_far: Tally | None = None) -> Tally:
    """The tally of one block, to be passed to `Tally.sum`.

    `so_far`, a tally that it will be added to, only saves work on rows and bits that the sum would drop.
    """
    tally, _ = count_rows(block, layout, so_far)
    return tally


def count_rows(block: Block, layout: Layout, so_far: Tally | None) -> tuple[Tally, KeptRows]:
    """The same, and what a sketch of the rows can reuse."""
    cells = block.cells
    target = coded(cells[layout.target])
    is_counted = (string_lengths(target.spellings) > 0).take(target.codes)
    weights = None
    if layout.count_column is not None:
        weights = require_counts(cells[layout.count_column], layout.count_column, block.first_row, is_counted)
        is_counted = weights > 0
    kept = np.arange(len(cells)) if is_counted.all() else np.flatnonzero(is_counted)
    skipped = len(cells) - len(kept)
    if len(kept) == 0:
        return Tally.of_no_rows(skipped), KeptRows(kept)
    if skipped:
        cells = cells.take(kept)
        target = Coded(target.spellings, target.codes[kept])
        weights = None if weights is None else weights[kept]

    positions = block.first_row + kept
    classes, labels = _classes_of(target, layout)
    rows = LabelledRows(labels, len(classes), weights, layout.case_sensitive, layout.peers)
    earlier = {} if so_far is None else so_far.columns
    try:
        columns = {
            name: kind.count(name, cells[name], rows, earlier.get(name))
            for name, kind in layout.counted.items()
        }
    except CellError as error:
        raise type(error)(error.column, int(positions[error.row]), error.problem) from None

    sample = None
    if layout.sampled and layout.modelled:
        sample = _sample(columns, rows, positions, _cutoffs(classes, so_far), layout)
    label_counts = SpellingTally.of(target.spellings, target.codes, labels, len(classes), weights)
    tallies = {name: column.tally for name, column in columns.items()}
    parsed = {
        name: columns[name].parsed for name, kind in layout.counted.items() if not kind.disguises_values
    }
    parsed[layout.target] = target
    return Tally(classes, label_counts, tallies, sample, len(kept), skipped), KeptRows(kept, parsed)


def _classes_of(target: Coded, layout: Layout) -> tuple[tuple[str, ...], Ints]:
    """The keys of the classes that occur, sorted, and each row's place among them."""
    keys = keys_of(target.spellings, layout.case_sensitive)
    occurs = np.bincount(target.codes, minlength=len(keys)) > 0
    classes = pc.unique(keys.filter(occurs)).sort()
    class_keys = tuple(classes.to_pylist())
    require_few_classes(class_keys, layout.target)
    class_of_spelling = pc.index_in(keys, classes).fill_null(0).to_numpy().astype(np.intp)
    return class_keys, class_of_spelling.take(target.codes)


def _sample(
    columns: Mapping[str, CountedColumn], rows: LabelledRows, positions: Ints, cutoffs: Floats, layout: Layout
) -> Sample:
    sampled: dict[str, SampledColumn] = {}
    for kind in dict.fromkeys(layout.modelled.values()):
        names = layout.names(kind)
        parsed = [columns[name].parsed for name in names]
        sampled |= zip(names, kind.sampled(parsed, layout.case_sensitive), strict=True)
    in_order = {name: sampled[name] for name in layout.modelled}
    identities = {
        name: column.identities for name, column in columns.items() if column.identities is not None
    }
    return sample_rows(in_order, identities, rows.labels, rows.weights, positions, cutoffs)


def _cutoffs(classes: tuple[str, ...], so_far: Tally | None) -> Floats:
    known = {}
    if so_far is not None and so_far.sample is not None:
        known = dict(zip(so_far.classes, so_far.sample.cutoffs, strict=True))
    return np.array([known.get(key, np.inf) for key in classes])
