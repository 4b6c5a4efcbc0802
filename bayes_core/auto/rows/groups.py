"""Rows that are not independent: those of one identifier, or copies of one observation."""

import math

import numpy as np

from ...kernels.arrays import Floats, Hashes, Ints, count_by
from ...tally.sample import Sample

REPEATED_ROW = "repeated row"  # stands for the identifier's name, where the groups are copies
MISSING_IDENTIFIER = 0
_GROUP_CODES = 1 << 16  # the sample keeps 16 bits of an identifier

# Chance collisions are about Poisson. An identifier repeats if they pass their mean by both of these.
_COLLISION_DEVIATIONS = 5
_SPARE_COLLISIONS = 3  # for a mean near 0, where deviations say little

# Equal rows are taken for copies only if all of these hold.
_FEWEST_DISTINCT_ROWS = 100  # fewer look like a table of counts
_LEAST_REPEATED_SHARE = 0.1  # fewer copies hardly flatter the estimate
_MOST_MIXED_SHARE = 0.5  # of the repeated rows may have several classes: true copies agree
_MOST_CHANCE_MATCHES = 0.05  # for each row, if the columns were independent


def repeating_identifier(sample: Sample) -> str | None:
    """The identifier that repeats most, if its 16 bits collide far more often than by chance."""
    collisions = {}
    for name in sorted(sample.groups):
        sizes = np.delete(np.bincount(sample.groups[name]), MISSING_IDENTIFIER).astype(float)
        pairs = (sizes * (sizes - 1)).sum() / 2
        by_chance = sizes.sum() ** 2 / 2 / _GROUP_CODES
        convincing = by_chance + _COLLISION_DEVIATIONS * np.sqrt(by_chance) + _SPARE_COLLISIONS
        is_mostly_filled = sizes.sum() > len(sample.labels) / 2
        if is_mostly_filled and pairs > convincing:
            collisions[name] = pairs
    return max(collisions, key=lambda name: collisions[name], default=None)


def groups_of_copies(row_hashes: Hashes, columns: list[Hashes], sample: Sample) -> Ints | None:
    """A group for each set of equal rows, if they are copies of one observation rather than several.

    They are copies where many rows repeat, mostly with one class, though the columns are too rich for that.
    `row_hashes` cover all of `columns`, and not the class.
    """
    _, first, places = np.unique(row_hashes, return_index=True, return_inverse=True)
    distinct = len(first)
    repeated = np.count_nonzero(count_by(places, distinct, sample.counts) > 1)
    if distinct < _FEWEST_DISTINCT_ROWS or repeated < _LEAST_REPEATED_SHARE * distinct:
        return None

    disagrees = sample.labels != sample.labels[first][places]
    mixed = len(np.unique(places[disagrees]))
    if mixed > _MOST_MIXED_SHARE * repeated:
        return None

    # A set, since a column and its copy agree or differ together.
    match_chances = {_match_chance(cells[first]) for cells in columns}
    if distinct * math.prod(sorted(match_chances)) >= _MOST_CHANCE_MATCHES:
        return None
    return (row_hashes % _GROUP_CODES).astype(np.intp)


def design_effect(groups: Ints, labels: Ints, weights: Floats, classes: int) -> float:
    """How many rows say as much as one independent row, given that a group's rows tend to share a class.

    It is the variance of the class totals with groups as the draws, over that with rows as the draws.
    Kish, "Survey Sampling", Wiley, 1965.
    """
    _, groups = np.unique(groups, return_inverse=True)
    shares = np.bincount(labels, weights, classes) / weights.sum()
    sizes = np.bincount(groups, weights)
    pairs, pair_of_row = np.unique(groups * classes + labels, return_inverse=True)
    found = np.bincount(pair_of_row, weights)
    expected = sizes[pairs // classes] * shares[pairs % classes]
    # The sum of (found - expected)² over groups and classes, expanded so that only pairs that occur are visited.
    grouped_variance = (found * (found - 2 * expected)).sum() + (sizes @ sizes) * (shares @ shares)
    independent_variance = weights.sum() * (1 - shares @ shares)
    return max(1.0, grouped_variance / independent_variance)


def _match_chance(cells: Hashes) -> float:
    """That two rows drawn at random have the same cell."""
    _, counts = np.unique(cells, return_counts=True)
    return float(np.square(counts / len(cells)).sum())
