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
