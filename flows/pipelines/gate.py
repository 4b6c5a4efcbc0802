"""The promotion gate: a new version must do about as well as the current one on labelled files."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import Connection

from ...bayes_core.analysis.metrics import Metrics
from ...bayes_core.fitting import FittedClassifier
from ...configs.reading import ReadOptions
from ...configs.scoring import Decision
from ...storage.database.evaluations import add_evaluation
from ...storage.database.versions import Version, files_of, history
from ...storage.sources.source import Source
from ..score.evaluation import measure
from ..train.ingest import Draft
from ..versions.stored import StoredModel


@dataclass(frozen=True)
class Verdict:
    paths: list[str]
    margin: float
    new: Metrics
    rival: tuple[Version, Metrics] | None  # None for a first version, or a new target

    @property
    def holds_back(self) -> bool:
        return self.rival is not None and self.new.log_loss > self.rival[1].log_loss + self.margin

    def store(self, connection: Connection, version: Version) -> None:
        for measured, metrics in filter(None, [(version, self.new), self.rival]):
            add_evaluation(connection, measured.id, self.paths, metrics)

    def in_words(self, version: Version) -> str:
        loss = f"Its holdout log loss is {self.new.log_loss:.4f}"
        if self.rival is None:
            return f"{version} is now current. {loss}."
        outcome = f"is held back: {self.rival[0]} stays current" if self.holds_back else "is now current"
        return f"{version} {outcome}. {loss} against {self.rival[1].log_loss:.4f}, and the margin is {self.margin:g}."


def judge(
    new: FittedClassifier,
    current: StoredModel | None,
    holdout: Sequence[Source],
    margin: float,
    options: ReadOptions,
) -> Verdict:
    def metrics_of(trained: FittedClassifier) -> Metrics:
        return measure(trained, holdout, Decision(), options)[0]

    rival = None
    if current is not None and current.layout.required[0] == new.classifier.layout.target:
        rival = current.version, metrics_of(current.as_classifier("a holdout"))
    return Verdict([str(source.path) for source in holdout], margin, metrics_of(new), rival)


def held_back_twin(connection: Connection, draft: Draft, current: Version) -> Version | None:
    """The latest version, if the gate held it back and it has the draft's very files and settings."""
    (latest,) = history(connection, draft.name, last=1)
    is_held_back = latest.action == "pipeline" and latest.number != current.number
    has_same_settings = latest.settings.model_dump() == draft.settings.model_dump()
    return (
        latest
        if is_held_back and has_same_settings and set(files_of(connection, latest)) == set(draft.files)
        else None
    )
