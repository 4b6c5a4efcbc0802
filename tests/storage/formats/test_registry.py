"""A new format is a reader, a writer and one line in the registry."""

import subprocess
import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support import TABLE_T, customers, write
from tallyflow.storage.formats import registry
from tallyflow.storage.formats.protocols import FormatReader, FormatWriter, StoredRows

TRAIN = ["--target", "label", "--method", "plain", "--name"]


class IpcReader(FormatReader):
    has_typed_cells = True

    def __init__(self, source, wanted, options):
        self._path = str(source.path)
        with pa.ipc.open_file(self._path) as file:
            self.schema = file.schema

    def batches(self, names, coded, is_peek):
        with pa.ipc.open_file(self._path) as file:
            for index in range(file.num_record_batches):
                yield StoredRows(file.get_batch(index).select(names))


class IpcWriter(FormatWriter):
    has_typed_cells = True

    def __init__(self, path, extension, schema, raw_formulas):
        self._schema = schema
        self._file = pa.ipc.new_file(str(path), schema)

    def encode(self, cells):
        return cells.cast(self._schema)

    def write(self, encoded):
        self._file.write_batch(encoded)

    def close(self):
        self._file.close()


@pytest.fixture
def register(monkeypatch):
    def register(**parts):
        parts = {"reader": f"{__name__}:IpcReader", "writer": f"{__name__}:IpcWriter"} | parts
        ipc = registry.TableFormat("Arrow", (".arrow",), magic=b"ARROW1", **parts)
        monkeypatch.setattr(registry, "TABLE_FORMATS", (*registry.TABLE_FORMATS, ipc))

    return register


def write_ipc(name, table):
    with pa.ipc.new_file(write(name, b""), table.schema) as file:
        file.write_table(table, max_chunksize=150)


def test_a_new_format_is_trained_on_scored_from_and_scored_to(tf, register):
    register()
    Path("parquet").mkdir()
    for seed, name in enumerate(["a.arrow", "b.ARROW", "c"]):  # the last is known by its magic bytes
        write_ipc(f"ipc/{name}", customers(seed))
        pq.write_table(customers(seed), f"parquet/{seed}.parquet")
    assert tf.json("train", "ipc", *TRAIN, "m")["rows"] == 1200
    tf("train", "parquet", *TRAIN, "twin")
    assert tf.counts("m") == tf.counts("twin")

    tf("score", "m", "parquet", "--output", "expected.parquet")
    tf("score", "m", "ipc", "--output", "scored.arrow")
    assert pa.ipc.open_file("scored.arrow").read_all() == pq.read_table("expected.parquet")
    tf("score", "m", "ipc/*.arrow", "--output", "each/{stem}.csv")
    assert sorted(path.name for path in Path("each").iterdir()) == ["a.csv", "b.csv"]


def test_messages_list_what_is_registered(tf, register):
    tf.train(TABLE_T)
    Path("empty").mkdir()
    write("book.xls", b"\xd0\xcf\x11\xe0")
    assert "must end in .csv, .tsv or .parquet, which" in tf.error(
        "score", "m", "m.csv", "--output", "o.arrow"
    )
    assert "holds no CSV or Parquet file" in tf.error("update", "m", "empty")
    register()
    assert "must end in .csv, .tsv, .parquet or .arrow," in tf.error(
        "score", "m", "m.csv", "--output", "o.txt"
    )
    assert "holds no CSV, Parquet or Arrow file" in tf.error("update", "m", "empty")
    assert "Save the table as CSV, Parquet or Arrow." in tf.error("update", "m", "book.xls")


def test_a_format_that_is_only_read_is_no_output(tf, register):
    tf.train(TABLE_T)
    register(writer=None)
    assert registry.read_extension("a.arrow")
    assert ".tsv or .parquet, which" in tf.error("score", "m", "m.csv", "--output", "o.arrow")


def test_a_format_that_is_only_written_is_no_input(tf, register):
    tf.train(TABLE_T)
    register(reader=None)
    tf("score", "m", "m.csv", "--output", "out/o.arrow")
    assert "holds no CSV or Parquet file" in tf.error("update", "m", "out")


@pytest.mark.parametrize(
    ("name", "start", "expected"),
    [
        ("a.txt", b"x,y", "CSV"),
        ("a.csv", b"PAR1,PAR2", "CSV"),
        ("a.tsv", b"PAR1", "Parquet"),
        ("a.bin", b"PAR1", "Parquet"),
        ("a.PQ", b"x,y", "Parquet"),
    ],
)
def test_a_name_and_magic_bytes_pick_the_format(tmp_path, name, start, expected):
    assert registry.format_of(Path(write(tmp_path / name, start))).name == expected


def test_finding_sources_imports_no_reader_or_writer():
    program = "import sys, tallyflow.storage.sources.finding; print(*sys.modules)"
    imported = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, check=True
    ).stdout
    assert "tallyflow.storage.formats.registry" in imported.split()
    assert not {"pyarrow", "numpy", "pydantic"} & set(imported.split())
