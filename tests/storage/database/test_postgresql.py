"""Servers as teams run them: behind a pooler, with timeouts, with other tables and in other encodings."""

import os
import shutil
import socket
import subprocess
import time
from pathlib import Path

import pytest
from sqlalchemy import make_url

from kills import exit_code, rows_of, start
from support import TABLE_T, customers, wait_for, write, write_csv
from tallyflow.storage.database.database import Database, DatabaseUnavailableError

psycopg = pytest.importorskip("psycopg")

ADVISORY_LOCKS = """SELECT pid FROM pg_locks JOIN pg_database d ON d.oid = database
WHERE locktype = 'advisory' AND datname = current_database()"""


@pytest.fixture
def server(tf, postgres, monkeypatch):
    """A direct connection to the database that commands use."""
    monkeypatch.setenv("TALLYFLOW_DB", postgres)
    with psycopg.connect(postgres, autocommit=True) as connection:
        yield connection


@pytest.fixture
def pgbouncer(server, postgres, monkeypatch):
    """Commands go through a pool of three connections, lent a transaction at a time."""
    program = shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin")
    if program is None:
        pytest.skip("PgBouncer is not installed")
    url = make_url(postgres)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    settings = f"""[databases]
{url.database} = host={url.host} port={url.port or 5432} user={url.username} password={url.password}
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {port}
unix_socket_dir =
auth_type = any
pool_mode = transaction
default_pool_size = 3
"""
    not_as_root = ["--user", "nobody"] if os.geteuid() == 0 else []
    command = [program, "--quiet", *not_as_root, write("pgbouncer.ini", settings)]

    def is_listening():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen(command) as process:
        try:
            wait_for(is_listening, 20)
            monkeypatch.setenv("TALLYFLOW_DB", f"postgresql://{url.username}@127.0.0.1:{port}/{url.database}")
            yield
        finally:
            process.kill()


@pytest.mark.slow
def test_rivals_take_turns_through_a_pooler(tf, server, pgbouncer):
    files = [write_csv(f"{seed}.csv", customers(seed)) for seed in range(8)]
    processes = [start("update", "m", file, "--target", "label") for file in files]
    assert list(map(exit_code, processes)) == [0] * 8
    for _ in range(2):
        assert tf.sql("SELECT version, row_count FROM versions WHERE is_current") == [(8, 8 * 400)]
    tf("forget", "m", files[0], "--erase")
    tf("prune", "m")
    assert tf.sql("SELECT version, row_count FROM versions") == [(9, 7 * 400)]
    assert tf.error("sql", "COMMIT; DELETE FROM tf_count")
    assert server.execute(ADVISORY_LOCKS).fetchall() == []
    assert rows_of("SELECT * FROM pg_prepared_statements") == []


def test_a_query_leaves_no_setting_in_the_pool(tf, pgbouncer):
    tf.train(TABLE_T)
    tf.sql("SELECT set_config('search_path', 'elsewhere', false)")
    assert tf.json("show", "m")["rows"] == 6


@pytest.mark.parametrize("timeout", ["idle_session_timeout", "idle_in_transaction_session_timeout"])
def test_a_lock_outlasts_the_servers_timeouts(server, timeout):
    server.execute(f"ALTER DATABASE {server.info.dbname} SET {timeout} = '500ms'")
    with Database().lock("models.m"):
        time.sleep(1)
        assert len(server.execute(ADVISORY_LOCKS).fetchall()) == 1


def test_nothing_is_stored_under_a_lost_lock(tf, server):
    tf.train(TABLE_T)
    database = Database()
    with database.lock("models.m"):
        ((holder,),) = server.execute(ADVISORY_LOCKS)
        server.execute(f"SELECT pg_terminate_backend({holder}, 5000)")
        with (
            pytest.raises(DatabaseUnavailableError, match=r"lock on 'models\.m' was cut"),
            database.writing() as connection,
        ):
            connection.exec_driver_sql("DELETE FROM tf_alias")
    assert tf.json("show", "m")["version"] == 1


@pytest.mark.parametrize("own", ["TABLE models", "VIEW metrics", "TABLE tf_file"])
def test_a_teams_own_name_is_left_alone(tf, server, postgres, monkeypatch, own):
    name = own.split()[1]
    server.execute(f"CREATE {own} AS SELECT 42")
    said = tf.error("train", write("t.csv", TABLE_T), "--target", "label", "--name", "m")
    assert f"already has '{name}'" in said

    server.execute("CREATE SCHEMA tf")
    monkeypatch.setenv("TALLYFLOW_DB", postgres + said.split()[-1])
    tf.train(TABLE_T)
    tf.train(TABLE_T)
    tf("prune", "m")
    assert [model["version_count"] for model in tf.json("models")] == [1]
    assert server.execute(f"SELECT * FROM {name}").fetchall() == [(42,)]


@pytest.mark.parametrize("encoding", ["LATIN1", "SQL_ASCII"])
def test_other_encodings(tf, server, postgres, monkeypatch, encoding):
    name = f"{server.info.dbname}_other"
    server.execute(f"CREATE DATABASE {name} ENCODING '{encoding}' LOCALE 'C' TEMPLATE template0")
    monkeypatch.setenv("TALLYFLOW_DB", f"{postgres}_other")
    try:
        tf("train", write_csv("été.csv", customers(0)), "--target", "label", "--name", "m")
        tf("coin", "été.csv", "--outcome", "label", "--by", "plan", "--name", "c")
        tf("score", "m", "été.csv", "--output", "scored.csv")
        assert ("Préstige",) in tf.sql("SELECT value FROM counts")
        assert Path(tf.sql("SELECT path FROM files")[0][0]).name == "été.csv"
        update = ("update", "m", write("more.csv", "plan,region,spend,age,label\nМосква,north,1,30,no\n"))
        if encoding == "LATIN1":
            assert "ENCODING 'UTF8'" in tf.error(*update)
            assert tf.json("show", "m")["version"] == 1
        else:
            tf(*update)
            assert ("Москва",) in tf.sql("SELECT value FROM counts")
    finally:
        server.execute(f"DROP DATABASE {name} WITH (FORCE)")
