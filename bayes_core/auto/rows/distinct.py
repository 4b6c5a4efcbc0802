"""The sample as distinct, weighted rows, in an order set by their content.

Equal rows are merged, so a pre-aggregated table and its expanded rows are the same thing from here on.
"""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from ...kernels.arrays import Floats, Hashes, Ints, count_by, pc, sum_by
from ...kernels.hashing import GOLDEN, mix
from ...tally.folding import FoldedTally
from ...tally.sample import Sample
from .groups import MISSING_IDENTIFIER, REPEATED_ROW, design_effect, groups_of_copies, repeating_identifier

_MOST_TOTAL_WEIGHT = 1e7  # beyond this, priors no longer matter and single precision would


@dataclass(frozen=True)
class DistinctRows:
    """Arrays are (rows,) unless stated. A row's index here is its *place*."""

    cells: pa.Table
    labels: Ints
    counts: Ints  # the sampled observations behind each row
    weights: Floats  # of one such observation, in a fit
    sampling_rates: Floats  # (classes,) a class's weight in a fit, over its count in all rows
    weighted_log_prior: Floats  # (classes,) log shares of the weight: as an offset, they undo those rates
    groups: Ints | None  # rows of one group are not independent
    grouped_by: str | None

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def classes(self) -> int:
        return len(self.sampling_rates)


def distinct_rows(folded: FoldedTally, sample: Sample) -> DistinctRows:
    classes = len(folded.classes)
    row_hashes, groups, grouped_by = _hashes_and_groups(sample)
    _, first, places = np.unique(row_hashes, return_index=True, return_inverse=True)
    labels = sample.labels[first]
    counts = count_by(places, len(first), sample.counts)

    weights = sum_by(places, len(first), _sampling_weights(sample))
    if groups is not None:
        groups = groups[first]
        weights /= design_effect(groups, labels, weights, classes)
    weights *= min(1, _MOST_TOTAL_WEIGHT / weights.sum())

    sampling_rates = np.bincount(labels, weights, classes) / folded.class_totals
    class_weights = folded.class_totals * sampling_rates
    return DistinctRows(
        cells=sample.cells.take(first),
        labels=labels,
        counts=counts,
        weights=weights / counts,
        sampling_rates=sampling_rates,
        weighted_log_prior=np.log(class_weights / class_weights.sum()),
        groups=groups,
        grouped_by=grouped_by,
    )


def _sampling_weights(sample: Sample) -> Floats:
    """A row of count c was kept with probability min(1, c * cutoff). This is c over that, times the cutoff."""
    cutoffs = sample.cutoffs.clip(max=1)
    return np.maximum(sample.counts * cutoffs[sample.labels], 1)


def _hashes_and_groups(sample: Sample) -> tuple[Hashes, Ints | None, str | None]:
    """For each sampled row, a hash that equal rows share and its group; and what the groups are."""
    columns = [_cell_hashes(sample.cells[name]) for name in sorted(sample.cells.column_names)]
    label_hashes = mix(sample.labels.astype(np.uint64) + GOLDEN)
    row_hashes = _chained(label_hashes, columns)

    identifier = repeating_identifier(sample)
    if identifier is not None:
        codes = sample.groups[identifier]
        own_codes = row_hashes.astype(codes.dtype)
        groups = np.where(codes == MISSING_IDENTIFIER, own_codes, codes).astype(np.intp)
        return mix(row_hashes + groups.astype(np.uint64)), groups, identifier

    unlabelled_hashes = _chained(np.zeros_like(label_hashes), columns)
    groups = groups_of_copies(unlabelled_hashes, columns, sample)
    return row_hashes, groups, None if groups is None else REPEATED_ROW


def _chained(hashes: Hashes, columns: list[Hashes]) -> Hashes:
    for column in columns:
        hashes = mix(hashes + column)
    return hashes


def _cell_hashes(column: pa.ChunkedArray) -> Hashes:
    """The sample stores a cell as a list of hashes, a float or a hash."""
    cells = column.combine_chunks()
    if pa.types.is_large_list(cells.type):
        sums = np.zeros(len(cells), np.uint64)
        np.add.at(sums, pc.list_parent_indices(cells).to_numpy(), cells.flatten().to_numpy())
        return sums
    if pa.types.is_floating(cells.type):
        return np.fmax(cells.to_numpy(), -np.inf).view(np.uint64)  # one bit pattern for every NaN
    return cells.to_numpy()
