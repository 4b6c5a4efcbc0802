"""Jobs whose files are in a store that fails, as real Prefect flows."""

import io

import pyarrow.parquet as pq
import pytest
from stores import s3_store, web_server

from support import TABLE_T, customers, write
from tallyflow.storage.sources import store_faults

pytestmark = pytest.mark.slow

MODEL = (
    '[models.m]\nkind = "classifier"\ndata = "{}"\ntarget = "label"\nmethod = "plain"\nhistory = "mirror"\n'
)
SCORING = '[scoring.s]\nmodel = "m"\ninput = "{}"\noutput = "s3://bucket/out/{{stem}}.csv"\n'


@pytest.fixture
def s3(monkeypatch):
    monkeypatch.setattr(store_faults, "PAUSES", ())  # so that each fault reaches the step
    with s3_store() as store_and_faults:
        yield store_and_faults


def parquet(seed):
    file = io.BytesIO()
    pq.write_table(customers(seed), file)
    return file.getvalue()


def rows(tf):
    return tf.sql("SELECT row_count FROM models")[0][0]


def is_a_read(request):
    return request.startswith("GET /bucket/data/")


def test_a_store_that_fails_marks_no_file_as_bad(tf, run, s3):
    store, faults = s3
    write("pipeline.toml", MODEL.format("s3://bucket/data"))
    store.pipe("bucket/data/a.parquet", parquet(0))
    faults.plan("ExpiredToken", after=1, only=is_a_read)
    run()
    assert (rows(tf), faults.met) == (400, 1)

    store.pipe("bucket/data/b.parquet", parquet(1))
    faults.plan("AccessDenied", after=1, times=1000, only=is_a_read)
    assert "Cannot reach s3://bucket/data/b.parquet: the server answered 403" in run(succeeds=False)
    faults.plan(None)
    run()
    assert rows(tf) == 800


def test_an_empty_inbox_is_nothing_new(tf, run, s3):
    store, _ = s3
    tf.train(TABLE_T)
    write("pipeline.toml", SCORING.format("s3://bucket/inbox/*.csv"))
    assert "Nothing new" in run()
    store.pipe("bucket/inbox/a.csv", TABLE_T.encode())
    run()
    assert store.find("bucket/out") == ["bucket/out/a.csv"]
    write("pipeline.toml", SCORING.format("s3://mistyped/inbox/*.csv"))
    assert "no such bucket" in run(succeeds=False)


def test_a_web_file_that_grows_is_read_again(tf, run, tmp_path):
    with web_server(tmp_path / "site") as (url, faults, _):
        write("pipeline.toml", MODEL.format(f"{url}/a.csv"))
        write("site/a.csv", TABLE_T)
        run()
        faults.plan(503, times=2)
        assert "Nothing new" in run()
        write("site/a.csv", TABLE_T + "red,L,no\n")
        run()
    assert rows(tf) == 7
