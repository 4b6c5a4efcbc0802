"""A version's sum is rebuilt where it is not kept, so the database grows in line with the data."""

from pathlib import Path

import pytest

from kills import rows_of
from support import customers, write_csv

STARTS = {
    "auto": ("train", "--target", "label"),
    "plain": ("train", "--target", "label", "--method", "plain"),
    "coin": ("coin", "--outcome", "label", "--by", "plan"),
}


def add(tf, seeds):
    for seed in seeds:
        tf("update", "m", write_csv(f"{seed}.csv", customers(seed, 300)))


def uses(tf, reference):
    tf("score", reference, "0.csv", "--output", "scored.csv")
    return Path("scored.csv").read_text("utf-8"), tf("export", reference, "--table", "t")


@pytest.mark.parametrize("kind", STARTS)
def test_an_old_version_serves_as_before(tf, engine, kind):
    command, *flags = STARTS[kind]
    tf(command, write_csv("0.csv", customers(0, 300)), *flags, "--name", "m")
    add(tf, [1])
    before = uses(tf, "m@2")
    add(tf, [2, 3])
    assert rows_of("SELECT COUNT(tally) FROM tf_version_data") == [(2,)]
    assert uses(tf, "m@2") == before

    Path("1.csv").unlink()
    tf("promote", "m@2")
    add(tf, [2])
    figures = "SELECT evidence FROM evidence" if command == "train" else "SELECT mean FROM coin_posteriors"
    first, again = (tf.sql(f"{figures} WHERE version = {number} ORDER BY 1") for number in (3, 5))
    assert first
    assert [row[0] for row in again] == pytest.approx([row[0] for row in first], abs=1e-9)


@pytest.mark.slow
def test_later_updates_cost_no_more_than_earlier_ones(tf):
    tf("train", write_csv("0.csv", customers(0, 300)), "--target", "label", "--name", "m")
    sizes = [Path("tallyflow.db").stat().st_size]
    for seeds in (range(1, 21), range(21, 41)):
        add(tf, seeds)
        sizes.append(Path("tallyflow.db").stat().st_size)
    assert sizes[2] - sizes[1] < 1.3 * (sizes[1] - sizes[0])  # three times as much, if it is quadratic
