"""Whatever happens to the files, a run gives the counts of the true observations, or fails and names a file."""

import os
import shutil
from itertools import count
from pathlib import Path
from tempfile import mkdtemp

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    precondition,
    rule,
    run_state_machine_as_test,
)
from world import FIRST_DAY, run_job, save

import tallyflow
from tallyflow.flows.train.forgetting import forget
from tallyflow.storage.database.database import Database

EXAMPLES = int(os.environ.get("TALLYFLOW_HISTORIES", "4"))
COLUMNS = {
    "ids": ["serial", "day", "line", "defect"],
    "measurements": ["line", "weight", "defect"],
    "outcomes alone": ["defect"],
}
CHOICE = st.integers(0, 99)


class Factory(RuleBasedStateMachine):
    def __init__(self, root, history, columns):
        super().__init__()
        self.folder = Path(mkdtemp(dir=root), "project")
        self.history = history
        self.columns = COLUMNS[columns]
        self.may_ask_anything = False
        self.serials = count(10_000)
        self.names = count()
        self.files = {}  # the observations in each
        self.cleared = []  # those whose files are gone, and that still count

    @initialize(seed=CHOICE, rate=st.sampled_from([0.002, 0.02, 0.3]))
    def start(self, seed, rate):
        self.rng = np.random.default_rng(seed)
        self.rate = rate
        # Undated rows with hardly a defect could come again, so there a run may have to ask about any change.
        self.may_ask_anything = self.columns == ["defect"] or ("day" not in self.columns and rate < 0.3)
        self.arrive()

    def observe(self):
        day = str(FIRST_DAY + next(self.names))
        return [
            {
                "serial": f"SN{next(self.serials)}",
                "day": day,
                "line": str(self.rng.choice(["A", "B"])),
                "weight": round(self.rng.normal(500, 20), 3),
                "defect": int(self.rng.random() < self.rate),
            }
            for _ in range(self.rng.choice([40, 50, 80, 150]))
        ]

    def path(self, name):
        return self.folder / "data" / name

    def write(self, name, rows, **style):
        self.files[name] = rows
        save(self.path(name), pa.Table.from_pylist(rows).select(self.columns), **style)

    def remove(self, name):
        self.path(name).unlink()
        return self.files.pop(name)

    def pick(self, choice):
        return sorted(self.files)[choice % len(self.files)]

    def new_name(self, suffix=".csv"):
        return f"day{next(self.names):03}{suffix}"

    def run(self, may_ask_about=None, must_ask=False, answer=dict):
        """`answer` does what a person would on being asked, and gives the keys that they would set."""
        keys = {"outcome": "defect", "history": self.history}
        problems = run_job(self.folder, **keys).problems
        if problems:
            assert must_ask or self.may_ask_anything, problems
            assert any(name in problems[0] for name in may_ask_about or ()), problems
            assert run_job(self.folder, **keys, **answer()).problems == []
        truth = [row["defect"] for rows in (self.cleared, *self.files.values()) for row in rows]
        coin = tallyflow.load("m", self.folder / "tallyflow.db").coin
        assert (coin.successes.sum(), coin.trials.sum()) == (sum(truth), len(truth))

    def clear_away(self, name):
        self.cleared += self.remove(name)
        return {}

    @rule()
    def arrive(self):
        name = self.new_name()
        self.write(name, self.observe())
        self.run([name], answer=lambda: {"duplicates": "count"})

    @rule(choice=CHOICE)
    def grow(self, choice):
        name = self.pick(choice)
        self.write(name, self.files[name] + self.observe())
        self.run([name], answer=lambda: {"rewritten": "replace", "duplicates": "count"})

    # Under `accumulate`, other outcomes at a known path are new rows by the user's own word.
    @precondition(lambda self: self.history == "mirror" or not self.may_ask_anything)
    @rule(choice=CHOICE)
    def correct(self, choice):
        name = self.pick(choice)
        rows = [dict(row) for row in self.files[name]]
        rows[choice % len(rows)]["defect"] ^= 1
        self.write(name, rows)
        asks = self.history == "accumulate"
        self.run([name], asks, lambda: {"rewritten": "replace", "duplicates": "count"})

    @rule(choice=CHOICE)
    def save_again(self, choice):
        name = self.pick(choice)
        self.write(name, self.files[name], delimiter=";", line_end="\r\n")
        self.run([name], answer=lambda: {"rewritten": "replace", "duplicates": "count"})

    @rule(choice=CHOICE, suffix=st.sampled_from([".csv", ".csv.gz", ".parquet"]), has_grown=st.booleans())
    def rename_compress_or_convert(self, choice, suffix, has_grown):
        rows = self.remove(self.pick(choice))
        if has_grown and not self.may_ask_anything:
            rows = rows + self.observe()
        name = self.new_name(suffix)
        self.write(name, rows)
        is_mirror = self.history == "mirror"
        self.run([name], answer=lambda: {"duplicates": "count"} if is_mirror else self.clear_away(name))
        if not self.files:
            self.arrive()

    @precondition(lambda self: not self.may_ask_anything)
    @rule(choice=CHOICE)
    def rotate(self, choice):
        name = self.pick(choice)
        self.write(self.new_name(".csv.gz"), self.files[name] + self.observe())
        self.write(name, self.observe())
        self.run()

    @rule(
        choice=CHOICE,
        suffix=st.sampled_from([".csv", ".csv.gz", ".parquet"]),
        skipped=st.sampled_from([0, 7]),
    )
    def copy(self, choice, suffix, skipped):
        name = self.new_name(suffix)
        rows = self.files[self.pick(choice)]
        is_whole = self.may_ask_anything or not skipped
        self.write(name, rows if is_whole else rows[skipped:] + self.observe())
        del self.files[name]
        self.run([name], must_ask=True, answer=lambda: self.path(name).unlink() or {})
        assert not self.path(name).exists()

    @precondition(lambda self: len(self.files) > 1)
    @rule(choice=CHOICE, suffix=st.sampled_from([".gz", ".parquet"]))
    def erase(self, choice, suffix):
        name = self.pick(choice)
        forget(Database(self.folder / "tallyflow.db"), "m", [str(self.path(name))], erase=True)
        twin = name.partition(".")[0] + ".old.csv" + suffix
        self.write(twin, self.remove(name))
        del self.files[twin]
        self.run([twin], answer=lambda: {"duplicates": "skip"})
        self.path(twin).unlink()

    @rule(is_copied=st.booleans())
    def move_the_folder(self, is_copied):
        moved = self.folder.with_name(f"project{next(self.names)}")
        (shutil.copytree if is_copied else shutil.move)(self.folder, moved)
        self.folder = moved
        self.run()

    @precondition(lambda self: len(self.files) > 1 and self.history == "accumulate")
    @rule(choice=CHOICE)
    def clear(self, choice):
        self.clear_away(self.pick(choice))
        self.run()


@pytest.mark.slow
@pytest.mark.parametrize("columns", COLUMNS)
@pytest.mark.parametrize("history", ["mirror", "accumulate"])
def test_any_history(tmp_path, history, columns):
    limits = settings(
        max_examples=EXAMPLES, stateful_step_count=20, phases=[Phase.generate]
    )  # shrinking takes minutes
    run_state_machine_as_test(lambda: Factory(tmp_path, history, columns), settings=limits)
