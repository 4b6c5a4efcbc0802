"""`train` and `update`: a person makes a version from some sources."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from ...bayes_core.messages import Note
from ...bayes_core.settings.base import ModelSettings
from ...configs.names import check_alias, check_name
from ...configs.reading import ReadOptions
from ...storage.database.choices import record_choice
from ...storage.database.database import Database
from ...storage.database.versions import CURRENT
from ...storage.sources.source import Source
from ..execution.inputs import find_inputs
from ..kinds.kind import Fit
from ..versions.stored import StoredModel, has_model, load_current, locked
from .changes import changes_for
from .file_tallies import FileTallies
from .fit import fit
from .ingest import Draft, count_for, ingest, revise
from .persist import persist
from .policy import Duplicates, Policy, Rewritten
from .preparing import choices_of, prepare
from .unsketched import sketch_erased


@dataclass(frozen=True)
class TrainingResult:
    model: StoredModel[Any]
    notes: Sequence[Note]
    fit: Fit | None = None  # None if no version was made

    @property
    def is_new(self) -> bool:
        return self.fit is not None


def train(
    database: Database,
    name: str,
    patterns: Sequence[str],
    settings: ModelSettings,
    options: ReadOptions,
    duplicates: Duplicates = None,
    alias: str = CURRENT,
    restore: bool = False,
) -> TrainingResult:
    """A version of exactly these sources."""
    check_alias(alias)
    check_name(name)
    sources, left_out = find_inputs(
        database, patterns, options.scheduler, is_for_training=True, starts_afresh=True
    )
    draft = ingest(
        FileTallies(database, name, options), name, sources, settings, Policy(duplicates, restore=restore)
    )
    return _with_notes(left_out, store_afresh(database, draft, fit(draft), alias))


def store_afresh(database: Database, draft: Draft, fitted: Fit, alias: str) -> TrainingResult:
    # It builds on no version, so it takes the lock only now, and a failure before leaves nothing behind.
    with locked(database, draft.name):
        return _store_afresh(database, draft, fitted, alias)


def update(
    database: Database,
    name: str,
    patterns: Sequence[str],
    options: ReadOptions,
    duplicates: Duplicates = None,
    rewritten: Rewritten = None,
    first_settings: ModelSettings | None = None,
    restore: bool = False,
) -> TrainingResult:
    """The current version and these sources. With `first_settings`, a model that does not exist is started."""
    sources, left_out = find_inputs(database, patterns, options.scheduler, is_for_training=True)
    policy = Policy(duplicates, rewritten, restore=restore)
    if first_settings is None:
        database.require()
    with locked(database, name):
        if first_settings is not None and not has_model(database, name):
            tallies = FileTallies(database, check_name(name), options)
            draft = ingest(tallies, name, sources, first_settings, policy)
            return _with_notes(left_out, _store_afresh(database, draft, fit(draft), CURRENT))
        return _with_notes(left_out, _add_to_current(database, name, sources, options, policy))


def _add_to_current(
    database: Database, name: str, sources: Sequence[Source], options: ReadOptions, policy: Policy
) -> TrainingResult:
    parent, counted = load_current(database, name)
    tallies = FileTallies(database, name, parent.reading_with(options))
    counted, comparer = prepare(tallies, parent, counted, sources, policy)
    count = partial(count_for, tallies, parent)
    choices = choices_of(database, name)
    sketch_erased(sources, choices, comparer)
    changes = changes_for(counted, sources, count, comparer, policy, choices)
    if not changes.removed and not any(file.row_count + file.skipped_rows for file in count(changes.added)):
        return TrainingResult(parent, changes.notes)
    if changes.already_counted:
        note = f"{len(changes.already_counted):,} file(s) were already counted."
        changes = replace(changes, notes=[*changes.notes, note])
    draft = revise(tallies, parent, counted, changes)
    fitted = fit(draft)
    with database.writing() as connection:
        model = persist(connection, draft, fitted, "update")
        kept = changes.kept_of(counted)  # a file that gave way to its successor was not turned down
        record_choice(connection, model.version.model_id, kept, draft.files, pins=True)
    return TrainingResult(model, [*draft.notes, *fitted.notes], fitted)


def _with_notes(notes: Sequence[Note], result: TrainingResult) -> TrainingResult:
    return replace(result, notes=[*notes, *result.notes])


def _store_afresh(database: Database, draft: Draft, fitted: Fit, alias: str) -> TrainingResult:
    old_files = load_current(database, draft.name)[1] if has_model(database, draft.name) else []
    with database.writing() as connection:
        model = persist(connection, draft, fitted, "train", alias)
        if alias == CURRENT:
            record_choice(connection, model.version.model_id, old_files, draft.files, pins=False)
    return TrainingResult(model, [*draft.notes, *fitted.notes], fitted)
