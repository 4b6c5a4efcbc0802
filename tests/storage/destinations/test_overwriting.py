"""An output replaces only what Tallyflow wrote, or an empty file."""

import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from support import TABLE_T, write
from tallyflow.storage.database.database import Database
from tallyflow.storage.destinations import fingerprints

WRITERS = [
    ("score m new.csv --output", "budget.csv"),
    ("score k new.csv --output", "budget.parquet"),
    ("score m new.csv --top 1 --explain 1 --output", "budget.tsv.gz"),
    ("export m --output", "pipeline.toml"),
    ("export m --dialect sqlite --output", "query.sql"),
    ("export m --dialect postgresql --output", "query.sql"),
    ("export k --dialect sqlite --output", "query.sql"),
    ("export k --dialect postgresql --output", "query.sql"),
    ("report m --output", "index.html"),
    ("compare k --plot", "logo.png"),
    ("show k --plot", "logo.svg"),
]


@pytest.fixture(autouse=True)
def models(tf):
    tf.train(TABLE_T)
    tf("coin", "m.csv", "--outcome", "label", "--by", "colour", "--name", "k")
    write("new.csv", "colour,size\nred,L\n")
    with closing(sqlite3.connect("tallyflow.db")) as original, closing(sqlite3.connect("other.db")) as other:
        original.backup(other)


@pytest.mark.parametrize(("command", "name"), WRITERS)
def test_a_users_file_stays_and_our_own_is_replaced(tf, command, name):
    write(name, "mine\n")
    assert "--overwrite" in tf.error(*command.split(), name)
    assert Path(name).read_text() == "mine\n"
    tf(*command.split(), name, "--overwrite")
    tf(*command.split(), name)
    shutil.copyfile(name, f"copy-{name}")
    if not command.startswith("score"):  # another database knows a document by its form
        tf(*command.split(), f"copy-{name}", "--db", "other.db")
    else:
        assert "--overwrite" in tf.error(*command.split(), f"copy-{name}", "--db", "other.db")
        tf(*command.split(), f"copy-{name}")
    tf(*command.split(), write(f"empty-{name}", ""))
    assert Path(f"empty-{name}").stat().st_size


def test_a_users_own_plot_stays(tf):
    from matplotlib.figure import Figure

    for name in ("mine.png", "mine.svg"):
        Figure().savefig(name, dpi=130)
        assert "did not write it" in tf.error("compare", "k", "--plot", name)


@pytest.mark.parametrize("is_saved_in_place", [True, False])
def test_an_edited_output_stays_even_at_the_same_size(tf, is_saved_in_place):
    tf.score("colour,size\nred,L\n")
    edited = Path("scored.csv").read_text().replace("red,L", "red,S")
    if not is_saved_in_place:
        Path("scored.csv").unlink()
    write("scored.csv", edited)
    assert "has changed since" in tf.error("score", "m", "new.csv", "--output", "scored.csv")


def test_a_table_is_not_replaced_for_its_form(tf):
    tf("score", "m", "new.csv", "--output", "s.csv")
    write("reviewed.csv", Path("s.csv").read_text().replace("red,L", "red,S"))
    write("mine.csv", "team,prediction,p_yes,model_version\nx,yes,0.3,7\n")
    for name in ("reviewed.csv", "mine.csv"):
        assert "--overwrite" in tf.error("score", "m", "new.csv", "--output", name)


def test_an_output_with_no_fingerprint_is_replaced_only_as_its_run_left_it(tf):
    tf("score", "m", "new.csv", "--output", "s.csv")
    with closing(sqlite3.connect("tallyflow.db")) as connection, connection:
        connection.execute("DELETE FROM tf_output")  # as in format 0001
    written = Path("s.csv").stat().st_mtime
    shutil.copyfile("s.csv", "copy.csv")
    assert "did not write it" in tf.error("score", "m", "new.csv", "--output", "copy.csv")
    Path("copy.csv").replace("s.csv")  # it has no extended attribute
    os.utime("s.csv", (written + 60, written + 60))
    assert "has changed since" in tf.error("score", "m", "new.csv", "--output", "s.csv")
    os.utime("s.csv", (written, written))
    tf("score", "m", "new.csv", "--output", "s.csv")


def test_the_databases_side_files_are_no_outputs(tf):
    with Database().lock("a model"):
        (locks,) = Path().glob(".tallyflow.db*")
    Path("link.db").symlink_to("tallyflow.db")
    for name in ("tallyflow.db-wal", "tallyflow.db-shm", "tallyflow.db-journal", locks / "lock"):
        for database in ("tallyflow.db", "link.db"):
            assert "never replaced" in tf.error(
                "export", "m", "--output", str(name), "--overwrite", "--db", database
            )


def test_two_databases_take_turns_at_one_output(tf):
    tf("export", "m", "--output", "model.json")
    if fingerprints.attached_to(Path("model.json")) is None:
        pytest.skip("this file system has no extended attributes")
    tf("export", "k", "--output", "model.json", "--db", "other.db")
    tf("export", "m", "--output", "model.json")


def test_a_read_only_database_replaces_its_outputs(tf, monkeypatch):
    tf("export", "m", "--output", "model.json")
    monkeypatch.setattr(Database, "is_read_only", True)
    for name in ("k", "m"):
        tf("export", name, "--output", "model.json")
        tf("score", name, "new.csv", "--output", "scored.csv")
    assert "not recorded" in tf.err


@pytest.mark.parametrize("name", ["m.csv", "new.csv", "link.csv", "database.csv", "pipe.csv"])
def test_overwrite_never_gives_up_data_or_the_database(tf, name):
    Path("link.csv").symlink_to("new.csv")
    Path("database.csv").symlink_to("tallyflow.db")
    os.mkfifo("pipe.csv")
    assert "never replaced" in tf.error("score", "m", "new.csv", "--output", name, "--overwrite")


def test_another_programs_folder_of_parts_stays(tf):
    write("spark.csv/_SUCCESS", "")
    write("spark.csv/part-00000.csv", TABLE_T)
    assert "--overwrite" in tf.error("score", "m", "new.csv", "--output", "spark.csv")
