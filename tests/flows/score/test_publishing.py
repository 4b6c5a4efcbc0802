"""A command that is killed leaves nothing that the next one does not clear away."""

import subprocess
import sys
from pathlib import Path

import pytest

from support import TABLE_T, read_csv, write
from tallyflow.storage.destinations import whole_file

SCORE = ["score", "m", "new.csv", "--output", "out/scored.csv"]
KILLED_IN = """
import os, sys
from tallyflow.cli.main import main
from tallyflow.flows.score import publishing, scoring
{} = lambda *_: os._exit(9)
main(sys.argv[1:])
"""


@pytest.mark.parametrize(
    ("step", "runs"), [("scoring.add_runs", 2), ("scoring.publish", 2), ("publishing.mark_published", 3)]
)
def test_scoring_again_after_a_kill(tf, step, runs):
    tf.train(TABLE_T)
    write("new.csv", "colour,size\nred,L\n")
    tf(*SCORE)
    write("new.csv", "colour,size\nred,L\nblue,S\n")
    assert subprocess.run([sys.executable, "-P", "-c", KILLED_IN.format(step), *SCORE]).returncode == 9
    tf(*SCORE)
    assert [path.name for path in Path("out").iterdir()] == ["scored.csv"]
    assert len(read_csv("out/scored.csv")) == 2
    assert tf.sql("SELECT COUNT(*) FROM tf_run") == tf.sql("SELECT COUNT(*) FROM scoring_runs") == [(runs,)]


def test_a_sweep_spares_live_writers_and_other_jobs(tmp_path, monkeypatch):
    def sealed(job):
        with whole_file.draft_of(tmp_path / "o.csv", job=job) as draft:
            return whole_file.seal(draft, tmp_path / "o.csv")[0]

    drafts = {job: sealed(job) for job in (None, "ours", "theirs")}
    whole_file.sweep(tmp_path, "ours")
    assert set(tmp_path.iterdir()) == set(drafts.values())
    monkeypatch.setattr(whole_file, "is_abandoned", lambda _: True)
    whole_file.sweep(tmp_path, "ours")
    assert list(tmp_path.iterdir()) == [drafts["theirs"]]
