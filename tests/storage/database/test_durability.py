"""Hard kills, a full disk and rival processes lose nothing."""

import multiprocessing
import os
import random
import signal
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest

from support import TABLE_T, customers, read_csv, run_command, write, write_csv

pytestmark = pytest.mark.slow

# Children fork from one process that has done the imports, so a kill lands in our work and not in start-up.
PROCESSES = multiprocessing.get_context("forkserver")
PROCESSES.set_forkserver_preload(
    ["tallyflow.cli.training", "tallyflow.cli.scoring", "tallyflow.storage.database.migrations", "pandas"]
)


def start(*arguments, largest_file=None):
    process = PROCESSES.Process(
        target=run_command, args=(Path.cwd(), os.environ.get("TALLYFLOW_DB"), arguments, largest_file)
    )
    process.start()
    return process


def exit_code(process):
    process.join(300)
    return process.exitcode


def check_integrity():
    with closing(sqlite3.connect("tallyflow.db")) as connection:
        assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert connection.execute("PRAGMA foreign_key_check").fetchall() == []


def check_versions_are_whole(tf):
    totals = "SELECT row_count, (SELECT SUM(count) FROM counts c WHERE c.version = v.version AND column_name = 'plan') FROM versions v"
    assert all(rows == counted for rows, counted in tf.sql(totals))


def test_fifty_hard_kills(tf):
    rng, rows = random.Random(0), 4000
    write_csv("a.csv", customers(0, rows))
    write_csv("b.csv", customers(1, rows))
    commands = [
        ("train", "a.csv", "--target", "label", "--name", "m", "--method", "plain"),
        ("update", "m", "b.csv"),
        ("score", "m", "a.csv", "b.csv", "--output", "out.csv"),
    ]
    assert exit_code(start(*commands[0])) == 0
    seconds = []
    for command in commands:
        began = time.monotonic()
        assert exit_code(start(*command)) == 0
        seconds.append(time.monotonic() - began)

    kills = 0
    while kills < 50:
        for step, (command, duration) in enumerate(zip(commands, seconds, strict=True)):
            Path("out.csv").unlink(missing_ok=True)
            before = tf.json("show", "m")["rows"]
            process = start(*command)
            time.sleep(rng.uniform(0.2, 1) * duration)
            process.kill()
            kills += exit_code(process) == -signal.SIGKILL
            seconds[step] *= 0.8 if process.exitcode == 0 else 1.02
            check_integrity()
            check_versions_are_whole(tf)
            after = rows if step == 0 else 2 * rows
            assert tf.json("show", "m")["rows"] in (before, after)
            assert not Path("out.csv").exists() or len(read_csv("out.csv")) == 2 * rows
            tf(*command)
            assert tf.json("show", "m")["rows"] == after
        assert len(read_csv("out.csv")) == 2 * rows
    assert not list(Path().glob(".tallyflow-*.tmp"))


def test_a_full_disk(tf):
    tf("train", write_csv("a.csv", customers(0)), "--target", "label", "--name", "m")
    commands = [
        ("update", "m", write_csv("b.csv", customers(1, 20_000))),
        ("score", "m", "b.csv", "--output", "out.csv"),
    ]
    for command in commands:
        assert exit_code(start(*command, largest_file=100_000)) == 1
        check_integrity()
    assert tf.json("show", "m")["version"] == 1
    assert not list(Path().glob("out.csv")) + list(Path().glob(".tallyflow-*"))
    for command in commands:
        tf(*command)
    assert (tf.json("show", "m")["rows"], len(read_csv("out.csv"))) == (20_400, 20_000)


def test_eight_processes_update_one_model_from_nothing(tf, engine):
    shared = write("shared.csv", TABLE_T)
    own = [write(f"{i}.csv", f"colour,size,label\nc{i},S,yes\nc{i},L,no\n") for i in range(8)]
    processes = [start("update", "m", file, shared, "--target", "label") for file in own]
    assert list(map(exit_code, processes)) == [0] * 8
    assert tf.sql("SELECT version, file_count, row_count FROM versions WHERE is_current") == [(8, 9, 6 + 16)]
