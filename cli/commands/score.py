"""The command that scores files."""

from dataclasses import asdict
from typing import Annotated, Any

from ...configs.reading import ReadOptions
from ...configs.scoring import ScoreSettings
from ...flows.present.summaries import scoring_results, scoring_warnings
from ...flows.score import scoring
from ...storage.database.database import Database
from ...storage.database.runs import ScoredFile
from ..flags import FLAT, Db, Files, Json, ReadingFlags, Reference
from ..output.progress import progress_bar
from ..output.terminal import note, print_json, say


def score(
    name: Reference,
    /,
    *files: Files,
    output: str,
    overwrite: bool = False,
    settings: Annotated[ScoreSettings | None, FLAT] = None,
    reading: ReadingFlags = None,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Add a prediction and probabilities, or a coin's rate, to each row.

    Example: `tallyflow score churn customers.csv --output scored.csv --explain 3`

    Parameters
    ----------
    output
        A .csv, .tsv or .parquet file. With {stem} in its name, each input gets its own.
    overwrite
        Replace the output even if Tallyflow did not write it.
    """
    with progress_bar():
        model, outputs, notes = scoring.score(
            Database(db),
            name,
            files,
            output,
            settings or ScoreSettings(),
            reading or ReadOptions(),
            overwrite,
        )
    for written in outputs:
        if not as_json:
            for line in scoring_results(model.version, written):
                say(line)
        for line in scoring_warnings(written):
            note(line)
    for line in notes:
        note(line)
    if as_json:
        scored = [_facts(file) for written in outputs for file in written.files]
        totals = {
            key: sum(file[key] for file in scored)
            for key in ("rows", "empty_rows", "unseen_cells", "missing_cells")
        }
        totals["neutralised_cells"] = sum(written.neutralised for written in outputs)
        totals["unsure_rows"] = sum(written.unsure for written in outputs)
        print_json({"model": model.version.model, "version": model.version.number, **totals, "files": scored})


def _facts(file: ScoredFile) -> dict[str, Any]:
    return {
        "input": file.source.location,
        "input_sha256": file.source.content_key,
        "output": file.output,
        "rows": file.rows,
        "empty_rows": file.empty_rows,
        "unseen_cells": file.unseen_cells,
        "missing_cells": file.missing_cells,
        "moved": [drift.column for drift in file.drift if drift.has_moved],
        "drift": list(map(asdict, file.drift)),
    }
