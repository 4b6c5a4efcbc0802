"""The sum of the tallies of a version's files."""

from typing import Any

from ...bayes_core.kernels.running_sum import RunningSum
from ...storage.database.database import Database
from ...storage.database.versions import files_of, load_file_tally, load_summed_tally
from ..kinds.registry import kind_named
from .stored import StoredModel


def summed_tally(database: Database, model: StoredModel[Any]) -> Any:
    """It is stored for the versions that updates build on, and added up again for the rest."""
    version = model.version
    with database.reading() as connection:
        if (stored := load_summed_tally(connection, version)) is not None:
            return stored
        running = RunningSum(kind_named(version.kind).counter(model.layout).sum)
        for file in files_of(connection, version):
            running.add(load_file_tally(connection, version.model_id, file.tally_key))
    return running.total()
