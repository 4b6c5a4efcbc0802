"""Turning a block of rows into a tally: the one counting path."""

from dataclasses import replace
from itertools import accumulate

import numpy as np
import pyarrow as pa

from ..cells.block import Block
from ..cells.numbers import require_counts, require_numbers
from ..cells.profile import Profile, profile_cells, profile_numbers
from ..cells.values import Coded, coded, keys_of
from ..cells.words import read_words
from ..columns.layout import UNREAD, Kind, Layout
from ..columns.number_tally import NumberTally, most_buckets
from ..columns.spelling_tally import SpellingTally
from ..errors import CellError
from ..kernels.arrays import Floats, Hashes, Ints, pc, string_lengths, strings
from ..kernels.hashing import hash_strings
from .sample import Cells, Hashed, sample_rows
from .tally import Tally, check_classes, only_skipped


def count_block(block: Block, layout: Layout, so_far: Tally | None = None) -> Tally:
    """The tally of one block, to be passed to `Tally.sum`.

    `so_far`, a tally that it will be added to, only saves work on rows and bits that the sum would drop.
    """
    cells = block.cells
    target = coded(cells[layout.target])
    is_counted = (string_lengths(target.spellings) > 0).take(target.codes)
    weights = None
    if layout.count_column is not None:
        weights = require_counts(cells[layout.count_column], layout.count_column, block.first_row, is_counted)
        is_counted = weights > 0
    rows = np.arange(len(cells)) if is_counted.all() else np.flatnonzero(is_counted)
    skipped = len(cells) - len(rows)
    if len(rows) == 0:
        return only_skipped(skipped)
    if skipped:
        cells, weights = cells.take(rows), _at(weights, rows)
        target = Coded(target.spellings, target.codes[rows])
    try:
        return replace(
            _count(cells, target, weights, rows + block.first_row, layout, so_far), skipped=skipped
        )
    except CellError as error:
        raise type(error)(error.column, block.first_row + int(rows[error.row]), error.problem) from None


def _count(
    cells: pa.RecordBatch,
    target: Coded,
    weights: Ints | None,
    positions: Ints,
    layout: Layout,
    so_far: Tally | None,
) -> Tally:
    classes, labels, label_counts = _read_labels(target, weights, layout)
    size = len(classes)
    buckets = most_buckets(len(layout.names(Kind.NUMBER)), size)
    by_class = _by_class(labels, size) if layout.names(Kind.NUMBER) else (labels, labels)
    dropped = {} if so_far is None else {name: counts.dropped_bits for name, counts in so_far.numbers.items()}
    values: dict[str, SpellingTally] = {}
    words: dict[str, SpellingTally] = {}
    numbers: dict[str, NumberTally] = {}
    profiles: dict[str, Profile] = {}
    sampled: dict[str, Cells] = {}
    categories: dict[str, Coded] = {}
    identifiers: dict[str, Hashes] = {}

    for name, kind in layout.kinds.items():
        if kind == Kind.CATEGORY:
            categories[name] = column = coded(cells[name])
            values[name] = SpellingTally.of(column.spellings, column.codes, labels, size, weights)
        elif kind == Kind.NUMBER:
            read = require_numbers(cells[name], name, 0)
            rows, starts = _without_gaps(*by_class, read.values) if read.has_gaps else by_class
            numbers[name] = NumberTally.of(
                read.values.take(rows), starts, _at(weights, rows), buckets, dropped.get(name) or None
            )
            profiles[name] = profile_numbers(read, weights)
            sampled[name] = read.values
        elif kind not in UNREAD:
            profiles[name], hashes = profile_cells(cells[name], weights)
            if kind == Kind.IDENTIFIER:
                identifiers[name] = hashes
            elif kind == Kind.TEXT:
                sampled[name] = text = read_words(cells[name], layout.case_sensitive)
                word_weights = _at(weights, text.rows)
                words[name] = SpellingTally.of(
                    text.vocabulary, text.codes, labels[text.rows], size, word_weights
                )

    sample = None
    if layout.sampled and (sampled or categories):
        sampled |= _hashed(categories, layout.case_sensitive)
        sampled = {name: sampled[name] for name in layout.kinds if name in sampled}
        sample = sample_rows(sampled, identifiers, labels, weights, positions, _cutoffs(classes, so_far))
    return Tally(classes, label_counts, values, words, numbers, profiles, sample, len(cells), 0)


def _read_labels(
    target: Coded, weights: Ints | None, layout: Layout
) -> tuple[tuple[str, ...], Ints, SpellingTally]:
    """The classes that occur, each row's class, and the counts of the classes' spellings."""
    keys = keys_of(target.spellings, layout.case_sensitive)
    occurs = np.bincount(target.codes, minlength=len(keys)) > 0
    classes = pc.unique(keys.filter(occurs)).sort()
    class_keys = tuple(classes.to_pylist())
    check_classes(class_keys, layout.target)
    labels = pc.index_in(keys, classes).fill_null(0).to_numpy().astype(np.intp).take(target.codes)
    return class_keys, labels, SpellingTally.of(target.spellings, target.codes, labels, len(classes), weights)


def _hashed(columns: dict[str, Coded], case_sensitive: bool) -> dict[str, Hashed]:
    """All the columns' spellings are hashed together, since most columns have few."""
    spellings = [column.spellings for column in columns.values()]
    hashes = hash_strings(keys_of(pa.concat_arrays([strings([]), *spellings]), case_sensitive))
    ends = accumulate(map(len, spellings))
    return {
        name: Hashed(hashes[end - len(column.spellings) : end], column.codes)
        for (name, column), end in zip(columns.items(), ends, strict=True)
    }


def _by_class(labels: Ints, classes: int) -> tuple[Ints, Ints]:
    """The rows in order of class, and where each class starts among them, and last where they end."""
    rows = labels.astype(np.uint8 if classes <= 256 else np.int16).argsort(kind="stable")
    return rows, np.searchsorted(labels, np.arange(classes + 1), sorter=rows)


def _without_gaps(rows: Ints, starts: Ints, values: Floats) -> tuple[Ints, Ints]:
    filled = np.flatnonzero(~np.isnan(values).take(rows))
    return rows.take(filled), np.searchsorted(filled, starts)


def _at(weights: Ints | None, rows: Ints) -> Ints | None:
    return None if weights is None else weights[rows]


def _cutoffs(classes: tuple[str, ...], so_far: Tally | None) -> Floats:
    known = {}
    if so_far is not None and so_far.sample is not None:
        known = dict(zip(so_far.classes, so_far.sample.cutoffs, strict=True))
    return np.array([known.get(key, np.inf) for key in classes])
