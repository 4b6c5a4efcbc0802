"""Test log loss of the default method, beside its peers.

    TALLYFLOW_DATASETS=path/to/data python benchmarks/accuracy.py [--further] [--cost]

The shared tables are compared with the peers' recorded results, and the exit code says whether every target is
met. `--further` adds the tables of further_tables.py, on which gradient boosting is run afresh, and pure
noise. `--cost` times the fit on generated tables of up to 100 million rows, which take some minutes to count.
"""

import argparse
import csv
import json
import os
import sys
import time
import tracemalloc
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

from tallyflow.bayes_core.analysis.assessment import Assessment
from tallyflow.bayes_core.auto.fit import fit_auto
from tallyflow.bayes_core.cells.block import Block
from tallyflow.bayes_core.columns.layout import Column, Layout
from tallyflow.bayes_core.kernels.running_sum import RunningSum
from tallyflow.bayes_core.model.classifier import Classifier
from tallyflow.bayes_core.settings.classifier import ClassifierSettings
from tallyflow.bayes_core.tally.counting import count_block
from tallyflow.bayes_core.tally.folding import fold_tally
from tallyflow.bayes_core.tally.in_memory import infer_and_count
from tallyflow.bayes_core.tally.tally import Tally

MOST_RATIOS = {"sklearn_naive_bayes": 0.24, "logistic_regression": 0.66, "khiops": 0.80}
MOST_BEHIND_KHIOPS = 0.02
TEXT_TABLE, MOST_TEXT_LOG_LOSS, MOST_TEXT_ERROR = "banking77", 0.53, 0.14
SIZES = [2, 3, 5, 8, 12, 20, 30, 50, 100, 200, 500, 1_000]
COST_SHAPES = [  # rows, the sizes of the category columns, number columns, classes
    (1_000, SIZES, 8, 3),
    (100_000, SIZES, 8, 3),
    (1_000_000, SIZES, 8, 3),
    (100_000_000, SIZES, 8, 3),
    (50_000, [5] * 480, 20, 3),
    (50_000, [5] * 20, 480, 3),
    (200_000, SIZES, 8, 100),
    (3_000_000, [5, 1_000_000], 2, 3),
]
BLOCK_ROWS = 100_000
HEADER = (
    "| Table | Log loss | Estimate | Apart, in SE | Error | Terms | Fit, CPU s | Boosting | Khiops |\n"
    "|---|---|---|---|---|---|---|---|---|"
)


@dataclass(frozen=True)
class Result:
    losses: np.ndarray  # of each test row
    error: float
    assessment: Assessment
    terms: int
    seconds: float

    @property
    def log_loss(self) -> float:
        return float(self.losses.mean())

    def line(self, name: str, boosting: float | str = "", khiops: float | str = "") -> str:
        estimate, standard_error = self.assessment.log_loss or 0, self.assessment.standard_error or 0
        spread = np.hypot(standard_error, self.losses.std() / np.sqrt(len(self.losses)))
        return (
            f"| {name} | {self.log_loss:.4f} | {estimate:.4f} | {(estimate - self.log_loss) / spread:+.1f} "
            f"| {self.error:.1%} | {self.terms} | {self.seconds:.1f} | {boosting} | {khiops} |"
        )


def is_test_row(rows: int) -> np.ndarray:
    return np.random.default_rng(0).random(rows) < 0.3


def measure(table: pa.Table, target: str, text_columns: tuple[str, ...] = ()) -> Result:
    is_test = is_test_row(len(table))
    declared = ClassifierSettings(target=target, text=text_columns)
    layout, tally = infer_and_count(table.filter(~is_test), declared)
    counts, started = fold_tally(tally, layout), time.process_time()
    model, assessment = fit_auto(counts)
    seconds = time.process_time() - started
    return Result(*scored(model, table.filter(is_test), target), assessment, len(model.terms), seconds)


def scored(model: Classifier, table: pa.Table, target: str) -> tuple[np.ndarray, float]:
    """Each row's log loss, and the share of wrong predictions."""
    block = Block(table.combine_chunks().to_batches()[0])
    probabilities = model.probabilities(block)
    labels = model.classes.codes_of_cells(block.cells[target], case_sensitive=False)
    own = np.pad(probabilities, ((0, 2), (0, 0)))[labels, np.arange(len(labels))]  # a new class gets 0
    error = float(np.mean(probabilities.argmax(axis=0) != labels))
    return -np.log(own.clip(min=1e-15)), error


def ratio(ours: list[float], theirs: list[float]) -> float:
    return float(np.exp(np.mean(np.log(np.add(ours, 0.01) / np.add(theirs, 0.01)))))


def read_as_text(path: Path) -> pa.Table:
    parsing = pyarrow.csv.ParseOptions(newlines_in_values=True)
    names = pyarrow.csv.open_csv(path, parse_options=parsing).schema.names
    as_text = pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()))
    return pyarrow.csv.read_csv(path, parse_options=parsing, convert_options=as_text)


def shared_tables(folder: Path) -> bool:
    """Whether every target is met."""
    manifest = {entry["path"]: entry for entry in json.loads((folder / "manifest.json").read_text())}
    peers = {
        row["table"]: row for row in csv.DictReader((folder / "peer_accuracy.csv").read_text().splitlines())
    }
    results = {}
    print(HEADER)
    for name in [*peers, TEXT_TABLE]:
        entry, peer = manifest[f"tables/{name}.csv"], peers.get(name, {})
        table = read_as_text(folder / entry["path"]).drop_columns(entry["id_columns"])
        results[name] = measure(table, entry["label"], tuple(entry["text_columns"]))
        print(
            results[name].line(
                name, peer.get("gradient_boosting_log_loss", ""), peer.get("khiops_log_loss", "")
            )
        )

    def recorded(peer: str) -> list[float]:
        return [float(row[f"{peer}_log_loss"]) for row in peers.values()]

    ours = [results[name].log_loss for name in peers]
    checks = [(f"Ratio to {peer}", ratio(ours, recorded(peer)), most) for peer, most in MOST_RATIOS.items()]
    checks += [
        ("Most behind khiops", max(np.subtract(ours, recorded("khiops"))), MOST_BEHIND_KHIOPS),
        (f"{TEXT_TABLE} log loss", results[TEXT_TABLE].log_loss, MOST_TEXT_LOG_LOSS),
        (f"{TEXT_TABLE} error", results[TEXT_TABLE].error, MOST_TEXT_ERROR),
    ]
    print(f"\nRatio to gradient_boosting: {ratio(ours, recorded('gradient_boosting')):.3f}")
    for name, found, most in checks:
        print(f"{name}: {found:.3f} (at most {most}: {'met' if found <= most else 'MISSED'})")
    return all(found <= most for _, found, most in checks)


def boosting_log_loss(table: pa.Table, target: str) -> float:
    from sklearn.ensemble import HistGradientBoostingClassifier
    from sklearn.metrics import log_loss

    cells, is_test = table.to_pandas(strings_to_categorical=True), is_test_row(len(table))
    labels = cells.pop(target).astype(str)
    model = HistGradientBoostingClassifier(early_stopping=False).fit(cells[~is_test], labels[~is_test])
    return float(log_loss(labels[is_test], model.predict_proba(cells[is_test]), labels=model.classes_))


def further_tables() -> None:
    from further_tables import FURTHER_TABLES, TARGET, noise

    ours, theirs = [], []
    print(f"\n{HEADER}")
    for name, make in FURTHER_TABLES.items():
        table = make()
        result = measure(table, TARGET)
        ours.append(result.log_loss)
        theirs.append(boosting_log_loss(table, TARGET))
        print(result.line(name, f"{theirs[-1]:.4f}"))
    print(f"\nRatio to gradient_boosting: {ratio(ours, theirs):.3f}")
    for rows in (500, 2_000, 20_000):
        result = measure(noise(rows), TARGET)
        print(
            f"Noise, {rows:,} rows: log loss {result.log_loss:.4f}, estimate {result.assessment.log_loss:.4f}, "
            f"base rate {result.assessment.base_rate_log_loss:.4f}, {result.terms} terms"
        )


def fit_costs() -> None:
    from further_tables import TARGET, shifted

    print(
        "\n| Rows | Columns | Classes | Largest category | Fit, CPU s | Fit, MB | Log loss |\n"
        + "|---" * 7
        + "|"
    )
    for rows, categories, numbers, classes in COST_SHAPES:
        columns = [Column(f"c{place}", "category") for place in range(len(categories))]
        columns += [Column(f"n{place}", "number") for place in range(numbers)]
        layout = Layout(TARGET, tuple(columns), sampled=True)
        running = RunningSum[Tally](partial(Tally.sum, layout=layout))
        for first_row in range(0, rows, BLOCK_ROWS):
            table = shifted(min(rows, BLOCK_ROWS), categories, numbers, classes, seed=first_row + 1)
            running.add(count_block(Block(table.to_batches()[0], first_row), layout, running.merged))
        counts, started = fold_tally(running.total(), layout), time.process_time()
        model, _ = fit_auto(counts)
        seconds = time.process_time() - started
        tracemalloc.start()  # in a second fit, because tracing is slow
        fit_auto(counts)
        megabytes = tracemalloc.get_traced_memory()[1] / 1e6
        tracemalloc.stop()
        losses, _ = scored(model, shifted(50_000, categories, numbers, classes, seed=0), TARGET)
        print(
            f"| {rows:,} | {len(columns)} | {classes} | {max(categories):,} "
            f"| {seconds:.1f} | {megabytes:.0f} | {losses.mean():.4f} |"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--further", action="store_true", help="also run the bundled and generated tables")
    parser.add_argument("--cost", action="store_true", help="also time the fit on large generated tables")
    arguments, folder = parser.parse_args(), os.environ.get("TALLYFLOW_DATASETS")
    if folder is None and not (arguments.further or arguments.cost):
        sys.exit("Set TALLYFLOW_DATASETS to the folder of public tables, or pass --further or --cost.")
    is_met = folder is None or shared_tables(Path(folder))
    if arguments.further:
        further_tables()
    if arguments.cost:
        fit_costs()
    sys.exit(0 if is_met else 1)


if __name__ == "__main__":
    main()
