"""The first step: from sources to the summed tally of a version to be."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from ...bayes_core.cells.lookalikes import twin_notes
from ...bayes_core.errors import TallyflowError
from ...bayes_core.messages import Note
from ...bayes_core.settings.base import ModelSettings
from ...configs.reading import ReadOptions
from ...storage.database.database import Database
from ...storage.database.saving import check_kind
from ...storage.database.versions import Version, history
from ...storage.formats.reader import TableReader
from ...storage.sources.counted_file import CountedFile
from ...storage.sources.source import Source
from ..kinds.counter import AnyTally
from ..kinds.kind import FitSurroundings, Fitter, ModelKind
from ..kinds.registry import kind_named
from ..versions.stored import StoredModel
from ..versions.summed import summed_tally
from .changes import Changes, Duplicates, without_copies
from .file_tallies import FileTallies
from .spool import TallySpool

_FILES_TO_TELL_DECIMALS_BY = 3
_MOST_READING_NOTES = 10
_MOST_TWIN_NOTES = 5


@dataclass(frozen=True)
class Draft:
    """A version before it is fitted."""

    name: str
    settings: ModelSettings
    reading: ReadOptions
    files: Sequence[CountedFile]
    tally: AnyTally  # summed over the files
    fitter: Fitter[Any]
    new_tallies: TallySpool
    sources: Sequence[Source] = ()  # those that were looked at
    parent: int | None = None
    notes: Sequence[Note] = ()


def ingest(
    tallies: FileTallies,
    name: str,
    sources: Sequence[Source],
    settings: ModelSettings,
    duplicates: Duplicates,
    folder: Path = Path(),
) -> Draft:
    """Exactly these sources, under a layout that is settled afresh. The settings' files are relative to `folder`."""
    kind = kind_named(settings.model_kind)
    earlier = _latest_version(tallies.database, name, settings)
    wanted = kind.named_columns(settings)
    originals = without_copies(sources, [], duplicates, partial(tallies.has_rows, wanted=wanted))
    tables = [tallies.table(source, wanted) for source in originals.added]
    layout, summed = kind.count_afresh(settings, tables, tallies, earlier)
    if not any(file.row_count + file.skipped_rows for file in summed.files):
        raise tables[0].error("it has a header, but no rows.")

    reading = tallies.options
    if reading.decimal is None and any(
        table.has_decimal_commas for table in tables[:_FILES_TO_TELL_DECIMALS_BY]
    ):
        reading = reading.model_copy(update={"decimal": ","})
    fitter = kind.fitter(
        layout, settings, FitSurroundings(tallies.database, name, reading, folder, inherited=None)
    )
    notes = [*originals.notes, *_notes(kind, layout, tables, summed.tally)]
    return Draft(
        name, settings, reading, summed.files, summed.tally, fitter, tallies.spool, sources, notes=notes
    )


def revise(
    tallies: FileTallies,
    parent: StoredModel[Any],
    counted: Sequence[CountedFile],
    changes: Changes,
    new_settings: ModelSettings | None = None,
    new_reading: ReadOptions | None = None,
    folder: Path = Path(),
) -> Draft:
    """The parent's files with some changes, under the parent's layout. No old file is read."""
    version = parent.version
    layout = parent.layout
    kind = kind_named(version.kind)
    tables = [tallies.table(source, layout.read) for source in changes.added]
    for table in tables:
        kind.require_columns(layout, table)
    kept = changes.kept_of(counted)
    if changes.removed:
        kept_tallies = (tallies.load(file.tally_key) for file in kept)
    else:
        kept_tallies = [summed_tally(tallies.database, parent)]
    summed = tallies.add_up(kind.counter(layout), changes.added, kept_tallies)
    files = kept + summed.files
    if not any(file.row_count for file in files):
        raise TallyflowError(f"That would leave {version.model!r} with no rows. A model is never emptied.")
    notes = [
        *changes.notes,
        *_notes(kind, layout, tables, summed.tally),
        *kind.review_revision(parent, summed, tallies, keeps_files=bool(kept)),
    ]

    settings = new_settings or version.settings
    reading = new_reading or version.reading
    inherited = parent if new_settings is None else None
    fitter = kind.fitter(
        layout, settings, FitSurroundings(tallies.database, version.model, reading, folder, inherited)
    )
    sources = [*changes.added, *changes.already_counted]
    return Draft(
        version.model,
        settings,
        reading,
        files,
        summed.tally,
        fitter,
        tallies.spool,
        sources,
        version.number,
        notes,
    )


def _latest_version(database: Database, name: str, settings: ModelSettings) -> Version | None:
    if not database.exists():
        return None
    with database.reading() as connection:
        versions = history(connection, name, last=1)
    if not versions:
        return None
    check_kind(name, versions[0].kind, settings)
    return versions[0]


def _notes(
    kind: ModelKind[Any, Any, Any], layout: Any, tables: Sequence[TableReader], tally: AnyTally
) -> list[Note]:
    notes: list[Note] = []
    for table in tables:
        if table.title_lines:
            notes.append(f"{table.source.shown}: skipped {table.title_lines} title row(s) above the header.")
        notes += kind.column_notes(layout, table)
    if len(notes) > _MOST_READING_NOTES:
        shown = notes[: _MOST_READING_NOTES - 1]
        notes = [*shown, f"There are {len(notes) - len(shown):,} more such notes."]
    spellings = kind.counter(layout).spellings(tally)
    twins = [note for column, own in spellings.items() for note in twin_notes(column, own)]
    return [*notes, *twins[:_MOST_TWIN_NOTES]]
