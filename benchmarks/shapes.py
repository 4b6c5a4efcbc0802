"""Awkward shapes, coins and updates, whole process: python benchmarks/shapes.py FOLDER [CASE...]"""

import argparse
import shutil
import subprocess
import timeit
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from timing import PEERS, TALLYFLOW, race, remove_database, time_once
from workloads import observations, saved, shape, workload


class Cases:
    def __init__(self, folder: Path, repeats: int) -> None:
        self._folder, self._repeats = folder, repeats
        self._database, self._pickle = folder / "models.db", folder / "model.pickle"

    def large(self) -> None:
        """The same file ten times over, as 100 million rows."""
        file, folder = workload(self._folder, 10_000_000, "parquet"), self._folder / "large"
        folder.mkdir(exist_ok=True)
        row_groups = pq.ParquetFile(file)
        parts = (row_groups.read_row_group(group % 10) for group in range(100))
        for rows, path in (("10", file), ("100", saved(folder / "all.parquet", lambda: parts))):
            train = self._tallyflow("train", path, "--target", "label", "--name", "m")
            race(f"{rows} million rows", {"train": train}, 1, partial(remove_database, self._database))
            race(
                "Score them",
                {"score": self._tallyflow("score", "m", path, "--output", folder / "scored.parquet")},
                1,
            )
        shutil.rmtree(folder)

    def wide(self) -> None:
        self._against_peer(shape(self._folder, "wide"))

    def classes(self) -> None:
        self._against_peer(shape(self._folder, "classes"))

    def values(self) -> None:
        self._against_peer(shape(self._folder, "values"))

    def row_group(self) -> None:
        self._against_peer(shape(self._folder, "one-row-group"))

    def quoted(self) -> None:
        self._against_peer(workload(self._folder, 2_000_000, "csv", is_quoted=True))

    def small_files(self) -> None:
        self._against_peer(self._files("small", 5000, 200))

    def text(self) -> None:
        file = shape(self._folder, "text")
        self._race_training(file, {"CountVectorizer + MultinomialNB": [*PEERS, "text", file, self._pickle]})

    def outputs(self) -> None:
        file, output = workload(self._folder, 1_000_000, "parquet"), self._folder / "scored.csv"
        self._race_training(file, {"scikit-learn, tuned": [*PEERS, "tuned", file, self._pickle]})
        score = [*self._tallyflow("score", "m", file), "--output"]
        commands = {
            "scikit-learn, to CSV": [*PEERS, "tuned_score", file, self._pickle, output],
            "score to CSV": [*score, output],
            "score to Parquet": [*score, output.with_suffix(".parquet")],
            "the same with --explain 3": [*score, output.with_suffix(".parquet"), "--explain", 3],
            "evaluate": self._tallyflow("evaluate", "m", file),
            "report": self._tallyflow("report", "m", "--output", output.with_suffix(".html")),
        }
        race(f"Use a model on {file.name}", commands, self._repeats)

    def estimator(self) -> None:
        from peers import fit_frame, probabilities_of

        from tallyflow.bayes_core import NaiveBayes

        frame = observations(1_000_000).to_pandas()
        print("\nA DataFrame of a million rows, in process")
        for dtype in ("str", "category"):
            table = frame.astype({name: dtype for name in frame if name[0] != "n"})
            rows, labels = table.drop(columns="label"), table["label"]
            theirs, ours, one = fit_frame(table), NaiveBayes("plain").fit(rows, labels), rows.iloc[[0]]
            cases = {
                "fit + predict_proba": (
                    lambda table=table, rows=rows: probabilities_of(fit_frame(table), rows),
                    lambda rows=rows, labels=labels: (
                        NaiveBayes("plain").fit(rows, labels).predict_proba(rows)
                    ),
                ),
                "one row": (partial(probabilities_of, theirs, one), partial(ours.predict_proba, one)),
            }
            for name, calls in cases.items():
                peer, own = (min(timeit.repeat(call, number=1, repeat=5)) * 1000 for call in calls)
                print(
                    f"  {dtype:9}{name:20} scikit-learn {peer:7.1f} ms, ours {own:6.1f} ms{peer / own:6.1f}x"
                )

    def groups(self) -> None:
        rng, size = np.random.default_rng(0), 1_000_000
        trials = np.ceil(rng.lognormal(6, 2, size)).astype(int)
        table = pa.table(
            {
                "g": [f"g{i}" for i in range(size)],
                "successes": rng.binomial(trials, rng.beta(3, 20, size)),
                "trials": trials,
            }
        )
        file = saved(self._folder / "groups.parquet", lambda: iter([table]))
        commands = {
            "SciPy's beta.ppf": [*PEERS, "intervals", file],
            "coin": self._tallyflow(
                "coin", file, "--name", "c", "--by", "g", "--successes", "successes", "--trials", "trials"
            ),
        }
        race("A million groups", commands, self._repeats, partial(remove_database, self._database))
        race(
            "Score them",
            {"score": self._tallyflow("score", "c", file, "--output", self._folder / "scored.parquet")},
            self._repeats,
        )

    def comparisons(self) -> None:
        from bayesian_testing.experiments import BinaryDataTest

        from tallyflow.bayes_core.coin import coin_from_counts, compare_groups

        print("\nP(best) and expected loss, in process, against bayesian-testing")
        for size in (2, 20, 1000):
            successes = np.random.default_rng(0).binomial(10_000, 0.1, size)
            peer, coin = BinaryDataTest(), coin_from_counts(successes, np.full(size, 10_000))
            for place, count in enumerate(successes):
                peer.add_variant_data_agg(str(place), 10_000, int(count))
            theirs, ours = (
                min(timeit.repeat(call, number=1, repeat=5))
                for call in (peer.evaluate, partial(compare_groups, coin))
            )
            print(
                f"  {size:5} groups: peer {theirs * 1000:7.1f} ms, ours {ours * 1000:5.1f} ms{theirs / ours:7.1f}x"
            )

    def updates(self) -> None:
        files, extra = self._files("daily", 1000, 10_000), self._files("extra", 1, 10_000, first_seed=1000)
        one, kept = workload(self._folder, 100_000, "parquet"), self._folder / "kept.db"
        for count in (100, 1000):
            remove_database(kept)
            paths = sorted(files.iterdir())[:count]
            time_once([*TALLYFLOW, "train", *paths, "--target", "label", "--name", "m", "--db", kept])
            commands = {
                "train on 100,000 rows": self._tallyflow(
                    "train", one, "--target", "label", "--name", "other"
                ),
                "update with 10,000 rows": self._tallyflow("update", "m", extra),
            }
            race(
                f"A model of {count:,} files",
                commands,
                self._repeats,
                partial(shutil.copy, kept, self._database),
            )
            print(
                f"  the database grew by {(self._database.stat().st_size - kept.stat().st_size) / 1e6:.1f} MB"
            )

    def pipelines(self) -> None:
        folder, sample = self._folder / "pipeline", workload(self._folder, 1000, "csv")
        shutil.rmtree(folder, ignore_errors=True)
        (folder / "inbox").mkdir(parents=True)
        (folder / "pipeline.toml").write_text(
            '[scoring.s]\nmodel = "m"\ninput = "inbox"\noutput = "out/{stem}.csv"\n'
        )
        subprocess.run(
            [*TALLYFLOW, "train", sample.resolve(), "--target", "label", "--name", "m"],
            cwd=folder,
            check=True,
            capture_output=True,
        )
        run, content = (
            [*TALLYFLOW, "run", folder / "pipeline.toml"],
            b"".join(sample.read_bytes().splitlines(True)[:51]),
        )
        print(f"\nA pipeline's first run{time_once(run).seconds:20.1f} s")
        known = 0
        for new in (1, 0, 1000, 8999, 0):
            for name in range(known, known := known + new):
                (folder / f"inbox/{name}.csv").write_bytes(content)
            print(f"  {new:5,} new of {known:6,} files{time_once(run).seconds:15.1f} s", flush=True)

    def _tallyflow(self, *arguments: object) -> list[object]:
        return [*TALLYFLOW, *arguments, "--db", self._database]

    def _files(self, name: str, count: int, rows: int, first_seed: int = 0) -> Path:
        for seed in range(first_seed, first_seed + count):
            saved(self._folder / name / f"{seed}.parquet", lambda seed=seed: iter([observations(rows, seed)]))
        return self._folder / name

    def _race_training(self, file: Path, peer: dict[str, list[object]]) -> None:
        train = self._tallyflow("train", file, "--target", "label", "--name", "m")
        commands = peer | {"tallyflow --method plain": [*train, "--method", "plain"], "tallyflow": train}
        race(f"Train on {file.name}", commands, self._repeats, partial(remove_database, self._database))

    def _against_peer(self, file: Path) -> None:
        self._race_training(file, {"scikit-learn, tuned": [*PEERS, "tuned", file, self._pickle]})
        output = self._folder / "scored.parquet"
        commands = {
            "scikit-learn, tuned": [*PEERS, "tuned_score", file, self._pickle, output],
            "tallyflow": self._tallyflow("score", "m", file, "--output", output),
        }
        race(f"Score {file.name}", commands, self._repeats)


def main() -> None:
    names = [name for name in vars(Cases) if not name.startswith("_")]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="for the generated files")
    parser.add_argument("cases", nargs="*", help=f"any of {', '.join(names)}; by default all")
    parser.add_argument("--repeats", type=int, default=1)
    options = parser.parse_args()
    for name in options.cases or names:
        getattr(Cases(options.folder, options.repeats), name)()


if __name__ == "__main__":
    main()
