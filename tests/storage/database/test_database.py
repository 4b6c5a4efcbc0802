import shutil
import sqlite3
import stat
import subprocess
from contextlib import closing
from pathlib import Path

import pytest
from alembic.script import ScriptDirectory
from sqlalchemy import inspect

from support import TABLE_T, customers, write, write_csv
from tallyflow.storage.database import schema
from tallyflow.storage.database.database import FORMAT_TABLE, FORMATS, Database
from tallyflow.storage.database.migrations import alembic_config, migrate
from tallyflow.storage.database.views import VIEWS, drop_views


def test_the_migrations_build_what_a_new_database_has(tf, engine):
    def described(connection):
        inspector = inspect(connection)
        facts = ("columns", "pk_constraint", "foreign_keys", "indexes", "unique_constraints", "table_options")
        facts = facts if connection.dialect.name == "sqlite" else facts[:-1]
        tables = {
            t: [repr(getattr(inspector, f"get_{f}")(t)) for f in facts] for t in inspector.get_table_names()
        }
        stamp = connection.exec_driver_sql(f"SELECT * FROM {FORMAT_TABLE}").all()
        return tables, sorted(inspector.get_view_names()), stamp

    with Database().writing() as connection:
        new = described(connection)
        drop_views(connection)
        schema.metadata.drop_all(connection)
        connection.exec_driver_sql(f"DROP TABLE {FORMAT_TABLE}")
        migrate(connection, FORMAT_TABLE)
        assert described(connection) == new
        scripts = ScriptDirectory.from_config(alembic_config(connection, FORMAT_TABLE))
    assert tuple(script.revision for script in scripts.walk_revisions())[::-1] == FORMATS


def test_a_new_file_is_private(tf):
    tf.train(TABLE_T)
    assert stat.S_IMODE(Path("tallyflow.db").stat().st_mode) == 0o600


def test_the_views_hold_the_textbook_figures(tf, engine):
    tf.train(TABLE_T)
    query = "SELECT count, p_value_given_class, p_class_given_value FROM probabilities WHERE value = 'red' AND is_current ORDER BY class"
    assert tf.sql(query) == [(0, 1 / 4, 0), (3, 4 / 6, 1)]
    tf.train(TABLE_T, "--smoothing", "zero-only")
    assert tf.sql(query) == [(0, 1 / 3, 0), (3, 3 / 4, 1)]


def test_every_view_works_in_the_stock_shell(tf):
    if shutil.which("sqlite3") is None:
        pytest.skip("the sqlite3 shell is not installed")
    file = write_csv("t.csv", customers(0))
    tf("train", file, "--target", "label", "--name", "m")
    tf("coin", file, "--outcome", "label", "--by", "plan", "--grid", 5, "--name", "c")
    tf("score", "m", file, "--output", "o.csv")
    for view in VIEWS:
        shell = subprocess.run(
            ["sqlite3", "tallyflow.db", f"SELECT * FROM {view.name}"], capture_output=True, check=True
        )
        assert bool(shell.stdout) == (view.name != "failed_files"), view.name


@pytest.mark.parametrize(
    "query",
    [
        "DELETE FROM tf_count",
        "DROP VIEW counts",
        "WITH x AS (SELECT 1) UPDATE tf_model SET name = 'n'",
        "COMMIT; DELETE FROM tf_count",
        "PRAGMA query_only = OFF",
        "ATTACH 'other.db' AS other",
        "VACUUM INTO 'other.db'",
    ],
)
def test_sql_only_reads(tf, engine, query):
    tf.train(TABLE_T)
    before = tf.counts()
    assert tf.error("sql", query)
    assert tf.counts() == before
    assert not Path("other.db").exists()


def test_sql_takes_percent_signs_colons_and_json(tf, engine):
    tf.train(TABLE_T)
    assert tf.sql("SELECT SUM(count), ':x' FROM counts WHERE value LIKE 're%'") == [(3, ":x")]
    each = "json_each(settings)" if engine == "sqlite" else "json_each(settings::json)"
    assert ("alpha",) in tf.sql(f"SELECT key FROM versions, {each}")
    assert "The views are models" in tf.error("sql", "SELECT * FROM count")


def test_a_nul_in_a_value_is_stored(tf, engine):
    tf.train("x,label\na\0b,one\0\nc,two\n" + "c,two\n" * 9)
    assert (
        tf.score("x\na\0b\n" + "c\n" * 9, "--positive", "one\0", "--threshold", 0.2)[0]["prediction"]
        == "one\0"
    )


def foreign_database():
    with closing(sqlite3.connect("x.db")) as connection:
        connection.execute("CREATE TABLE accounts (id)")


def newer_database():
    with Database("x.db").writing() as connection:
        connection.exec_driver_sql(f"UPDATE {FORMAT_TABLE} SET version_num = '9999'")


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (foreign_database, "not a Tallyflow database"),
        (lambda: write("x.db", TABLE_T * 9), "not a Tallyflow database"),
        (lambda: write("x.db", "x"), "not a Tallyflow database"),
        (newer_database, "a newer Tallyflow"),
    ],
)
def test_what_is_not_ours_is_refused_untouched(tf, make, message):
    make()
    before = Path("x.db").read_bytes()
    assert message in tf.error(
        "train", write("t.csv", TABLE_T), "--target", "label", "--name", "m", "--db", "x.db"
    )
    assert message in tf.error("models", "--db", "x.db")
    assert Path("x.db").read_bytes() == before


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://ann:hunter2@127.0.0.1:1/models",
        "postgresql://ann:a@hunter2@127.0.0.1:1/models",
        "postgresql://ann@127.0.0.1:1/models?password=hunter2",
        "postgresql://ann:hunter2/models",
        "mysql://ann:hunter2@127.0.0.1:1/models",
    ],
)
def test_no_password_reaches_an_error(tf, url):
    assert "hunter2" not in tf.error("models", "--db", url)


def test_the_right_password_is_not_shown_either(tf, postgres):
    password = postgres.split(":")[2].partition("@")[0]
    assert "no models database" in tf.error("models", "--db", postgres)
    assert password not in tf.err
