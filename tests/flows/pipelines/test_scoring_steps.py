"""A scoring job scores each input once, whatever becomes of the input, the process or the folder."""

import shutil
from pathlib import Path

import pytest

from support import TABLE_T, read_csv, write
from tallyflow.storage.destinations.file_destination import FileDestination

PIPELINE = '[scoring.s]\nmodel = "m"\ninput = "inbox"\noutput = "inbox/scored/{stem}.csv"\n'
HALF = "colour,size\nred,L\nblue,"
WHOLE = HALF + "S\nred,S\n"
RUNS = "SELECT run, superseded_by FROM scoring_runs ORDER BY run"


@pytest.fixture
def shop(tf, engine):
    """A project's folder, with a model and an input."""
    write("shop/pipeline.toml", PIPELINE)
    write("shop/inbox/a.csv", WHOLE)
    tf.train(TABLE_T, *(["--db", "shop/tallyflow.db"] if engine == "sqlite" else []))


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder, "inbox").rglob("*") if path.is_file()}


def outputs(folder):
    return sorted(path.name for path in Path(folder, "inbox/scored").iterdir())


def crash_before_publishing(run_scoring, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(FileDestination, "publish", lambda *_: 1 / 0)
        run_scoring("shop")


def test_the_output_of_a_half_copied_file_is_superseded(tf, engine, run_scoring):
    tf.train(TABLE_T)
    write("pipeline.toml", PIPELINE)
    write("inbox/a.csv", HALF)
    run_scoring()
    write("inbox/a.csv", WHOLE)
    said = "inbox/scored/a.csv is superseded by inbox/scored/a-2.csv"
    assert said in run_scoring()
    assert tf.sql(RUNS) == [(1, 2), (2, None)]
    assert run_scoring() == "Nothing new to score."
    assert said in tf("status", "pipeline.toml")
    Path("inbox/scored/a.csv").unlink()
    assert "superseded" not in tf("status", "pipeline.toml")


def test_another_days_rows_under_one_name_supersede_nothing(tf, run_scoring):
    tf.train(TABLE_T)
    write("pipeline.toml", PIPELINE)
    write("inbox/latest.csv", "colour,size\nblue,L\n")
    run_scoring()
    write("inbox/latest.csv", WHOLE)
    assert "scored before with other content, into inbox/scored/latest.csv" in run_scoring()
    run_scoring(rescore=True)
    assert tf.sql(RUNS) == [(1, None), (2, 3), (3, None)]


@pytest.mark.parametrize("bring", [shutil.copytree, shutil.move])
def test_a_copied_or_moved_project_scores_only_what_is_new(tf, shop, run_scoring, bring):
    run_scoring("shop")
    bring("shop", "other")
    original = contents("shop")
    assert tf.json("status", "other/pipeline.toml")["jobs"][0]["waiting"] == []
    write("other/inbox/b.csv", WHOLE)
    run_scoring("other")
    assert outputs("other") == ["a.csv", "b.csv"]
    assert contents("shop") == original
    Path("link").symlink_to("other")
    assert run_scoring("link") == "Nothing new to score."


def test_two_checkouts_take_turns_on_one_database(tf, engine, run_scoring, monkeypatch):
    if engine == "sqlite":
        monkeypatch.setenv("TALLYFLOW_DB", str(Path("tallyflow.db").resolve()))
    tf.train(TABLE_T)
    for checkout in ("one", "two"):
        write(f"{checkout}/pipeline.toml", PIPELINE)
        write(f"{checkout}/inbox/a.csv", WHOLE)
    assert "Scored 3 rows" in run_scoring("one")
    for checkout in ("two", "one", "two"):
        assert run_scoring(checkout) == "Nothing new to score."


@pytest.mark.parametrize("ignored", [(), (".tallyflow-*",), ("scored",)])
def test_a_copy_leaves_the_originals_draft_alone(shop, run_scoring, monkeypatch, ignored):
    crash_before_publishing(run_scoring, monkeypatch)
    shutil.copytree("shop", "copy", ignore=shutil.ignore_patterns(*ignored))
    original = contents("shop")
    run_scoring("copy")
    assert outputs("copy") == ["a.csv"]
    assert len(read_csv("copy/inbox/scored/a.csv")) == 3
    assert contents("shop") == original


def test_an_interrupted_output_does_not_replace_a_file_that_came_meanwhile(shop, run_scoring, monkeypatch):
    crash_before_publishing(run_scoring, monkeypatch)
    write("shop/inbox/scored/a.csv", "colour,size\n")
    write("shop/pipeline.toml", PIPELINE.replace('"inbox"', '"inbox/*.csv"'))
    run_scoring("shop")
    assert outputs("shop") == ["a-2.csv", "a.csv"]
    assert Path("shop/inbox/scored/a.csv").read_text() == "colour,size\n"
