"""The commands that make versions."""

from typing import Annotated, Literal

from cyclopts import Parameter

from ...bayes_core.settings.classifier import ClassifierSettings
from ...bayes_core.settings.coin import CoinSettings
from ...configs.reading import ReadOptions
from ...flows.present.as_json import summary
from ...flows.present.summaries import stored_line
from ...flows.train import training
from ...storage.database.database import Database
from ..flags import FLAT, Alias, Db, Duplicates, Files, Json, ModelName, Reading
from ..output.coins import CoinView, describe_coin
from ..output.progress import progress_bar
from ..output.terminal import note, print_json, say
from .show import describe_classifier


def train(
    *files: Files,
    name: ModelName,
    settings: Annotated[ClassifierSettings, FLAT],
    duplicates: Duplicates = None,
    alias: Alias = "current",
    reading: Reading = None,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Train a classifier on exactly these files.

    Example: `tallyflow train history/*.csv --target churned --name churn`
    """
    with progress_bar():
        outcome = training.train(
            Database(db), name, files, settings, reading or ReadOptions(), duplicates, alias
        )
    _present(outcome, as_json)
    if not as_json:
        describe_classifier(outcome.model)


def coin(
    *files: Files,
    name: ModelName,
    settings: Annotated[CoinSettings | None, FLAT] = None,
    view: Annotated[CoinView | None, FLAT] = None,
    duplicates: Duplicates = None,
    alias: Alias = "current",
    reading: Reading = None,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Estimate a yes/no rate, for each group.

    Example: `tallyflow coin visits.csv --outcome converted --by variant --name signup`
    """
    database, settings = Database(db), settings or CoinSettings()
    with progress_bar():
        outcome = training.train(database, name, files, settings, reading or ReadOptions(), duplicates, alias)
    _print_notes(outcome)
    if not as_json:
        say(stored_line(outcome.model.version))
    describe_coin(database, outcome.model, view or CoinView(), as_json)


def update(
    name: ModelName,
    /,
    *files: Files,
    duplicates: Duplicates = None,
    rewritten: Literal["replace", "add"] | None = None,
    target: str | None = None,
    reading: Reading = None,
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
        outcome = training.update(
            Database(db), name, files, reading or ReadOptions(), duplicates, rewritten, first
        )
    _present(outcome, as_json)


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
    _present(training.forget(Database(db), name, files, erase), as_json)


def _print_notes(outcome: training.TrainingResult) -> None:
    for line in outcome.notes:
        note(line)


def _present(outcome: training.TrainingResult, as_json: bool) -> None:
    version = outcome.model.version
    _print_notes(outcome)
    if as_json:
        print_json(summary(outcome.model) | {"is_new": outcome.is_new})
    else:
        say(stored_line(version) if outcome.is_new else f"Nothing new: {version} is unchanged.")
