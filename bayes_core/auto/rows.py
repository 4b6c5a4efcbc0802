"""The sample as distinct rows in an order set by their content, and its splits into training and held-out rows.

Equal rows are merged, so a pre-aggregated table and its expanded rows are the same thing from here on.
"""

import math
from dataclasses import dataclass
from functools import reduce

import numpy as np
import pyarrow as pa

from ..kernels.arrays import Floats, Hashes, Ints, count_by, pc
from ..kernels.hashing import GOLDEN, mix
from ..tally.folding import FoldedTally
from ..tally.sample import Sample

REPEATED_ROW = "repeated row"
FEWEST_TO_HOLD_OUT = 30  # observations, or groups of them
_MOST_WEIGHT = 1e7  # beyond this, priors no longer matter and single precision would
_GROUP_CODES = 1 << 16


@dataclass(frozen=True)
class Rows:
    cells: pa.Table
    labels: Ints
    counts: Ints  # the sampled observations behind each row
    weights: Floats  # of one such observation, in a fit
    rates: Floats  # (classes,) a class's weight in a fit, over its count in all rows
    groups: Ints | None
    grouped_by: str | None

    def __len__(self) -> int:
        return len(self.labels)


@dataclass(frozen=True)
class Part:
    """Some of the observations: their places in `Rows`, and how many at each place."""

    places: Ints
    counts: Ints
    labels: Ints
    weights: Floats  # of all observations at a place

    def __len__(self) -> int:
        return len(self.places)

    @staticmethod
    def of(rows: Rows, counts: Ints) -> "Part":
        places = np.flatnonzero(counts)
        return Part(places, counts[places], rows.labels[places], (counts * rows.weights)[places])

    def thinned(self, most: int) -> "Part":
        """About `most` places, which stand for all."""
        kept, factors = thin(self.weights, most)
        return Part(self.places[kept], self.counts[kept], self.labels[kept], self.weights[kept] * factors)


@dataclass(frozen=True)
class Split:
    training: Part
    held_out: Part


def distinct_rows(counts: FoldedTally, sample: Sample) -> Rows:
    grouped_by = _repeating_identifier(sample)
    columns = [
        _cell_hashes(sample.cells[name].combine_chunks()) for name in sorted(sample.cells.column_names)
    ]
    content = reduce(lambda a, b: mix(a + b), columns, mix(sample.labels.astype(np.uint64) + GOLDEN))
    if grouped_by is None:
        if (groups := _repeats_beyond_chance(columns, sample)) is not None:
            grouped_by = REPEATED_ROW
    else:
        groups = sample.groups[grouped_by]
        groups = np.where(groups == 0, content.astype(groups.dtype), groups).astype(np.intp)  # 0 is missing
        content = mix(content + groups.astype(np.uint64))
    _, first, places = np.unique(content, return_index=True, return_inverse=True)
    labels, merged = sample.labels[first], count_by(places, len(first), sample.counts)

    # A row of count c was kept with probability min(1, c * cutoff).
    weights = np.maximum(sample.counts * sample.cutoffs.clip(max=1)[sample.labels], 1)
    weights = np.bincount(places, weights).astype(float)
    if groups is not None:
        groups = groups[first]
        weights /= _design_effect(groups, labels, weights, len(counts.classes))
    weights *= min(1, _MOST_WEIGHT / weights.sum())
    rates = np.bincount(labels, weights, len(counts.classes)) / counts.class_totals
    return Rows(sample.cells.take(first), labels, merged, weights / merged, rates, groups, grouped_by)


def splits(rows: Rows, folds: int, most: int) -> list[Split]:
    """Hold out each of the first `most` folds in turn. Too few rows give one split that holds none out."""
    if (rows.counts.sum() if rows.groups is None else len(np.unique(rows.groups))) < FEWEST_TO_HOLD_OUT:
        return [Split(Part.of(rows, rows.counts), Part.of(rows, np.zeros_like(rows.counts)))]
    held = _dealt_singly(rows, folds) if rows.groups is None else _dealt_by_group(rows, rows.groups, folds)
    return [Split(Part.of(rows, rows.counts - held_out), Part.of(rows, held_out)) for held_out in held[:most]]


def thin(importance: Floats, most: int) -> tuple[Ints, Floats]:
    """At most `most` places, the important ones more often, and the factors that undo that."""
    if len(importance) <= most:
        return np.arange(len(importance)), np.ones(len(importance))
    chances = importance.astype(float) + 1e-30
    for _ in range(4):  # what the certain places cannot use goes to the others
        chances = np.minimum(chances * (most / chances.sum()), 1)
    kept = np.flatnonzero(np.diff(np.floor(np.cumsum(chances) + 0.5), prepend=0))
    return kept, 1 / chances[kept]


def _dealt_singly(rows: Rows, folds: int) -> Ints:
    """(folds, rows) observations. Each class is shuffled and dealt round the folds like cards."""
    counts = np.where(rows.counts > 20 * folds, rows.counts % folds, rows.counts)
    evenly = (rows.counts - counts) // folds  # spares shuffling millions of equal observations
    places = np.repeat(np.arange(len(rows)), counts)
    order = np.argsort(mix((np.arange(len(places), dtype=np.uint64) + np.uint64(1)) * GOLDEN))
    places = places[order[np.argsort(rows.labels[places[order]].astype(np.int16), kind="stable")]]
    return evenly + np.array([count_by(places[fold::folds], len(rows)) for fold in range(folds)])


def _dealt_by_group(rows: Rows, groups: Ints, folds: int) -> Ints:
    fold_of_row = np.unique(groups, return_inverse=True)[1] % folds
    return rows.counts * (fold_of_row == np.arange(folds)[:, None])


def _cell_hashes(cells: pa.Array) -> Hashes:
    if pa.types.is_large_list(cells.type):
        hashes = np.zeros(len(cells), np.uint64)
        np.add.at(hashes, pc.list_parent_indices(cells).to_numpy(), cells.flatten().to_numpy())
        return hashes
    return (
        np.fmax(cells.to_numpy(), -np.inf).view(np.uint64)
        if pa.types.is_floating(cells.type)
        else cells.to_numpy()
    )


def _repeats_beyond_chance(columns: list[Hashes], sample: Sample) -> Ints | None:
    """A group for each set of equal rows, if they are copies of one observation rather than several.

    They are copies where many rows repeat, mostly with one class, though the columns are too rich for that.
    """
    patterns = reduce(lambda a, b: mix(a + b), columns, np.zeros(len(sample.labels), np.uint64))
    _, first, places = np.unique(patterns, return_index=True, return_inverse=True)
    repeated = np.count_nonzero(count_by(places, len(first), sample.counts) > 1)
    mixed = len(np.unique(places[sample.labels != sample.labels[first][places]]))
    if len(first) < 100 or repeated < 0.1 * len(first) or mixed > repeated / 2:
        return None
    # A set, since a column and its copy agree or differ together.
    agreements = {
        float(np.square(np.unique(cells[first], return_counts=True)[1] / len(first)).sum())
        for cells in columns
    }
    return (
        (patterns % _GROUP_CODES).astype(np.intp)
        if len(first) * math.prod(sorted(agreements)) < 0.05
        else None
    )


def _repeating_identifier(sample: Sample) -> str | None:
    """The identifier that repeats most, if its 16 bits collide far more often than by chance."""
    repeats = {}
    for name in sorted(sample.groups):
        sizes = np.bincount(sample.groups[name])[1:].astype(float)  # 0 is a missing identifier
        by_chance = sizes.sum() ** 2 / 2 / _GROUP_CODES
        pairs = (sizes * (sizes - 1)).sum() / 2
        is_mostly_filled = 2 * sizes.sum() > len(sample.labels)
        if is_mostly_filled and pairs > by_chance + 5 * np.sqrt(by_chance) + 3:
            repeats[name] = pairs
    return max(repeats, key=lambda name: repeats[name], default=None)


def _design_effect(groups: Ints, labels: Ints, weights: Floats, classes: int) -> float:
    """How many rows say as much as one independent row, given that a group's rows tend to share a class."""
    _, groups = np.unique(groups, return_inverse=True)
    shares = np.bincount(labels, weights, classes) / weights.sum()
    slots, places = np.unique(groups * classes + labels, return_inverse=True)
    found, sizes = np.bincount(places, weights), np.bincount(groups, weights)
    expected = sizes[slots // classes] * shares[slots % classes]
    spread = (found * (found - 2 * expected)).sum() + (sizes @ sizes) * (shares @ shares)
    return max(1.0, spread / (weights.sum() * (1 - shares @ shares)))
