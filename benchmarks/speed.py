"""Training and scoring against the peers, whole process: python benchmarks/speed.py FOLDER [--rows N]"""

import argparse
from functools import partial
from pathlib import Path

from timing import PEERS, TALLYFLOW, race, remove_database, time_once
from workloads import workload


def compare(folder: Path, file: Path, repeats: int, with_usual: bool = False) -> None:
    database, model = folder / "models.db", folder / "model.pickle"
    train = [*TALLYFLOW, "train", file, "--target", "label", "--name", "m", "--db", database]
    trainers = {"scikit-learn, tuned": [*PEERS, "tuned", file, model]}
    if with_usual:
        trainers["scikit-learn, as usually written"] = [*PEERS, "usual", file, folder / "usual.pickle"]
    trainers |= {
        "DuckDB, counts only": [*PEERS, "duckdb_counts", file],
        "tallyflow --method plain": [*train, "--method", "plain"],
        "tallyflow": train,
    }
    race(f"Train on {file.name}", trainers, repeats, partial(remove_database, database))
    output = folder / "scored.parquet"
    scorers = {
        "scikit-learn, tuned": [*PEERS, "tuned_score", file, model, output],
        "tallyflow": [*TALLYFLOW, "score", "m", file, "--output", output, "--db", database],
    }
    race(f"Score {file.name} to Parquet", scorers, repeats, partial(output.unlink, missing_ok=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="for the generated files")
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--usual", action="store_true", help="also time untuned scikit-learn, which is slow")
    options = parser.parse_args()
    for extension in ("parquet", "csv"):
        compare(
            options.folder, workload(options.folder, options.rows, extension), options.repeats, options.usual
        )
    compare(options.folder, workload(options.folder, 1000, "csv"), 5)
    print(f"\n--help: {min(time_once([*TALLYFLOW, '--help']).seconds for _ in range(5)):.2f} s")


if __name__ == "__main__":
    main()
