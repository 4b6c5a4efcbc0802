"""The promotion gate: a new classifier must do about as well as the current one on labelled files."""

from dataclasses import dataclass
from typing import NamedTuple

from sqlalchemy import Connection

from ...bayes_core.analysis.metrics import Metrics
from ...bayes_core.fitting import FittedClassifier
from ...configs.pipeline import ClassifierJob, TrainingJob
from ...configs.scoring import Decision
from ...storage.database.database import Database
from ...storage.database.evaluations import add_evaluation
from ...storage.database.versions import Version, files_of, history
from ..kinds.kind import Fit
from ..score.evaluation import measure
from ..train.ingest import Draft
from .job_run import JobRun
from .survey import Survey


class Rival(NamedTuple):
    version: Version
    metrics: Metrics


@dataclass(frozen=True)
class GateVerdict:
    locations: list[str]  # of the holdout
    margin: float
    new: Metrics
    rival: Rival | None  # None for a first version, or a new target

    @property
    def holds_back(self) -> bool:
        return self.rival is not None and self.new.log_loss > self.rival.metrics.log_loss + self.margin

    def store(self, connection: Connection, version: Version) -> None:
        add_evaluation(connection, version.id, self.locations, self.new)
        if self.rival is not None:
            add_evaluation(connection, self.rival.version.id, self.locations, self.rival.metrics)

    def in_words(self, version: Version) -> str:
        loss = f"Its holdout log loss is {self.new.log_loss:.4f}"
        if self.rival is None:
            return f"{version} is now current. {loss}."
        fate = f"is held back: {self.rival.version} stays current" if self.holds_back else "is now current"
        return f"{version} {fate}. {loss} against {self.rival.metrics.log_loss:.4f}, and the margin is {self.margin:g}."


def judge(run: JobRun[TrainingJob], found: Survey, fitted: Fit) -> GateVerdict:
    assert isinstance(run.job, ClassifierJob)  # no other has a holdout

    def metrics_of(model: FittedClassifier) -> Metrics:
        metrics = measure(model, found.holdout, Decision(), found.options).metrics
        return metrics

    current = found.state.current
    rival = None
    if current is not None and current.layout.target == fitted.model.layout.target:
        rival = Rival(current.version, metrics_of(current.fitted))
    locations = [source.location for source in found.holdout]
    return GateVerdict(locations, run.job.margin, metrics_of(fitted.model), rival)


def held_back_twin(database: Database, draft: Draft, current: Version) -> Version | None:
    """The latest version, if the gate held it back and it has the draft's very files and settings."""
    with database.reading() as connection:
        (latest,) = history(connection, draft.name, last=1)
        is_held_back = latest.action == "pipeline" and latest.number != current.number
        if not is_held_back or latest.settings.model_dump() != draft.settings.model_dump():
            return None
        return latest if set(files_of(connection, latest)) == set(draft.files) else None
