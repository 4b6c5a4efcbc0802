"""A pipeline's folder can be moved between runs."""

import shutil

import pytest

from support import write

PIPELINE = """
[models.k]
kind = "coin"
data = "data"
outcome = "won"
history = "mirror"
report = "k.html"
"""


@pytest.mark.slow
def test_a_corrected_file_in_a_moved_folder_replaces_itself(tf, engine, run, tmp_path, monkeypatch):
    write("shop/pipeline.toml", PIPELINE)
    write("shop/data/first.csv", "won\n0\n0\n0\n")
    monkeypatch.chdir("shop")
    run()
    tf("update", "k", write("data/a.csv", "won\n1\n0\n"))
    shutil.move(tmp_path / "shop", tmp_path / "moved")
    monkeypatch.chdir(tmp_path / "moved")
    write("data/a.csv", "won\n1\n1\n")
    assert "Wrote k.html" in run()
    (group,) = tf.json("show", "k")["groups"]
    assert (group["successes"], group["trials"]) == (2, 5)
