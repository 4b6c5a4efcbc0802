"""Erasing finishes or says that it has not, and holds up no one."""

import signal
import sqlite3
import subprocess
import uuid
from contextlib import closing, contextmanager
from pathlib import Path

import pytest
from sqlalchemy import make_url

from kills import rows_of
from support import COMMAND, TABLE_T, write
from tallyflow.storage.database import scrubbing
from tallyflow.storage.database.database import Database

ERASE = ("forget", "m", "secret.csv", "--erase")
ERASURES = [ERASE, ("prune", "m"), ("drop", "m", "--yes")]


@pytest.fixture
def forgotten_secret(tf, monkeypatch):
    """Call it once the database is chosen. Only version 2 holds the secret."""
    monkeypatch.setattr(scrubbing, "PATIENCE_SECONDS", 0.3)

    def make():
        tf.train(TABLE_T)
        tf("update", "m", write("secret.csv", "colour,size,label\nultraviolet,S,no\n"))
        tf("forget", "m", "secret.csv")
        assert is_on_disk()

    return make


def is_on_disk():
    if Database().path is not None:
        # In another process, since closing a file drops all of this one's locks on it.
        return subprocess.run(["grep", "-q", "ultraviolet", *Path().glob("tallyflow.db*")]).returncode == 0
    with Database().writing() as connection:
        connection.exec_driver_sql("CHECKPOINT")
    files = """SELECT pg_read_binary_file(pg_relation_filepath(oid)) FROM pg_class
    WHERE relname ~ '^(tf_|pg_statistic$)' AND relkind IN ('r', 'i')"""
    return any(b"ultraviolet" in content for (content,) in rows_of(files))


@contextmanager
def reader(query="SELECT * FROM counts"):
    with Database().reading() as connection:
        cursor = connection.exec_driver_sql(query)
        cursor.fetchone()
        yield
        cursor.close()


@pytest.mark.parametrize("command", ERASURES)
def test_a_reader_keeps_it_from_finishing_until_it_is_run_again(tf, engine, forgotten_secret, command):
    forgotten_secret()
    with reader():
        assert "still on the disk: that has to wait for" in tf.error(*command)
        assert not tf.out
        assert is_on_disk()
    tf(*command)
    assert not is_on_disk()


def test_a_snapshot_counts_though_it_has_locked_no_table(tf, postgres, monkeypatch, forgotten_secret):
    monkeypatch.setenv("TALLYFLOW_DB", postgres)
    forgotten_secret()
    with reader("SELECT 1"):
        assert "PostgreSQL process" in tf.error(*ERASE)


def test_a_lock_counts_though_it_has_no_snapshot(tf, postgres, monkeypatch, forgotten_secret):
    monkeypatch.setenv("TALLYFLOW_DB", postgres)
    forgotten_secret()
    with Database().writing() as connection:
        connection.exec_driver_sql("SELECT * FROM counts")
        pid = connection.exec_driver_sql("SELECT pg_backend_pid()").scalar()
        assert f"PostgreSQL process {pid} " in tf.error(*ERASE)


def test_work_on_another_model_is_not_waited_for(tf, engine, forgotten_secret):
    forgotten_secret()
    with Database().lock("models.other"):
        tf(*ERASE)
    assert not is_on_disk()


def test_the_planner_keeps_no_erased_word(tf, postgres, monkeypatch, forgotten_secret):
    monkeypatch.setenv("TALLYFLOW_DB", postgres)
    forgotten_secret()
    with Database().writing() as connection:
        connection.exec_driver_sql("ANALYZE")
    tf("drop", "m", "--yes")
    assert not is_on_disk()


@pytest.mark.slow
@pytest.mark.parametrize("command", ERASURES[:2])
@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL, None])
def test_while_it_waits(tf, engine, forgotten_secret, command, ending):
    forgotten_secret()
    with reader():
        process = subprocess.Popen([*COMMAND, *command], stderr=subprocess.PIPE, text=True)
        assert process.stderr.readline().startswith("Waiting for ")
        assert tf.json("update", "m", write("more.csv", "colour,size,label\nred,L,no\n"))["rows"] == 7
        assert process.poll() is None
        if ending is not None:
            process.send_signal(ending)
            process.wait(5)
    said = process.communicate()[1]
    assert process.returncode == {signal.SIGINT: 130, signal.SIGKILL: -signal.SIGKILL, None: 0}[ending]
    assert ("Run this again" in said) == (ending == signal.SIGINT)
    if ending is not None:
        tf(*command)
    assert not is_on_disk()


@pytest.mark.slow
def test_waiting_for_a_writer_heeds_ctrl_c(forgotten_secret):
    forgotten_secret()
    with closing(sqlite3.connect("tallyflow.db")) as writer:
        writer.execute("BEGIN IMMEDIATE")
        with subprocess.Popen([*COMMAND, "prune", "m"], stderr=subprocess.PIPE, text=True) as process:
            assert "to finish writing" in process.stderr.readline()
            process.send_signal(signal.SIGINT)
            assert process.wait(5) == 130


def test_a_finished_erasure_excuses_no_wrong_name(tf, engine, forgotten_secret):
    forgotten_secret()
    tf(*ERASE)
    assert "has not counted" in tf.error("forget", "m", "sekret.csv", "--erase")
    tf("drop", "m", "--yes")
    assert "no model" in tf.error("drop", "m", "--yes")


@pytest.mark.parametrize("command", ERASURES)
def test_a_role_that_does_not_own_the_tables(tf, postgres, monkeypatch, forgotten_secret, command):
    monkeypatch.setenv("TALLYFLOW_DB", postgres)
    forgotten_secret()
    owner = make_url(postgres)
    role = f"clerk_{uuid.uuid4().hex}"
    with Database().writing() as connection:
        connection.exec_driver_sql(f"CREATE ROLE {role} LOGIN PASSWORD '{role}'")
        connection.exec_driver_sql(f"GRANT ALL ON ALL TABLES IN SCHEMA public TO {role}")
        connection.exec_driver_sql(f"GRANT ALL ON ALL SEQUENCES IN SCHEMA public TO {role}")
    clerk = owner.set(username=role, password=role).render_as_string(hide_password=False)
    try:
        for _ in range(2):
            assert f"as the role '{owner.username}'" in tf.error(*command, "--db", clerk)
        assert is_on_disk()
        tf(*command)
        assert not is_on_disk()
    finally:
        with Database().writing() as connection:
            connection.exec_driver_sql(f"DROP OWNED BY {role}; DROP ROLE {role}")
