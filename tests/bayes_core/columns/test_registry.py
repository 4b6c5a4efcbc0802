"""A new kind of column is one class and one line in the registry, and all the rest then serves it."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pytest

from support import read_csv, write_csv
from tallyflow.bayes_core.cells.block import Block
from tallyflow.bayes_core.cells.profile import profile_cells
from tallyflow.bayes_core.columns.kind import Claim, ModelledKind, Strength
from tallyflow.bayes_core.columns.kinds.number import NumberKind
from tallyflow.bayes_core.columns.registry import COLUMN_KINDS


def minutes(cells):
    parts = pc.extract_regex(cells, r"(?P<hours>\d+)h(?P<minutes>\d+)")
    return pc.add(pc.multiply(parts.field("hours").cast("int64"), 60), parts.field("minutes").cast("int64"))


class DurationKind(NumberKind):
    """Cells such as 1h30, counted as minutes."""

    name = "duration"
    setting = None
    as_sql = ModelledKind.as_sql

    def claim(self, name, profile):
        return (
            Claim(Strength.NAME, "named as a duration")
            if name.endswith("_duration") and profile.words
            else None
        )

    def count(self, name, cells, rows, so_far):
        counted = super().count(name, minutes(cells), rows, so_far)
        return counted._replace(tally=replace(counted.tally, profile=profile_cells(cells, rows.weights)[0]))

    def encode(self, name, block, vocabulary, case_sensitive):
        return super().encode(
            name, Block(pa.record_batch({name: minutes(block.cells[name])})), None, case_sensitive
        )


def write_calls(seed):
    """The same rows with durations, and with plain minutes."""
    rng = np.random.default_rng(seed)
    length = rng.integers(1, 200, 300)
    label = np.where(rng.logistic(size=300) < (length - 100) / 30, "yes", "no")
    written = [f"{value // 60}h{value % 60:02}" for value in length]
    write_csv(f"duration-{seed}.csv", pa.table({"call_duration": written, "label": label}))
    write_csv(f"number-{seed}.csv", pa.table({"call_duration": length, "label": label}))


@pytest.mark.parametrize("method", ["plain", "auto"])
def test_a_new_kind_is_trained_updated_scored_and_described(tf, monkeypatch, method):
    monkeypatch.setitem(COLUMN_KINDS, "duration", DurationKind())
    for seed in range(3):
        write_calls(seed)
    scored = {}
    for kind in ("duration", "number"):
        trained = tf.json("train", f"{kind}-0.csv", "--target", "label", "--name", kind, "--method", method)
        assert trained["columns"][0]["kind"] == kind
        tf("update", kind, f"{kind}-1.csv")
        run = tf.json(
            "score", kind, f"{kind}-2.csv", "--output", f"{kind}.csv", "--explain", 1, "--keep", "label"
        )
        scored[kind] = read_csv(f"{kind}.csv"), run["files"][0]["drift"], tf.json("export", kind)["terms"]
    assert scored["duration"] == scored["number"]
    assert "call_duration" in scored["duration"][0][0]["reason_1"]

    tf("report", "duration")
    assert "<h3>call_duration" in Path("duration.html").read_text("utf-8")
    assert "SQL cannot read the duration column" in tf.error("export", "duration", "--format", "sql")
