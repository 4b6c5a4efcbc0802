"""What comes before any comparison with a model's current version."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from ...storage.database.choices import Choices, load_choices
from ...storage.database.database import Database
from ...storage.database.sketches import set_written
from ...storage.database.versions import files_of, find_model
from ...storage.sources.counted_file import CountedFile
from ...storage.sources.identity import has_content_of
from ...storage.sources.source import Source
from ..kinds.registry import kind_named
from ..versions.stored import StoredModel
from .comparing import Comparer
from .file_tallies import FileTallies
from .policy import Policy
from .unsketched import sketch_those_present


class Prepared(NamedTuple):
    counted: list[CountedFile]
    comparer: Comparer


def prepare(
    tallies: FileTallies,
    model: StoredModel[Any],
    counted: Sequence[CountedFile],
    sources: Sequence[Source],
    policy: Policy,
) -> Prepared:
    """Call it under the model's lock. It records when files were written, where that is unknown or means nothing."""
    comparer = Comparer(tallies, kind_named(model.kind).counter(model.layout))
    sketch_those_present(counted, comparer)
    are_repeats_ignored = policy.rewritten == "replace" or policy.duplicates == "skip"
    latest = {(file.location, file.size): file for file in counted}
    times = {}
    for source in sources:
        file = latest.get((source.location, source.size))
        if file is None or not has_content_of(source, file):
            continue
        if not file.knows_when_written or (are_repeats_ignored and file.was_rewritten_as(source)):
            times[file] = source.written
    if not times:
        return Prepared(list(counted), comparer)
    with tallies.database.writing() as connection:
        set_written(connection, model.version.model_id, times)
        return Prepared(files_of(connection, model.version), comparer)


def choices_of(database: Database, name: str) -> Choices:
    if not database.exists():
        return Choices()
    with database.reading() as connection:
        model = find_model(connection, name)
        return Choices() if model is None else load_choices(connection, model.id)
