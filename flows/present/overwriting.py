"""The files that no output may replace."""

from collections.abc import Sequence
from pathlib import Path

from ...bayes_core.errors import TallyflowError
from ...storage.database.database import Database
from ...storage.database.evaluations import evaluated_paths
from ...storage.database.runs import output_sizes, scored_paths
from ...storage.database.versions import counted_paths
from ...storage.sources.locations import shown, size_and_stamp
from ...storage.sources.source import Source


def refuse_to_replace(database: Database, outputs: Sequence[Path], sources: Sequence[Source] = ()) -> None:
    """No output may take the place of the database, or of a file that it knows as somebody's data."""
    if not (existing := [path for path in outputs if path.exists()]):
        return
    with database.reading() as connection:
        sizes = output_sizes(connection)  # an output that has been edited since, say with labels, is data
        as_written = {str(path) for path in existing if sizes.get(str(path)) == size_and_stamp(path)[0]}
        used = (evaluated_paths(connection) | scored_paths(connection)) - as_written
        precious = dict.fromkeys(used, "a file that a model scored or was evaluated on")
        precious |= dict.fromkeys(counted_paths(connection), "a file that a model was trained on")
    precious |= {str(source.path): "an input" for source in sources}
    if database.path is not None:
        precious[str(database.path)] = "the models database"
    by_identity = {_identity(location): role for location, role in precious.items()}
    for path in existing:
        for file in path.iterdir() if path.is_dir() else [path]:
            if role := by_identity.get(_identity(str(file))):
                raise TallyflowError(
                    f"{shown(file)} is {role}, and is never replaced. Choose another --output."
                )


def _identity(location: str) -> object:
    """The same for every name and link of one file."""
    try:
        status = Path(location).stat()
    except OSError:  # gone, or a URL
        return location
    return status.st_dev, status.st_ino
