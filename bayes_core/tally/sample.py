"""A bounded sample of rows, the same however the files are ordered, formatted or cut into blocks.

Each class keeps its rows of lowest pseudo-random rank, up to a quota of cells that all classes share. More
rows can only lower the quota, so the sample of a sum is a sample of the parts' samples.
"""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from zlib import crc32

import numpy as np
import pyarrow as pa

from ..cells.words import Words
from ..columns.layout import Kind, Layout
from ..kernels.arrays import Floats, Hashes, Ints, count_by, pc
from ..kernels.hashing import GOLDEN, hash_strings, mix
from ..terms.words import first_words, pair_starts

MOST_CELLS = 3_000_000
NARROWEST, WIDEST = 30, 600  # what a row is taken to cost without its words: 100,000 to 5,000 rows
MOST_WORDS, MOST_PAIRS = 1_000, 60  # of one text, from its start
_HALF = np.uint64(32)


@dataclass(frozen=True)
class Hashed:
    """A category column, as the hash of each spelling's key and each row's spelling."""

    hashes: Hashes
    codes: Ints


Cells = Floats | Hashed | Words


@dataclass(frozen=True, eq=False)
class Sample:
    """Rows in order of class, then rank.

    In `cells`, a category is the hash of its key (0 if missing), a number is itself (NaN if missing),
    and a text is the hashes of its words and word pairs, shuffled. `groups` holds 16 bits of each identifier's
    hash: enough to keep its rows on one side of a holdout, and too few to tell whose they are.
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
        cells = pa.concat_tables([part.cells for part, _ in parts])
        lengths = [pc.list_value_length(cells[name]).to_numpy() for name in layout.names(Kind.TEXT)]
        kept, cutoffs = _lowest_ranks(
            labels, ranks, cutoffs, _costs(cells.num_columns, classes, lengths, len(labels))
        )
        return Sample(
            labels[kept],
            ranks[kept],
            np.concatenate([part.counts for part, _ in parts])[kept],
            cells.take(kept),
            {name: np.concatenate([p.groups[name] for p, _ in parts])[kept] for name in parts[0][0].groups},
            cutoffs,
        )


def pair_hashes(first: Hashes, second: Hashes) -> Hashes:
    """Half of each word's hash, so that a vocabulary can name the pair again."""
    return first >> _HALF << _HALF | second >> _HALF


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
    kept = np.flatnonzero(ranks < cutoffs.take(labels))
    lengths = [_token_counts(c, len(labels))[kept] for c in columns.values() if isinstance(c, Words)]
    costs = _costs(len(columns), len(cutoffs), lengths, len(kept))
    if costs.sum() > MOST_CELLS:  # spares copying cells that the sum would drop
        within_quota, cutoffs = _lowest_ranks(labels[kept], ranks[kept], cutoffs, costs)
        kept = np.sort(kept[within_quota])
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
    values = cells + 0.0  # one bit pattern for zero
    if np.isnan(values.sum()):
        np.fmax(values, -np.inf, out=values)  # and one for every NaN
    hashes = values.view(np.uint64)
    hashes *= salt
    return hashes


def _sampled_cells(cells: Cells, kept: Ints, rows: int) -> pa.Array:
    if isinstance(cells, Hashed):
        return pa.array(cells.hashes[cells.codes[kept]])
    if not isinstance(cells, Words):
        return pa.array(cells[kept] + 0.0)
    is_kept = np.zeros(rows, bool)
    is_kept[kept] = True
    chosen = is_kept[cells.rows]
    words = first_words(Words(cells.vocabulary, cells.rows[chosen], cells.codes[chosen]), MOST_WORDS)
    hashes, starts = hash_strings(words.vocabulary)[words.codes], pair_starts(words.rows, MOST_PAIRS)
    tokens = np.concatenate([hashes, pair_hashes(hashes[starts], hashes[starts + 1])])
    token_rows = np.concatenate([words.rows, words.rows[starts]]).astype(np.uint64)
    order = np.argsort(token_rows << np.uint64(40) | mix(tokens) >> np.uint64(24))
    offsets = np.append(np.searchsorted(token_rows[order], kept.astype(np.uint64)), len(tokens))
    return pa.LargeListArray.from_arrays(offsets, tokens[order])


def _token_counts(words: Words, rows: int) -> Ints:
    lengths = np.bincount(words.rows, minlength=rows)
    return lengths.clip(max=MOST_WORDS) + (lengths - 1).clip(0, MOST_PAIRS)


def _costs(columns: int, classes: int, token_counts: Sequence[Ints], rows: int) -> Ints:
    """The cells that each row is charged. A fit's work grows with rows x classes, so those count too."""
    least = max(NARROWEST, min(classes * 2 // 3, WIDEST // 2))
    return sum(token_counts, np.full(rows, min(columns, WIDEST))).clip(min=least)


def _lowest_ranks(labels: Ints, ranks: Floats, cutoffs: Floats, costs: Ints) -> tuple[Ints, Floats]:
    """The rows to keep, in order, and the rank of the first row that each class leaves out."""
    order = np.argsort(ranks)
    order = order[ranks[order] < cutoffs[labels[order]]]
    order = order[np.argsort(labels[order].astype(np.int16), kind="stable")]
    labels, ranks, costs = labels[order], ranks[order], costs[order]
    sizes = count_by(labels, len(cutoffs), costs)
    quota = _quota(np.where(np.isinf(cutoffs), sizes, MOST_CELLS + 1))  # a class once cut has more rows
    spent_before = np.cumsum(costs) - costs - (np.cumsum(sizes) - sizes)[labels]
    is_over = spent_before >= quota
    cutoffs = cutoffs.copy()
    np.minimum.at(cutoffs, labels[is_over], ranks[is_over])
    return order[ranks < cutoffs[labels]], cutoffs


def _quota(sizes: Ints) -> int:
    """The most cells that each class may keep for all together to stay within the budget."""
    return (
        bisect_right(range(MOST_CELLS + 1), MOST_CELLS, key=lambda quota: np.minimum(sizes, quota).sum()) - 1
    )
