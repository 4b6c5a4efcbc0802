"""A bounded sample of rows, the same however the files are ordered, formatted or cut into blocks.

It is a bottom-k sample: each class keeps its rows of lowest pseudo-random rank, up to a quota of cells that all
classes share. More rows can only lower the quota, so the sample of a sum is a sample of the parts' samples.
A row's rank is divided by its weight, as in Duffield, Lund and Thorup, "Priority sampling for estimation of
arbitrary subset sums", Journal of the ACM 54(6), 2007.
"""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from zlib import crc32

import numpy as np
import pyarrow as pa

from ..columns.sampled import SampledColumn
from ..kernels.arrays import Floats, Hashes, Ints, count_by, pc
from ..kernels.hashing import GOLDEN, mix

MOST_CELLS = 3_000_000
# What a row is charged without its words, so that the sample holds 5,000 to 100,000 rows.
NARROWEST = 30
WIDEST = 600

_RANK_BITS = 53  # all that a float holds


@dataclass(frozen=True, eq=False)
class Sample:
    """Rows in order of class, then rank."""

    labels: Ints
    ranks: Floats
    counts: Ints  # observations that each row stands for in its file
    cells: pa.Table  # as each column's `SampledColumn` stores them
    # 16 bits of each identifier's hash: enough to keep its rows together, and too few to tell whose they are.
    groups: dict[str, Ints]
    cutoffs: Floats  # (classes,) no row of this rank or above is kept

    @staticmethod
    def sum(parts: Sequence[tuple["Sample", Ints]], classes: int) -> "Sample":
        """Each part comes with the place of its classes among the `classes` of the sum."""
        samples = [sample for sample, _ in parts]
        labels = np.concatenate([places[sample.labels] for sample, places in parts])
        ranks = np.concatenate([sample.ranks for sample in samples])
        counts = np.concatenate([sample.counts for sample in samples])
        cells = pa.concat_tables([sample.cells for sample in samples])
        cutoffs = np.full(classes, np.inf)
        for sample, places in parts:
            cutoffs[places] = np.minimum(cutoffs[places], sample.cutoffs)

        lists = [field.name for field in cells.schema if pa.types.is_large_list(field.type)]
        list_lengths = [pc.list_value_length(cells[name]).to_numpy() for name in lists]
        costs = _costs(len(labels), cells.num_columns, classes, list_lengths)
        kept, cutoffs = _lowest_ranks(labels, ranks, cutoffs, costs)
        groups = {name: np.concatenate([s.groups[name] for s in samples])[kept] for name in samples[0].groups}
        return Sample(labels[kept], ranks[kept], counts[kept], cells.take(kept), groups, cutoffs)


def sample_rows(
    columns: Mapping[str, SampledColumn],
    identities: Mapping[str, Hashes],
    labels: Ints,
    counts: Ints | None,
    positions: Ints,
    cutoffs: Floats,
) -> Sample:
    """The rows of one block that rank below `cutoffs`. `Sample.sum` sorts them and applies the quota."""
    rows = len(labels)
    ranks = _ranks(columns, positions)
    if counts is not None:
        ranks /= counts  # a row that stands for many observations is that many times more likely to be kept
    kept = np.flatnonzero(ranks < cutoffs.take(labels))

    all_lengths = [column.list_lengths(rows) for column in columns.values()]
    list_lengths = [lengths[kept] for lengths in all_lengths if lengths is not None]
    costs = _costs(len(kept), len(columns), len(cutoffs), list_lengths)
    if costs.sum() > MOST_CELLS:  # spares copying cells that the sum would drop
        within_quota, cutoffs = _lowest_ranks(labels[kept], ranks[kept], cutoffs, costs)
        kept = np.sort(kept[within_quota])
    return Sample(
        labels[kept],
        ranks[kept],
        np.ones(len(kept), np.int64) if counts is None else counts[kept],
        pa.table({name: column.take(kept, rows) for name, column in columns.items()}),
        {name: hashes[kept].astype(np.uint16) for name, hashes in identities.items()},
        cutoffs,
    )


def _ranks(columns: Mapping[str, SampledColumn], positions: Ints) -> Floats:
    """From 0 to 1. A rank hashes the row's cells, so that files differ, and its position, so that equal rows do."""
    hashes = positions.astype(np.uint64) * GOLDEN
    for name, column in columns.items():
        salt = np.uint64(
            2 * crc32(name.casefold().encode()) + 1
        )  # odd, so that multiplying by it loses no bit
        hashes += column.hashes(len(positions), salt)
    return (mix(hashes) >> np.uint64(64 - _RANK_BITS)) / 2.0**_RANK_BITS


def _costs(rows: int, columns: int, classes: int, list_lengths: Sequence[Ints]) -> Ints:
    """The cells that each row is charged."""
    for_classes = min(classes * 2 // 3, WIDEST // 2)  # a fit's work grows with rows x classes too
    for_columns = np.full(rows, min(columns, WIDEST))
    return sum(list_lengths, for_columns).clip(min=max(NARROWEST, for_classes))


def _lowest_ranks(labels: Ints, ranks: Floats, cutoffs: Floats, costs: Ints) -> tuple[Ints, Floats]:
    """The rows to keep, in order, and the rank of the first row that each class leaves out."""
    order = np.argsort(ranks)
    order = order[ranks[order] < cutoffs[labels[order]]]
    order = order[np.argsort(labels[order].astype(np.int16), kind="stable")]
    labels, ranks, costs = labels[order], ranks[order], costs[order]

    class_costs = count_by(labels, len(cutoffs), costs)
    is_whole = np.isinf(cutoffs)  # a class that was once cut has more rows than any quota holds
    quota = _quota(np.where(is_whole, class_costs, MOST_CELLS + 1))
    spent_by_earlier_rows = np.cumsum(costs) - costs
    spent_by_earlier_classes = np.cumsum(class_costs) - class_costs
    is_over = spent_by_earlier_rows - spent_by_earlier_classes[labels] >= quota
    cutoffs = cutoffs.copy()
    np.minimum.at(cutoffs, labels[is_over], ranks[is_over])
    return order[ranks < cutoffs[labels]], cutoffs


def _quota(class_costs: Ints) -> int:
    """The most cells that each class may keep for all together to stay within the budget."""

    def total_under(quota: int) -> int:
        return np.minimum(class_costs, quota).sum()

    return bisect_right(range(MOST_CELLS + 1), MOST_CELLS, key=total_under) - 1
