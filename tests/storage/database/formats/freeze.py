"""Freezes a database of the newest format, with what it should give: python freeze.py"""

import hashlib
import json
import lzma
import sqlite3
from contextlib import chdir, closing
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow.parquet as pq

from tallyflow.cli.main import main
from tallyflow.storage.database.database import FORMATS
from tallyflow.storage.database.views import VIEWS

CLASSIFIER = ["train", "--target", "label", "--text", "note", "--identifier", "id", "--missing", "-1"]
MODELS = {
    "auto": CLASSIFIER,
    "plain": [*CLASSIFIER, "--method", "plain"],
    "coin": ["coin", "--outcome", "label", "--by", "colour", "--prior", "beta:2,3", "--grid", "5"],
}


def run(*arguments):
    assert main(arguments) == 0


def scores(reference):
    run("score", reference, "new.csv", "--output", "scores.parquet")
    return pq.read_table("scores.parquet").to_pandas().filter(regex="^(p_|rate)").to_numpy().tolist()


def observations(seed, rows):
    rng, lines = np.random.default_rng(seed), ["id,colour,size,note,label"]
    for row in range(rows):
        colour, size = rng.choice(["red", "Blue", "vért", ""]), round(rng.uniform(0, 10), 1)
        is_yes = ((colour == "red") != (size > 5)) != (rng.random() < 0.1)
        note = " ".join(rng.choice(["late", "again", "fine", "refund" if is_yes else "thanks"], 2))
        lines.append(f"{seed}-{row},{colour},{size},{note},{'yes' if is_yes else 'no'}")
    return "\n".join(lines) + "\n"


def freeze(folder):
    files = {
        "first.csv": observations(1, 200),
        "second.csv": observations(2, 100),
        "new.csv": observations(3, 12),
    }
    for name, content in files.items():
        Path(name).write_text(content, "utf-8")
    Path("prior.csv").write_text("p,prior\n0,0\n0.4,1\n1,0\n")
    run("coin", "first.csv", "--outcome", "label", "--name", "shaped", "--prior", "grid:prior.csv")
    for model, command in MODELS.items():
        run(command[0], "first.csv", *command[1:], "--name", model)
        run("update", model, "second.csv")
    run("promote", "auto@1", "--alias", "old")
    run("evaluate", "auto", "new.csv")
    expected = {"scores": {reference: scores(reference) for reference in (*MODELS, "auto@old", "shaped")}}
    with closing(sqlite3.connect("tallyflow.db", isolation_level=None)) as connection:
        # So that the file does not depend on where it was made.
        paths = {
            "tf_file": ["path"],
            "tf_seen": ["path"],
            "tf_run": ["input_path", "output_path"],
            "tf_evaluation": ["source"],
        }
        for table, column in ((table, column) for table, columns in paths.items() for column in columns):
            connection.execute(
                f"UPDATE {table} SET {column} = replace({column}, ?, '/data')", [str(Path.cwd())]
            )
        counts = {
            view.name: connection.execute(f"SELECT COUNT(*) FROM {view.name}").fetchone()[0] for view in VIEWS
        }
        connection.execute("VACUUM")
    second = hashlib.sha256(files.pop("second.csv").encode()).hexdigest()
    expected |= {"view_rows": counts, "second_sha256": second, "files": files}
    (folder / f"{FORMATS[-1]}.db.xz").write_bytes(lzma.compress(Path("tallyflow.db").read_bytes()))
    (folder / f"{FORMATS[-1]}.json").write_text(json.dumps(expected) + "\n", "utf-8")


if __name__ == "__main__":
    here = Path(__file__).resolve().parent
    with TemporaryDirectory() as scratch, chdir(scratch):
        freeze(here)
