"""Updates and forgetting equal a fresh training, without the old files."""

import shutil
from pathlib import Path
from uuid import uuid4

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support import TABLE_T, customers, write, write_csv
from tallyflow.bayes_core.tally import sample
from tallyflow.storage.formats.reader import TableReader

MORE = "colour,size,label\nblue,S,no\n"
SEQUENCES = st.lists(st.integers(0, 4), min_size=1, max_size=6)


def files(tf, name="m"):
    return sorted(
        Path(path).name for (path,) in tf.sql(f"SELECT path FROM files WHERE model = '{name}' AND is_current")
    )


def part(index):
    table = customers(index, 150 + 40 * index, shift=3 * index)
    if index == 3:  # a class and a value that no other file has
        table = pa.concat_tables(
            [
                table,
                pa.table(
                    {"plan": ["gold"], "region": ["east"], "spend": [1.5], "age": [20], "label": ["maybe"]}
                ),
            ]
        )
    name = f"{index}.parquet" if index % 2 else f"{index}.csv"
    pq.write_table(table, name) if index % 2 else write_csv(name, table)
    return name


def toggle(tf, name, first, sequence):
    """Each step adds a file, or forgets it if it is in. Files are deleted once they are counted."""
    Path(first).unlink()
    held = {0}
    for index in sequence:
        file = part(index)
        if held != {index}:
            tf("forget" if index in held else "update", name, file)
            held ^= {index}
        Path(file).unlink()
    return [part(index) for index in sorted(held, reverse=True)]


@pytest.mark.slow
@pytest.mark.parametrize("method", ["plain", "auto"])
@settings(max_examples=6)
@given(sequence=SEQUENCES)
def test_a_classifier_after_any_sequence(tf, monkeypatch, method, sequence):
    monkeypatch.setattr(sample, "MOST_CELLS", 12_000)  # so that the sample has to drop rows
    revised, fresh, flags = uuid4().hex, uuid4().hex, ["--target", "label", "--method", method]
    tf("train", part(0), "--name", revised, *flags)
    tf("train", *toggle(tf, revised, "0.csv", sequence), "--name", fresh, *flags)
    assert tf.counts(revised) == tf.counts(fresh) != []
    scores = []
    for name in (revised, fresh):
        tf("score", name, write_csv("new.csv", customers(9)), "--output", "o.parquet")
        scores.append(pq.read_table("o.parquet").to_pandas().filter(like="p_"))
    np.testing.assert_allclose(*scores, atol=1e-9, rtol=0)


@settings(max_examples=4)
@given(sequence=st.lists(st.sampled_from([0, 1, 2, 4]), min_size=1, max_size=5))
def test_a_coin_after_any_sequence(tf, engine, sequence):
    revised, fresh, flags = (
        uuid4().hex,
        uuid4().hex,
        ["--outcome", "label", "--by", "plan", "--by", "region", "--prior", "empirical"],
    )
    tf("coin", part(0), "--name", revised, *flags)
    remaining = toggle(tf, revised, "0.csv", sequence)
    assert (
        tf.json("show", revised)["groups"] == tf.json("coin", *remaining, "--name", fresh, *flags)["groups"]
    )


def test_a_counted_file_is_not_counted_twice(tf, engine):
    tf.train(TABLE_T)
    assert "Nothing new" in tf("update", "m", "m.csv", "./m.csv", write("header.csv", "colour,size,label\n"))
    assert tf.json("update", "m", "m.csv", write("more.csv", MORE))["rows"] == 7


def test_the_same_content_under_another_name(tf, engine):
    tf.train(TABLE_T)
    shutil.copy("m.csv", "copy.csv")
    assert "--duplicates" in tf.error("update", "m", "copy.csv")
    assert "--duplicates" in tf.error("train", "m.csv", "copy.csv", "--target", "label", "--name", "n")
    assert "Nothing new" in tf("update", "m", "copy.csv", "--duplicates", "skip")
    assert tf.json("update", "m", "copy.csv", "--duplicates", "count")["rows"] == 12
    assert tf.json("forget", "m", "copy.csv")["rows"] == 6
    assert files(tf) == ["m.csv"]


@pytest.mark.parametrize(("answer", "rows"), [("replace", 1 + 6), ("add", 6 + 1 + 6)])
def test_a_rewritten_file(tf, answer, rows):
    tf.train(TABLE_T)
    tf("update", "m", write("other.csv", TABLE_T.replace("S", "M")))
    write("m.csv", MORE)
    assert "--rewritten" in tf.error("update", "m", "m.csv")
    assert tf.json("update", "m", "m.csv", "--rewritten", answer)["rows"] == rows


def test_a_grown_file_replaces_its_earlier_self(tf):
    tf.train(TABLE_T)
    assert tf.json("update", "m", write("m.csv", TABLE_T + "red,S,no\n"))["rows"] == 7


def test_train_reads_only_the_files_that_changed(tf, monkeypatch):
    flags = ["--target", "label", "--name", "m"]
    tf("train", part(0), part(1), part(2), *flags)
    read, original = [], TableReader.map
    monkeypatch.setattr(
        TableReader, "map", lambda table, *rest: read.append(table.source.name) or original(table, *rest)
    )
    tf("train", "0.csv", "1.parquet", part(4), *flags)
    assert (read, files(tf)) == (["4.csv"], ["0.csv", "1.parquet", "4.csv"])


def test_missing_marks_stay_with_the_model(tf):
    tf.train("x,label\n1.5,a\n-999,a\n8.5,b\n", "--missing", "-999")
    tf("update", "m", write("more.csv", "x,label\n-999.0,b\n"))
    assert tf.sql("SELECT SUM(count) FROM number_summaries WHERE is_current") == [(2,)]


def test_an_update_says_when_a_kind_no_longer_fits(tf):
    tf.train("x,y,label\nu,,a\nv,,b\n")
    tf("update", "m", write("more.csv", "x,y,label\nu,1.5,a\n"))
    assert "'y' is kept as empty, but now looks like number" in tf.err


@pytest.mark.parametrize(
    "flags",
    [["train", "--target", "label"], ["coin", "--outcome", "label", "--by", "plan"]],
    ids=lambda f: f[0],
)
def test_the_same_rows_are_known_in_other_bytes(tf, flags):
    table = customers(0, 130)
    pq.write_table(table[:100], "a.parquet")
    tf(flags[0], "a.parquet", "--name", "m", *flags[1:])
    pq.write_table(table[:110], "a.parquet")
    assert tf.json("update", "m", "a.parquet")["rows"] == 110
    Path("a.parquet").unlink()
    assert tf.json("update", "m", write_csv("renamed.csv", table[:110]))["rows"] == 110
    assert tf.json("update", "m", write_csv("renamed.csv", table[:120]))["rows"] == 120
    assert (
        tf.json("update", "m", write("renamed.csv", Path("renamed.csv").read_bytes().replace(b"\r", b"")))[
            "rows"
        ]
        == 120
    )
    corrected = table.set_column(0, "plan", pa.array(["other", *table["plan"].to_pylist()[1:]]))
    assert "--rewritten" in tf.error("update", "m", write_csv("renamed.csv", corrected))


def test_a_column_of_many_labels_costs_no_second_pass(tf, monkeypatch):
    codes = np.random.default_rng(0).integers(500, size=60_000)
    pq.write_table(pa.table({"x": [f"v{code}" for code in codes], "label": codes % 2}), "a.parquet")
    passes, original = [], TableReader.map
    monkeypatch.setattr(TableReader, "map", lambda *arguments: passes.append(1) or original(*arguments))
    tf("train", "a.parquet", "--target", "label", "--name", "m", "--method", "plain")
    assert (len(passes), tf.sql("SELECT kind FROM model_columns WHERE column_name = 'x'")) == (
        1,
        [("category",)],
    )
