"""The first step: from sources to the summed tally of a version to be."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...bayes_core.cells.lookalikes import twin_notes
from ...bayes_core.errors import TallyflowError
from ...bayes_core.messages import Note
from ...bayes_core.settings.base import ModelSettings
from ...configs.reading import ReadOptions
from ...storage.database.choices import Trace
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
from .changes import Changes, changes_for
from .comparing import Comparer
from .file_tallies import FileTallies
from .policy import Policy
from .preparing import choices_of
from .spool import Spool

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
    new_tallies: Spool
    new_sketches: Spool
    sources: Sequence[Source] = ()  # those that were looked at
    parent: int | None = None
    notes: Sequence[Note] = ()
    put_back: Sequence[Trace] = ()


def ingest(
    tallies: FileTallies,
    name: str,
    sources: Sequence[Source],
    settings: ModelSettings,
    policy: Policy | None,
    folder: Path = Path(),
) -> Draft:
    """Exactly these sources, under a layout that is settled afresh. The settings' files are relative to `folder`.

    With no policy, overlaps among the sources were settled before.
    """
    kind = kind_named(settings.model_kind)
    earlier = _latest_version(tallies.database, name, settings)
    wanted = kind.named_columns(settings)
    tables = [tallies.table(source, wanted) for source in sources]
    layout, summed = kind.count_afresh(settings, tables, tallies, earlier)
    changes = Changes(added=sources)
    if policy is not None:
        comparer = Comparer(tallies, kind.counter(layout))
        choices = choices_of(tallies.database, name)
        changes = changes_for([], sources, lambda _: summed.files, comparer, policy, choices)
    if not changes.added:
        raise TallyflowError("No file is left to count. ", *changes.notes[:1])
    if len(changes.added) < len(sources):
        tables = [tallies.table(source, wanted) for source in changes.added]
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
    notes = [*changes.notes, *_notes(kind, layout, tables, summed.tally)]
    return Draft(
        name,
        settings,
        reading,
        summed.files,
        summed.tally,
        fitter,
        tallies.spool,
        tallies.sketch_spool,
        changes.added,
        None,
        notes,
        changes.put_back,
    )


def count_for(tallies: FileTallies, parent: StoredModel[Any], sources: Sequence[Source]) -> list[CountedFile]:
    """Under the parent's layout."""
    kind = kind_named(parent.kind)
    for source in sources:
        kind.require_columns(parent.layout, tallies.table(source, parent.layout.read))
    return tallies.add_up(kind.counter(parent.layout), sources).files


def count_afresh_for(
    tallies: FileTallies, settings: ModelSettings, sources: Sequence[Source]
) -> list[CountedFile]:
    """Under a layout of their own, where the parent's is about to go."""
    kind = kind_named(settings.model_kind)
    tables = [tallies.table(source, kind.named_columns(settings)) for source in sources]
    _, summed = kind.count_afresh(settings, tables, tallies, None)
    return summed.files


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
        tallies.sketch_spool,
        sources,
        version.number,
        notes,
        changes.put_back,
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
