"""`forget`: a person takes files out of a model, and may erase every trace of them."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection

from ...bayes_core.errors import TallyflowError
from ...bayes_core.identity.overlap import have_same_rows
from ...bayes_core.messages import Choice, Note, Setting, suggestion
from ...storage.database.choices import record_forgotten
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
from ...storage.sources.errors import SourceError
from ...storage.sources.finding import source_at
from ...storage.sources.identity import files_named
from ...storage.sources.locations import located, path_of
from ..kinds.registry import kind_named
from ..versions.stored import StoredModel, load_current, locked
from .changes import Changes
from .comparing import Comparer
from .erasure_reach import Reach, reach_of
from .file_tallies import FileTallies
from .fit import fit
from .ingest import count_for, revise
from .persist import persist
from .training import TrainingResult
from .unsketched import sketch_those_present


def forget(database: Database, name: str, patterns: Sequence[str], erase: bool = False) -> TrainingResult:
    """The current version less these files, which need not exist any more.

    `erase` also deletes every version that counted them, and rewrites the storage.
    """
    database.require()
    with locked(database, name):
        model, counted = load_current(database, name)
        model_id = model.version.model_id
        tallies = FileTallies(database, name, model.version.reading)
        with database.reading() as connection:
            (latest,) = history(connection, name, last=1)  # it may hold a file that a gate is holding back
            known = all_files(connection, model_id) if erase else counted + files_of(connection, latest)
            is_resumed = erase and is_unfinished(connection, name, "erase")
        comparer = Comparer(tallies, kind_named(model.kind).counter(model.layout))
        # The files of an erasure that was cut short are in no version any more, and only the scrubbing is left.
        chosen = _chosen(known, patterns, model, comparer, may_be_none=is_resumed)
        sketch_those_present(counted if erase else list(chosen), comparer)
        reach = reach_of(chosen, known, counted, comparer) if erase else Reach(chosen, set(), [])
        sketches = {file: comparer.sketch(file) for file in reach.taken_out}
        with database.reading() as connection:
            doomed = (
                versions_holding(connection, model_id, reach.taken_out | reach.tainted) if erase else set()
            )
            _refuse_aliased(name, aliases_of(connection, model_id), doomed)

        notes: list[Note] = ["Finished an erasure that had been cut short."] if is_resumed else []
        draft = None
        fitted = None
        if removed := [file for file in counted if file in reach.taken_out]:
            draft = revise(tallies, model, counted, Changes(removed=removed))
            fitted = fit(draft)
        elif not erase:
            notes.append("It is not in the current version, and pipelines will leave it out.")

        with database.writing() as connection:
            if draft is not None and fitted is not None:
                model = persist(connection, draft, fitted, "forget")
            record_forgotten(connection, model_id, sketches, is_erased=erase)
            if erase and chosen:
                notes += _erase(connection, model.version, reach.taken_out, doomed)
    if erase:
        database.scrub()
    return TrainingResult(model, [*notes, *reach.notes], fitted)


def _chosen(
    files: Sequence[CountedFile],
    patterns: Sequence[str],
    model: StoredModel[Any],
    comparer: Comparer,
    may_be_none: bool,
) -> set[CountedFile]:
    chosen = set()
    for pattern in patterns:
        found = files_named(pattern, files) or _with_rows_of(pattern, files, model, comparer)
        if not found and not may_be_none:
            hint = suggestion(pattern, [file.shown for file in files])
            raise TallyflowError(f"{model.version.model!r} has not counted {pattern}. {hint}")
        chosen.update(found)
    return chosen


def _with_rows_of(
    pattern: str, files: Sequence[CountedFile], model: StoredModel[Any], comparer: Comparer
) -> list[CountedFile]:
    """A file may also be named by a twin that was compressed or converted from it."""
    source = source_at(str(located(path_of(pattern))))
    if source is None:
        return []
    try:
        (twin,) = count_for(comparer.tallies, model, [source])
    except SourceError:
        return []
    overlapping = comparer.overlaps(files, [twin])[twin]
    found = [file for file in overlapping if have_same_rows(comparer.sketch(file), comparer.sketch(twin))]
    with comparer.tallies.database.reading() as connection:
        repeats = set(found).intersection(files_of(connection, model.version))
    is_ambiguous = len(repeats) > 1 and not comparer.sketch(twin).is_distinctive
    return [] if is_ambiguous else found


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
