"""A version outside Tallyflow: as JSON, or as SQL."""

import json
from pathlib import Path
from typing import Any

from ...storage.database.database import Database
from ...storage.destinations.overwriting import refuse_to_replace
from ...storage.destinations.whole_file import write_whole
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


def write_document(database: Database, path: Path, content: bytes) -> None:
    """An export, a report or a picture. It appears whole, and replaces no one's data."""
    refuse_to_replace(database, [path])
    write_whole(path, content)
