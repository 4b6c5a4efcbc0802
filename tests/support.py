"""What the tests share, besides fixtures."""

import csv
import doctest
import os
import resource
import sys
import time
from contextlib import chdir, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow as pa

from tallyflow.cli.main import main

ROOT = Path(__file__).parents[1]
COMMAND = (
    [os.environ["TALLYFLOW_COMMAND"]]
    if "TALLYFLOW_COMMAND" in os.environ
    else [sys.executable, "-P", "-m", "tallyflow.cli"]
)

TABLE_T = "colour,size,label\nred,S,yes\nred,S,yes\nred,L,yes\nblue,S,yes\nblue,L,no\nblue,L,no\n"
COUNTS = "SELECT column_name, value, class, count FROM counts WHERE model = '{}' AND is_current"


def write(name, content):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return str(path)


def read_csv(path):
    with Path(path).open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def write_csv(name, table):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    with Path(name).open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(table.column_names)
        writer.writerows(row.values() for row in table.to_pylist())
    return str(name)


def customers(seed, rows=400, shift=0.0):
    """Categories, numbers and gaps, with a label that depends on them."""
    rng = np.random.default_rng(seed)
    plan, spend = rng.integers(3, size=rows), rng.normal(50 + shift, 15, rows).round(2)
    age = rng.integers(18, 80, rows)
    leaves = rng.logistic(size=rows) < 1.2 * (plan - 1) + (spend - 50) / 12 + (age < 30) - 0.5
    return pa.table(
        {
            "plan": np.array(["Basic", "plus", "Préstige"])[plan],
            "region": pa.array(rng.choice(["north", "south", "NA"], rows), mask=rng.random(rows) < 0.1),
            "spend": pa.array(spend, mask=rng.random(rows) < 0.05),
            "age": age,
            "label": np.where(leaves, "yes", "no"),
        }
    )


def wait_for(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.1)
    return result


def run_command(folder, database, arguments, largest_file):
    """The body of a child process. Past `largest_file` bytes, writes fail as they do on a full disk."""
    os.chdir(folder)
    os.environ["TALLYFLOW_DB"] = database or ""
    if largest_file is not None:
        resource.setrlimit(resource.RLIMIT_FSIZE, (largest_file, largest_file))
    sys.exit(main(arguments))


def run_docstring_examples(module, prepare=lambda: None):
    """Each docstring's examples run in a new folder, after `prepare`."""
    runner = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE)
    docstrings = [docstring for docstring in doctest.DocTestFinder().find(module) if docstring.examples]
    assert docstrings
    for docstring in docstrings:
        with TemporaryDirectory() as folder, chdir(folder):
            prepare()
            said = []
            assert runner.run(docstring, out=said.append).failed == 0, "".join(said)


@contextmanager
def environment_restored():
    before = dict(os.environ)
    try:
        yield
    finally:
        for name in os.environ.keys() - before.keys():
            del os.environ[name]
        os.environ.update(before)
