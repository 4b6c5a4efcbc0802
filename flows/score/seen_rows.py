"""Whether a model is measured on rows that it was trained on, or on some rows twice."""

from collections.abc import Sequence
from typing import Any

from ...bayes_core.identity.candidates import candidates_among
from ...bayes_core.identity.overlap import overlap_of
from ...bayes_core.identity.sketch import RowSketch
from ...bayes_core.messages import Note
from ...storage.database.database import Database
from ...storage.database.versions import files_of
from ...storage.sources.identity import has_content_of
from ...storage.sources.source import Source
from ..kinds.registry import kind_named
from ..train.comparing import Comparer
from ..train.file_tallies import FileTallies
from ..versions.stored import StoredModel

_MOST_COMPARED = 16  # for each source


def overlap_notes(
    database: Database, model: StoredModel[Any], sources: Sequence[Source], sketches: Sequence[RowSketch]
) -> list[Note]:
    """At most one for each source. `sketches` are the sources'."""
    version = model.version
    with database.reading() as connection:
        files = files_of(connection, version)
    tallies = FileTallies(database, version.model, version.reading)
    comparer = Comparer(tallies, kind_named(model.kind).counter(model.layout))
    candidates = candidates_among(comparer.sketches(files), sketches, len(files), len(sketches))

    def note_on(source: Source, sketch: RowSketch, others: Sequence[int]) -> Note | None:
        if any(has_content_of(source, file) for file in files):
            return f"{version} was trained on {source.shown}, so these figures flatter it."
        for file in (files[number] for number in others if number < len(files)):
            if shared := overlap_of(comparer.sketch(file), sketch):
                return (
                    f"{version} was trained on {shared} of {source.shown}, in {file.shown}, "
                    "so these figures flatter it."
                )
        for place in (number - len(files) for number in others if number >= len(files)):
            if shared := overlap_of(sketches[place], sketch):
                return f"{source.shown} shares {shared} with {sources[place].shown}, and they are measured twice."
        return None

    notes = (
        note_on(source, sketch, candidates.get(number, [])[:_MOST_COMPARED])
        for number, (source, sketch) in enumerate(zip(sources, sketches, strict=True), len(files))
    )
    return [note for note in notes if note is not None]
