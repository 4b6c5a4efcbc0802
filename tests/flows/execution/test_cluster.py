"""A real Dask cluster and a local S3 server give what one machine and its disk give."""

import gzip
import os
import signal
import threading
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from stores import s3_store

from support import TABLE_T, customers, environment_restored, wait_for, write, write_csv
from tallyflow.flows.execution import cluster
from tallyflow.flows.train import file_counting
from tallyflow.storage.formats.reader import TableReader

pytestmark = pytest.mark.slow

TRAIN = ["--target", "label", "--name"]


@pytest.fixture(scope="module")
def s3():
    with s3_store() as (store, _):
        yield store


@pytest.fixture(scope="module")
def dask(s3):
    from dask import config
    from distributed import Client, LocalCluster

    with environment_restored(), ExitStack() as stack:
        # Whenever a nanny starts a worker, also after a kill, it would set OMP_NUM_THREADS=1 and more in our process.
        stack.enter_context(config.set({"distributed.nanny.pre-spawn-environ": {}}))
        with environment_restored():
            workers = stack.enter_context(
                LocalCluster(
                    n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
                )
            )
            client = stack.enter_context(Client(workers, set_as_default=False))
        yield client
        cluster._client(client.scheduler.address).close()
        cluster._client.cache_clear()


@pytest.fixture
def on_cluster(dask, monkeypatch):
    monkeypatch.setattr(cluster, "PART_ROWS", 500)
    with environment_restored():
        yield ["--scheduler", dask.scheduler.address]


def probabilities(path, **options):
    return pq.read_table(path, **options)["p_yes"].to_numpy()


def test_the_cluster_equals_one_machine_though_a_worker_is_killed(tf, dask, on_cluster, monkeypatch):
    pq.write_table(customers(0, 12_000), "a.parquet", row_group_size=250)
    files = ["a.parquet", write_csv("b.csv", customers(1))]
    tf("train", *files, *TRAIN, "here")
    tf("score", "here", "a.parquet", "--output", "here.parquet")
    metrics = tf.json("evaluate", "here", *files)

    def kill_a_busy_worker(pids):
        busy = wait_for(lambda: [worker for worker, tasks in dask.processing().items() if len(tasks) > 1])
        os.kill(pids[busy[0]], signal.SIGKILL)

    monkeypatch.setattr(
        TableReader, "_raw_blocks", lambda *_, **__: pytest.fail("rows passed through the client")
    )
    for command in (
        ["train", *files, *TRAIN, "there"],
        ["score", "there", "a.parquet", "--output", "there.parquet"],
    ):
        dask.wait_for_workers(2)
        pids = dask.run(os.getpid)
        killer = threading.Thread(target=kill_a_busy_worker, args=[pids])
        killer.start()
        tf(*command, *on_cluster)
        killer.join()
        wait_for(lambda pids=pids: dask.nthreads().keys() != pids.keys())
    assert tf.counts("there") == tf.counts("here")
    assert len(list(Path("there.parquet").iterdir())) == 24 + 1
    np.testing.assert_allclose(
        probabilities("there.parquet"), probabilities("here.parquet"), atol=1e-9, rtol=0
    )
    assert tf.sql("SELECT DISTINCT row_count, missing_cells FROM scoring_runs") == [
        (12_000, pytest.approx(1800, abs=200))
    ]
    assert tf.json("evaluate", "there", *files, *on_cluster)["auc"] == pytest.approx(metrics["auc"])


def test_a_bad_cell_on_a_worker_names_its_row(tf, on_cluster):
    tf.train("x,label\n1.5,a\n2.5,b\n")
    pq.write_table(pa.table({"x": ["1"] * 1700 + ["one"]}), "bad.parquet", row_group_size=100)
    assert "bad.parquet, row 1,701, column 'x'" in tf.error(
        "score", "m", "bad.parquet", "--output", "o.csv", *on_cluster
    )
    assert not [path for path in Path().iterdir() if path.name.startswith(("o.csv", ".tallyflow-"))]


def test_a_late_word_changes_a_kind_on_a_cluster_too(tf, on_cluster):
    pq.write_table(
        pa.table({"x": ["1", "2"] * 3000 + ["A7"], "label": [0, 1] * 3000 + [0]}),
        "t.parquet",
        row_group_size=500,
    )
    assert tf.json("train", "t.parquet", *TRAIN, "m", *on_cluster)["columns"][0]["kind"] == "category"


def test_small_files_travel_in_bundles(tf, on_cluster, monkeypatch):
    files = [write_csv(f"{seed}.csv", customers(seed, 40)) for seed in range(8)]
    tf("train", *files, *TRAIN, "here")
    monkeypatch.setattr(file_counting, "FILES_IN_A_BATCH", 3)
    monkeypatch.setattr(
        TableReader, "_raw_blocks", lambda *_, **__: pytest.fail("rows passed through the client")
    )
    tf("train", *files, *TRAIN, "there", *on_cluster)
    assert tf.counts("there") == tf.counts("here") != []


def test_s3_in_and_out(tf, s3):
    s3.pipe({"bucket/in/a.csv": TABLE_T.encode(), "bucket/in/_SUCCESS": b""})
    tf("train", "s3://bucket/in", *TRAIN, "m", "--method", "plain")
    s3.pipe("bucket/in/b.csv.gz", gzip.compress(b"colour,size,label\nred,L,maybe\n"))
    assert tf.json("update", "m", "s3://bucket/in/*.csv*")["rows"] == 7
    assert tf.json("forget", "m", "s3://bucket/in/b.csv.gz")["rows"] == 6
    tf("score", "m", "s3://bucket/in/a.csv", "--output", "s3://bucket/out/{stem}.parquet")
    assert s3.find("bucket/out") == ["bucket/out/a.parquet"]
    assert probabilities("bucket/out/a.parquet", filesystem=s3)[0] == pytest.approx(128 / 137)
    assert "never replaced" in tf.error(
        "score", "m", write("n.csv", TABLE_T), "--output", "s3://bucket/in/a.csv"
    )
    assert "no file s3://bucket/in/c.csv" in tf.error("update", "m", "s3://bucket/in/c.csv")


def test_workers_read_and_write_s3(tf, s3, on_cluster):
    pq.write_table(customers(0, 2000), "a.parquet", row_group_size=500)
    s3.put("a.parquet", "bucket/big/a.parquet")
    tf("train", "a.parquet", *TRAIN, "here", "--method", "plain")
    tf("score", "here", "a.parquet", "--output", "here.parquet")
    tf("train", "s3://bucket/big/a.parquet", *TRAIN, "there", "--method", "plain", *on_cluster)
    for _ in range(2):
        tf(
            "score",
            "there",
            "s3://bucket/big/a.parquet",
            "--output",
            "s3://bucket/parts/a.parquet",
            *on_cluster,
        )
    assert len(s3.find("bucket/parts")) == 4 + 1
    np.testing.assert_allclose(
        probabilities("bucket/parts/a.parquet", filesystem=s3), probabilities("here.parquet")
    )
