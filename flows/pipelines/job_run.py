"""One run of one job: its lock, what its steps have to say, and its record."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from itertools import chain
from typing import Generic, NamedTuple, TypeVar

from ...bayes_core.errors import TallyflowError
from ...bayes_core.messages import Message, Note, counted
from ...configs.pipeline import Job, as_key
from ...storage.database.database import Database
from ...storage.database.hashes import remember_hashes
from ...storage.database.runs import record_job
from ...storage.sources.errors import StoreError
from ...storage.sources.source import Source
from .project import Project

IDLE = "Nothing new"  # how the result of a run with no work begins

_MOST_RECORDED_LINES = 20

JobT = TypeVar("JobT", bound=Job, covariant=True)


@dataclass(frozen=True)
class JobRun(Generic[JobT]):
    project: Project
    key: str  # such as models.churn. It is also the lock that `update` and `forget` take
    job: JobT

    @property
    def name(self) -> str:
        return self.key.partition(".")[2]

    @property
    def database(self) -> Database:
        return self.project.database

    def problem(self, note: Note) -> str:
        """In the pipeline file's terms, and with the place in it of any setting that it names."""
        message = Message(note)
        text = message.spelled(as_key)
        keys = dict.fromkeys(setting.name for setting in message.settings)
        named = " or ".join(f"`{key}`" for key in keys if key in type(self.job).model_fields)
        if not named:
            return text
        return f"{text.rstrip('.')}. In the pipeline file, set {named} under [{self.key}]."


class FailedFile(NamedTuple):
    """The fields are named for their columns."""

    path: str
    attempt: str  # it is tried again once this would be another
    reason: str
    failed_at: datetime


@dataclass(frozen=True)
class RunLog:
    """What a step has to say. Those of a run's steps add up."""

    results: Sequence[Note] = ()
    warnings: Sequence[Note] = ()
    problems: Sequence[str] = ()  # with any, the run is no success
    failed_files: Sequence[FailedFile] | None = None  # None leaves those of earlier runs as they are
    seen: Sequence[Source] = ()  # sources whose identities are worth remembering

    @staticmethod
    def sum(logs: Sequence["RunLog"]) -> "RunLog":
        failed = [log.failed_files for log in logs if log.failed_files is not None]
        return RunLog(
            [line for log in logs for line in log.results],
            [line for log in logs for line in log.warnings],
            list(dict.fromkeys(line for log in logs for line in log.problems)),
            list(chain.from_iterable(failed)) if failed else None,
            [source for log in logs for source in log.seen],
        )


@dataclass(frozen=True)
class RunSummary:
    """What a run did, in the pipeline file's terms."""

    job: str
    results: list[str]
    warnings: list[str]
    problems: list[str]

    @staticmethod
    def of(job: str, log: RunLog) -> "RunSummary":
        results = [Message(line).spelled(as_key) for line in log.results]
        warnings = [Message(line).spelled(as_key) for line in log.warnings]
        return RunSummary(job, results, warnings, list(log.problems))


@contextmanager
def recorded(run: JobRun[Job]) -> Iterator[list[RunLog]]:
    """Runs of one job take turns. The steps' logs go into the list, and a mistake ends the run as its last."""
    logs: list[RunLog] = []
    try:
        with run.database.lock(run.key):
            try:
                yield logs
            except (TallyflowError, OSError) as error:
                logs.append(stopped_by(run, error))
            except Exception as error:
                logs.append(RunLog(problems=[f"An unexpected error: {error!r}"]))
                raise
            finally:
                _record(run, RunLog.sum(logs))
    except (TallyflowError, OSError) as error:  # the database itself is at fault
        logs.append(stopped_by(run, error))


def stopped_by(run: JobRun[Job], error: TallyflowError | OSError) -> RunLog:
    return RunLog(problems=[run.problem(error.message if isinstance(error, TallyflowError) else str(error))])


def _record(run: JobRun[Job], log: RunLog) -> None:
    summary = RunSummary.of(run.key, log)
    lines = summary.problems + summary.warnings + summary.results
    if len(lines) > _MOST_RECORDED_LINES:
        more = counted(len(lines) - _MOST_RECORDED_LINES, "more line")
        lines = [*lines[:_MOST_RECORDED_LINES], f"... and {more}."]
    failures = None if log.failed_files is None else [file._asdict() for file in log.failed_files]
    fresh = [source for source in log.seen if source.known_identity and not source.is_remembered]
    try:
        fresh = [source for source in fresh if not source.has_changed()]
    except StoreError:  # which must not cost the run its record
        fresh = []
    with run.database.writing() as connection:
        record_job(connection, run.key, not log.problems, "\n".join(lines), failures)
        remember_hashes(connection, fresh)
