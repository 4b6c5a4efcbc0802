"""The first step: from files to the summed tally of a version to be."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from ...bayes_core.cells.lookalikes import same_answer_twice, twin_notes
from ...bayes_core.columns.inference import guess_kinds, infer, settle_kinds
from ...bayes_core.columns.layout import MODELLED, UNREAD, Layout
from ...bayes_core.errors import TallyflowError
from ...bayes_core.messages import quoted
from ...bayes_core.settings.base import ModelSettings
from ...bayes_core.settings.classifier import ClassifierSettings
from ...bayes_core.settings.coin import CoinSettings
from ...bayes_core.tally.tally import Tally
from ...configs.reading import ReadOptions
from ...storage.database.database import Database
from ...storage.database.saving import check_kind
from ...storage.database.versions import CountedFile, history, load_summed_tally
from ...storage.formats.reader import ColumnRequest, TableReader
from ...storage.sources.locations import path_of, shown
from ...storage.sources.source import FileError, Source
from ..execution.cluster import map_on
from ..kinds.kind import AnyLayout, AnyTally
from ..versions.stored import StoredModel, load_model
from .changes import Changes, Duplicates, without_copies
from .file_tallies import FileTallies
from .layouts import classifier_layout, coin_layout, named_columns

_FILES_TO_GUESS_FROM = 50


@dataclass
class Draft:
    """A version before it is fitted."""

    name: str
    settings: ModelSettings
    reading: ReadOptions
    layout: AnyLayout
    files: list[CountedFile]
    tally: AnyTally
    sources: Sequence[Source]  # those that were looked at
    tallies: FileTallies
    parent: StoredModel | None = None
    notes: list[str] = field(default_factory=list)


def ingest(
    tallies: FileTallies,
    name: str,
    sources: Sequence[Source],
    settings: ModelSettings,
    duplicates: Duplicates,
) -> Draft:
    """Exactly these files, with the kinds of their columns inferred afresh."""
    earlier = _latest(tallies.database, name, settings)
    wanted = named_columns(settings)
    notes: list[str] = []
    originals = without_copies(sources, [], duplicates, partial(tallies.has_rows, wanted=wanted), notes)
    tables = [tallies.table(source, wanted) for source in originals]
    if isinstance(settings, CoinSettings):
        for table in tables:
            table.require(wanted)
        layout = coin_layout(settings, tables[0])
        files, tally = tallies.add_up(layout, originals)
    else:
        layout, files, tally = _count_and_infer(tallies, tables, settings, earlier)
        _require_one_spelling(tallies, tally, (), files)
    if not any(file.row_count + file.skipped_rows for file in files):
        raise tables[0].error("it has a header, but no rows.")
    notes += _reading_notes(tables, layout) + _twin_notes(layout, tally)
    reading = tallies.options
    if reading.decimal is None and any(table.has_decimal_commas for table in tables[:3]):
        reading = reading.model_copy(update={"decimal": ","})
    return Draft(name, settings, reading, layout, files, tally, sources, tallies, notes=notes)


def revise(
    tallies: FileTallies, parent: StoredModel, counted: Sequence[CountedFile], changes: Changes
) -> Draft:
    """The parent's files with some changes, under the parent's kinds. No old file is read."""
    layout, version = parent.layout, parent.version
    tables = [tallies.table(source, layout.read) for source in changes.added]
    for table in tables:
        table.require(layout.required)
        table.require_modelled(layout.names(*MODELLED) if isinstance(layout, Layout) else [])
    removed = set(changes.removed)
    kept = [file for file in counted if file not in removed]
    if removed:
        added, tally = tallies.add_up(layout, changes.added, counted=kept)
    else:
        with tallies.database.reading() as connection:
            start = load_summed_tally(connection, version)
        added, tally = tallies.add_up(layout, changes.added, start=start)
    if not any(file.row_count for file in kept + added):
        raise TallyflowError(f"That would leave {version.model!r} with no rows. A model is never emptied.")
    notes = changes.notes + _reading_notes(tables, layout) + _twin_notes(layout, tally)
    if isinstance(layout, Layout) and isinstance(tally, Tally):
        known = parent.as_classifier("classes").classifier.classes.keys.to_pylist()
        _require_one_spelling(tallies, tally, known if kept else (), added)
        if new := [key for key in tally.classes if key not in known]:
            notes.append(f"New in {layout.target!r}: the class {quoted(new)}.")
        notes += _outgrown_kinds(layout, tally)
    sources = changes.added + changes.already_counted
    return Draft(
        version.model,
        version.settings,
        version.reading,
        layout,
        kept + added,
        tally,
        sources,
        tallies,
        parent,
        notes,
    )


def _count_and_infer(
    tallies: FileTallies,
    tables: Sequence[TableReader],
    settings: ClassifierSettings,
    earlier: StoredModel | None,
) -> tuple[Layout, list[CountedFile], Tally]:
    layout, undeclared = classifier_layout(settings, tables)
    # The last version's kinds are the guess under which its files' tallies can be used again.
    known = (
        {c.name: c for c in earlier.layout.columns} if earlier and isinstance(earlier.layout, Layout) else {}
    )
    known = {name: known[name] for name in undeclared if name in known and known[name].kind not in UNREAD}
    layout = replace(layout, columns=tuple(known.get(column.name, column) for column in layout.columns))
    if unknown := [name for name in undeclared if name not in known]:
        largest = sorted(tables, key=lambda table: -table.source.size)[:_FILES_TO_GUESS_FROM]
        (layout,) = map_on(
            tallies.options.scheduler, partial(_guess, layout=layout, unknown=unknown), [largest]
        )
    files: list[CountedFile] = []

    def count(layout: Layout) -> Tally:
        files[:], tally = tallies.add_up(layout, [table.source for table in tables])
        return tally

    layout, tally = settle_kinds(layout, undeclared, count)
    return layout, files, tally


def _guess(tables: Sequence[TableReader], layout: Layout, unknown: list[str]) -> Layout:
    heads = (table.head(ColumnRequest(unknown)) for table in tables)
    return guess_kinds(layout, unknown, filter(None, heads))


def _latest(database: Database, name: str, settings: ModelSettings) -> StoredModel | None:
    if not database.exists():
        return None
    with database.reading() as connection:
        versions = history(connection, name, last=1)
    if versions:
        check_kind(name, versions[0].kind, settings)
    return load_model(database, str(versions[0])) if versions and versions[0].kind == "classifier" else None


def _require_one_spelling(
    tallies: FileTallies, total: Tally, known: Sequence[str], added: Sequence[CountedFile]
) -> None:
    """One week's Yes/No and the next week's 1/0 would make four classes."""
    classes = set(known)
    for file in added if same_answer_twice(total.classes) else ():
        classes.update(tallies.load(file.tally_key).classes)
        if twins := same_answer_twice(classes):
            raise FileError(
                path_of(file.path),
                f"it would make {twins[0]!r} and {twins[1]!r} separate classes. Write the target one way in "
                "all rows and files, or if they do differ, give them other names.",
            )


def _reading_notes(tables: Sequence[TableReader], layout: AnyLayout) -> list[str]:
    notes = []
    for table in tables:
        file = shown(table.source.path)
        if table.title_lines:
            notes.append(f"{file}: skipped {table.title_lines} title row(s) above the header.")
        if isinstance(layout, Layout):
            if absent := [name for name in layout.names(*MODELLED) if table.find(name) is None]:
                notes.append(f"{file} has no column {quoted(absent)}, so those cells count as missing.")
            used = {table.find(name) for name in (*layout.required, *layout.kinds)}
            if extra := [name for name in table.schema.names if name not in used]:
                notes.append(f"{file}: the model has no column {quoted(extra)}. `train` would take it in.")
    return notes if len(notes) <= 10 else [*notes[:9], f"There are {len(notes) - 9:,} more such notes."]


def _outgrown_kinds(layout: Layout, tally: Tally) -> list[str]:
    return [
        f"Column {column.name!r} is kept as {column.kind}, but now looks like {now.kind}. `train` infers kinds afresh."
        for column in layout.columns
        if not column.reason.startswith(("declared", "ignored")) and column.kind not in UNREAD
        if (now := infer(column.name, tally.profile(column.name))).kind != column.kind
    ]


def _twin_notes(layout: AnyLayout, tally: AnyTally) -> list[str]:
    if isinstance(tally, Tally):
        columns = {layout.required[0]: tally.labels.spellings} | {
            n: c.spellings for n, c in tally.values.items()
        }
    else:
        columns = dict(zip(layout.read, tally.spellings, strict=False))
    return [note for name, spellings in columns.items() for note in twin_notes(name, spellings)][:5]
