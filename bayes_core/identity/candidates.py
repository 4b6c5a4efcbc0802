"""Which of many sketches may overlap, in time that grows with their number and not with their pairs."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from ..kernels.arrays import Hashes, Ints, firsts
from ..kernels.hashing import GOLDEN, mix
from .overlap import keys_in, may_follow
from .sketch import RowSketch

_MOST_CLUES = 4_000_000  # held for all new sketches together
_FEWEST_CLUES = 64  # for each
_CLUES_AT_AN_END = 2
# Where rows repeat within a table, a few match any other table's. The test of repeats needs more than this.
_ROWS_AMONG_REPEATS = 8
_ROWS_WITHOUT_A_KEY = 2
_WEIGHT_OF_A_SIGNATURE = 1 << 30  # in hits, so that it outranks any number of single rows
_WEIGHT_OF_A_ROW = 16  # in hits, so that equal rows outrank the keys of customers who are in every file


class _Clues(NamedTuple):
    hashes: Hashes
    weights: Ints


def candidates_among(
    known: Iterable[RowSketch], new: Iterable[RowSketch], known_count: int, new_count: int
) -> dict[int, list[int]]:
    """For each new sketch, the known and the earlier new ones to compare it with, the likeliest first.

    Sketches are numbered from 0, the known ones first. Each iterable is gone through once, and none is kept.
    """
    budget = max(_MOST_CLUES // max(new_count, 1), _FEWEST_CLUES)
    found: dict[int, list[int]] = defaultdict(list)
    clues: dict[int, _Clues] = {}
    needed_hits = {}
    first_new = None
    for number, (before, sketch) in enumerate(_with_previous(new), known_count):
        clues[number] = _clues_of(sketch, budget)
        needed_hits[number] = _needed_hits(sketch)
        first_new = first_new or sketch
        if before is not None and _are_joined(before, sketch):
            found[number].append(number - 1)
    if first_new is None:
        return found

    sought = np.sort(np.concatenate([own.hashes for own in clues.values()]))
    for number, sketch in enumerate(known):
        own = _clues_of(sketch, _MOST_CLUES)
        is_sought = sought.take(sought.searchsorted(own.hashes), mode="clip") == own.hashes
        clues[number] = _Clues(own.hashes[is_sought], own.weights[is_sought])
        if _are_joined(sketch, first_new):
            found[known_count].append(number)

    for later, earlier, hits in _pairs(clues):
        if later in needed_hits and hits >= needed_hits[later] and earlier not in found[later]:
            found[later].append(earlier)
    return found


def _with_previous(sketches: Iterable[RowSketch]) -> Iterator[tuple[RowSketch | None, RowSketch]]:
    before = None
    for sketch in sketches:
        yield before, sketch
        before = sketch


def _are_joined(first: RowSketch, second: RowSketch) -> bool:
    """Rolling extracts of few distinct rows show only in their order, so neighbours are always looked at."""
    return may_follow(first, second) or may_follow(second, first)


def _clues_of(sketch: RowSketch, budget: int) -> _Clues:
    """Hashes that an overlapping table is likely to have too: of rows, of keys, of its opening and of the whole."""
    signatures = [sketch.checksum ^ int(GOLDEN)]  # or a single row would be its own table's signature
    if sketch.traits.opening:
        opening = sketch.head[: sketch.traits.opening]
        signatures.append(int(mix(opening + np.arange(len(opening), dtype=np.uint64)).sum()))
    parts = [sketch.sample.singles[:budget]]
    if sketch.is_varied:
        is_thinned = sketch.thinned is not None and budget >= len(sketch.ends)
        parts += (
            [sketch.ends] if is_thinned else [sketch.ends[:_CLUES_AT_AN_END], sketch.ends[-_CLUES_AT_AN_END:]]
        )
    rows = np.sort(np.concatenate(parts))
    rows = rows[firsts(rows)]
    keys = rows[:0] if sketch.keys is None else keys_in(sketch.keys)[:budget]
    kinds = [keys, rows, np.array(signatures, np.uint64)]
    weights = np.array([1, _WEIGHT_OF_A_ROW, _WEIGHT_OF_A_SIGNATURE], np.int32)
    return _Clues(np.concatenate(kinds), weights.repeat([len(kind) for kind in kinds]))


def _needed_hits(sketch: RowSketch) -> int:
    if sketch.keys is not None:
        return 1
    sample = sketch.sample
    has_repeats = sample.total - len(sample.hashes) > _ROWS_AMONG_REPEATS
    return _WEIGHT_OF_A_ROW * (_ROWS_AMONG_REPEATS if has_repeats else _ROWS_WITHOUT_A_KEY)


def _pairs(clues: dict[int, _Clues]) -> list[tuple[int, int, int]]:
    """Each later sketch, an earlier one and their hits, by falling hits.

    A clue pairs its holder only with its first and its previous holder, however many there are.
    """
    numbers = sorted(clues)
    hashes = np.concatenate([clues[number].hashes for number in numbers])
    weights = np.concatenate([clues[number].weights for number in numbers])
    holders = np.repeat(numbers, [len(clues[number].hashes) for number in numbers])
    order = hashes.argsort(kind="stable")
    holders = holders[order]
    is_first = firsts(hashes[order])

    repeats = np.flatnonzero(~is_first)
    first_places = np.flatnonzero(is_first)[np.cumsum(is_first)[repeats] - 1]
    is_apart = first_places < repeats - 1
    later = np.concatenate([repeats, repeats[is_apart]])
    earlier = np.concatenate([repeats - 1, first_places[is_apart]])

    size = numbers[-1] + 1
    pairs, places = np.unique(holders[later] * size + holders[earlier], return_inverse=True)
    hits = np.bincount(places, weights[order][later]).astype(np.int64)
    by_hits = np.argsort(-hits, kind="stable")
    return list(
        zip(
            (pairs // size)[by_hits].tolist(),
            (pairs % size)[by_hits].tolist(),
            hits[by_hits].tolist(),
            strict=True,
        )
    )
