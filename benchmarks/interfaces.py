"""Training and scoring each shape through each interface: python benchmarks/interfaces.py FOLDER"""

import argparse
import shutil
import sys
from pathlib import Path

from timing import TALLYFLOW, remove_database, time_once
from workloads import SHAPES, shape, workload

PIPELINE = """
[models.m]
kind = "classifier"
data = "{file}"
target = "label"

[scoring.s]
model = "m"
input = "{file}"
output = "out/scored.parquet"
"""
NOTEBOOK = """
import sys, pandas
from tallyflow.bayes_core import NaiveBayes
rows = pandas.read_parquet(sys.argv[1])
labels = rows.pop("label")
NaiveBayes().fit(rows, labels).predict_proba(rows)
"""


def compare(folder: Path, file: Path) -> None:
    pipeline, database = folder / "pipeline.toml", folder / "tallyflow.db"
    pipeline.write_text(PIPELINE.format(file=file.resolve()))
    interfaces = {
        "commands": [
            [*TALLYFLOW, "train", file, "--target", "label", "--name", "m", "--db", database],
            [*TALLYFLOW, "score", "m", file, "--output", folder / "out/scored.parquet", "--db", database],
        ],
        "pipeline": [[*TALLYFLOW, "run", pipeline]],
        "estimator": [[sys.executable, "-c", NOTEBOOK, file]],
    }
    print(f"{file.name:26}", end="")
    for name, commands in interfaces.items():
        remove_database(database)
        shutil.rmtree(folder / "out", ignore_errors=True)
        print(f"{name:>12}{sum(time_once(command).seconds for command in commands):6.1f} s", end="")
    print(flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="for the generated files")
    data = parser.parse_args().folder
    (folder := data / "interfaces").mkdir(parents=True, exist_ok=True)
    small = workload(data, 1000, "parquet")
    for file in [small, small, *(shape(data, name) for name in SHAPES)]:  # the first sets Prefect up
        compare(folder, file)


if __name__ == "__main__":
    main()
