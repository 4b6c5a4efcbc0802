"""`train` and `update`: a person makes a version from some sources."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from ...bayes_core.messages import Note
from ...bayes_core.settings.base import ModelSettings
from ...configs.names import check_alias, check_name
from ...configs.reading import ReadOptions
from ...storage.database.choices import record_choice
from ...storage.database.database import Database
from ...storage.database.versions import CURRENT
from ..execution.inputs import find_inputs
from ..kinds.kind import Fit
from ..kinds.registry import kind_named
from ..versions.stored import StoredModel, has_model, load_current, locked
from .changes import Duplicates, Rewritten, changes_for
from .earlier_rows import EarlierRows
from .file_tallies import FileTallies
from .fit import fit
from .ingest import Draft, ingest, revise
from .persist import persist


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
) -> TrainingResult:
    """A version of exactly these sources."""
    check_alias(alias)
    check_name(name)
    sources, _ = find_inputs(database, patterns, options.scheduler, is_for_training=True)
    draft = ingest(FileTallies(database, name, options), name, sources, settings, duplicates)
    return store_afresh(database, draft, fit(draft), alias)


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
) -> TrainingResult:
    """The current version and these sources. With `first_settings`, a model that does not exist is started."""
    sources, _ = find_inputs(database, patterns, options.scheduler, is_for_training=True)
    if first_settings is None:
        database.require()
    with locked(database, name):
        if first_settings is not None and not has_model(database, name):
            tallies = FileTallies(database, check_name(name), options)
            draft = ingest(tallies, name, sources, first_settings, duplicates)
            return _store_afresh(database, draft, fit(draft), CURRENT)

        parent, counted = load_current(database, name)
        tallies = FileTallies(database, name, parent.reading_with(options))
        earlier_rows = EarlierRows(tallies, kind_named(parent.kind).counter(parent.layout))
        changes = changes_for(counted, sources, duplicates, rewritten, earlier_rows)
        if not changes.removed and not any(map(earlier_rows.has_rows, changes.added)):
            return TrainingResult(parent, changes.notes)
        if changes.already_counted:
            note = f"{len(changes.already_counted):,} file(s) were already counted."
            changes = replace(changes, notes=[*changes.notes, note])
        draft = revise(tallies, parent, counted, changes)
        fitted = fit(draft)
        with database.writing() as connection:
            model = persist(connection, draft, fitted, "update")
            record_choice(connection, model.version.model_id, counted, draft.files, pins=True)
    return TrainingResult(model, [*draft.notes, *fitted.notes], fitted)


def _store_afresh(database: Database, draft: Draft, fitted: Fit, alias: str) -> TrainingResult:
    old_files = load_current(database, draft.name)[1] if has_model(database, draft.name) else []
    with database.writing() as connection:
        model = persist(connection, draft, fitted, "train", alias)
        if alias == CURRENT:
            record_choice(connection, model.version.model_id, old_files, draft.files, pins=False)
    return TrainingResult(model, [*draft.notes, *fitted.notes], fitted)
