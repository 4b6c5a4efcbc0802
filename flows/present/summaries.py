"""What a run did, in sentences for the terminal and for Prefect's logs."""

from typing import TYPE_CHECKING

from ...bayes_core.analysis.drift import Drift
from ...bayes_core.messages import Message, Note, Setting, counted
from ...storage.database.versions import Version

if TYPE_CHECKING:
    from ..score.scoring import Output

_MOST_MOVED_COLUMNS = 10


def stored_line(version: Version) -> str:
    return f"Stored {version}: {rows_in_words(version.rows, version.skipped_rows)}."


def rows_in_words(rows: int, skipped: int) -> str:
    if skipped:
        return f"{counted(rows, 'row')} ({skipped:,} skipped as empty or unlabelled)"
    return counted(rows, "row")


def scoring_results(version: Version, output: "Output") -> list[Note]:
    results: list[Note] = []
    for file in output.files:
        remarks = [counted(file.unseen_cells, "unseen value"), counted(file.missing_cells, "missing cell")]
        if file.empty_rows:
            remarks.append(f"{counted(file.empty_rows, 'empty row')} skipped")
        results.append(
            f"Scored {counted(file.rows, 'row')} of {file.source.shown} with {version} "
            f"into {output.destination.shown} ({', '.join(remarks)})."
        )
    if output.unsure:
        rows = counted(output.unsure, "row")
        results.append(Message(f"Left the prediction empty in {rows} below ", Setting("min_confidence"), "."))
    if output.neutralised:
        cells = counted(output.neutralised, "cell")
        done = f"Neutralised {cells} that a spreadsheet would run as a formula, with a leading '. "
        results.append(Message(done, Setting("raw_formulas", True), " turns that off."))
    return results


def scoring_warnings(output: "Output") -> list[Note]:
    warnings: list[Note] = []
    for file in output.files:
        if file.title_rows:
            warnings.append(
                f"{file.source.shown}: skipped {counted(file.title_rows, 'title row')} above the header."
            )
        if moved := [drift for drift in file.drift if drift.has_moved]:
            warnings.append(f"Drift in {file.source.shown}: {_moved_in_words(moved)}.")
    return warnings


def _moved_in_words(moved: list[Drift]) -> str:
    furthest = sorted(moved, key=lambda drift: -(drift.psi or 0))[:_MOST_MOVED_COLUMNS]
    listed = ", ".join(f"{drift.column} (PSI {drift.psi:.2f})" for drift in furthest)
    if len(furthest) < len(moved):
        return f"{listed} and {len(moved) - len(furthest)} more"
    return listed
