"""The pipeline file: models and scoring jobs, with their files and schedules."""

import json
import tomllib
from abc import abstractmethod
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_args
from zoneinfo import available_timezones

from pydantic import AfterValidator, Field, ValidationError, field_validator, model_validator

from ..bayes_core.errors import TallyflowError
from ..bayes_core.messages import Setting, suggestion
from ..bayes_core.settings.base import ModelSettings, Settings, Texts, describe, part_of
from ..bayes_core.settings.classifier import ClassifierSettings
from ..bayes_core.settings.coin import CoinSettings
from .cron import check_cron, next_times
from .names import Name
from .outputs import check_report
from .reading import ReadOptions
from .scoring import Probability, ScoreSettings


class Job(ReadOptions):
    schedule: Annotated[str, AfterValidator(check_cron)] | None = None
    """When `serve` runs it, in cron's five fields, or a shorthand such as @daily."""
    every_seconds: Annotated[float, Field(ge=1)] | None = None
    """An interval, in place of `schedule`."""
    timezone: str = "UTC"
    """The time zone of `schedule`, such as Europe/Berlin."""

    @property
    @abstractmethod
    def patterns(self) -> tuple[str, ...]:
        """The files that it reads."""

    @property
    def is_scheduled(self) -> bool:
        return self.schedule is not None or self.every_seconds is not None

    @property
    def read_options(self) -> ReadOptions:
        return part_of(self, ReadOptions)

    def next_runs(self, after: datetime, count: int) -> list[datetime]:
        """The times that `schedule` gives, in the job's time zone; none if it has no `schedule`."""
        return [] if self.schedule is None else next_times(self.schedule, self.timezone, after, count)

    @field_validator("timezone")
    @classmethod
    def _known_zone(cls, zone: str) -> str:
        if zone not in (known := available_timezones()):
            raise ValueError(f"{zone!r} is not a time zone. {suggestion(zone, sorted(known))}")
        return zone

    @model_validator(mode="after")
    def _one_schedule(self) -> Self:
        if self.schedule is not None and self.every_seconds is not None:
            raise ValueError("give `schedule` or `every_seconds`, not both.")
        return self


class TrainingJob(Job):
    data: Annotated[Texts, Field(min_length=1)]
    """Files, folders or globs to train on."""
    history: Literal["mirror", "accumulate"] | None = None
    """What a removed or rewritten file means: `mirror` drops its old rows, `accumulate` keeps them."""
    duplicates: Literal["skip", "count"] | None = None
    """Whether rows that another file holds too are copies to skip, or repeats to count."""
    rewritten: Literal["replace", "add"] | None = None
    """Whether new content at a known path replaces the old or adds to it, where `history` leaves that open."""
    keep_versions: Annotated[int, Field(ge=1)] | None = None
    """Delete all but this many of the latest versions. One with an alias always stays."""
    report: Annotated[str, AfterValidator(check_report)] | None = None
    """An .html report of the current version. A run writes it if it shows another."""

    @property
    def patterns(self) -> tuple[str, ...]:
        return self.data

    @property
    @abstractmethod
    def settings(self) -> ModelSettings:
        """The part of it that a version stores."""

    @property
    def holdout_patterns(self) -> tuple[str, ...]:
        """The labelled files on which a new version must prove itself."""
        return ()

    @property
    def prefers_lower(self) -> bool:
        """Whether its report takes the lowest rate for the best."""
        return False


class ClassifierJob(ClassifierSettings, TrainingJob):
    kind: Literal["classifier"]
    """What the model is."""
    holdout: Texts = ()
    """Labelled files. A new version becomes `current` only if it does well enough on them."""
    margin: Annotated[float, Field(ge=0)] = 0.01
    """How much higher than the current version's its log loss on `holdout` may be."""

    @property
    def settings(self) -> ClassifierSettings:
        return part_of(self, ClassifierSettings)

    @property
    def holdout_patterns(self) -> tuple[str, ...]:
        return self.holdout


class CoinJob(CoinSettings, TrainingJob):
    kind: Literal["coin"]
    """What the model is."""
    lower_is_better: bool = False
    """In its report, the best group is the one with the lowest rate."""

    @property
    def settings(self) -> CoinSettings:
        return part_of(self, CoinSettings)

    @property
    def prefers_lower(self) -> bool:
        return self.lower_is_better


class ScoringJob(ScoreSettings, Job):
    model: str
    """Any stored model: NAME, NAME@3 or NAME@staging."""
    input: Annotated[Texts, Field(min_length=1)]
    """Files, folders or globs to score."""
    output: str
    """Where each scored file goes. May use {stem}, {date} and {hash}."""
    max_psi: Annotated[float, Field(gt=0)] | None = None
    """Fail the run if a column's population stability index is above this, beyond chance."""
    max_unseen_share: Probability | None = None
    """Fail the run if more than this share of a column's cells are values that training never saw."""
    max_missing_share: Probability | None = None
    """Fail the run if more than this share of a column's cells are missing."""

    @property
    def patterns(self) -> tuple[str, ...]:
        return self.input


ModelJob = ClassifierJob | CoinJob
MODEL_JOBS: dict[str, type[TrainingJob]] = {job.model_kind: job for job in get_args(ModelJob)}


class Pipeline(Settings):
    database: str | None = None
    """A SQLite file or a PostgreSQL URL. By default TALLYFLOW_DB, or else tallyflow.db."""
    models: dict[Name, Annotated[ModelJob, Field(discriminator="kind")]] = Field(default_factory=dict)
    """One table for each model, such as [models.churn]."""
    scoring: dict[Name, ScoringJob] = Field(default_factory=dict)
    """One table for each scoring job, such as [scoring.inbox]."""

    @property
    def jobs(self) -> dict[str, Job]:
        """By their keys, such as `models.churn` and `scoring.inbox`."""
        models: dict[str, Job] = {f"models.{name}": job for name, job in self.models.items()}
        return models | {f"scoring.{name}": job for name, job in self.scoring.items()}

    @field_validator("models", mode="before")
    @classmethod
    def _kinds_are_known(cls, models: Any) -> Any:
        if not isinstance(models, dict):
            return models  # which pydantic will refuse
        for name, job in models.items():
            if not isinstance(job, dict) or job.get("kind") not in list(MODEL_JOBS):
                choices = " or ".join(f'kind = "{kind}"' for kind in MODEL_JOBS)
                raise ValueError(f"[models.{name}] needs {choices}.")
        return models

    @model_validator(mode="after")
    def _has_work(self) -> Self:
        if not self.models and not self.scoring:
            raise ValueError("There is nothing to do: add a [models.NAME] or a [scoring.NAME] table.")
        return self


def load_pipeline(path: Path) -> Pipeline:
    try:
        return Pipeline.model_validate(tomllib.loads(path.read_text("utf-8-sig")))
    except (FileNotFoundError, IsADirectoryError):
        raise TallyflowError(
            f"There is no pipeline file {path}. `tallyflow init` writes an example."
        ) from None
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise TallyflowError(f"{path} is not valid TOML: {error}") from None
    except ValidationError as error:
        keys = [key for kind in (Pipeline, *MODEL_JOBS.values(), ScoringJob) for key in kind.model_fields]
        raise TallyflowError(f"{path}: {describe(error, _dotted, as_key, keys)}") from None


def _dotted(place: tuple[str, ...]) -> str:
    if place[0] == "models" and len(place) > 2 and place[2] in MODEL_JOBS:
        place = place[:2] + place[3:]  # pydantic puts the kind into the path
    return ".".join(place)


def as_key(setting: Setting) -> str:
    """A setting as a pipeline file spells it."""
    key = "database" if setting.name == "db" else setting.name
    if setting.value is None:
        return f"`{key}`"
    return f"`{key} = {json.dumps(setting.value, ensure_ascii=False)}`"
