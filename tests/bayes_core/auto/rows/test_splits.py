"""Cross-validation splits."""

import numpy as np


def test_each_observation_is_held_out_once_and_classes_are_spread_evenly(prepare, random):
    counts = np.append(random.integers(1, 5, size=199), 10**6 + 3)
    labels = random.choice(["a", "b", "c"], 200, p=[0.8, 0.15, 0.05])
    prepared = prepare({"x": random.normal(size=200), "n": counts, "y": labels}, count_column="n")
    rows = prepared.rows

    def by_row(subset):
        return np.bincount(subset.places, subset.counts, len(rows))

    assert (sum(by_row(split.held_out) for split in prepared.splits) == rows.counts).all()
    for split in prepared.splits:
        assert (by_row(split.training) + by_row(split.held_out) == rows.counts).all()
    by_class = [np.bincount(split.held_out.labels, split.held_out.counts) for split in prepared.splits]
    assert np.ptp(by_class, axis=0).max() <= 1


def test_no_group_is_on_both_sides(prepare, random):
    columns = {"who": np.arange(600) // 6, "x": random.normal(size=600), "y": random.integers(2, size=600)}
    prepared = prepare(columns, who="identifier")
    for split in prepared.splits:
        held_out = prepared.table_rows(split.held_out, "x", columns["x"])
        training = prepared.table_rows(split.training, "x", columns["x"])
        assert len(held_out) > 100
        assert set(columns["who"][held_out]).isdisjoint(columns["who"][training])
