"""`forget`: a person takes files out of a model, and may erase every trace of them."""

from collections.abc import Sequence

from sqlalchemy import Connection

from ...bayes_core.errors import TallyflowError
from ...bayes_core.messages import Choice, Note, Setting, suggestion
from ...configs.reading import ReadOptions
from ...storage.database.choices import record_choice
from ...storage.database.database import Database
from ...storage.database.removal import (
    delete_mentions,
    delete_versions,
    is_unfinished,
    models_holding,
    versions_holding,
)
from ...storage.database.versions import CURRENT, Version, aliases_of, all_files, files_of, history
from ...storage.sources.counted_file import CountedFile
from ...storage.sources.identity import files_named
from ..versions.stored import load_current, locked
from .changes import Changes
from .file_tallies import FileTallies
from .fit import fit
from .ingest import revise
from .persist import persist
from .training import TrainingResult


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
            is_resumed = erase and is_unfinished(connection, name, "erase")
            if is_resumed:  # its files are in no version any more, and only the scrubbing is left
                patterns = [pattern for pattern in patterns if files_named(pattern, known)]
            chosen = _chosen(known, patterns, name)
            doomed = versions_holding(connection, model_id, chosen) if erase else set()
            _refuse_aliased(name, aliases_of(connection, model_id), doomed)

        notes: list[Note] = ["Finished an erasure that had been cut short."] if is_resumed else []
        draft = None
        fitted = None
        if removed := [file for file in counted if file in chosen]:
            draft = revise(
                FileTallies(database, name, ReadOptions()), model, counted, Changes(removed=removed)
            )
            fitted = fit(draft)
        elif not erase:
            notes.append("It is not in the current version, and pipelines will leave it out.")

        with database.writing() as connection:
            if draft is not None and fitted is not None:
                model = persist(connection, draft, fitted, "forget")
            record_choice(connection, model_id, chosen, [], pins=False)
            if erase and chosen:
                notes += _erase(connection, model.version, chosen, doomed)
    if erase:
        database.scrub()
    return TrainingResult(model, notes, fitted)


def _chosen(files: Sequence[CountedFile], patterns: Sequence[str], name: str) -> set[CountedFile]:
    chosen = set()
    for pattern in patterns:
        found = files_named(pattern, files)
        if not found:
            hint = suggestion(pattern, [file.shown for file in files])
            raise TallyflowError(f"{name!r} has not counted {pattern}. {hint}")
        chosen.update(found)
    return chosen


def _refuse_aliased(name: str, aliases: dict[str, int], doomed: set[int]) -> None:
    for alias, number in aliases.items():
        if number in doomed and alias != CURRENT:
            raise TallyflowError(
                f"Erasing would delete {name}@{number}, which has the alias {alias!r}. Forget the file without ",
                Setting("erase"),
                f", move the alias with `promote {name} ",
                Choice("alias", alias),
                "`, and then erase.",
            )


def _erase(
    connection: Connection, current: Version, files: set[CountedFile], versions: set[int]
) -> list[Note]:
    delete_versions(connection, current.model_id, versions)
    delete_mentions(connection, current.model, current.model_id, files)
    notes: list[Note] = [
        f"Erased {len(files):,} file(s), and the {len(versions):,} version(s) that counted them."
    ]
    if holders := models_holding(connection, files):
        notes.append(f"The same content is still counted by: {', '.join(holders)}.")
    return notes
