"""What a number column leaves behind: moments and a fine histogram for each class."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from .arrays import Floats, Ints, count_by
from .records import record

MAX_BUCKETS = 4096
_FEWEST_BUCKETS, _MOST_COUNTS = 128, 1 << 19
_MAGNITUDE = np.int64(2**63 - 1)


@record
class NumberCounts:
    """Values are exact until there are too many. Then all lose the fewest low bits that make them fit."""

    means: Floats  # (classes,)
    squares: Floats  # (classes,) summed squared distances from the mean
    dropped_bits: int
    buckets: Ints  # ascending
    counts: Ints  # (buckets, classes)

    @property
    def totals(self) -> Ints:
        return self.counts.sum(axis=0)

    @property
    def lower_edges(self) -> Floats:
        """The lowest number that falls in each bucket: the value itself while no bits are dropped."""
        return _flip_negatives(self.buckets.astype(np.int64) << self.dropped_bits).view(np.float64)

    @staticmethod
    def of(
        values: Floats, labels: Ints, classes: int, weights: Ints | None, most: int = MAX_BUCKETS
    ) -> "NumberCounts":
        """`values` holds no NaN, and `labels` ascend."""
        dropped, keys, counts = _histogram(values, labels, classes, weights, most)
        starts = np.searchsorted(labels, np.arange(classes + 1))
        sizes = np.diff(starts)

        def class_sums(terms: Floats) -> Floats:
            sums = np.zeros(classes)
            sums[sizes > 0] = np.add.reduceat(
                terms if weights is None else terms * weights, starts[:-1][sizes > 0]
            )
            return sums

        pivot = values[0] if len(values) else 0.0  # keeps the digits of values that lie far from zero
        offsets = values - pivot
        means = class_sums(offsets) / np.maximum(counts.sum(axis=0), 1)
        offsets -= np.repeat(means, sizes)
        return NumberCounts(means + pivot, class_sums(np.square(offsets, out=offsets)), dropped, keys, counts)

    @staticmethod
    def sum(
        parts: Sequence[tuple["NumberCounts", Ints]], classes: int, most: int = MAX_BUCKETS
    ) -> "NumberCounts":
        """Each part comes with the place of its classes among the `classes` of the sum."""
        at_least = max(part.dropped_bits for part, _ in parts)
        keys = [part.buckets >> (at_least - part.dropped_bits) for part, _ in parts]
        more, buckets, rows = _fit(np.concatenate(keys), most)
        counts = np.zeros((len(buckets), classes), np.int64)
        totals, means, squares = np.zeros((3, len(parts), classes))
        part_rows = np.split(rows, np.cumsum([len(part_keys) for part_keys in keys])[:-1])
        for index, (part, places) in enumerate(parts):
            slots = part_rows[index][:, None] * classes + places
            np.add.at(counts.ravel(), slots.ravel(), part.counts.ravel())
            totals[index, places], means[index, places] = part.totals, part.means
            squares[index, places] = part.squares
        mean, square = pool_moments(totals, means, squares)
        return NumberCounts(mean, square, at_least + more, buckets, counts)


def pool_moments(totals: Floats | Ints, means: Floats, squares: Floats) -> tuple[Floats, Floats]:
    """The mean and summed squares of groups taken together, along the first axis."""
    pivot = np.take_along_axis(means, totals.argmax(axis=0, keepdims=True), axis=0)[0]
    mean = pivot + (totals * (means - pivot)).sum(axis=0) / np.maximum(totals.sum(axis=0), 1)
    return mean, (squares + totals * (means - mean) ** 2).sum(axis=0)


def most_buckets(columns: int, classes: int) -> int:
    """For each of a model's number columns. More rows can only bring more classes, so order does not matter."""
    return min(MAX_BUCKETS, max(_FEWEST_BUCKETS, _MOST_COUNTS // max(columns * classes, 1)))


def _histogram(
    values: Floats, labels: Ints, classes: int, weights: Ints | None, most: int
) -> tuple[int, Ints, Ints]:
    # Some of the rows need no more bits dropped than all do, and leave far fewer keys to tell apart.
    some = values[:: len(values) // (4 * most) + 1] + 0.0
    at_least = _bits_to_drop(np.sort(_flip_negatives(some.view(np.int64))), most)
    keys, codes = _dense_codes(values, at_least, 4 * len(values) // classes) or _hashed_codes(
        values, at_least
    )
    if len(keys) * classes <= 4 * len(values):  # count first, and then fit only the keys that occur
        codes *= classes
        codes += labels
        weights = count_by(codes, len(keys) * classes, weights)
        slots = np.flatnonzero(weights)
        (codes, labels), weights = np.divmod(slots, classes), weights[slots]
        keys, codes = keys[codes], slice(None)
    more, buckets, places = _fit(keys, most)
    counts = count_by(places[codes] * classes + labels, len(buckets) * classes, weights)
    return at_least + more, buckets, counts.reshape(-1, classes)


def _dense_codes(values: Floats, dropped: int, most_keys: int) -> tuple[Ints, Ints] | None:
    """Every key between the values' least and greatest magnitudes, unless too many, and each value's place."""
    if dropped == 0:
        return None
    codes = values.view(np.int64) & _MAGNITUDE
    codes >>= dropped
    below = int((codes - 1).view(np.uint64).min())  # zero is far from all else, so it takes the place below
    span = int(codes.max()) - below + 1
    if not 0 < span <= most_keys // 2:
        return None
    np.maximum(codes, below, out=codes)
    codes -= below
    codes += codes
    codes += values < 0
    magnitudes = np.append(0, np.arange(below + 1, below + span))
    return np.column_stack([magnitudes, ~magnitudes]).ravel(), codes


def _hashed_codes(values: Floats, dropped: int) -> tuple[Ints, Ints]:
    encoded = pa.array(_flip_negatives((values + 0.0).view(np.int64)) >> dropped).dictionary_encode()
    return encoded.dictionary.to_numpy(), encoded.indices.to_numpy().astype(np.intp)


def _flip_negatives(bits: Ints) -> Ints:
    """Between a float's bits and an integer that sorts as the float does. Its own inverse."""
    return bits ^ ((bits >> 63) & _MAGNITUDE)


def _bits_to_drop(ascending: Ints, most: int) -> int:
    # Neighbours stay apart until the highest bit in which they differ is dropped.
    differences = (ascending[1:] ^ ascending[:-1]).view(np.uint64)
    if len(differences) < most:
        return 0
    return int(np.partition(differences, -most)[-most]).bit_length()


def _fit(keys: Ints, most: int) -> tuple[int, Ints, Ints]:
    """The further bits that these keys must lose, their buckets, and each key's bucket."""
    order = np.argsort(keys)
    ascending = keys[order]
    bits = _bits_to_drop(ascending, most)
    ascending >>= bits
    is_first = np.ones(len(keys), bool)
    is_first[1:] = ascending[1:] != ascending[:-1]
    places = np.empty(len(keys), np.intp)
    places[order] = np.cumsum(is_first) - 1
    return bits, ascending[is_first], places
