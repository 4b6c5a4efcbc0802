"""The files that no output may replace."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from ...bayes_core.errors import TallyflowError
from ...bayes_core.messages import Setting
from ..database.database import Database
from ..database.evaluations import evaluated_paths
from ..database.runs import output_sizes, scored_paths
from ..database.versions import counted_paths
from ..sources.locations import shown, size_and_stamp
from ..sources.source import Source
from .destination import Destination
from .whole_file import files_of_output


def refuse_to_replace(database: Database, outputs: Sequence[Path], sources: Sequence[Source] = ()) -> None:
    """No output may take the place of the database, of an input, or of a file that it knows as somebody's data."""
    existing = [path for path in outputs if path.exists()]
    if not existing:
        return
    roles = {_file_id(location): role for location, role in _protected(database, existing, sources).items()}
    for path in existing:
        for file in files_of_output(path):
            if role := roles.get(_file_id(str(file))):
                raise TallyflowError(
                    f"{shown(file)} is {role}, and is never replaced. Choose another ", Setting("output"), "."
                )


def refuse_harmful(
    database: Database, destinations: Iterable[Destination], sources: Sequence[Source]
) -> None:
    """The same for the destinations of these sources' scores."""
    replaced = [destination.replaced_file for destination in destinations]
    refuse_to_replace(database, [path for path in replaced if path is not None], sources)


def _protected(database: Database, outputs: Sequence[Path], sources: Sequence[Source]) -> dict[str, str]:
    """What each protected location is, in a message's words."""
    with database.reading() as connection:
        written_sizes = output_sizes(connection)
        used = evaluated_paths(connection) | scored_paths(connection)
        counted = counted_paths(connection)
    for path in outputs:
        size, _ = size_and_stamp(path)
        if written_sizes.get(str(path)) == size:  # one that has been edited since, say with labels, is data
            used.discard(str(path))
    roles = dict.fromkeys(used, "a file that a model scored or was evaluated on")
    roles |= dict.fromkeys(counted, "a file that a model was trained on")
    roles |= {source.location: "an input" for source in sources}
    if database.path is not None:
        roles[str(database.path)] = "the models database"
    return roles


def _file_id(location: str) -> object:
    """The same for every name and link of one file."""
    try:
        status = Path(location).stat()
    except OSError:  # gone, or a URL
        return location
    return status.st_dev, status.st_ino
