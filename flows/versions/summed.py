"""The sum of the tallies of a version's files."""

from typing import Any

from ...storage.database.database import Database
from ...storage.database.versions import load_summed_tally
from .stored import StoredModel


def summed_tally(database: Database, model: StoredModel[Any]) -> Any:
    with database.reading() as connection:
        return load_summed_tally(connection, model.version)
