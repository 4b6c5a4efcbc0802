"""Files behind URLs, through the real clients, on servers that fail."""

import gzip
import hashlib
import io
import pickle
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from stores import s3_store, web_server

from support import TABLE_T, customers, write
from tallyflow.configs.reading import ReadOptions
from tallyflow.flows.pipelines.retrying import may_pass
from tallyflow.storage.formats.reader import ColumnRequest, TableReader
from tallyflow.storage.sources import file_source, remote_path, store_faults
from tallyflow.storage.sources.errors import SourceChangingError, SourceError, StoreError, location_at_fault
from tallyflow.storage.sources.finding import exists_at, find_sources, has_folder, search
from tallyflow.storage.sources.locations import open_exactly, path_of

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("tf")]

TRAIN = ["--target", "label", "--method", "plain", "--name", "m"]
FOR_EVER = 10**6
ROWS = 3000


def parquet():
    file = io.BytesIO()
    pq.write_table(customers(0, ROWS), file, row_group_size=1000)
    return file.getvalue()


CSV = ("note,label\n" + f"{'x' * 100},yes\n" * ROWS).encode()  # longer than the first read
CONTENTS = {"a.csv": CSV, "a.csv.gz": gzip.compress(CSV), "a.parquet": parquet()}


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    monkeypatch.setattr(store_faults, "PAUSES", (0, 0))
    monkeypatch.setattr("s3fs.S3FileSystem.retries", 1)


@pytest.fixture
def s3():
    with s3_store() as store_and_faults:
        yield store_and_faults


@pytest.fixture
def web(tmp_path):
    with web_server(tmp_path / "site") as served:
        yield served


def read(pattern):
    """The rows and the hash of the one file that a pattern finds."""
    (source,) = find_sources([pattern])
    with source.being_read():
        table = TableReader(source, ["label"], ReadOptions())
        rows = sum(table.map(ColumnRequest(["label"]), lambda block, _: len(block.cells)))
    return rows, source.content_key


def check_a_fault_at_each_request(faults, fault, pattern, content):
    """One that passes changes nothing, and one that lasts is never the file's."""
    expected = (ROWS, hashlib.sha256(content).hexdigest())
    faults.plan(None)
    assert read(pattern) == expected
    for place in range(len(faults.requests)):
        faults.plan(fault, after=place)
        assert (read(pattern), faults.met) == (expected, 1)
        faults.plan(fault, after=place, times=FOR_EVER)
        with pytest.raises(StoreError, match=r"Cannot reach .* Try again later") as caught:
            read(pattern)
        error = pickle.loads(pickle.dumps(caught.value))
        assert (may_pass(error), location_at_fault(error)) == (True, None)


@pytest.mark.parametrize(
    ("name", "fault"),
    [(name, "ExpiredToken") for name in CONTENTS]
    + [("a.parquet", "InternalError"), ("a.csv.gz", "SlowDown"), ("a.parquet", "drop")],
)
def test_s3_fails_at_any_stage_of_reading(s3, name, fault):
    store, faults = s3
    store.pipe(f"bucket/in/{name}", CONTENTS[name])
    check_a_fault_at_each_request(faults, fault, "s3://bucket/in", CONTENTS[name])


@pytest.mark.parametrize(
    ("name", "fault"), [("a.csv", 503), ("a.csv.gz", 429), ("a.parquet", 500), ("a.csv", "drop")]
)
def test_a_web_server_fails_at_any_stage_of_reading(web, name, fault):
    url, faults, _ = web
    write(f"site/{name}", CONTENTS[name])
    check_a_fault_at_each_request(faults, fault, f"{url}/{name}", CONTENTS[name])


def test_a_download_that_is_cut_off_is_no_shorter_file(web):
    url, faults, _ = web
    write("site/a.csv", CSV)
    expected = read(f"{url}/a.csv")
    for place in range(len(faults.requests)):
        faults.plan("cut", after=place)
        assert read(f"{url}/a.csv") == expected


def test_a_silent_web_server_is_given_up_on(web, monkeypatch):
    url, faults, _ = web
    monkeypatch.setattr(remote_path, "SILENT_SECONDS", 0.05)
    faults.plan("stall", times=FOR_EVER)
    with pytest.raises(StoreError, match="did not answer in time") as caught:
        exists_at(f"{url}/a.csv")
    assert may_pass(caught.value)


def test_a_server_is_left_alone_for_as_long_as_it_asks(web, monkeypatch):
    url, faults, headers = web
    write("site/a.csv", CSV)
    pauses = []
    monkeypatch.setattr(store_faults.time, "sleep", pauses.append)
    headers["Retry-After"] = "7"
    faults.plan(429, times=2)  # HEAD, and then GET
    assert exists_at(f"{url}/a.csv")
    assert pauses == [7]


def test_a_refusal_is_not_tried_again_nor_taken_for_a_missing_file(web, s3, tf):
    url, faults, _ = web
    assert f"There is no file {url}/a.csv" in tf.error("train", f"{url}/a.csv", *TRAIN)
    faults.plan(401, times=FOR_EVER)
    assert "answered 401 (Unauthorized). Check the address" in tf.error("train", f"{url}/a.csv", *TRAIN)
    assert faults.met == 2  # HEAD, and then GET

    store, faults = s3
    store.pipe("bucket/a.parquet", CONTENTS["a.parquet"])
    faults.plan("AccessDenied", times=FOR_EVER, only=lambda request: request.startswith("GET"))
    with pytest.raises(StoreError, match="AccessDenied") as caught:
        read("s3://bucket/a.parquet")
    assert (may_pass(caught.value), faults.met) == (False, 1)


def test_a_fault_while_hashing_on_a_thread_reaches_the_reader(s3, monkeypatch):
    store, faults = s3
    store.pipe("bucket/a.csv", CSV)
    monkeypatch.setattr(file_source, "_WORTH_A_THREAD", 0)
    (source,) = find_sources(["s3://bucket/a.csv"])
    faults.plan("ExpiredToken", times=FOR_EVER)
    with pytest.raises(StoreError), source.being_read():
        pass


@pytest.mark.parametrize("name", ["a.csv.gz", "a.parquet"])
def test_a_damaged_object_is_still_at_fault(s3, name):
    store, faults = s3
    store.pipe(f"bucket/{name}", CONTENTS[name][:-40])
    faults.plan("ExpiredToken", only=lambda request: request.startswith("GET"))
    with pytest.raises(SourceError, match="cut off") as caught:
        read(f"s3://bucket/{name}")
    assert location_at_fault(caught.value) == f"s3://bucket/{name}"


def test_an_object_that_is_replaced_under_a_reader_is_changing(s3):
    store, _ = s3
    store.pipe("bucket/a.csv", CSV)
    with open_exactly(path_of("s3://bucket/a.csv")) as file:
        file.read(10)
        store.pipe("bucket/a.csv", CSV + CSV)
        with pytest.raises(SourceChangingError):
            file.read(10)


@pytest.mark.parametrize("output", ["o.csv", "o.parquet"])
def test_s3_fails_at_any_stage_of_writing(s3, tf, output):
    store, faults = s3
    tf.train(TABLE_T)
    tf("score", "m", "m.csv", "--output", output)
    faults.plan(None)
    tf("score", "m", "m.csv", "--output", f"s3://bucket/first/{output}")
    for place in range(len(faults.requests)):
        faults.plan("ExpiredToken", after=place)
        tf("score", "m", "m.csv", "--output", f"s3://bucket/{place}/{output}")
        assert faults.met == 1
        assert store.find(f"bucket/{place}") == [f"bucket/{place}/{output}"]
        assert store.cat(f"bucket/{place}/{output}") == Path(output).read_bytes()

    faults.plan("InternalError", times=FOR_EVER, only=lambda request: request.startswith("PUT"))
    assert "answered 500 (InternalError" in tf.error(
        "score", "m", "m.csv", "--output", f"s3://bucket/no/{output}"
    )
    assert store.find("bucket/no") == []


@pytest.mark.parametrize("inbox", ["inbox", "inbox/", "inbox/*.csv", "a/inbox/**/*.csv", "*.csv"])
def test_an_empty_prefix_is_an_empty_inbox_but_a_missing_bucket_is_a_mistake(s3, inbox):
    assert search([f"s3://bucket/{inbox}"], may_be_none=True) == ([], [])
    assert has_folder(f"s3://bucket/{inbox}", Path())
    with pytest.raises(StoreError, match="no such bucket") as caught:
        search([f"s3://mistyped/{inbox}"], may_be_none=True)
    assert not may_pass(caught.value)


@pytest.mark.parametrize(
    "headers", [{}, {"ETag": 'W/"same"'}, {"Content-Length": None}, {"Accept-Ranges": "none"}]
)
def test_a_web_file_with_no_proof_of_being_unchanged_is_read_again(web, tf, headers):
    url, _, sent = web
    sent.update(headers)
    write("site/a.csv", TABLE_T)
    tf("train", f"{url}/a.csv", *TRAIN)
    (first,) = find_sources([f"{url}/a.csv"])
    write("site/a.csv", TABLE_T)
    assert find_sources([f"{url}/a.csv"])[0].written == first.written
    write("site/a.csv", TABLE_T.replace("S", "M"))  # of the same size, within the same second
    assert first.has_changed()
    write("site/a.csv", TABLE_T + "red,L,no\n")
    assert tf.json("update", "m", f"{url}/a.csv")["rows"] == 7


def test_a_strong_etag_saves_the_download(web):
    url, faults, headers = web
    write("site/a.csv", TABLE_T)
    headers["ETag"] = '"1"'
    (source,) = find_sources([f"{url}/a.csv"])
    assert not source.has_changed()
    assert set(faults.requests) == {"HEAD /a.csv"}
    headers["ETag"] = '"2"'
    assert source.has_changed()


def test_any_store_with_no_etag_is_hashed(tf, tmp_path):
    folder = f"memory://{tmp_path.name}"
    path_of(f"{folder}/in/a.csv").write_bytes(TABLE_T.encode())
    (source,) = find_sources([f"{folder}/in"])
    assert source.known_identity.content_key == hashlib.sha256(TABLE_T.encode()).hexdigest()
    tf("train", f"{folder}/in/*.csv", *TRAIN)
    tf("score", "m", f"{folder}/in", "--output", f"{folder}/out/o.csv")
    assert [path.name for path in path_of(f"{folder}/out").iterdir()] == ["o.csv"]


def test_remote_folders_and_wildcards_follow_the_local_rule(s3, web):
    store, _ = s3
    names = ["jan.csv", "feb.txt", "_SUCCESS", "_temporary/0/b.csv", "_2023/c.csv", "sub/d.csv"]
    store.pipe({f"bucket/in/{name}": b"x\n1\n" for name in names} | {"bucket/in/": b""})
    for name in names:
        write(f"site/in/{name}", "x\n1\n")
    for folder in ("s3://bucket/in", f"{web[0]}/in"):
        for pattern in (folder, f"{folder}/", f"{folder}/**/*.csv"):
            sources, (note,) = search([pattern])
            assert [source.location for source in sources] == [f"{folder}/jan.csv", f"{folder}/sub/d.csv"]
            assert f"{folder}/_2023/" in note
            assert f"{folder}/_temporary/" in note
            assert ("feb.txt" in note) == ("*" not in pattern)


def test_a_bucket_is_listed_without_a_request_for_each_object(s3):
    store, faults = s3
    store.pipe({f"bucket/in/{number}.csv": b"x\n1\n" for number in range(30)})
    faults.plan(None)
    sources = find_sources(["s3://bucket/in"])
    assert (len(sources), len(faults.requests)) == (30, 3)
    assert not sources[0].has_changed()
