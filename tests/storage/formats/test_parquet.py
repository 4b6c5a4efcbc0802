import datetime
from decimal import Decimal
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from support import TABLE_T, customers, write, write_csv
from tallyflow.storage.formats.csv import reading as csv_file
from tallyflow.storage.formats.parquet import reading as parquet_file

TRAIN = ["--target", "label", "--method", "plain", "--name"]


def summaries(tf, name):
    rows = tf.sql(
        f"SELECT column_name, class, count, mean, variance FROM number_summaries WHERE model = '{name}' AND is_current"
    )
    return sorted((*row[:3], round(row[3], 8), round(row[4], 8)) for row in rows)


@pytest.mark.slow
@given(
    st.integers(0, 99),
    st.lists(st.tuples(st.integers(1, 299), st.booleans()), max_size=3, unique_by=lambda c: c[0]),
    st.integers(7, 300),
)
def test_any_split_order_format_and_block_size_gives_the_same_counts(tf, monkeypatch, seed, cuts, block_rows):
    table = customers(seed, 300)
    tf("train", write_csv("whole.csv", table), *TRAIN, "whole")
    shuffled, files, start = table.take(np.random.default_rng(seed).permutation(300)), [], 0
    for end, is_csv in [*sorted(cuts), (300, False)]:
        files.append(f"{end}.csv" if is_csv else f"{end}.parquet")
        part = shuffled[start:end].select(np.random.default_rng(end).permutation(5).tolist())
        write_csv(files[-1], part) if is_csv else pq.write_table(part, files[-1], row_group_size=seed + 1)
        start = end
    with monkeypatch.context() as patch:
        patch.setattr(csv_file, "CHUNK_BYTES", block_rows * 30)
        patch.setattr(parquet_file, "BLOCK_ROWS", block_rows)
        tf("train", *files, *TRAIN, "parts")
    assert tf.counts("parts") == tf.counts("whole") != []
    assert summaries(tf, "parts") == summaries(tf, "whole") != []


def test_every_flat_type_equals_its_text_and_passes_through(tf):
    typed = pa.table(
        {
            "amount": pa.array([Decimal("1.50"), Decimal("2.25"), None, Decimal("9.00")]),
            "ratio": pa.array([0.1, 0.2, 0.7, float("nan")], pa.float32()),
            "small": pa.array([1, 2, 3, 250], pa.uint8()),
            "flag": [True, False, None, True],
            "day": [datetime.date(2024, 1, day) for day in (1, 2, 3, 4)],
            "at": pa.array([0, 1, 2, 3], pa.timestamp("ms", "Europe/Berlin")),
            "colour": pa.array(["red", "blue", None, "red"]).dictionary_encode(),
            "long": pa.array(["a", "b", "a", "b"], pa.large_string()),
            "raw": [b"x", b"y", b"x", b"y"],
            "nothing": pa.nulls(4),
            "tags": [["a"], [], None, ["b", "c"]],
            "label": [1, 0, 1, 0],
        }
    )
    pq.write_table(typed, "t.parquet")
    text = "amount,ratio,small,flag,colour,long,raw,label\n1.5,0.1,1,true,red,a,x,1\n2.25,0.2,2,false,blue,b,y,0\n,0.7,3,,,a,x,1\n9,,250,true,red,b,y,0\n"
    kinds = {
        column["name"]: column["kind"] for column in tf.json("train", "t.parquet", *TRAIN, "typed")["columns"]
    }
    assert [kinds[name] for name in ("day", "at", "nothing", "tags")] == ["date", "date", "empty", "nested"]
    tf.train(text)
    assert (tf.counts("typed"), summaries(tf, "typed")) == (tf.counts(), summaries(tf, "m"))

    tf("score", "m", "t.parquet", "--output", "out.parquet")
    before, after = pq.read_table("t.parquet"), pq.read_table("out.parquet").select(typed.column_names)
    assert after.schema.types == before.schema.types
    assert str(after.to_pydict()) == str(before.to_pydict())
    assert "'tags' holds lists" in tf.error("score", "m", "t.parquet", "--output", "out.csv")


def test_a_partitioned_folder_with_markers_and_differing_schemas(tf):
    for folder, table in {
        "colour=red/label=yes": {"size": ["S", "L"]},
        "colour=dark%20blue/label=no": {"size": ["S", "L"]},
        "colour=__HIVE_DEFAULT_PARTITION__/label=no": {"extra": ["x"]},
    }.items():
        Path("data", folder).mkdir(parents=True)
        pq.write_table(pa.table(table), f"data/{folder}/part-0.parquet")
    write("data/_SUCCESS", "")
    write("data/.part-0.parquet.crc", "junk")
    assert tf.json("train", "data", *TRAIN, "m")["rows"] == 5
    assert "has no column" in tf.err
    assert tf.counts()[:3] == [
        ("colour", "dark blue", "no", 2),
        ("colour", "red", "yes", 2),
        ("extra", "x", "no", 1),
    ]
    assert "--absent" in tf.error("score", "m", "data", "--output", "o.parquet")
    tf("score", "m", "data", "--output", "o.parquet", "--absent", "size", "--absent", "extra")
    assert pq.read_table("o.parquet")["colour"].to_pylist() == [None, "dark blue", "dark blue", "red", "red"]


def test_the_parquet_testing_files_pass_through_scoring(tf, datasets):
    tf.train(TABLE_T)
    files, refused = sorted((datasets / "formats/parquet-testing").glob("*.parquet")), []
    for file in files:
        if tf.code("score", "m", file, "--output", "o.parquet", "--absent", "colour", "--absent", "size"):
            refused.append(tf.err)
            continue
        before = pq.read_table(file)
        after = pq.read_table("o.parquet").select(range(before.num_columns))
        for name in before.column_names:
            assert after[name].equals(before[name]) or repr(after[name].to_pylist()) == repr(
                before[name].to_pylist()
            ), file.name
    assert files
    assert refused == []


def test_only_noisy_numbers_are_left_uncompressed(tf):
    tf.train(TABLE_T)
    noise = np.random.default_rng(0).normal(size=3000)
    cells = {"colour": ["red"] * 3000, "size": ["S"] * 3000, "noise": noise, "steps": noise.round()}
    pq.write_table(pa.table(cells), "t.parquet")
    tf("score", "m", "t.parquet", "--output", "o.parquet")
    group = pq.read_metadata("o.parquet").row_group(0)
    chunks = map(group.column, range(group.num_columns))
    assert [chunk.path_in_schema for chunk in chunks if chunk.compression == "UNCOMPRESSED"] == ["noise"]
    assert pq.read_table("o.parquet")["noise"].to_pylist() == noise.tolist()
