"""The commands that make versions of a classifier, or change any model's files."""

from typing import Annotated, Literal

from cyclopts import Parameter

from ...bayes_core.settings.classifier import ClassifierSettings
from ...configs.reading import ReadOptions
from ...flows.kinds.classifier.stored import StoredClassifier
from ...flows.present.summaries import stored_line
from ...flows.train import forgetting, training
from ...storage.database.database import Database
from ..flags import FLAT, Alias, Db, Duplicates, Files, Json, ModelName, ReadingFlags, Restore
from ..output.classifiers import describe_classifier
from ..output.progress import progress_bar
from ..output.terminal import note, print_json, say


def train(
    *files: Files,
    name: ModelName,
    settings: Annotated[ClassifierSettings, FLAT],
    duplicates: Duplicates = None,
    restore: Restore = False,
    alias: Alias = "current",
    reading: ReadingFlags = None,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Train a classifier on exactly these files.

    Example: `tallyflow train history/*.csv --target churned --name churn`
    """
    with progress_bar():
        result = training.train(
            Database(db), name, files, settings, reading or ReadOptions(), duplicates, alias, restore
        )
    _present(result, as_json)
    if not as_json:
        describe_classifier(result.model.require(StoredClassifier, "`train`"))


def update(
    name: ModelName,
    /,
    *files: Files,
    duplicates: Duplicates = None,
    rewritten: Literal["replace", "add"] | None = None,
    restore: Restore = False,
    target: str | None = None,
    reading: ReadingFlags = None,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Add files to a model. Those that it has counted are not read again.

    Example: `tallyflow update churn history/week-41.csv`

    Parameters
    ----------
    rewritten
        Whether new content at a known path replaces the old, or adds to it.
    target
        If the model does not exist yet, start a classifier of this column.
    """
    first = None if target is None else ClassifierSettings(target=target)
    with progress_bar():
        result = training.update(
            Database(db), name, files, reading or ReadOptions(), duplicates, rewritten, first, restore
        )
    _present(result, as_json)


def forget(
    name: ModelName,
    /,
    *files: Annotated[
        str, Parameter(help="Paths, folders, globs or hashes. They need not exist.", required=True)
    ],
    erase: bool = False,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Take files out of a model.

    Example: `tallyflow forget churn history/week-40.csv`

    Parameters
    ----------
    erase
        Also delete every version that counted them, so that no trace is left.
    """
    _present(forgetting.forget(Database(db), name, files, erase), as_json)


def _present(result: training.TrainingResult, as_json: bool) -> None:
    version = result.model.version
    for line in result.notes:
        note(line)
    if as_json:
        print_json(result.model.summary() | {"is_new": result.is_new})
    else:
        say(stored_line(version) if result.is_new else f"Nothing new: {version} is unchanged.")
