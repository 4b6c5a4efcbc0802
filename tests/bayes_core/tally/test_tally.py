"""The merge laws: any split, order and block size of the rows gives the same tally."""

from itertools import pairwise

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tallyflow.bayes_core.columns.layout import Column, Layout
from tallyflow.bayes_core.columns.number_tally import MAX_BUCKETS, NumberTally
from tallyflow.bayes_core.tally import sample
from tallyflow.bayes_core.tally.folding import fold_tally
from tallyflow.bayes_core.tally.in_memory import count_table
from tallyflow.bayes_core.tally.tally import Tally
from tallyflow.storage.database.codec import from_bytes, to_bytes

KINDS = {"colour": "category", "size": "number", "note": "text", "id": "identifier"}
LAYOUT = Layout("label", tuple(Column(name, kind) for name, kind in KINDS.items()), sampled=True)


def rows(seed, size):
    rng = np.random.default_rng(seed)
    return pa.table(
        {
            "colour": rng.choice(["red", "Red ", "12", "12.0", "", "é", "e\u0301"], size),
            "size": pa.array(rng.normal(size=size), mask=rng.random(size) < 0.1),
            "note": [" ".join(rng.choice(["a", "B", "b,", "c"], rng.integers(4))) for _ in range(size)],
            "id": [f"k{value}" for value in rng.integers(3000, size=size)],
            "label": rng.choice(["x", "X", "y", "rare", ""], size, p=[0.3, 0.3, 0.3, 0.01, 0.09]),
        }
    )


def exact_parts(tally):
    counts, numbers, profile = (
        fold_tally(tally, LAYOUT),
        tally.columns["size"].counts,
        tally.columns["id"].profile,
    )
    tables = [
        (t.vocabulary.spellings.to_pylist(), t.counts.tolist())
        for t in (counts.columns["colour"], counts.columns["note"])
    ]
    histogram = numbers.dropped_bits, numbers.buckets.tolist(), numbers.counts.tolist()
    return (
        tally.classes,
        tally.rows,
        tally.skipped,
        tables,
        histogram,
        profile.hashes.tolist(),
        profile.counts.tolist(),
    )


@given(
    st.integers(0, 99), st.sampled_from([60, 6000]), st.lists(st.floats(0, 1), max_size=4), st.integers(5, 50)
)
def test_any_split_order_and_block_size(seed, size, cuts, blocks):
    table = rows(seed, size)
    shuffled = table.take(np.random.default_rng(seed).permutation(size))
    edges = [0, *sorted(int(cut * size) for cut in cuts), size]
    parts = [count_table(shuffled[a:b], LAYOUT, size // blocks) for a, b in pairwise(edges)]
    whole, summed = (
        count_table(table, LAYOUT),
        Tally.sum([from_bytes(to_bytes(part)) for part in parts], LAYOUT),
    )
    assert exact_parts(summed) == exact_parts(whole)
    filled = whole.columns["size"].counts.totals > 0
    np.testing.assert_allclose(
        summed.columns["size"].counts.means[filled], whole.columns["size"].counts.means[filled], atol=1e-12
    )
    np.testing.assert_allclose(
        summed.columns["size"].counts.squares, whole.columns["size"].counts.squares, atol=1e-9
    )


@given(st.permutations(range(4)), st.integers(20, 400))
def test_the_sample_is_the_same_in_any_order_of_files(monkeypatch, order, block_rows):
    monkeypatch.setattr(sample, "MOST_CELLS", 200 * sample.NARROWEST)
    files = [rows(seed, 150 * (seed + 1)) for seed in range(4)]
    at_once = Tally.sum([count_table(file, LAYOUT) for file in files], LAYOUT)
    in_turn = Tally.sum([], LAYOUT)
    for index in order:
        in_turn = Tally.sum([in_turn, count_table(files[index], LAYOUT, block_rows)], LAYOUT)
    assert in_turn.sample.ranks.tolist() == at_once.sample.ranks.tolist()
    kept = dict(zip(in_turn.classes, np.bincount(in_turn.sample.labels), strict=True))
    assert kept["rare"] == in_turn.class_totals[in_turn.classes.index("rare")]
    assert sum(kept.values()) == pytest.approx(200, abs=len(kept))


def test_a_histogram_is_exact_until_it_is_full():
    def histogram(values):
        return NumberTally.of(np.asarray(values, float), np.array([0, len(values)]), None)

    assert histogram([2007, -0.0, 0, -3.5, 2007]).lower_edges.tolist() == [-3.5, 0, 2007]
    latitudes = np.random.default_rng(0).uniform(40.5, 40.9, 50_000)
    coarse = histogram(latitudes)
    assert MAX_BUCKETS // 2 <= len(coarse.buckets) <= MAX_BUCKETS
    expected = np.bincount(np.searchsorted(coarse.lower_edges, latitudes, side="right") - 1)
    assert coarse.counts[:, 0].tolist() == expected.tolist()


def test_moments_keep_their_digits_far_from_zero():
    values = 1e9 + np.random.default_rng(0).normal(size=5000)
    table = pa.table({"size": values, "label": ["x"] * len(values)})
    numbers = count_table(table, Layout("label", (Column("size", "number"),)), 700).columns["size"].counts
    assert numbers.squares[0] / len(values) == pytest.approx(values.var(), rel=1e-7)


@pytest.mark.parametrize("scale", [1e-300, 1e-3, 1e6])
@pytest.mark.parametrize("classes", [1, 3, 300])
def test_a_coarse_histogram_counts_signs_and_zeros_rightly(scale, classes):
    rng = np.random.default_rng(0)
    values = (
        np.append(rng.normal(size=60_000), [0.0, -0.0, 1e-20, -1e-20][: 2 if classes == 3 else 4]) * scale
    )
    labels = np.sort(rng.integers(classes, size=len(values)))
    found = NumberTally.of(values, np.searchsorted(labels, np.arange(classes + 1)), None)
    expected = np.zeros_like(found.counts)
    np.add.at(expected, (np.searchsorted(found.lower_edges, values, side="right") - 1, labels), 1)
    assert np.array_equal(found.counts, expected)
    assert found.counts.any(axis=1).all()
