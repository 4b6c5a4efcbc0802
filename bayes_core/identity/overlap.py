"""The verdict on two sketches: whether their tables share rows that chance does not explain, and how many.

Any of these shows it:

    a key       both have one row for each key, and the keys that they share are of the same observations
    repeats     rows recur between the tables, though hardly ever within one
    order       one table's first rows come in the other in the same order, too surprisingly for chance
"""

from dataclasses import dataclass
from math import log2

import numpy as np

from ..kernels.arrays import Hashes, Ints, firsts
from .order import PROOF_BITS, run_from
from .sketch import OUTCOME_BITS, ROW_BITS, HashSample, RowSketch

_REPEAT_BITS = 20  # chance would do it once in a million times
_FEWEST_KEYED_ROWS = 10  # in a shorter undated table, a few equal rows are no surprise
_FEWEST_KEYS = 20  # shared ones, to go by
_FEWEST_DIFFERING = 15  # outcomes that chance would make differ, for it to tell that hardly any do
_SHARE_CORRECTED = 0.25  # of those
_SHARE_OF_THE_SAME = 0.98  # of the shared keys, whose detailed rows are equal
_UNIQUE_SHARE = 0.95  # of the rows that have a key of their own
# Where rows say little about users who come again, many are equal on any two days. A copy has nearly all equal.
_SHARE_OF_A_COPY = 0.9


@dataclass(frozen=True)
class Overlap:
    rows: int
    is_exact: bool  # or else `rows` is estimated from a sample

    def __str__(self) -> str:
        return f"{'' if self.is_exact else 'about '}{self.rows:,} row{'' if self.rows == 1 else 's'}"


@dataclass(frozen=True)
class _Aligned:
    """How often each sampled hash occurs in each of two tables."""

    first: Ints
    second: Ints
    share: float  # of all distinct hashes

    @staticmethod
    def of(first: HashSample, second: HashSample) -> "_Aligned":
        highest = min(first.highest, second.highest)
        samples = (first.up_to(highest), second.up_to(highest))
        hashes = np.union1d(samples[0].hashes, samples[1].hashes)
        counts = np.zeros((2, len(hashes)), np.int64)
        for own, sample in zip(counts, samples, strict=True):
            own[hashes.searchsorted(sample.hashes)] = sample.counts
        return _Aligned(counts[0], counts[1], samples[0].share)

    @property
    def shared(self) -> float:
        """Rows in the whole tables."""
        return np.minimum(self.first, self.second).sum() / self.share


@dataclass(frozen=True)
class _SharedKeys:
    """Among the sampled keys."""

    keys: int
    equal_outcomes: int
    equal_rows: int
    share: float

    @staticmethod
    def of(first: RowSketch, second: RowSketch) -> "_SharedKeys | None":
        """None unless each table has one row for each key."""
        if first.keys is None or second.keys is None:
            return None
        highest = min(first.keys.highest, second.keys.highest)
        samples = (first.keys.up_to(highest), second.keys.up_to(highest))
        if any(len(keys_in(sample)) < _UNIQUE_SHARE * sample.total for sample in samples):
            return None

        def shared(dropped_bits: int) -> int:
            return len(np.intersect1d(samples[0].hashes >> dropped_bits, samples[1].hashes >> dropped_bits))

        return _SharedKeys(shared(OUTCOME_BITS + ROW_BITS), shared(ROW_BITS), shared(0), samples[0].share)


def overlap_of(first: RowSketch, second: RowSketch) -> Overlap | None:
    """None if they share no rows, or only such as two batches of different observations would."""
    if not (first.rows and second.rows):
        return None
    if have_same_rows(first, second):
        return Overlap(first.rows, is_exact=True)
    if seam := max(_seam(first, second), _seam(second, first)):
        return Overlap(seam, is_exact=True)

    rows = _Aligned.of(first.sample, second.sample)
    keys = _SharedKeys.of(first, second)
    if keys is not None:
        return _overlap_by_keys(first, second, keys, rows)
    if not rows.shared:
        return None
    if all(sketch.traits.is_numbered and not _says_much(sketch) for sketch in (first, second)):
        is_shown = _is_nearly_a_copy(first, second, rows.shared)
    else:
        is_shown = _repeat_bits(rows, first.rows, second.rows) >= _REPEAT_BITS
    if is_shown or _opens_within(first, second) or _opens_within(second, first):
        return Overlap(min(round(rows.shared), first.rows, second.rows), rows.share == 1 and first.is_varied)
    return None


def keys_in(sample: HashSample) -> Hashes:
    """The distinct keys of a sample of keyed rows."""
    keys = sample.hashes >> np.uint64(OUTCOME_BITS + ROW_BITS)
    return keys[firsts(keys)]


def _overlap_by_keys(
    first: RowSketch, second: RowSketch, keys: _SharedKeys, rows: _Aligned
) -> Overlap | None:
    def scaled(count: float, share: float) -> Overlap:
        return Overlap(min(round(count / share), first.rows, second.rows), is_exact=share == 1)

    traits = (first.traits, second.traits)
    # Users who come again get outcomes afresh. The same observations keep theirs.
    differing_by_chance = keys.keys * min(own.outcomes_differ for own in traits)
    differing = keys.keys - keys.equal_outcomes
    keep_outcomes = (
        differing_by_chance >= _FEWEST_DIFFERING and differing <= _SHARE_CORRECTED * differing_by_chance
    )
    are_events = all(own.is_of_events for own in traits)
    if are_events and keys.keys >= _FEWEST_KEYS and keys.keys - keys.equal_rows > keys.equal_rows:
        return scaled(keys.keys, keys.share)  # the same orders, whatever was changed in them
    if first.traits.columns != second.traits.columns and not rows.shared:
        return scaled(keys.keys, keys.share) if keep_outcomes else None
    if not rows.shared or 2 * keys.equal_rows < keys.keys:
        return None  # the same customers in another week

    have_details = all(own.has_details for own in traits)
    is_shown = (
        are_events
        or all(own.is_dated for own in traits)
        or keep_outcomes
        or (have_details and keys.keys >= _FEWEST_KEYS and keys.equal_rows >= _SHARE_OF_THE_SAME * keys.keys)
        or _is_nearly_a_copy(first, second, rows.shared)
    )
    return scaled(rows.shared * rows.share, rows.share) if is_shown else None


def _says_much(sketch: RowSketch) -> bool:
    return sketch.traits.is_dated or sketch.traits.has_details


def _is_nearly_a_copy(first: RowSketch, second: RowSketch, shared: float) -> bool:
    fewer_rows = min(first.rows, second.rows)
    return fewer_rows >= _FEWEST_KEYED_ROWS and shared >= _SHARE_OF_A_COPY * fewer_rows


def have_same_rows(first: RowSketch, second: RowSketch) -> bool:
    """In the same order, as far as the sketches know it. Rows that say little are the same by chance, too."""
    is_same_set = (first.rows, first.checksum) == (second.rows, second.checksum)
    return is_same_set and np.array_equal(first.ends, second.ends)


def starts_alike(whole: RowSketch, part: RowSketch) -> bool:
    """Whether `whole` starts with the rows of `part`, as far as the sketches know their order."""
    known = min(len(whole.head), len(part.head))
    return whole.rows >= part.rows and np.array_equal(whole.head[:known], part.head[:known])


def seems_to_hold(whole: RowSketch, part: RowSketch) -> bool:
    """Whether the samples show no row of `part` that `whole` lacks."""
    rows = _Aligned.of(whole.sample, part.sample)
    return whole.rows >= part.rows and bool((rows.first >= rows.second).all())


def surely_holds(whole: RowSketch, part: RowSketch) -> bool:
    """Whether the sketches alone prove that `whole` has every row of `part`."""
    if (whole.rows, whole.checksum) == (part.rows, part.checksum):
        return True
    if len(part.head) == part.rows <= len(whole.head) and starts_alike(whole, part):
        return True
    return whole.sample.is_whole and part.sample.is_whole and seems_to_hold(whole, part)


def may_follow(earlier: RowSketch, later: RowSketch) -> bool:
    """A quick look for the start of one table near the end of the other."""
    return run_from(later.head, earlier.tail, later.traits.opening)[1] > 0


def _repeat_bits(rows: _Aligned, first_rows: int, second_rows: int) -> float:
    """The log likelihood ratio of an overlap, from the rows that occur exactly twice in all.

    If the tables were separate draws from one source, where such a pair lies would depend only on their sizes.
    """
    is_pair = rows.first + rows.second == 2
    pairs = int(is_pair.sum())
    split = int((is_pair & (rows.first == 1)).sum())
    first_share = first_rows / (first_rows + second_rows)
    by_chance = 2 * first_share * (1 - first_share)
    if split <= by_chance * pairs:
        return 0
    found = split / pairs
    bits = split * log2(found / by_chance)
    if split < pairs:
        bits += (pairs - split) * log2((1 - found) / (1 - by_chance))
    return bits


def _opens_within(one: RowSketch, other: RowSketch) -> bool:
    """Whether the opening of one is among the rows of the other, in order."""
    _, length = run_from(one.head, other.ends, one.traits.opening)
    return length > 0


def _seam(earlier: RowSketch, later: RowSketch) -> int:
    """How many last rows of one table are the first of the other, if chance does not explain that."""
    opening = later.traits.opening
    place, length = run_from(later.head, earlier.tail, opening)
    if length and place + length == len(earlier.tail):
        return length

    # A shorter run is enough where rows seldom repeat.
    place, length = run_from(later.head, earlier.tail, at_least=1)
    if length == 0 or place + length < len(earlier.tail):
        return 0
    pairs = sum(sketch.rows * (sketch.rows - 1) / 2 for sketch in (earlier, later))
    equal_pairs = sum(_equal_pairs(sketch.sample) for sketch in (earlier, later))
    bits_a_row = log2((pairs + 1) / (equal_pairs + 1))
    distinct = len(np.unique(later.head[:length]))
    return length if distinct * bits_a_row >= PROOF_BITS and 2 * distinct > length else 0


def _equal_pairs(sample: HashSample) -> float:
    counts = sample.counts.astype(float)
    return float((counts * (counts - 1)).sum()) / 2 / sample.share
