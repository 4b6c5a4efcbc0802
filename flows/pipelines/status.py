"""Where each job of a pipeline stands. It changes nothing, and needs no Prefect."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import datetime

from ...configs.pipeline import Job, TrainingJob
from ...storage.database.choices import load_choices
from ...storage.database.folders import moved_locations
from ...storage.database.runs import failures_of, last_run_of, moved_columns, runs_of
from ...storage.sources.finding import exists_at
from ...storage.sources.identity import not_among
from ...storage.sources.source import Source
from ..execution.inputs import find_job_inputs
from ..score.scoring import superseded_line
from ..versions.stored import has_model, load_current
from .job_run import JobRun
from .project import Project

_RECENT_RUNS = 5


@dataclass(frozen=True)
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
    superseded: dict[str, str] = field(
        default_factory=dict
    )  # each such output that is still there, with its successor
    # For each of the latest files, the PSI of the columns that moved.
    drift: dict[str, dict[str, float]] = field(default_factory=dict)


def pipeline_status(project: Project) -> list[JobStatus]:
    return [_status(JobRun(project, key, job)) for key, job in project.pipeline.jobs.items()]


def _status(run: JobRun[Job]) -> JobStatus:
    is_for_training = isinstance(run.job, TrainingJob)
    sources, _ = find_job_inputs(run.database, run.job.patterns, run.project.folder, is_for_training)
    status = JobStatus(run.key, _schedule_in_words(run.job), waiting=_locations(sources))
    if not run.database.exists():
        return status
    with run.database.reading() as connection:
        moved = moved_locations(connection, run.project.path, run.key)  # which the job's next run will store
        failures = failures_of(connection, run.key)
        last = last_run_of(connection, run.key)
    if isinstance(run.job, TrainingJob):
        status = _with_counted(status, run, sources)
    else:
        status = _with_scored(status, run, sources, new_locations=moved)
    failed = {moved.get(location, location): row.reason for location, row in failures.items()}
    status = replace(
        status, failed=failed, waiting=[place for place in status.waiting if place not in failed]
    )
    if last is None:
        return status
    summary = list(dict.fromkeys([*last.summary.splitlines(), *status.summary]))
    return replace(status, last_run=last.finished_at, has_succeeded=last.has_succeeded, summary=summary)


def _with_counted(status: JobStatus, run: JobRun[Job], sources: list[Source]) -> JobStatus:
    if not has_model(run.database, run.name):
        return status
    model, files = load_current(run.database, run.name)
    with run.database.reading() as connection:
        choices = load_choices(connection, model.version.model_id)
    contents = {file.content_key for file in files}
    sizes = {file.size for file in files}
    uncounted = [
        source for source in sources if source.size not in sizes or source.content_key not in contents
    ]
    return replace(
        status,
        current=str(model.version),
        taken_out=_locations(source for source in uncounted if choices.rejects(source)),
        waiting=_locations(source for source in uncounted if not choices.rejects(source)),
    )


def _with_scored(
    status: JobStatus, run: JobRun[Job], sources: list[Source], new_locations: dict[str, str]
) -> JobStatus:
    with run.database.reading() as connection:
        runs = [
            earlier._replace(
                input_path=new_locations.get(earlier.input_path, earlier.input_path),
                output_path=new_locations.get(earlier.output_path, earlier.output_path),
            )
            for earlier in runs_of(connection, run.name)
        ]
        drifts = [
            (recent.input_path, moved_columns(connection, recent.id)) for recent in runs[-_RECENT_RUNS:]
        ]
    outputs = {earlier.id: earlier.output_path for earlier in runs}
    successors = {
        earlier: outputs[earlier.superseded_by]
        for earlier in reversed(runs)
        if earlier.superseded_by in outputs
        and earlier.output_path != outputs[earlier.superseded_by]
        and exists_at(earlier.output_path)
    }
    return replace(
        status,
        summary=[superseded_line(earlier, successor) for earlier, successor in successors.items()],
        superseded={earlier.output_path: successor for earlier, successor in successors.items()},
        drift={location: columns for location, columns in drifts if columns},
        waiting=_locations(not_among(sources, {earlier.identity for earlier in runs})),
    )


def _schedule_in_words(job: Job) -> str:
    if job.every_seconds is not None:
        return f"every {job.every_seconds:g} s"
    return "not scheduled" if job.schedule is None else f"{job.schedule} {job.timezone}"


def _locations(sources: Iterable[Source]) -> list[str]:
    return [source.location for source in sources]
