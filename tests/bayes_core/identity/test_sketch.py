"""Sketches against plain counts of the rows, and verdicts against tables whose history is known."""

from collections import Counter
from datetime import UTC, date, datetime
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pytest

from tallyflow.bayes_core.cells.values import coded
from tallyflow.bayes_core.identity.candidates import candidates_among
from tallyflow.bayes_core.identity.overlap import overlap_of
from tallyflow.bayes_core.identity.sketch import RowSketch
from tallyflow.bayes_core.identity.sketching import RowRoles, hash_rows, sketch_rows


def sketch(first_row=0, **columns):
    arrays = {name: pa.array(cells) for name, cells in columns.items()}
    rows = len(next(iter(arrays.values())))
    return sketch_rows(arrays, first_row + np.arange(rows), RowRoles())


@pytest.mark.parametrize("repeats", [1, 3000], ids=["short", "long"])
@pytest.mark.parametrize(
    ("typed", "spelled"),
    [
        (pa.array([7, 0, None]), ["7.0", "-0", ""]),
        (pa.array([7, 0, -3], pa.int8()), ["7", "0", "-3"]),
        (pa.array([0.1, float("nan"), 1e3], pa.float32()), ["0.10", "NA", "1000"]),
        (pa.array([Decimal("1.50"), Decimal("0.00"), None]), ["1.5", "0", None]),
        (pa.array([2**60, 2**60 + 1, 5]), [str(2**60), str(2**60 + 1), "5"]),
        (pa.array([True, False, None]), ["TRUE", "false", ""]),
        (pa.array([date(2026, 3, 1), date(1970, 1, 1), None]), ["2026-03-01T00:00:00", "1970-01-01", "null"]),
        (
            pa.array([datetime(2026, 3, 1, hour, tzinfo=UTC) for hour in (1, 2, 3)]),
            ["2026-03-01 01:00:00", "2026-03-01T02:00:00Z", "2026-03-01T04:00:00+01:00"],
        ),
        (
            pa.array(["Café", "2 beds", "1234-56-7890"]).dictionary_encode(),
            [" CAFÉ ", "2 Beds", "1234-56-7890"],
        ),
    ],
)
def test_a_value_has_one_hash_however_it_is_stored(typed, spelled, repeats):
    rows = np.tile(np.arange(3), repeats)
    texts = pa.array(spelled).take(rows)
    hashes = hash_rows({"x": typed.take(rows)}, len(rows))
    assert len(set(hashes.tolist())) == 3
    np.testing.assert_array_equal(hashes, hash_rows({"X ": texts}, len(rows)))
    np.testing.assert_array_equal(
        hashes, hash_rows({"x": coded(texts), "empty": pa.nulls(len(rows))}, len(rows))
    )


def test_rows_of_small_numbers_do_not_collide():
    grid = np.indices((12,) * 5).reshape(5, -1)
    columns = {f"c{place}": pa.array(cells) for place, cells in enumerate(grid)}
    assert len(np.unique(hash_rows(columns, 12**5))) == 12**5


@pytest.mark.parametrize("values", [5, 6000, 10**9])
@pytest.mark.parametrize("block", [900, 7000])
def test_blocks_add_up_to_the_plain_counts(values, block):
    cells = np.random.default_rng(0).integers(values, size=30_000)
    hashes = hash_rows({"x": pa.array(cells)}, len(cells))
    summed = RowSketch.sum(
        [sketch(start, x=cells[start : start + block]) for start in range(0, len(cells), block)]
    )
    lowest = sorted(Counter(hashes.tolist()).items())[:4096]
    assert list(zip(summed.sample.hashes.tolist(), summed.sample.counts.tolist(), strict=True)) == lowest
    assert summed.ends.tolist() == hashes[:2048].tolist() + hashes[-2048:].tolist()
    assert summed.checksum == sum(hashes.tolist()) % 2**64


def test_separate_draws_are_never_an_overlap():
    rng = np.random.default_rng(0)
    for _ in range(600):
        weights = rng.dirichlet(np.full(int(10 ** rng.uniform(0.4, 4.5)), rng.choice([0.1, 1, 100])))
        first, second = (rng.choice(len(weights), int(10 ** rng.uniform(1, 3.5)), p=weights) for _ in "ab")
        assert np.array_equal(first, second) or overlap_of(sketch(x=first), sketch(x=second)) is None


@pytest.mark.parametrize(("name", "shared"), [("order_id", 1000), ("amount", 6000)])
def test_a_scattered_overlap_of_large_tables_is_found(name, shared):
    rng = np.random.default_rng(0)
    first = rng.permutation(10**6) + 10**7
    second = rng.permutation(np.concatenate([first[:shared], np.arange(shared, 10**6) + 10**8]))
    assert overlap_of(sketch(**{name: first}), sketch(**{name: second})).rows == pytest.approx(
        shared, rel=0.6
    )


def test_candidates_do_not_grow_with_the_pairs():
    same_day = [sketch(defect=[0] * 50)] * 500
    candidates = candidates_among(same_day, same_day, 500, 500)
    assert sorted(candidates) == list(range(500, 1000))
    assert max(map(len, candidates.values())) == 2
