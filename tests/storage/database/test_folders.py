"""Stored paths follow a project's folder, and only if the files did."""

import shutil
import sqlite3
from contextlib import chdir, closing
from pathlib import Path

import pytest

from support import write
from tallyflow.flows.pipelines.project import Project
from tallyflow.storage.database.choices import load_choices
from tallyflow.storage.database.database import Database
from tallyflow.storage.sources.file_source import FileSource

HEADER = "variant,won\n"
COIN = ["--outcome", "won", "--by", "variant", "--name", "k"]


def flips(rows):
    return "A,0\n" * (rows - 1) + "A,1\n"


def start(tf, *flags):
    write("shop/data/a.csv", HEADER + flips(200))
    with chdir("shop"):
        tf("coin", "data", *COIN, *flags)
        tf("score", "k", "data/a.csv", "--output", "data/scored.csv", *flags)


def paths(tf, *flags):
    query = "SELECT path FROM tf_file UNION SELECT output_path FROM tf_run UNION SELECT path FROM tf_output"
    return sorted(str(Path(row["path"]).relative_to(Path.cwd())) for row in tf.json("sql", query, *flags))


def forget_the_folder(database):
    """As in format 0001."""
    with closing(sqlite3.connect(database)) as connection, connection:
        connection.execute("DELETE FROM tf_folder")


@pytest.mark.parametrize("bring", [shutil.copytree, shutil.move])
@pytest.mark.parametrize(
    ("database", "is_recorded"), [("tallyflow.db", True), ("tallyflow.db", False), ("models/team.db", True)]
)
def test_a_file_that_grew_in_the_new_folder_counts_once(tf, bring, database, is_recorded):
    start(tf, "--db", database)
    if not is_recorded:
        forget_the_folder(f"shop/{database}")
    bring("shop", "other")
    write("other/data/a.csv", HEADER + flips(200) + flips(50))
    with chdir("other"):
        assert tf.json("update", "k", "data", "--db", database)["rows"] == 250
    assert paths(tf, "--db", f"other/{database}") == ["other/data/a.csv", "other/data/scored.csv"]


@pytest.mark.parametrize("bring", [shutil.copyfile, shutil.move])
@pytest.mark.parametrize("target", ["elsewhere/tallyflow.db", "shop/data/tallyflow.db", "tallyflow.db"])
@pytest.mark.parametrize("is_recorded", [True, False])
def test_paths_stay_if_only_the_database_went(tf, bring, target, is_recorded):
    start(tf)
    if not is_recorded:
        forget_the_folder("shop/tallyflow.db")
    write("elsewhere/data/unrelated.csv", HEADER)
    bring("shop/tallyflow.db", target)
    assert paths(tf, "--db", target) == ["shop/data/a.csv", "shop/data/scored.csv"]


def test_data_outside_the_folder_stays(tf):
    start(tf)
    tf("update", "k", write("shared/b.csv", HEADER + flips(7)), "--db", "shop/tallyflow.db")
    Path("deep").mkdir()
    shutil.move("shop", "deep/shop")
    assert paths(tf, "--db", "deep/shop/tallyflow.db") == [
        "deep/shop/data/a.csv",
        "deep/shop/data/scored.csv",
        "shared/b.csv",
    ]


def test_an_erased_file_that_grows_in_the_new_folder_is_known(tf):
    start(tf)
    with chdir("shop"):
        tf("update", "k", write("data/b.csv", HEADER + flips(7)))
        tf("forget", "k", "data/b.csv", "--erase")
    shutil.move("shop", "other")
    grown = FileSource(Path(write("other/data/b.csv", HEADER + flips(7) + flips(2))))
    with Database("other/tallyflow.db").reading() as connection:
        assert load_choices(connection, 1).rejects_start_of(grown)


def test_a_job_takes_only_its_own_paths_along(tf, engine, monkeypatch):
    if engine == "sqlite":
        monkeypatch.setenv("TALLYFLOW_DB", str(Path("tallyflow.db").resolve()))
    start(tf)
    tf("coin", "shop/data/a.csv", *COIN[:-1], "unrelated")
    write("shop/pipeline.toml", '[models.k]\nkind = "coin"\ndata = "data"\noutcome = "won"\nby = "variant"')
    shutil.copytree("shop", "copy")
    for folder in ("copy", "shop", "copy"):
        with Project(f"{folder}/pipeline.toml").database.lock("models.k"):
            found = tf.sql("SELECT path FROM tf_file ORDER BY model_id")
        assert found == [(str(Path(place, "data/a.csv").resolve()),) for place in (folder, "shop")]
