"""A bounded sample of rows, the same however the files are ordered, formatted or cut into blocks.

Each class keeps its rows of lowest pseudo-random rank, up to a quota that all classes share. More rows
can only lower the quota, so the sample of a sum is a sample of the parts' samples.
"""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from zlib import crc32

import numpy as np
import pyarrow as pa

from .arrays import GOLDEN, Floats, Hashes, Ints, hash_strings, mix
from .layout import Kind, Layout
from .records import record
from .words import Words

MOST_ROWS, FEWEST_ROWS, MOST_CELLS = 100_000, 5_000, 3_000_000
TEXT_CELLS = 50  # what one text cell is taken to cost


@dataclass(frozen=True)
class Hashed:
    """A category column, as the hash of each spelling's key and each row's spelling."""

    hashes: Hashes
    codes: Ints


Cells = Floats | Hashed | Words


@record
class Sample:
    """Rows in order of class, then rank.

    In `cells`, a category is the hash of its key (0 if missing), a number is itself (NaN if missing),
    and a text is the sorted hashes of its words. `groups` holds 16 bits of each identifier's hash: enough
    to keep its rows on one side of a holdout, and too few to tell whose they are.
    """

    labels: Ints
    ranks: Floats
    counts: Ints  # observations that each row stands for in its file
    cells: pa.Table
    groups: dict[str, Ints]
    cutoffs: Floats  # (classes,) no row of this rank or above is kept

    @staticmethod
    def sum(parts: Sequence[tuple["Sample", Ints]], classes: int, layout: Layout) -> "Sample":
        """Each part comes with the place of its classes among the `classes` of the sum."""
        labels = np.concatenate([places[part.labels] for part, places in parts])
        ranks = np.concatenate([part.ranks for part, _ in parts])
        cutoffs = np.full(classes, np.inf)
        for part, places in parts:
            cutoffs[places] = np.minimum(cutoffs[places], part.cutoffs)
        kept, cutoffs = _lowest_ranks(labels, ranks, cutoffs, row_budget(layout))
        return Sample(
            labels[kept],
            ranks[kept],
            np.concatenate([part.counts for part, _ in parts])[kept],
            pa.concat_tables([part.cells for part, _ in parts]).take(kept),
            {name: np.concatenate([p.groups[name] for p, _ in parts])[kept] for name in parts[0][0].groups},
            cutoffs,
        )


def row_budget(layout: Layout) -> int:
    width = len(layout.names(Kind.CATEGORY, Kind.NUMBER)) + TEXT_CELLS * len(layout.names(Kind.TEXT))
    return max(FEWEST_ROWS, min(MOST_ROWS, MOST_CELLS // max(width, 1)))


def sample_rows(
    columns: Mapping[str, Cells],
    identifiers: Mapping[str, Hashes],
    labels: Ints,
    counts: Ints | None,
    positions: Ints,
    cutoffs: Floats,
) -> Sample:
    """The rows of one block that rank below `cutoffs`. `Sample.sum` sorts them and applies the quota.

    A rank hashes the row's cells, so that files differ, and its position, so that repeated rows do.
    A row that stands for many observations is that many times more likely to be kept.
    """
    content = positions.astype(np.uint64) * GOLDEN
    for name, cells in columns.items():
        content += _cell_hashes(cells, len(labels), np.uint64(2 * crc32(name.casefold().encode()) + 1))
    ranks = (mix(content) >> np.uint64(11)) / 2.0**53
    if counts is not None:
        ranks /= counts
    kept = np.flatnonzero(ranks < cutoffs[labels])
    return Sample(
        labels[kept],
        ranks[kept],
        np.ones(len(kept), np.int64) if counts is None else counts[kept],
        pa.table({name: _sampled_cells(cells, kept, len(labels)) for name, cells in columns.items()}),
        {name: hashes[kept].astype(np.uint16) for name, hashes in identifiers.items()},
        cutoffs,
    )


def _cell_hashes(cells: Cells, rows: int, salt: np.uint64) -> Hashes:
    if isinstance(cells, Hashed):
        return (cells.hashes * salt).take(cells.codes)
    if isinstance(cells, Words):
        sums = np.zeros(rows, np.uint64)
        np.add.at(sums, cells.rows, hash_strings(cells.vocabulary)[cells.codes])
        return sums * salt
    return np.fmax(cells + 0.0, -np.inf).view(np.uint64) * salt  # one bit pattern for every NaN, and zero


def _sampled_cells(cells: Cells, kept: Ints, rows: int) -> pa.Array:
    if isinstance(cells, Hashed):
        return pa.array(cells.hashes[cells.codes[kept]])
    if not isinstance(cells, Words):
        return pa.array(cells[kept] + 0.0)
    is_kept = np.zeros(rows, bool)
    is_kept[kept] = True
    chosen = is_kept[cells.rows]
    word_rows, hashes = cells.rows[chosen], hash_strings(cells.vocabulary)[cells.codes[chosen]]
    offsets = np.append(np.searchsorted(word_rows, kept), len(hashes))
    return pa.LargeListArray.from_arrays(offsets, hashes[np.lexsort((hashes, word_rows))])


def _lowest_ranks(labels: Ints, ranks: Floats, cutoffs: Floats, budget: int) -> tuple[Ints, Floats]:
    """The rows to keep, in order, and the rank of the first row that each class leaves out."""
    order = np.argsort(ranks)
    order = order[ranks[order] < cutoffs[labels[order]]]
    order = order[np.argsort(labels[order].astype(np.int16), kind="stable")]
    sizes = np.bincount(labels[order], minlength=len(cutoffs))
    starts = np.cumsum(sizes) - sizes
    quota = _quota(np.where(np.isinf(cutoffs), sizes, budget + 1), budget)  # a class once cut has more rows
    over = sizes > quota
    cutoffs = cutoffs.copy()
    cutoffs[over] = ranks[order[starts[over] + quota]]
    return order[ranks[order] < cutoffs[labels[order]]], cutoffs


def _quota(sizes: Ints, budget: int) -> int:
    """The most rows that each class may keep for all together to stay within the budget."""
    return bisect_right(range(budget + 1), budget, key=lambda quota: np.minimum(sizes, quota).sum()) - 1
