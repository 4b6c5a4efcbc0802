"""What knowing rows by their content costs, whole process: python benchmarks/identity.py FOLDER [--rows N]"""

import argparse
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
from timing import race, remove_database, time_once
from workloads import observations, saved, workload

_LAUNCH = "import sys; from tallyflow.cli.main import launch; sys.exit(launch())"
# The patch waits until `launch` has tuned the process, so that both contenders start up alike.
_SKETCH_NOTHING = """
import tallyflow.cli.main as cli
def main_without_sketches(main=cli.main):
    from tallyflow.bayes_core.identity.sketch import NO_ROWS
    from tallyflow.flows.train.sketching import RowSketcher
    RowSketcher.__init__ = lambda self, table, request, roles: setattr(self, "request", request)
    RowSketcher.sketch = lambda *_: NO_ROWS
    return main()
cli.main = main_without_sketches
"""
AS_IT_IS = [sys.executable, "-P", "-c", _LAUNCH]
WITHOUT_SKETCHES = [sys.executable, "-P", "-c", _SKETCH_NOTHING + _LAUNCH]
ROWS_IN_A_PART = 1_000_000
ROWS_IN_A_SMALL_FILE = 200


def events(first: int, rows: int) -> pa.Table:
    """A log with an id and a time, which no model reads."""
    numbers = np.arange(first, first + rows)
    table = observations(rows, first, (2, 5, 20, 100), 2, classes=2)
    table = table.append_column("event_id", pa.array(numbers + 10**9))
    return table.append_column("at", pa.array(np.datetime64("2026-01-01T00:00:00") + numbers))


def sketching(folder: Path, rows: int, repeats: int) -> None:
    database = folder / "models.db"
    classifier = ["train", "--target", "label"]
    coin = ["coin", "--outcome", "label", "--success", "k1", "--by", "c0"]
    for extension in ("parquet", "csv"):
        parts = range(0, rows, ROWS_IN_A_PART)
        log = saved(
            folder / f"events-{rows}.{extension}",
            lambda parts=parts: (events(first, min(ROWS_IN_A_PART, rows - first)) for first in parts),
        )
        table = workload(folder, rows, extension)
        for file, words in [
            (table, classifier),
            (table, [*classifier, "--method", "plain"]),
            (log, classifier),
            (log, coin),
        ]:
            command = [*words, file, "--name", "m", "--db", database]
            contenders = {
                "as it is": [*AS_IT_IS, *command],
                "without sketches": [*WITHOUT_SKETCHES, *command],
            }
            race(f"{' '.join(words)} on {file.name}", contenders, repeats, partial(remove_database, database))


def many_files(folder: Path, files: int) -> None:
    """Each size has four times the files of the last, so a quadratic step would take sixteen times as long."""
    print(f"\n{'files':>8}{'coin':>10}{'one more':>10}{'none new':>10}")
    for count in (files // 16, files // 4, files):
        data = folder / f"days-{count}"
        data.mkdir(exist_ok=True)
        extra = data / "extra.csv"
        extra.unlink(missing_ok=True)
        for day in range(count):
            if not (path := data / f"{day:05}.csv").exists():
                pyarrow.csv.write_csv(events(day * ROWS_IN_A_SMALL_FILE, ROWS_IN_A_SMALL_FILE), path)
        database = ["--db", folder / "models.db"]
        remove_database(folder / "models.db")
        first = time_once(
            [*AS_IT_IS, "coin", data, "--outcome", "label", "--success", "k1", "--name", "m", *database]
        )
        pyarrow.csv.write_csv(events(count * ROWS_IN_A_SMALL_FILE, ROWS_IN_A_SMALL_FILE), extra)
        updates = [time_once([*AS_IT_IS, "update", "m", data, *database]) for _ in range(2)]
        print(f"{count:8,}" + "".join(f"{timing.seconds:8.1f} s" for timing in (first, *updates)), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="for the generated files")
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--files", type=int, default=10_000)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    if options.rows:
        sketching(options.folder, options.rows, options.repeats)
    if options.files:
        many_files(options.folder, options.files)


if __name__ == "__main__":
    main()
