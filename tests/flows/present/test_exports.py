"""Exported SQL gives what `score` gives, inside both engines."""

import json
import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pytest

from support import TABLE_T, customers
from tallyflow.flows.present.sql_dialects import identifier

TABLE = 'new "rows"; --'
TYPES = {"double": "DOUBLE PRECISION", "int64": "BIGINT", "string": "TEXT", "bool": "BOOLEAN"}


@pytest.fixture(params=["sqlite", "postgresql"])
def agrees(request, tf):
    def check(table):
        if request.param == "sqlite":
            connection, mark = sqlite3.connect(":memory:"), "?"
        else:
            connection, mark = (
                pytest.importorskip("psycopg").connect(request.getfixturevalue("postgres")),
                "%s",
            )
        table = table.append_column("row_number", pa.array(range(len(table))))
        pq.write_table(table, "new.parquet")
        tf("score", "m", "new.parquet", "--output", "o.parquet")
        expected = pd.read_parquet("o.parquet")
        with closing(connection):
            columns = ", ".join(f"{identifier(f.name)} {TYPES[str(f.type)]}" for f in table.schema)
            connection.execute(f"CREATE TABLE {identifier(TABLE)} ({columns})")
            insert = f"INSERT INTO {identifier(TABLE)} VALUES ({', '.join([mark] * table.num_columns)})"
            connection.cursor().executemany(insert, [tuple(row.values()) for row in table.to_pylist()])
            cursor = connection.execute(tf("export", "m", "--table", TABLE, "--dialect", request.param))
            found = pd.DataFrame(cursor.fetchall(), columns=[c[0] for c in cursor.description]).sort_values(
                "row_number"
            )
        assert list(found.columns) == list(expected.columns)
        for name in expected.columns[table.num_columns :]:
            if name == "prediction":
                assert found[name].tolist() == expected[name].tolist()
            else:
                np.testing.assert_allclose(found[name], expected[name], atol=1e-9, rtol=0)

    return check


def train(tf, table, *flags):
    pq.write_table(table, "t.parquet")
    tf("coin" if "--outcome" in flags else "train", "t.parquet", "--name", "m", *flags)


@pytest.mark.parametrize("method", ["plain", "auto"])
@pytest.mark.parametrize(
    ("name", "target"),
    [("telco_churn", "Churn"), ("penguins", "species"), ("segment", "class"), ("adult", "income")],
)
def test_real_tables(tf, agrees, datasets, name, target, method):
    options = pyarrow.csv.ConvertOptions(null_values=["", " ", "NA"], strings_can_be_null=True)
    table = pyarrow.csv.read_csv(datasets / f"tables/{name}.csv", convert_options=options)
    table = table.take(np.random.default_rng(0).permutation(len(table))[:4000])
    train(tf, table[100:], "--target", target, "--method", method)
    agrees(table[:300])


def awkward(seed, rows):
    rng, table = np.random.default_rng(seed), customers(seed, rows)
    leaves = np.array(table["label"].to_pylist()) == "yes"
    spellings = [
        "O'Brien",
        "o'brien ",
        'a"b',
        "back\\slash'); --",
        "ÉTÉ",
        "été",
        "100%",
        "skip",
        f"new {seed}",
    ]
    table = table.append_column(
        'it\'s "odd"', pa.array(np.array(spellings)[(rng.integers(7, size=rows) + 2 * leaves)])
    )
    table = table.append_column(
        "flag", pa.array(leaves ^ (rng.random(rows) < 0.3), mask=rng.random(rows) < 0.1)
    )
    table = table.append_column("code", pa.array((leaves ^ (rng.random(rows) < 0.3)) * 1.0))
    return table.append_column("kind", pa.array(np.where(leaves, "it's", 'say "no"')))


@pytest.mark.parametrize(
    "flags", [["--method", "plain"], ["--smoothing", "zero-only"], [], ["--case-sensitive"]]
)
def test_quotes_gaps_marks_and_unseen_values(tf, agrees, flags):
    train(
        tf,
        awkward(0, 2000),
        "--target",
        "kind",
        "--ignore",
        "label",
        "--missing",
        "skip",
        "--missing",
        33,
        *flags,
    )
    agrees(awkward(1, 200))


@pytest.mark.parametrize("by", [[], ["--by", "region", "--by", 'it\'s "odd"']])
def test_a_coin(tf, agrees, by):
    train(tf, awkward(0, 500), "--outcome", "label", *by)
    agrees(awkward(1, 200))


def test_text_is_refused_for_sql(tf):
    tf.train("note,label\nwhere is my card,a\nthe app is slow,b\n")
    assert "cannot split the text of 'note'" in tf.error("export", "m", "--format", "sql")
    assert set(json.loads(tf("export", "m"))["terms"][0]["evidence"]) >= {"card", "slow"}


def test_the_json_is_enough_to_score(tf):
    tf.train(TABLE_T)
    model, row = json.loads(tf("export", "m")), {"colour": "red", "size": "S"}
    scores = np.array(model["bias"])
    for term in model["terms"]:
        column = term["axes"][0]["column"]
        scores += term["evidence"][model["values"][column].index(row[column])]
    assert [entry["class"] for entry in model["classes"]] == ["no", "yes"]
    assert np.exp(scores[1]) / np.exp(scores).sum() == pytest.approx(128 / 137)


@pytest.mark.parametrize("flags", [(), ("--case-sensitive",)])
def test_hashed_columns_are_hashed_in_sql_too(tf, agrees, flags):
    people = ["ann@example.com", "Émile@example.com", "o'neil@example.com", "+14155550123", "none"]
    ids = [4155550123, 4155550124, 7, 8, 9]
    table = pa.table({"x": people * 3, "user_id": ids * 3, "label": list("aabababbbaabbab")})
    train(tf, table, "--target", "label", "--method", "plain", "--missing", "none", *flags)
    assert tf.sql("SELECT DISTINCT kind FROM model_columns") == [("hashed",)]
    new = [*people, " ANN@example.com", "émile@example.com", "14155550123.0", "", None, "+"]
    agrees(pa.table({"x": new, "user_id": [*map(float, ids), 1.0, None, 7.0, 8.0, 9.0, 7.0]}))


def test_long_class_names_stay_apart_in_postgresql(tf, postgres):
    classes = ["é" * 40 + "1", "é" * 40 + "2", "short"]
    column = "a long question " * 5 + "end"
    train(tf, pa.table({column: list("aab"), "label": classes}), "--target", "label", "--method", "plain")
    query = tf("export", "m", "--table", "t", "--dialect", "postgresql")
    with pytest.importorskip("psycopg").connect(postgres) as connection:
        connection.execute(f"CREATE TABLE t AS SELECT 'b' AS {identifier(column)}")
        connection.execute(f"CREATE VIEW scored AS {query}")
        cursor = connection.execute("SELECT * FROM scored")
        found = {
            column.name: cell for column, cell in zip(cursor.description, cursor.fetchone(), strict=True)
        }
    shortened = [name for name in found if name.startswith("p_é")]
    assert [found[name] for name in (*shortened, "p_short")] == pytest.approx([0.25, 0.25, 0.5])
    assert all(f"-- {short!r} is short for 'p_{'é' * 40}" in query for short in shortened)


def test_columns_that_postgresql_cannot_tell_apart_are_named(tf):
    table = pa.table({"q" * 63 + "1": list("ab"), "q" * 63 + "2": list("cd"), "label": list("xy")})
    train(tf, table, "--target", "label", "--method", "plain")
    assert "differ only after the 63 bytes" in tf.error(
        "export", "m", "--table", "t", "--dialect", "postgresql"
    )
    assert "q" * 63 + "2" in tf("export", "m", "--table", "t", "--dialect", "sqlite")
