"""Many small files are counted in processes and scored in shared blocks, with the results of one at a time."""

import os
import signal
import subprocess
from pathlib import Path

import psutil
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support import COMMAND, customers, read_csv, wait_for, write, write_csv
from tallyflow.flows.train import file_counting

pytestmark = pytest.mark.slow

TRAIN = ["--target", "label", "--name"]
DRIFT = "SELECT input_path, column_name, ROUND(psi, 9), missing_share, unseen_share FROM drift ORDER BY 1, 2"

needs_two_cores = pytest.mark.skipif(pa.cpu_count() < 2, reason="one core starts no processes")


def write_files(count, rows=30):
    """Both formats, in two column orders."""
    Path("in").mkdir()
    for place in range(count):
        table = customers(place, rows + place % 7, shift=place % 5 * 10)
        table = table.select(table.column_names[::-1]) if place % 10 > 7 else table
        name = f"in/{place:04}"
        write_csv(f"{name}.csv", table) if place // 4 % 2 else pq.write_table(table, f"{name}.parquet")
    return sorted(map(str, Path("in").iterdir()))


@pytest.fixture
def small_bundles(monkeypatch):
    monkeypatch.setattr(file_counting, "FILES_IN_A_BATCH", 3)


@needs_two_cores
def test_processes_give_the_model_of_one_process(tf, monkeypatch):
    files = write_files(20)
    alone = tf.json("train", "in", *TRAIN, "alone")
    with monkeypatch.context() as patch:
        patch.setattr(file_counting, "FILES_IN_A_BATCH", 3)
        patch.setattr(file_counting, "count_file", lambda *_: pytest.fail("counted in this process"))
        shared = tf.json("train", "in", *TRAIN, "shared")
    assert tf.counts("shared") == tf.counts("alone") != []
    assert shared["estimate"]["log_loss"] == pytest.approx(alone["estimate"]["log_loss"], abs=1e-9)
    for name in ("alone", "shared"):
        tf("forget", name, files[3])
    assert tf.counts("shared") == tf.counts("alone")


def test_a_bad_file_in_a_bundle_is_named_and_nothing_is_stored(tf, small_bundles):
    write_files(20)
    write("in/0010b.csv", "plan,region,spend,age,label\nplus,north,1.5,30,yes\nplus,north,lots,30,no\n")
    assert "0010b.csv, row 2 (line 3), column 'spend'" in tf.error("train", "in", *TRAIN, "m")
    assert not Path("tallyflow.db").exists()


def test_a_late_word_in_a_bundle_changes_a_kind(tf, small_bundles):
    for place in range(60):
        write(f"in/{place:02}.csv", "x,label\n" + "1,a\n2,b\n" * (100 - place) + "A7,a\n" * (place == 59))
    assert tf.json("train", "in", *TRAIN, "m", "--method", "plain")["columns"][0]["kind"] == "category"
    assert ("x", "A7", "a", 1) in tf.counts()


@needs_two_cores
@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_no_process_outlives_the_command(tf, how):
    for place in range(3000):
        write(f"in/{place}.csv", f"a,b,label\n{place},x,yes\n1.5,y,no\n")
    command = subprocess.Popen(
        [*COMMAND, "train", "in", *TRAIN, "m"], stderr=subprocess.PIPE, text=True, start_new_session=True
    )
    children = wait_for(lambda: len(found := psutil.Process(command.pid).children()) > 2 and found)
    os.killpg(command.pid, how) if how == signal.SIGINT else command.kill()
    said = command.communicate()[1]
    wait_for(lambda: all(not c.is_running() or c.status() == psutil.STATUS_ZOMBIE for c in children), 20)
    assert not Path("tallyflow.db").exists()
    if how == signal.SIGINT:
        assert (command.returncode, said) == (130, "Stopped.\n")


@pytest.mark.parametrize("output", ["csv", "parquet"])
def test_shared_blocks_give_the_rows_and_drift_of_single_files(tf, output):
    files = write_files(12, 150)
    write("in/0005b.csv", "plan,region,spend,age,label\n")
    write("in/0005c.csv", "plan,region,spend,age,label\nnew,,,30,yes\n,,,,\n")
    files = sorted(map(str, Path("in").iterdir()))
    tf("train", write_csv("t.csv", customers(99, 2000)), *TRAIN, "m")

    def scored(*files):
        tf("score", "m", *files, "--output", f"o.{output}", "--explain", 2, "--keep", "plan")
        return read_csv("o.csv") if output == "csv" else pq.read_table("o.parquet").to_pylist()

    together = scored("in")
    drift = tf.sql(DRIFT)
    assert together == [row for file in files for row in scored(file)]
    assert tf.sql(DRIFT) == [row for row in drift for _ in range(2)]
    assert len({row[2] for row in drift}) > 12


def test_a_bad_cell_in_a_shared_block_names_its_own_row(tf):
    tf.train("x,label\n1.5,a\n2.5,b\n")
    for name, cells in {"a": "1\n2\n3\n", "b": "4\nfive\n", "c": "6\n"}.items():
        write(f"in/{name}.csv", f"x\n{cells}")
    assert "b.csv, row 2 (line 3), column 'x'" in tf.error("score", "m", "in", "--output", "o.csv")
    assert not Path("o.csv").exists()


def test_shared_blocks_of_text_and_of_no_columns(tf):
    content = "note,won\nwhat a fine day,yes\nsuch a poor day,no\nvery fine indeed,yes\n"
    tf.train(content, "--text", "note", target="won")
    tf("coin", "m.csv", "--name", "c", "--outcome", "won")
    files = [write("a.csv", "note\nfine\nfine day\n"), write("b.csv", "note\npoor\n")]
    for name, column in (("m", "p_yes"), ("c", "rate")):
        tf("score", name, *files, "--output", "together.csv")
        tf("score", name, *files, "--output", "apart/{stem}.csv")
        assert read_csv("together.csv") == read_csv("apart/a.csv") + read_csv("apart/b.csv")
        assert len([row[column] for row in read_csv("together.csv")]) == 3
