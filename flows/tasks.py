"""Prefect tasks for your own flows. Each does what the command of its name does.

`settings` are that command's flags, spelled as in a pipeline file. For PostgreSQL, leave `db` out and set
TALLYFLOW_DB, since Prefect may record a task's arguments.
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
from .pipelines.prefect.flows import STEP
from .score import evaluation, scoring
from .train import training
from .train.changes import Duplicates, Rewritten

S = TypeVar("S", bound=Settings)
Files = str | Path | Sequence[str | Path]
Db = str | Path | None


@task(**STEP)
def train(files: Files, name: str, *, db: Db = None, duplicates: Duplicates = None, **settings: Any) -> str:
    """Returns the new version, such as `churn@3`."""
    model_settings, reading = _split(settings, ClassifierSettings)
    outcome = training.train(Database(db), name, _listed(files), model_settings, reading, duplicates)
    return str(outcome.model.version)


@task(**STEP)
def coin(files: Files, name: str, *, db: Db = None, duplicates: Duplicates = None, **settings: Any) -> str:
    model_settings, reading = _split(settings, CoinSettings)
    outcome = training.train(Database(db), name, _listed(files), model_settings, reading, duplicates)
    return str(outcome.model.version)


@task(**STEP)
def update(
    name: str,
    files: Files,
    *,
    db: Db = None,
    duplicates: Duplicates = None,
    rewritten: Rewritten = None,
    **settings: Any,
) -> str:
    """Returns the current version, which is new unless all the files were already counted."""
    reading = ReadOptions(**settings)
    outcome = training.update(Database(db), name, _listed(files), reading, duplicates, rewritten)
    return str(outcome.model.version)


@task(**STEP)
def score(name: str, files: Files, output: str | Path, *, db: Db = None, **settings: Any) -> list[str]:
    """Returns the scored files."""
    _, outputs = scoring.score(
        Database(db), name, _listed(files), str(output), *_split(settings, ScoreSettings)
    )
    return [str(written.path) for written in outputs]


@task(**STEP)
def evaluate(name: str, files: Files, *, db: Db = None, **settings: Any) -> Metrics:
    return evaluation.evaluate(Database(db), [name], _listed(files), *_split(settings, Decision))[0].metrics


def _listed(files: Files) -> list[str]:
    return [str(files)] if isinstance(files, str | Path) else list(map(str, files))


def _split(settings: dict[str, Any], kind: type[S]) -> tuple[S, ReadOptions]:
    reading = {key: settings.pop(key) for key in ReadOptions.model_fields if key in settings}
    return kind(**settings), ReadOptions(**reading)
