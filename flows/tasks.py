"""Prefect tasks for your own flows. Each does what the command of its name does.

Files are a path, a folder or a glob, or a list of them. For PostgreSQL, leave `db` out and set TALLYFLOW_DB, since
Prefect may record a task's arguments. The examples run in the folder that `tallyflow init` writes.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeVar

from prefect import task

from ..bayes_core.analysis.metrics import Metrics
from ..bayes_core.settings.base import Settings
from ..bayes_core.settings.classifier import ClassifierSettings
from ..bayes_core.settings.coin import CoinSettings
from ..configs.reading import ReadOptions
from ..configs.scoring import Decision, ScoreSettings
from ..storage.database.database import Database
from .pipelines.prefect.steps import TASK_OPTIONS
from .score import evaluation, scoring
from .train import training
from .train.policy import Duplicates, Rewritten

SettingsT = TypeVar("SettingsT", bound=Settings)
Files = str | Path | Sequence[str | Path]
Db = str | Path | None


@task(**TASK_OPTIONS)
def train(
    files: Files,
    name: str,
    *,
    db: Db = None,
    duplicates: Duplicates = None,
    restore: bool = False,
    **settings: Any,
) -> str:
    """Train a classifier on exactly these files, and give the new version.

    Parameters
    ----------
    files, name, db, duplicates, restore
        As the command's arguments.
    **settings
        Its other flags, spelled as in a pipeline file. `target` is required.

    Examples
    --------
    >>> train("history/*.csv", "churn", target="churned", method="plain")
    'churn@1'
    """
    model_settings, reading = _split(settings, ClassifierSettings)
    result = training.train(
        Database(db), name, _listed(files), model_settings, reading, duplicates, restore=restore
    )
    return str(result.model.version)


@task(**TASK_OPTIONS)
def coin(
    files: Files,
    name: str,
    *,
    db: Db = None,
    duplicates: Duplicates = None,
    restore: bool = False,
    **settings: Any,
) -> str:
    """Estimate a yes/no rate from exactly these files, and give the new version.

    Parameters
    ----------
    files, name, db, duplicates, restore
        As the command's arguments.
    **settings
        Its other flags, spelled as in a pipeline file.

    Examples
    --------
    >>> coin("visits", "signup", outcome="converted", by="variant")
    'signup@1'
    """
    model_settings, reading = _split(settings, CoinSettings)
    result = training.train(
        Database(db), name, _listed(files), model_settings, reading, duplicates, restore=restore
    )
    return str(result.model.version)


@task(**TASK_OPTIONS)
def update(
    name: str,
    files: Files,
    *,
    db: Db = None,
    duplicates: Duplicates = None,
    rewritten: Rewritten = None,
    restore: bool = False,
    **settings: Any,
) -> str:
    """Add files to a model, and give its current version. That is new unless all the files were already counted.

    Parameters
    ----------
    name, files, db, duplicates, rewritten, restore
        As the command's arguments.
    **settings
        Its flags for reading files, spelled as in a pipeline file.

    Examples
    --------
    >>> train("history/january.csv", "churn", target="churned", method="plain")
    'churn@1'
    >>> update("churn", "history/*.csv")
    'churn@2'
    """
    result = training.update(
        Database(db), name, _listed(files), ReadOptions(**settings), duplicates, rewritten, restore=restore
    )
    return str(result.model.version)


@task(**TASK_OPTIONS)
def score(
    name: str, files: Files, output: str | Path, *, db: Db = None, overwrite: bool = False, **settings: Any
) -> list[str]:
    """Add probabilities to the rows of files, and give the paths of the scored files.

    Parameters
    ----------
    name, files, output, db, overwrite
        As the command's arguments.
    **settings
        Its other flags, spelled as in a pipeline file.

    Examples
    --------
    >>> version = train("history/*.csv", "churn", target="churned", method="plain")
    >>> [Path(path).name for path in score(version, "inbox", "scored/{stem}.parquet", explain=2)]
    ['april.parquet']
    """
    score_settings, reading = _split(settings, ScoreSettings)
    result = scoring.score(
        Database(db), name, _listed(files), str(output), score_settings, reading, overwrite
    )
    return [written.destination.location for written in result.outputs]


@task(**TASK_OPTIONS)
def evaluate(name: str, files: Files, *, db: Db = None, **settings: Any) -> Metrics:
    """Measure a classifier on labelled files, store the results, and give them.

    Parameters
    ----------
    name, files, db
        As the command's arguments.
    **settings
        Its other flags, spelled as in a pipeline file.

    Examples
    --------
    >>> version = train("history/january.csv", "churn", target="churned", method="plain")
    >>> evaluate(version, "history/march.csv").rows
    2800
    """
    decision, reading = _split(settings, Decision)
    (result,) = evaluation.evaluate(Database(db), [name], _listed(files), decision, reading)
    return result.metrics


def _listed(files: Files) -> list[str]:
    return [str(files)] if isinstance(files, str | Path) else list(map(str, files))


def _split(settings: dict[str, Any], kind: type[SettingsT]) -> tuple[SettingsT, ReadOptions]:
    reading = {key: value for key, value in settings.items() if key in ReadOptions.model_fields}
    others = {key: value for key, value in settings.items() if key not in reading}
    return kind(**others), ReadOptions(**reading)
