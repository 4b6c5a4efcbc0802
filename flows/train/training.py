"""What a person does to a model's files: train, update and forget. Each makes one version."""

from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path

from ...bayes_core.errors import TallyflowError
from ...bayes_core.messages import suggestion
from ...bayes_core.settings.base import ModelSettings
from ...configs.names import check_alias, check_name
from ...configs.reading import ReadOptions
from ...storage.database.choices import record_choice
from ...storage.database.database import Database
from ...storage.database.removal import delete_mentions, delete_versions, models_holding, versions_holding
from ...storage.database.versions import CURRENT, CountedFile, aliases_of, all_files, files_of, history
from ...storage.sources.locations import located, path_of, shown
from ...storage.sources.source import Source, with_any_case_extension
from ..execution.inputs import find_inputs
from ..versions.stored import StoredModel, has_model, load_current, locked
from .changes import Changes, Duplicates, Rewritten, changes_for
from .earlier_rows import Lineage
from .file_tallies import FileTallies
from .fit import Fit, fit
from .ingest import Draft, ingest, revise
from .persist import persist


@dataclass(frozen=True)
class TrainingResult:
    model: StoredModel
    is_new: bool
    notes: list[str]


def train(
    database: Database,
    name: str,
    patterns: Sequence[str],
    settings: ModelSettings,
    options: ReadOptions,
    duplicates: Duplicates = None,
    alias: str = CURRENT,
) -> TrainingResult:
    """A version of exactly these files."""
    check_alias(alias)
    check_name(name)
    sources = find_inputs(database, patterns, options.scheduler)
    draft = ingest(FileTallies(database, name, options), name, sources, settings, duplicates)
    return store_training(database, draft, fit(draft), alias)


def store_training(database: Database, draft: Draft, fitted: Fit, alias: str) -> TrainingResult:
    # It builds on no version, so it takes the lock only now, and a failure before leaves nothing behind.
    with locked(database, draft.name):
        return _store_training(database, draft, fitted, alias)


def update(
    database: Database,
    name: str,
    patterns: Sequence[str],
    options: ReadOptions,
    duplicates: Duplicates = None,
    rewritten: Rewritten = None,
    first_settings: ModelSettings | None = None,
) -> TrainingResult:
    """The current version and these files. With `first_settings`, a model that does not exist is started."""
    sources = find_inputs(database, patterns, options.scheduler)
    if first_settings is None:
        database.require()
    with locked(database, name):
        if first_settings is not None and not has_model(database, name):
            tallies = FileTallies(database, check_name(name), options)
            draft = ingest(tallies, name, sources, first_settings, duplicates)
            return _store_training(database, draft, fit(draft), CURRENT)
        parent, counted = load_current(database, name)
        tallies = FileTallies(database, name, parent.reading_with(options))
        lineage = Lineage(tallies, parent.layout)
        changes = changes_for(counted, sources, duplicates, rewritten, lineage)
        if not changes.removed and not any(map(lineage.has_rows, changes.added)):
            return TrainingResult(parent, False, changes.notes)
        if changes.already_counted:
            changes.notes.append(f"{len(changes.already_counted):,} file(s) were already counted.")
        draft = revise(tallies, parent, counted, changes)
        fitted = fit(draft)
        with database.writing() as connection:
            model = persist(connection, draft, fitted, "update")
            record_choice(connection, model.version.model_id, counted, draft.files, pins=True)
    return TrainingResult(model, True, draft.notes)


def forget(database: Database, name: str, patterns: Sequence[str], erase: bool = False) -> TrainingResult:
    """The current version less these files, which need not exist any more.

    `erase` also deletes every version that counted them, and rewrites the storage.
    """
    database.require()
    with locked(database, name):
        model, counted = load_current(database, name)
        model_id = model.version.model_id
        with database.reading() as connection:
            (latest,) = history(connection, name, last=1)  # it may hold a file that a gate is holding back
            known = all_files(connection, model_id) if erase else counted + files_of(connection, latest)
            chosen = _chosen(known, patterns, name)
            doomed = versions_holding(connection, model_id, chosen) if erase else set()
            _refuse_aliased(name, aliases_of(connection, model_id), doomed)
        changes = Changes(removed=[file for file in counted if file in chosen])
        draft = (
            revise(FileTallies(database, name, ReadOptions()), model, counted, changes)
            if changes.removed
            else None
        )
        fitted = draft and fit(draft)
        notes = (
            [] if draft or erase else ["It is not in the current version, and pipelines will leave it out."]
        )
        with database.writing() as connection:
            if draft and fitted:
                model = persist(connection, draft, fitted, "forget")
            record_choice(connection, model_id, chosen, [], pins=False)
            if erase:
                delete_versions(connection, model_id, doomed)
                delete_mentions(connection, name, model_id, chosen)
                notes.append(
                    f"Erased {len(chosen):,} file(s), and the {len(doomed):,} version(s) that counted them."
                )
                if holders := models_holding(connection, chosen):
                    notes.append(f"The same content is still counted by: {', '.join(holders)}.")
        if erase:
            database.scrub()
    return TrainingResult(model, draft is not None, notes)


def _store_training(database: Database, draft: Draft, fitted: Fit, alias: str) -> TrainingResult:
    old = load_current(database, draft.name)[1] if has_model(database, draft.name) else []
    with database.writing() as connection:
        model = persist(connection, draft, fitted, "train", alias)
        if alias == CURRENT:
            record_choice(connection, model.version.model_id, old, draft.files, pins=False)
    return TrainingResult(model, True, draft.notes)


def _chosen(files: Sequence[CountedFile], patterns: Sequence[str], name: str) -> set[CountedFile]:
    """A file is named by its path, a folder or glob that holds it, its hash, or a copy of it."""
    chosen = set()
    for pattern in patterns:
        path = located(path_of(pattern))
        found = [file for file in files if _matches(file.path, path)]
        if not found and len(pattern) >= 8:
            found = [file for file in files if file.sha256.startswith(pattern)]
        if not found and path.is_file():
            sha256 = Source.at(path).sha256
            found = [file for file in files if file.sha256 == sha256]
            if len({file.path for file in found}) > 1:
                found = []  # which of the repeats is meant?
        if not found:
            raise TallyflowError(
                f"{name!r} has not counted {pattern}. {suggestion(pattern, [shown(f.path) for f in files])}"
            )
        chosen.update(found)
    return chosen


def _matches(counted: str, pattern: Path) -> bool:
    """Whether the pattern names the file or a folder above it. Neither need exist."""
    parts = counted.split("/")
    globs = str(pattern.resolve() if pattern.is_dir() else pattern).rstrip("/").split("/")
    return len(parts) >= len(globs) and all(
        part == glob or fnmatch(part, with_any_case_extension(glob))
        for part, glob in zip(parts, globs, strict=False)
    )


def _refuse_aliased(name: str, aliases: dict[str, int], doomed: set[int]) -> None:
    for alias, number in aliases.items():
        if number in doomed and alias != CURRENT:
            raise TallyflowError(
                f"Erasing would delete {name}@{number}, which has the alias {alias!r}. Forget the file without "
                f"--erase, move the alias with `promote {name} --alias {alias}`, and then erase."
            )
