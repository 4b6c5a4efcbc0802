"""Keeping our own outputs out of the inputs."""

from collections.abc import Sequence
from datetime import UTC, datetime
from enum import Enum, auto
from pathlib import Path

from ...bayes_core.messages import Note, counted
from ...storage.database.database import Database
from ...storage.database.outputs import counted_contents
from ...storage.database.runs import failure_times
from ...storage.destinations.authorship import Author, Authorship
from ...storage.destinations.hallmarks import has_hallmarks
from ...storage.destinations.whole_file import output_holding
from ...storage.sources.file_source import FileSource
from ...storage.sources.finding import Listing
from ...storage.sources.locations import is_remote, located, path_of
from ...storage.sources.source import Source

_MOST_NAMED = 3  # files in a note


class InputUse(Enum):
    """What the inputs are for. It decides when an output is taken to be meant."""

    ADDING = auto()  # to a model. Never, since the model may hold its rows already
    COUNTING = auto()  # afresh. If nothing but outputs is named: among others, a shell's glob put it there
    SCORING = auto()  # If it is named without the file that it came from, or there is nothing but outputs
    WATCHING = auto()  # an inbox. If it is named without the file that it came from


def without_outputs(
    database: Database, found: Listing, patterns: Sequence[str], base: Path, use: InputUse
) -> Listing:
    """`found` is what the patterns stand for, with its hashes recalled."""
    authorship = Authorship(database)
    files = [source for source in found.sources if isinstance(source, FileSource)]
    names = {str(located(path_of(pattern, base))) for pattern in patterns} if files else set()
    named = {file for file in files if names & {file.location, str(file.link), _output_location(file)}}
    if use in (InputUse.ADDING, InputUse.COUNTING):
        outputs, lookalikes = _unfit_to_count(database, authorship, files, named)
        if use is InputUse.COUNTING and len(named.intersection(outputs)) == len(found.sources):
            outputs = []
    else:
        outputs = _unfit_to_score(authorship, files, named)
        lookalikes = []
        if use is InputUse.SCORING and len(outputs) == len(found.sources):
            outputs = []

    left_out = {*outputs, *lookalikes}
    if use is InputUse.WATCHING:  # it is usual for a job to write into its inbox, and no news
        outputs = [file for file in outputs if _output_location(file) not in authorship.ledger.of_jobs]
    notes: list[Note] = list(found.notes)
    if outputs:
        notes.append(f"Left out {counted(len(outputs), 'file')} that Tallyflow wrote: {_listed(outputs)}.")
    if lookalikes:
        notes.append(
            f"Left out {counted(len(lookalikes), 'file')} with the form of Tallyflow's own output: "
            f"{_listed(lookalikes)}. To count one that you have labelled, name it, or delete its last column."
        )
    return Listing([source for source in found.sources if source not in left_out], notes)


def _unfit_to_count(
    database: Database, authorship: Authorship, files: Sequence[FileSource], named: set[FileSource]
) -> tuple[list[FileSource], list[FileSource]]:
    """The outputs, and the files that only have their form. Saving one again does not make its rows new."""
    counted_keys = {}
    tried_at = {}
    if database.exists():
        with database.reading() as connection:
            counted_keys = counted_contents(connection)
            tried_at = failure_times(connection)

    def is_counted(file: FileSource) -> bool:
        return file.size in counted_keys and file.content_key in counted_keys[file.size]

    ledger = authorship.ledger
    asked_for = _named_without_their_inputs(authorship, files, named)
    outputs = []
    lookalikes = []
    for file in files:
        location = _output_location(file)
        was_let_in_before = (file.is_remembered and is_counted(file)) or _is_as_tried(
            file, tried_at.get(file.location)
        )
        is_costly_to_open = is_remote(file.path) and location not in ledger.locations
        is_left_by_a_job = location in ledger.of_jobs and file not in named and not is_counted(file)
        if is_left_by_a_job or authorship.is_recorded(file.path, file.size):
            outputs.append(file)
        elif was_let_in_before or is_costly_to_open or not has_hallmarks(file.path):
            continue
        elif authorship.author_of(file.path, file.size) is Author.TALLYFLOW:
            outputs.append(file)
        elif file not in asked_for and not is_counted(file):
            lookalikes.append(file)
    return outputs, lookalikes


def _is_as_tried(file: FileSource, tried_at: datetime | None) -> bool:
    """A bad file is not opened again until it changes."""
    if tried_at is None or is_remote(file.path):
        return False
    return (
        int(file.path.stat().st_ctime) <= tried_at.replace(tzinfo=UTC).timestamp()
    )  # it is in whole seconds


def _unfit_to_score(
    authorship: Authorship, files: Sequence[FileSource], named: set[FileSource]
) -> list[FileSource]:
    """Only this database's outputs, since another project's may well be this one's inputs."""
    ledger = authorship.ledger
    asked_for = _named_without_their_inputs(authorship, files, named)
    outputs = []
    for file in files:
        if file in asked_for:
            continue
        if _output_location(file) in ledger.of_jobs or authorship.is_recorded(file.path, file.size):
            outputs.append(file)
    return outputs


def _named_without_their_inputs(
    authorship: Authorship, files: Sequence[FileSource], named: set[FileSource]
) -> set[FileSource]:
    """An output beside the file that it came from was put there by a shell's glob."""
    locations = {file.location for file in files}
    inputs_of = authorship.ledger.inputs_of
    return {file for file in named if locations.isdisjoint(inputs_of.get(_output_location(file), ()))}


def _output_location(file: FileSource) -> str:
    return str(output_holding(file.path))


def _listed(files: Sequence[Source]) -> str:
    listed = ", ".join(file.shown for file in files[:_MOST_NAMED])
    if len(files) > _MOST_NAMED:
        return f"{listed} and {len(files) - _MOST_NAMED:,} more"
    return listed
