import hashlib
from pathlib import Path

import pytest

from support import TABLE_T, write
from tallyflow.storage.database.codec import from_bytes
from tallyflow.storage.database.database import Database

SECRET = "colour,size,label\nultraviolet,S,no\n"


@pytest.fixture
def three_versions(tf, engine):
    tf.train(TABLE_T)
    tf("update", "m", write("secret.csv", SECRET))
    tf("update", "m", write("more.csv", "colour,size,label\nred,L,no\n"))


def numbers(tf):
    return [entry["version"] for entry in tf.json("history", "m")]


def everything():
    """Every stored value, with the blobs unpacked, and for SQLite the file's own bytes."""
    database = Database()
    with database.reading() as connection:
        tables = [name for name in connection.dialect.get_table_names(connection) if name.startswith("tf_")]
        cells = [
            cell
            for table in tables
            for row in connection.exec_driver_sql(f"SELECT * FROM {table}")
            for cell in row
        ]
    text = "".join(repr(from_bytes(cell) if isinstance(cell, bytes) else cell) for cell in cells)
    return text + "".join(path.read_bytes().decode("latin-1") for path in Path().glob("tallyflow.db*"))


def test_rollback_and_aliases(tf, three_versions):
    tf("promote", "m@3", "--alias", "staging")
    tf("promote", "m@1")
    assert [
        tf.score("colour,size\nred,S\n", name=name)[0]["model_version"] for name in ("m", "m@2", "m@staging")
    ] == ["1", "2", "3"]
    assert tf.json("models")[0]["current_version"] == 1
    assert tf.json("update", "m", "more.csv")["rows"] == 7
    assert tf.sql("SELECT version, parent, file_count FROM versions ORDER BY 1") == [
        (1, None, 1),
        (2, 1, 2),
        (3, 2, 3),
        (4, 1, 2),
    ]


def test_training_under_an_alias_leaves_current_alone(tf):
    tf.train(TABLE_T)
    tf.train(TABLE_T, "--alias", "staging")
    assert [entry["aliases"] for entry in tf.json("history", "m")] == [["current"], ["staging"]]


def test_history_shows_metrics(tf, three_versions):
    loss = tf.json("evaluate", "m@2", "m.csv")["log_loss"]
    assert [entry["evaluated_log_loss"] for entry in tf.json("history", "m")] == [None, loss, None]


def test_diff(tf, three_versions):
    found = tf.json("diff", "m@1", "m@2")
    assert found == tf.json("diff", "m@2")
    assert [Path(path).name for path in found["files_added"]] == ["secret.csv"]
    assert {"subject": "values of colour", "before": 2, "after": 3} in found["changes"]
    assert "- more.csv (1 row)" in tf("diff", "m@3", "m@1")


def test_prune_spares_aliases_and_erases_the_rest(tf, three_versions):
    tf("forget", "m", "secret.csv")
    tf("promote", "m@1", "--alias", "first")
    assert "ultraviolet" in everything()
    assert tf.json("prune", "m", "--keep", 2)["erased"] == [2]
    tf("prune", "m")
    assert numbers(tf) == [1, 4]
    assert "ultraviolet" not in everything()
    assert "secret" not in everything()
    assert tf.json("forget", "m", "more.csv")["version"] == 5


def test_erase_leaves_no_trace(tf, three_versions):
    tf("score", "m", "secret.csv", "--output", "o.csv")
    tf("evaluate", "m@1", "secret.csv")
    traces = ("ultraviolet", "secret", hashlib.sha256(SECRET.encode()).hexdigest())
    assert all(trace in everything() for trace in traces)
    Path("secret.csv").unlink()
    tf("forget", "m", "secret.csv", "--erase")
    assert numbers(tf) == [1, 4]
    assert not any(trace in everything() for trace in traces)


def test_erase_does_not_take_an_aliased_version(tf, three_versions):
    tf("promote", "m@2", "--alias", "staging")
    assert "'staging'" in tf.error("forget", "m", "secret.csv", "--erase")
    tf("forget", "m", "sec*.csv")
    tf("promote", "m", "--alias", "staging")
    tf("forget", "m", "secret.csv", "--erase")
    assert numbers(tf) == [1, 4]


def test_drop(tf, three_versions):
    tf("drop", "m", "--yes")
    assert tf.json("models") == []
    assert "ultraviolet" not in everything()
