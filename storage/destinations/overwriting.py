"""What an output may replace: what Tallyflow wrote, or an empty file."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from ...bayes_core.errors import TallyflowError
from ...bayes_core.messages import Setting
from ..database.database import Database
from ..database.evaluations import evaluated_paths
from ..database.runs import scored_paths
from ..database.versions import counted_paths
from ..sources.locations import is_remote, located, shown, size_and_stamp
from ..sources.source import Source
from .authorship import Author, Authorship
from .destination import Destination
from .whole_file import files_of_output, refuse_folder

_SQLITE_ENDINGS = ("", "-wal", "-shm", "-journal")
_OBJECTIONS = {
    Author.USER: "already exists, and Tallyflow did not write it",
    Author.EDITOR: "has changed since Tallyflow wrote it",
}


class OverwriteError(TallyflowError):
    """An output would take the place of a file that it may not."""


def refuse_to_replace(
    database: Database, outputs: Sequence[Path], sources: Sequence[Source], overwrite: bool | None
) -> None:
    """`overwrite` gives up a user's file, but never data or the database. It is None where it is not on offer."""
    _refuse_database_files(database, outputs)
    existing = [located(path) for path in outputs if path.exists()]
    if not existing:
        return
    authorship = Authorship(database)
    needed, used = _protected(database, sources)
    for path in existing:
        refuse_folder(path)
        for file in files_of_output(path):
            if not is_remote(file) and not file.is_file():
                raise _never_replaced(file, "a pipe or a device")
            file_id = _file_id(str(file))
            if file_id in needed:
                raise _never_replaced(file, needed[file_id])
            size, _ = size_and_stamp(file)
            if size == 0:
                continue
            author = authorship.author_of(file, size)
            if file_id in used and author is not Author.TALLYFLOW:
                raise _never_replaced(file, used[file_id])
            if author in _OBJECTIONS and not overwrite:
                raise _not_ours(path, _OBJECTIONS[author], is_on_offer=overwrite is not None)


def refuse_harmful(
    database: Database, destinations: Iterable[Destination], sources: Sequence[Source], overwrite: bool | None
) -> None:
    """The same for the destinations of these sources' scores."""
    replaced = [destination.replaced_file for destination in destinations]
    refuse_to_replace(database, [path for path in replaced if path is not None], sources, overwrite)


def _refuse_database_files(database: Database, outputs: Sequence[Path]) -> None:
    """By name, since its side files come and go."""
    if database.path is None:
        return
    names = (located(database.path), database.path.resolve())  # they differ if it is a link
    reserved = {Path(f"{name}{ending}") for name in names for ending in _SQLITE_ENDINGS}
    reserved |= {name.with_name(f".{name.name}-locks") for name in names}
    for path in map(located, outputs):
        if not is_remote(path) and not reserved.isdisjoint([path, *path.parents]):
            raise _never_replaced(path, "part of the models database")


def _protected(database: Database, sources: Sequence[Source]) -> tuple[dict[object, str], dict[object, str]]:
    """What some files are, in a message's words: those that are needed still, and those that were only read."""
    with database.reading() as connection:
        used = evaluated_paths(connection) | scored_paths(connection)
        counted = counted_paths(connection)
    needed = dict.fromkeys(counted, "a file that a model was trained on")
    needed |= {source.location: "an input" for source in sources}
    if database.path is not None:
        needed |= {f"{database.path}{ending}": "the models database" for ending in _SQLITE_ENDINGS}
    return (
        {_file_id(location): role for location, role in needed.items()},
        dict.fromkeys(map(_file_id, used), "a file that a model scored or was evaluated on"),
    )


def _never_replaced(file: Path, role: str) -> OverwriteError:
    return OverwriteError(f"{shown(file)} is {role}, and is never replaced. Choose another name.")


def _not_ours(path: Path, objection: str, is_on_offer: bool) -> OverwriteError:
    problem = f"{shown(path)} {objection}. Choose another name, or "
    if is_on_offer:
        return OverwriteError(problem, "replace it with ", Setting("overwrite", True), ".")
    return OverwriteError(problem, "move it away.")


def _file_id(location: str) -> object:
    """The same for every name and link of one file."""
    try:
        status = Path(location).stat()
    except OSError:  # gone, or a URL
        return location
    return status.st_dev, status.st_ino
