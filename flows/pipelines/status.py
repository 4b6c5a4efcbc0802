"""Where each job of a pipeline stands. It changes nothing, and needs no Prefect."""

from dataclasses import dataclass, field
from datetime import datetime

from ...storage.database.choices import Choices
from ...storage.database.runs import failures_of, last_run_of, moved_columns, runs_of
from ...storage.sources.source import Source
from ..versions.stored import has_model, load_current
from .job_run import JobRun
from .project import Project

_RECENT_RUNS = 5


@dataclass
class JobStatus:
    job: str
    schedule: str
    current: str | None = None
    last_run: datetime | None = None
    has_succeeded: bool | None = None
    summary: list[str] = field(default_factory=list)
    waiting: list[str] = field(default_factory=list)
    taken_out: list[str] = field(default_factory=list)
    failed: dict[str, str] = field(default_factory=dict)  # each file's reason
    # For each of the latest files, the PSI of the columns that moved.
    drift: dict[str, dict[str, float]] = field(default_factory=dict)


def pipeline_status(project: Project) -> list[JobStatus]:
    statuses = []
    for key, job in project.pipeline.jobs.items():
        schedule = (
            f"every {job.every_seconds:g} s"
            if job.every_seconds
            else job.schedule and f"{job.schedule} {job.timezone}"
        )
        status = JobStatus(key, schedule or "not scheduled")
        sources = JobRun(project, key).find(job.patterns)
        if project.database.exists():
            section, _, name = key.partition(".")
            sources = (_uncounted if section == "models" else _unscored)(project, name, sources, status)
            with project.database.reading() as connection:
                status.failed = {path: row.reason for path, row in failures_of(connection, key).items()}
                if (last := last_run_of(connection, key)) is not None:
                    status.last_run, status.has_succeeded = last.finished_at, last.has_succeeded
                    status.summary = last.summary.splitlines()
        status.waiting = [str(source.path) for source in sources if str(source.path) not in status.failed]
        statuses.append(status)
    return statuses


def _uncounted(project: Project, name: str, sources: list[Source], status: JobStatus) -> list[Source]:
    if not has_model(project.database, name):
        return sources
    model, counted = load_current(project.database, name)
    status.current = str(model.version)
    with project.database.reading() as connection:
        decisions = Choices(connection, model.version.model_id)
    known = {file.sha256 for file in counted}
    uncounted = [source for source in sources if source.known_sha256 not in known]
    status.taken_out = [str(source.path) for source in uncounted if decisions.rejects(source)]
    return [source for source in uncounted if not decisions.rejects(source)]


def _unscored(project: Project, name: str, sources: list[Source], status: JobStatus) -> list[Source]:
    with project.database.reading() as connection:
        runs = runs_of(connection, name)
        status.drift = {
            run.input_path: moved
            for run in runs[-_RECENT_RUNS:]
            if (moved := moved_columns(connection, run.id))
        }
    done = {(run.input_path, run.input_sha256) for run in runs}
    return [source for source in sources if (str(source.path), source.known_sha256) not in done]
