"""Hard kills, a full disk and rival processes lose nothing."""

from pathlib import Path

import pytest

from kills import check_integrity, exit_code, kill_repeatedly, start
from support import TABLE_T, customers, read_csv, write, write_csv

pytestmark = pytest.mark.slow


def test_hard_kills(engine):
    kill_repeatedly(20)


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
