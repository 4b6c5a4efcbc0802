"""Hard kills at random moments of train, prune, update, score and erase: python tests/kills.py --kills 1000

After each, the model must hold exactly the rows that it held before or those that it should hold after. The command
is then run again, and must finish the work and leave nothing behind. TALLYFLOW_DB may name an empty PostgreSQL
database, of which only the rows are searched for erased words; by default a SQLite file's own bytes are.
"""

import argparse
import io
import multiprocessing
import os
import pkgutil
import random
import signal
import sys
import time
from collections import Counter, defaultdict
from contextlib import chdir, redirect_stderr, redirect_stdout
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow as pa

import tallyflow
from support import customers, read_csv, run_command, write_csv
from tallyflow.cli.main import main
from tallyflow.storage.database import schema
from tallyflow.storage.database.database import Database

ROWS = 1000  # in each file
# How the longest delay of a kill follows a command's duration. About one kill in ten then comes too late.
LONGER = 1.02
SHORTER = 0.85


def modules_of_commands():
    root = Path(tallyflow.__file__).parent
    for folder in ("bayes_core", "storage", "flows", "cli"):
        for module in pkgutil.walk_packages([str(root / folder)], f"tallyflow.{folder}."):
            if not any(part in module.name for part in ("pipelines", "tasks", "__main__")):
                yield module.name


# Children fork from one process that has done the imports, so a kill lands in our work and not in start-up.
PROCESSES = multiprocessing.get_context("forkserver")
PROCESSES.set_forkserver_preload(
    [
        *modules_of_commands(),
        *("filelock", "pandas", "scipy.sparse", "psycopg"),
        *("sqlalchemy.dialects.sqlite", "sqlalchemy.dialects.postgresql"),
    ]
)


def run_quietly(*arguments):
    """Only a command that fails is heard."""
    said = io.StringIO()
    try:
        with redirect_stdout(said), redirect_stderr(said):
            run_command(*arguments)
    except SystemExit as ending:
        if ending.code:
            print(said.getvalue(), file=sys.stderr)
        raise


def start(*arguments, largest_file=None):
    process = PROCESSES.Process(
        target=run_quietly, args=(Path.cwd(), os.environ.get("TALLYFLOW_DB"), arguments, largest_file)
    )
    process.start()
    return process


def exit_code(process):
    process.join(300)
    return process.exitcode


def run_here(*arguments):
    """The exit code, and all that the command said."""
    said = io.StringIO()
    with redirect_stdout(said), redirect_stderr(said):
        return main(arguments), said.getvalue()


def rows_of(query):
    with Database().reading() as connection:
        return [tuple(row) for row in connection.exec_driver_sql(query)]


def check_integrity():
    if Database().path is not None:
        assert rows_of("PRAGMA integrity_check") == [("ok",)]
        assert rows_of("PRAGMA foreign_key_check") == []


def new_file(seed):
    """Its name, less the extension, is a value in it and in no other file."""
    word = f"marker{seed:06}"
    table = customers(seed, ROWS)
    plans = [word] * 20 + table["plan"].to_pylist()[20:]
    return write_csv(f"{word}.csv", table.set_column(0, "plan", pa.array(plans)))


def true_counts(files):
    return Counter((row["plan"], row["label"]) for file in files for row in read_csv(file))


def check_counts(*allowed):
    """The current version counts one of these lists of files, and every version counts its own files once."""
    counted = defaultdict(Counter)
    query = "SELECT version, value, class, count FROM counts WHERE column_name = 'plan'"
    for version, value, label, rows in rows_of(query):
        counted[version][value, label] = rows
    files = defaultdict(list)
    for version, path in rows_of("SELECT version, path FROM files"):
        files[version].append(Path(path).name)
    for version, rows in rows_of("SELECT version, row_count FROM versions"):
        assert counted[version] == true_counts(files[version])
        assert rows == ROWS * len(files[version])
    ((current,),) = rows_of("SELECT current_version FROM models")
    assert sorted(files[current]) in [sorted(names) for names in allowed]


def has_trace(file):
    word = Path(file).stem
    if Database().path is None:
        return any(word in repr(rows_of(f"SELECT * FROM {table}")) for table in schema.metadata.tables)
    return any(word.encode() in path.read_bytes() for path in Path().glob("tallyflow.db*"))


def check_no_drafts():
    hidden = [path.name for path in Path().glob(".*") if path.name != ".tallyflow.db-locks"]
    assert not hidden, hidden


class Killer:
    """Kills commands at seeded moments, and counts the kills by command."""

    def __init__(self, seed):
        self.sent = Counter()
        self.landed = Counter()  # before the command finished
        self._random = random.Random(seed)
        self._seconds = {}

    def interrupt(self, label, *command):
        """The first command of each label runs to its end, to be timed."""
        process = start(*command)
        began = time.monotonic()
        if label not in self._seconds:
            assert exit_code(process) == 0
            self._seconds[label] = time.monotonic() - began
            return
        process.join(self._random.uniform(0, self._seconds[label]))
        process.kill()
        self.sent[label] += 1
        if exit_code(process) == -signal.SIGKILL:
            self.landed[label] += 1
            self._seconds[label] *= LONGER
        else:
            assert process.exitcode == 0
            self._seconds[label] *= SHORTER
        check_integrity()


def finish(*command):
    code, said = run_here(*command)
    assert code == 0, said
    check_no_drafts()


def change(killer, label, command, before, after):
    killer.interrupt(label, *command)
    check_counts(before, after)
    finish(*command)
    check_counts(after)


def score(killer, files):
    command = ("score", "m", *files, "--output", "scored.csv")
    finish(*command)
    whole = Path("scored.csv").read_bytes()
    assert len(read_csv("scored.csv")) == ROWS * len(files)
    Path("scored.csv").unlink()
    killer.interrupt("score", *command)
    assert not Path("scored.csv").exists() or Path("scored.csv").read_bytes() == whole
    finish(*command)
    assert Path("scored.csv").read_bytes() == whole


def erase(killer, file, kept):
    command = ("forget", "m", file, "--erase")
    assert has_trace(file)
    killer.interrupt("erase", *command)
    check_counts([*kept, file], kept)
    code, said = run_here(*command)
    assert code == 0 or "has not counted" in said, said  # the killed command may have done it all
    assert not has_trace(file)
    check_counts(kept)
    check_no_drafts()


def kill_repeatedly(kills, seed=0):
    """In the working folder, until that many have landed."""
    killer = Killer(seed)
    seeds = count()
    to_score = [new_file(next(seeds)) for _ in range(2)]  # never counted, since runs keep their paths
    held = [new_file(next(seeds))]
    finish("train", *held, "--target", "label", "--name", "m")
    for turn in count():
        first, second, secret = (new_file(next(seeds)) for _ in range(3))
        method = "auto" if turn % 4 == 0 else "plain"  # auto takes longer, and mostly in memory
        train = ("train", first, "--target", "label", "--name", "m", "--method", method)
        change(killer, f"train {method}", train, held, [first])

        assert all(map(has_trace, held))
        change(killer, "prune", ("prune", "m"), [first], [first])
        assert not any(map(has_trace, held))

        held = [first, second]
        change(killer, f"update {method}", ("update", "m", second, secret), [first], [*held, secret])
        score(killer, to_score)
        erase(killer, secret, held)
        if killer.landed.total() >= kills:
            return killer


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=1000, help="how many must land")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    began = time.monotonic()
    with TemporaryDirectory() as folder, chdir(folder):
        killer = kill_repeatedly(options.kills, options.seed)
    for label, sent in sorted(killer.sent.items()):
        print(f"{label}: {killer.landed[label]} of {sent}")
    print(
        f"{killer.landed.total():,} of {killer.sent.total():,} kills landed before the command finished, "
        f"in {time.monotonic() - began:.0f} s. Nothing was lost, doubled or left behind."
    )
