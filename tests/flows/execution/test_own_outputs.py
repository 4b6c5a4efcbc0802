"""What Tallyflow wrote is not counted or scored by accident."""

import gzip
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from support import TABLE_T, read_csv, write
from tallyflow.flows.execution.inputs import find_inputs, find_job_inputs
from tallyflow.storage.database.database import Database


@pytest.fixture(autouse=True)
def model(tf):
    tf("train", write("data/a.csv", TABLE_T), "--name", "m", "--target", "label", "--method", "plain")


def counted(*patterns, **options):
    sources, notes = find_inputs(Database(), patterns, None, is_for_training=True, **options)
    return [source.name for source in sources], " ".join(notes)


@pytest.mark.parametrize("name", ["s.csv", "s.tsv.gz", "s.csv.zst", "s.parquet"])
def test_an_output_is_left_out_under_any_name_and_by_any_database(tf, name):
    tf("score", "m", "data/a.csv", "--output", f"data/{name}", "--prefix", "x_")
    assert tf.json("update", "m", "data")["rows"] == 6
    assert counted("data") == (["a.csv"], f"Left out 1 file that Tallyflow wrote: data/{name}.")
    shutil.copyfile(f"data/{name}", f"data/copy-{name}")
    Path(f"data/{name}").rename(f"data/renamed-{name}")
    assert counted(*map(str, Path("data").iterdir()))[0] == ["a.csv"]
    assert [source.name for source in find_job_inputs(Database(), ["data"], Path()).sources] == ["a.csv"]
    Path("tallyflow.db").unlink()
    assert counted("data/*")[0] == ["a.csv"]


def test_a_compressed_output_and_an_export_are_left_out(tf):
    tf("score", "m", "data/a.csv", "--output", "s.csv")
    write("data/s.csv.gz", gzip.compress(Path("s.csv").read_bytes()))
    tf("export", "m", "--output", "data/model.csv")
    names, notes = counted("data")
    assert names == ["a.csv"]
    assert "data/s.csv.gz" in notes and "data/model.csv" in notes


def test_an_output_with_no_fingerprint_is_known_by_its_size_and_form(tf):
    tf("score", "m", "data/a.csv", "--output", "s.csv")
    with closing(sqlite3.connect("tallyflow.db")) as connection, connection:
        connection.execute("DELETE FROM tf_output")  # as in format 0001
    shutil.copyfile("s.csv", "data/s.csv")
    write("data/twin.csv", "label\n".ljust(Path("s.csv").stat().st_size, "y"))
    assert counted("data/s.csv", "data/twin.csv")[0] == ["twin.csv"]


@pytest.mark.parametrize(
    ("separator", "line_end", "encoding"),
    [(",", "\r\n", "utf-8"), (",", "\r", "utf-8"), (";", "\r\n", "utf-8-sig"), ("\t", "\r\n", "utf-16")],
)
def test_an_output_that_was_saved_again_is_left_out(tf, separator, line_end, encoding):
    tf("score", "m", "data/a.csv", "--output", "data/s.csv")
    text = Path("data/s.csv").read_text().replace(",", separator).replace("\n", line_end)
    write("data/s.csv", text.encode(encoding))
    for patterns in (["data"], ["data/*.csv"], ["data/a.csv", "data/s.csv"]):
        names, notes = counted(*patterns)
        assert names == ["a.csv"]
        assert "name it" in notes


def test_an_output_that_was_labelled_is_counted_if_it_is_named(tf):
    tf("score", "m", write("new.csv", "colour,size,label\nred,L,\n"), "--output", "data/s.csv")
    labelled = Path("data/s.csv").read_text().replace("L,,", "L,no,")
    write("data/s.csv", labelled)
    assert counted("data")[0] == ["a.csv"]
    assert counted("data", "data/s.csv")[0] == ["a.csv", "s.csv"]

    write("more/saved-as.csv", labelled)
    assert "name it" in counted("data", "more")[1]
    assert tf.json("update", "m", "more/saved-as.csv")["rows"] == 7
    Path("more/saved-as.csv").rename("more/renamed.csv")
    assert counted("more")[0] == ["renamed.csv"]


def test_an_output_named_alone_may_start_a_model_but_not_add_to_one(tf):
    tf("score", "m", "data/a.csv", "--output", "s.csv")
    assert "Name the files that were scored" in tf.error("update", "m", "s.csv")
    assert counted("s.csv", starts_afresh=True) == (["s.csv"], "")
    assert counted("s.csv", "data/a.csv", starts_afresh=True)[0] == ["a.csv"]


def test_scoring_a_folder_into_itself_again_and_chaining(tf):
    for files in (["data"], ["data"], ["data/a.csv", "data/s.csv"]):
        tf("score", "m", *files, "--output", "data/s.csv")
        assert len(read_csv("data/s.csv")) == 6
    assert "Left out 1 file that Tallyflow wrote" in tf.err
    tf("score", "m", "data/s.csv", "--output", "chained.csv", "--prefix", "second_")
    assert {"prediction", "second_prediction"} <= read_csv("chained.csv")[0].keys()
