"""The command that measures classifiers."""

from dataclasses import asdict
from typing import Annotated, Any

from ...bayes_core.analysis.metrics import Metrics
from ...configs.reading import ReadOptions
from ...configs.scoring import Decision
from ...flows.present.summaries import rows_in_words
from ...flows.score import evaluation
from ...storage.database.database import Database
from ..flags import FLAT, Db, Files, Json, ReadingFlags, Reference
from ..output.progress import progress_bar
from ..output.terminal import note, print_json, say, table

_FIGURES = {
    "log loss": "log_loss",
    "  guessing the base rate": "base_rate_log_loss",
    "accuracy": "accuracy",
    "AUC": "auc",
    "Brier score": "brier",
    "calibration error": "calibration_error",
}
_WIDEST_MATRIX = 8  # classes
_MOST_CLASSES = 15
_MOST_MISTAKES = 10
_CONFIDENCES = (0.5, 0.7, 0.8, 0.9)  # edges of the calibration bins


def evaluate(
    name: Reference,
    /,
    *files: Files,
    against: str | None = None,
    decision: Annotated[Decision | None, FLAT] = None,
    reading: ReadingFlags = None,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Measure a classifier on labelled files, and store the results.

    Example: `tallyflow evaluate churn holdout.csv --against churn@1`

    Parameters
    ----------
    against
        Another version or model, to show beside it.
    """
    references = [name] if against is None else [name, against]
    with progress_bar():
        results = evaluation.evaluate(
            Database(db), references, files, decision or Decision(), reading or ReadOptions()
        )
    for result in results:
        for line in result.notes:
            note(line)
    if as_json:
        print_json(_facts(results[0]) | ({"against": _facts(results[1])} if against else {}))
        return
    first = results[0]
    say(f"On {rows_in_words(first.metrics.rows, first.skipped_rows)}:")
    say()
    rows = [[label, *(getattr(result.metrics, key) for result in results)] for label, key in _FIGURES.items()]
    table(["", *(str(result.version) for result in results)], rows)
    for result in results:
        _print_details(str(result.version), result.metrics)


def _facts(result: evaluation.Evaluation) -> dict[str, Any]:
    version = result.version
    return {"model": version.model, "version": version.number, "skipped_rows": result.skipped_rows} | asdict(
        result.metrics
    )


def _print_details(version: str, metrics: Metrics) -> None:
    labels = [entry.label for entry in metrics.classes]
    say()
    listed = metrics.classes
    if len(listed) > _MOST_CLASSES:
        listed = sorted((c for c in listed if c.rows), key=lambda c: c.recall or 0)[:_MOST_CLASSES]
    table([version, "rows", "precision", "recall"], [list(asdict(entry).values()) for entry in listed])
    if len(listed) < len(labels):
        say(f"... the {len(listed)} of lowest recall, of {len(labels):,} classes. --json gives them all.")
    say()
    if len(labels) <= _WIDEST_MATRIX:
        table(
            ["true \\ predicted", *labels],
            [[label, *row] for label, row in zip(labels, metrics.confusion, strict=True)],
        )
    else:
        table(
            ["most often, true", "was taken for", "rows"],
            metrics.commonest_mistakes(_MOST_MISTAKES),
            text_columns=2,
        )
    say()
    bins = [(entry.predicted, entry.observed, entry.rows) for entry in metrics.calibration]
    table(["probability given", "came true", "rows"], bins, text_columns=0)
    if len(labels) > 2:
        say()
        choices = [(f"{least}", *metrics.above_confidence(least)) for least in _CONFIDENCES]
        table(["--min-confidence", "share of rows kept", "their accuracy"], choices, text_columns=0)
