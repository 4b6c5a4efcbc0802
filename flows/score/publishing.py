"""Putting recorded drafts in their place, and seeing to those that a crash left behind."""

from collections.abc import Iterable

from ...storage.database.database import Database
from ...storage.database.runs import mark_published, unpublished_runs, withdraw_runs
from ...storage.destinations.destination import Destination
from ...storage.destinations.naming import destination_at
from ...storage.destinations.overwriting import OverwriteError, refuse_harmful


def publish(database: Database, draft_location: str, destination: Destination) -> None:
    """Put the rows of a recorded draft in their place, and record that they are."""
    destination.publish(draft_location)
    _mark_published(database, draft_location)


def take_back(database: Database, draft_location: str, destination: Destination) -> None:
    """The runs go first, since a recorded draft that is gone is taken to be published."""
    with database.writing() as connection:
        withdraw_runs(connection, draft_location)
    destination.discard(draft_location)


def finish_interrupted(database: Database, job: str) -> None:
    """Publish the job's recorded drafts. If a user's file has taken the name, the input is left to score again."""
    for draft_location, (owner, destination) in _recorded_drafts(database).items():
        if owner != job:
            continue
        try:
            if destination.has_draft(draft_location):
                refuse_harmful(database, [destination], [], overwrite=None)
        except OverwriteError:
            take_back(database, draft_location, destination)
        else:
            publish(database, draft_location, destination)


def tidy_up(database: Database, destinations: Iterable[Destination], job: str | None = None) -> None:
    """Remove the drafts that no run will publish from the areas of these destinations."""
    one_in_each_area = {destination.area: destination for destination in destinations}
    drafts = _recorded_drafts(database)
    for draft_location, (owner, destination) in drafts.items():
        if owner is not None or database.is_read_only or destination.area not in one_in_each_area:
            continue
        if not destination.has_draft(draft_location):
            _mark_published(database, draft_location)
        elif destination.is_abandoned(draft_location):
            take_back(database, draft_location, destination)
    for destination in one_in_each_area.values():
        destination.sweep(job, drafts)


def _mark_published(database: Database, draft_location: str) -> None:
    with database.writing() as connection:
        mark_published(connection, draft_location)


def _recorded_drafts(database: Database) -> dict[str, tuple[str | None, Destination]]:
    """By its location, each one's job and destination."""
    if not database.exists():
        return {}
    with database.reading() as connection:
        runs = unpublished_runs(connection)
    return {run.draft_path: (run.job, destination_at(run.output_path)) for run in runs if run.draft_path}
