"""A sketch of a table's counted rows. It holds hashes and no cell, and the sketches of consecutive blocks add up.

The sample is a bottom-k sketch: Cohen and Kaplan, "Summarizing data using bottom-k sketches", PODC 2007. Equal rows
have equal hashes, so two tables keep the same ones of the rows that they share.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa

from ..kernels.arrays import Hashes, Ints, firsts, pc

EDGE_ROWS = 2048  # kept in order from each end. Up to twice as many, a sketch knows every row
SAMPLED_ROWS = 4096  # distinct ones, and more in a table so large that they would be under...
ROWS_FOR_EACH_SAMPLED = 256  # ...one in this many
EVENTFUL_BITS = 17  # chance would repeat such outcomes on one day in 130,000
# A keyed row's 64 bits are its key's, then these of its outcome's, then these of the whole row's.
OUTCOME_BITS = 8
ROW_BITS = 12

_HASHES = 2**64
_NO_HASHES = np.empty(0, np.uint64)


@dataclass(frozen=True, eq=False)
class HashSample:
    """Every distinct hash up to `highest`, ascending, and how often each occurs."""

    hashes: Hashes
    counts: Ints
    highest: int = _HASHES - 1

    @staticmethod
    def of(hashes: Hashes) -> "HashSample":
        if len(hashes) <= 2 * EDGE_ROWS:
            return HashSample(*_distinct(np.sort(hashes)))
        # Where rows seldom repeat, the lowest few are enough, which spares counting the others.
        bound = max(_HASHES * 5 * SAMPLED_ROWS // (4 * len(hashes)), _HASHES // ROWS_FOR_EACH_SAMPLED)
        bound = min(bound, _HASHES - 1)
        lowest, counts = _distinct(np.sort(hashes[hashes <= np.uint64(bound)]))
        if len(lowest) > SAMPLED_ROWS:
            return HashSample(lowest, counts, bound)._trimmed()
        found = pc.value_counts(pa.array(hashes))
        distinct = found.field("values").to_numpy()
        order = distinct.argsort()
        return HashSample(distinct[order], found.field("counts").to_numpy()[order])._trimmed()

    @staticmethod
    def sum(parts: Sequence["HashSample"]) -> "HashSample":
        highest = min(part.highest for part in parts)
        parts = [part.up_to(highest) for part in parts]
        hashes = np.concatenate([part.hashes for part in parts])
        counts = np.concatenate([part.counts for part in parts])
        order = hashes.argsort()
        starts = np.flatnonzero(firsts(hashes[order]))
        return HashSample(hashes[order][starts], np.add.reduceat(counts[order], starts), highest)._trimmed()

    @property
    def share(self) -> float:
        """Of all distinct hashes, about how many it holds."""
        return (self.highest + 1) / _HASHES

    @property
    def is_whole(self) -> bool:
        return self.highest == _HASHES - 1

    @cached_property
    def total(self) -> int:
        return int(self.counts.sum())

    @cached_property
    def singles(self) -> Hashes:
        """Those that occur once."""
        return self.hashes[self.counts == 1]

    def up_to(self, highest: int) -> "HashSample":
        if highest >= self.highest:
            return self
        end = self.hashes.searchsorted(np.uint64(highest), side="right")
        return HashSample(self.hashes[:end], self.counts[:end], highest)

    def _trimmed(self) -> "HashSample":
        if len(self.hashes) <= SAMPLED_ROWS:
            return self
        return self.up_to(max(int(self.hashes[SAMPLED_ROWS]) - 1, _HASHES // ROWS_FOR_EACH_SAMPLED))


@dataclass(frozen=True)
class RowTraits:
    """What a table's first rows show of how much a match with them can prove."""

    columns: int = 0  # a checksum of their names
    opening: int = 0  # how many first rows chance could not repeat in order; 0 if it could repeat them all
    outcome_bits: float = 0  # that it takes to say which of them had which outcome
    outcomes_differ: float = 0  # the chance that two of them have different outcomes
    is_dated: bool = False
    has_details: bool = False  # whether the columns outside the key tell most rows apart
    is_numbered: bool = False  # from 0 or 1, as any other day's file may be
    is_of_events: bool = False  # whether its key is of things that happen once, such as orders


@dataclass(frozen=True, eq=False)
class RowSketch:
    rows: int
    checksum: int  # the sum of all rows' hashes, modulo 2^64
    ends: Hashes  # in order: all the rows, or else the first and the last `EDGE_ROWS`
    thinned: HashSample | None  # of the rows, unless `ends` has them all
    keys: HashSample | None  # of the rows as `keyed` packs them, if there is one row for each key
    traits: RowTraits

    @staticmethod
    def of(hashes: Hashes, keys: Hashes | None, traits: RowTraits) -> "RowSketch":
        thinned = HashSample.of(hashes) if len(hashes) > 2 * EDGE_ROWS else None
        key_sample = None if keys is None else HashSample.of(keys)
        return RowSketch(len(hashes), int(hashes.sum()), _ends_of(hashes), thinned, key_sample, traits)

    @staticmethod
    def sum(parts: Sequence["RowSketch"]) -> "RowSketch":
        """The parts are consecutive."""
        parts = [part for part in parts if part.rows]
        if len(parts) <= 1:
            return parts[0] if parts else NO_ROWS
        rows = sum(part.rows for part in parts)
        thinned = HashSample.sum([part.sample for part in parts]) if rows > 2 * EDGE_ROWS else None
        key_samples = [part.keys for part in parts if part.keys is not None]
        return RowSketch(
            rows=rows,
            checksum=sum(part.checksum for part in parts) % _HASHES,
            ends=_ends_of(np.concatenate([part.ends for part in parts])),
            thinned=thinned,
            keys=HashSample.sum(key_samples) if len(key_samples) == len(parts) else None,
            traits=parts[0].traits,
        )

    @property
    def size(self) -> int:
        """Roughly how many numbers it holds."""
        samples = [sample for sample in (self.thinned, self.keys) if sample is not None]
        return len(self.ends) + sum(2 * len(sample.hashes) for sample in samples)

    @cached_property
    def sample(self) -> HashSample:
        return self.thinned or HashSample.of(self.ends)

    @property
    def head(self) -> Hashes:
        """As many first rows as it knows, in order."""
        return self.ends if self.thinned is None else self.ends[:EDGE_ROWS]

    @property
    def tail(self) -> Hashes:
        """As many last rows as it knows, in order."""
        return self.ends if self.thinned is None else self.ends[EDGE_ROWS:]

    @property
    def is_varied(self) -> bool:
        """Whether most of its rows differ."""
        return 2 * len(self.sample.hashes) > self.sample.total

    @property
    def is_distinctive(self) -> bool:
        """Whether these rows could not come a second time. A list of machines that did not fail could."""
        is_eventful = self.traits.opening > 0 and self.traits.outcome_bits >= EVENTFUL_BITS
        return is_eventful or (self.traits.is_dated and self.is_varied)


NO_ROWS = RowSketch(0, 0, _NO_HASHES, None, None, RowTraits())


def keyed(keys: Hashes, outcomes: Hashes, rows: Hashes) -> Hashes:
    """Rows of one key sort together, so two tables sample the same keys, and can see if their rows agree."""
    packed = keys & np.uint64(_HASHES - 2 ** (OUTCOME_BITS + ROW_BITS))
    packed |= outcomes >> (64 - OUTCOME_BITS) << ROW_BITS
    packed |= rows >> (64 - ROW_BITS)
    return packed


def _ends_of(hashes: Hashes) -> Hashes:
    if len(hashes) <= 2 * EDGE_ROWS:
        return hashes
    return np.concatenate([hashes[:EDGE_ROWS], hashes[-EDGE_ROWS:]])


def _distinct(ascending: Hashes) -> tuple[Hashes, Ints]:
    starts = np.flatnonzero(firsts(ascending))
    return ascending[starts], np.diff(starts, append=len(ascending))
