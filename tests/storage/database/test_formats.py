"""A database of every released format opens whole, and can be built on."""

import json
import lzma
import runpy
from pathlib import Path

import numpy as np
import pytest

from support import write
from tallyflow.storage.database.database import FORMATS

FOLDER = Path(__file__).with_name("formats")
FREEZE = runpy.run_path(str(FOLDER / "freeze.py"))


FROZEN = sorted(path.stem for path in FOLDER.glob("*.json"))


def test_every_format_but_the_one_being_shaped_is_frozen():
    assert tuple(FROZEN) in (FORMATS, FORMATS[:-1])


@pytest.mark.parametrize("name", FROZEN)
def test_a_frozen_database(tf, name):
    write("tallyflow.db", lzma.decompress((FOLDER / f"{name}.db.xz").read_bytes()))
    expected = json.loads((FOLDER / f"{name}.json").read_text("utf-8"))
    for file, content in expected["files"].items():
        write(file, content)
    for view, rows in expected["view_rows"].items():
        assert tf.sql(f"SELECT COUNT(*) FROM {view}") == [(rows,)]
    for reference, scores in expected["scores"].items():
        np.testing.assert_allclose(FREEZE["scores"](reference), scores, atol=1e-9, rtol=0)

    # The stored tallies still add up with new ones.
    for model, command in FREEZE["MODELS"].items():
        tf("forget", model, expected["second_sha256"])
        tf("update", model, "new.csv")
        tf(command[0], "first.csv", "new.csv", *command[1:], "--name", "fresh-" + model)
        np.testing.assert_allclose(
            FREEZE["scores"](model), FREEZE["scores"]("fresh-" + model), atol=1e-9, rtol=0
        )
