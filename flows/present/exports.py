"""A version outside Tallyflow: as JSON, or as SQL."""

import json
from pathlib import Path
from typing import Any

from ...storage.database.database import Database
from ...storage.database.outputs import add_outputs
from ...storage.database.runs import unpublished_runs
from ...storage.destinations.fingerprints import Fingerprint
from ...storage.destinations.overwriting import refuse_to_replace
from ...storage.destinations.whole_file import sweep, write_whole
from ...storage.sources.locations import located
from ..versions.stored import StoredModel
from ..versions.summed import summed_tally
from .sql_dialects import DIALECTS
from .sql_query import ScoringQuery


def as_json(model: StoredModel[Any]) -> str:
    """All that it takes to score a row."""
    facts = model.summary() | {"missing_marks": model.version.reading.missing} | model.scoring_facts()
    return json.dumps(facts) + "\n"


def as_sql(database: Database, model: StoredModel[Any], table: str, dialect: str | None, prefix: str) -> str:
    """One SELECT that scores `table`. The dialect is by default that of the models database."""
    tally = summed_tally(database, model)
    with database.reading() as connection:
        engine = DIALECTS[dialect or connection.dialect.name]
    query = ScoringQuery(engine, model.version.reading.missing, model.layout.case_sensitive)
    results = model.scoring_sql(query, tally) | {"model_version": str(model.version.number)}
    return query.beside(table, {prefix + name: sql for name, sql in results.items()})


def write_document(database: Database, path: Path, content: bytes, overwrite: bool | None) -> None:
    """An export, a report or a picture. It appears whole. `overwrite` is None where it is not on offer."""
    path = located(path)

    def record(fingerprint: Fingerprint) -> None:
        if not database.is_read_only:
            with database.writing() as connection:
                add_outputs(connection, {str(path): fingerprint})

    refuse_to_replace(database, [path], [], overwrite)
    with database.reading() as connection:
        recorded = {run.draft_path for run in unpublished_runs(connection) if run.draft_path}
    sweep(path.parent, recorded=recorded)
    write_whole(path, content, record)
