"""What a number column leaves behind: moments and a fine histogram for each class."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..kernels.arrays import Floats, Ints
from ..kernels.histogram import coarsened, flip_negatives, histogram_of

MAX_BUCKETS = 4096
_FEWEST_BUCKETS = 128
_MOST_COUNTS = 1 << 19  # over all of a model's number columns and classes


@dataclass(frozen=True, eq=False)
class NumberTally:
    """Values are exact until there are too many. Then all lose the fewest low bits that make them fit."""

    means: Floats  # (classes,)
    squares: Floats  # (classes,) summed squared distances from the mean
    dropped_bits: int
    buckets: Ints  # ascending
    counts: Ints  # (buckets, classes)

    @property
    def totals(self) -> Ints:
        return np.einsum("bc->c", self.counts)  # sum(axis=0) is slow on a tall, narrow table

    @property
    def lower_edges(self) -> Floats:
        """The lowest number that falls in each bucket: the value itself while no bits are dropped."""
        return flip_negatives(self.buckets.astype(np.int64) << self.dropped_bits).view(np.float64)

    @property
    def size(self) -> int:
        return self.counts.size

    @property
    def listed_values(self) -> int:
        """None are: its size is bounded already."""
        return 0

    def checksum(self) -> tuple[bytes, bytes]:
        """Equal for the same rows, in any order."""
        return self.buckets.tobytes(), self.counts.tobytes()

    def deciles(self) -> Floats:
        """Up to nine distinct edges."""
        through = np.cumsum(self.counts.sum(axis=1))
        if len(through) == 0:
            return np.empty(0)
        first_above = np.searchsorted(through, through[-1] * np.arange(1, 10) / 10) + 1
        return self.lower_edges[np.unique(first_above.clip(max=len(through) - 1))]

    @staticmethod
    def of(
        values: Floats,
        starts: Ints,
        weights: Ints | None,
        most: int = MAX_BUCKETS,
        dropped_so_far: int | None = None,
    ) -> "NumberTally":
        """`values` holds no NaN and is in order of class: class c runs from `starts[c]` to `starts[c + 1]`.

        `dropped_so_far`, the bits lost by counts that these will be added to, only saves work.
        """
        sizes = starts[1:] - starts[:-1]
        dropped, buckets, counts = histogram_of(values, sizes, weights, most, dropped_so_far)
        is_filled = sizes > 0

        def class_sums(terms: Floats) -> Floats:
            sums = np.zeros(len(sizes))
            sums[is_filled] = np.add.reduceat(
                terms if weights is None else terms * weights, starts[:-1][is_filled]
            )
            return sums

        pivot = values[0] if len(values) else 0.0  # keeps the digits of values that lie far from zero
        offsets = values - pivot
        totals = sizes if weights is None else counts.sum(axis=0)
        means = class_sums(offsets) / np.maximum(totals, 1)
        offsets -= means.repeat(sizes)
        squares = class_sums(np.square(offsets, out=offsets))
        return NumberTally(means + pivot, squares, dropped, buckets, counts)

    @staticmethod
    def sum(
        parts: Sequence[tuple["NumberTally", Ints]], classes: int, most: int = MAX_BUCKETS
    ) -> "NumberTally":
        """Each part comes with the place of its classes among the `classes` of the sum."""
        at_least = max(part.dropped_bits for part, _ in parts)
        keys = np.concatenate([part.buckets >> (at_least - part.dropped_bits) for part, _ in parts])
        counts = np.concatenate([_widened(part.counts, places, classes) for part, places in parts])
        totals = np.array([_widened(part.totals, places, classes) for part, places in parts])
        means = np.array([_widened(part.means, places, classes) for part, places in parts])
        squares = np.array([_widened(part.squares, places, classes) for part, places in parts])
        order = keys.argsort(kind="stable")  # which merges sorted runs
        histogram = coarsened(at_least, keys.take(order), counts.take(order, axis=0), most)
        return NumberTally(*pool_moments(totals, means, squares), *histogram)


def pool_moments(totals: Floats | Ints, means: Floats, squares: Floats) -> tuple[Floats, Floats]:
    """The mean and summed squares of groups taken together, along the first axis.

    Chan, Golub and LeVeque, "Algorithms for computing the sample variance", The American Statistician 37(3), 1983.
    """
    pivot = np.take_along_axis(means, totals.argmax(axis=0, keepdims=True), axis=0)[0]
    mean = pivot + (totals * (means - pivot)).sum(axis=0) / np.maximum(totals.sum(axis=0), 1)
    return mean, (squares + totals * (means - mean) ** 2).sum(axis=0)


def most_buckets(columns: int, classes: int) -> int:
    """For each of a model's number columns. More rows can only bring more classes, so order does not matter."""
    return min(MAX_BUCKETS, max(_FEWEST_BUCKETS, _MOST_COUNTS // max(columns * classes, 1)))


def _widened(by_class: np.ndarray, places: Ints, classes: int) -> np.ndarray:
    if len(places) == classes:
        return by_class
    wide = np.zeros((*by_class.shape[:-1], classes), by_class.dtype)
    wide[..., places] = by_class
    return wide
