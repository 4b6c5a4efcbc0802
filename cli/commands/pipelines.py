"""The commands that work on a pipeline file."""

import os
import shlex
import signal
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from ...bayes_core.errors import TallyflowError
from ...bayes_core.messages import counted
from ...configs.pipeline import Job
from ...flows.pipelines.examples import Example, write_example
from ...flows.pipelines.job_run import RunSummary
from ...flows.pipelines.prefect.server import only_server, prefect_api
from ...flows.pipelines.project import DATABASE_OVERRIDE, Project
from ...flows.pipelines.status import JobStatus, pipeline_status
from ...flows.versions.stored import has_model
from ...storage.sources.locations import shown
from ..flags import Json
from ..output.terminal import note, print_json, say

PipelineFile = Annotated[Path, Parameter(help="The pipeline file.")]
PipelineDb = Annotated[
    str | None, Parameter(help="A SQLite file or a postgresql:// URL, in place of the pipeline's.")
]

_MOST_LISTED = 20
_NEXT_RUNS = 3  # enough to show a schedule's rhythm


def init(folder: Path = Path(), /, *, example: Example = "shop") -> None:
    """Write an example pipeline with its data.

    Example: `tallyflow init demo`

    Parameters
    ----------
    folder
        Where to write it. No file is overwritten.
    example
        `shop` has a classifier, a coin and a scoring job. The others are small enough to check by hand.
    """
    path = write_example(example, folder)
    say(f"Wrote {path} and its data. Next: tallyflow run {shlex.quote(str(path))}")


def run(
    pipeline: PipelineFile, /, *, rescore: bool = False, db: PipelineDb = None, as_json: Json = False
) -> int:
    """Train and score once, as Prefect flows.

    Example: `tallyflow run demo/pipeline.toml`

    Parameters
    ----------
    rescore
        Score every input again. Earlier outputs are kept.
    """
    project = _project(pipeline, db)
    with prefect_api(project):
        from ...flows.pipelines.prefect.running import run_jobs

        summaries = _present(run_jobs(project, rescore=rescore), is_quiet=as_json)
    if as_json:
        print_json({"jobs": list(map(asdict, summaries))})
    return 1 if any(summary.problems for summary in summaries) else 0


def serve(pipeline: PipelineFile, /, *, port: int | None = None, db: PipelineDb = None) -> None:
    """Train and score on schedules, with Prefect's UI, until Ctrl-C or SIGTERM.

    Example: `tallyflow serve demo/pipeline.toml --port 4300`

    Parameters
    ----------
    port
        For the server that starts if you have none configured; by default 4200.
    """
    project = _project(pipeline, db)
    jobs = project.pipeline.jobs
    if not any(job.is_scheduled for job in jobs.values()):
        raise TallyflowError(
            f"No job in {pipeline} has a `schedule` or `every_seconds`. Add one, or use `tallyflow run`."
        )
    with (
        suppress(KeyboardInterrupt),
        only_server(project),
        prefect_api(project, with_ui=True, port=port) as server,
    ):
        from ...flows.pipelines.prefect.running import run_jobs
        from ...flows.pipelines.prefect.schedules import serve_jobs

        say(f"Prefect's UI is at {server.address}")
        if server.login is not None:
            say(f"Log in with {server.login}")
        untrained = [
            f"models.{name}" for name in project.pipeline.models if not has_model(project.database, name)
        ]
        _present(run_jobs(project, untrained + [key for key, job in jobs.items() if not job.is_scheduled]))
        for key, job in jobs.items():
            if job.schedule is not None:
                say(f"{key} ({job.schedule}) runs next at {_next_runs_in_words(job)}.")
        say(f"Serving {', '.join(key for key, job in jobs.items() if job.is_scheduled)}. Stop with Ctrl-C.")
        serve_jobs(project)
    note("Stopped.")


def status(pipeline: PipelineFile, /, *, db: PipelineDb = None, as_json: Json = False) -> None:
    """Show each job's last run, its next times, its waiting and failed files, and drift.

    Example: `tallyflow status demo/pipeline.toml`
    """
    project = _project(pipeline, db)
    jobs = project.pipeline.jobs
    statuses = pipeline_status(project)
    if as_json:
        print_json({"jobs": [asdict(own) | {"next_runs": _next_runs(jobs[own.job])} for own in statuses]})
        return
    for place, own in enumerate(statuses):
        if place:
            say()
        _print_status(own, jobs[own.job])


def _project(pipeline: Path, db: str | None) -> Project:
    if db is not None:
        os.environ[DATABASE_OVERRIDE] = db
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that it cleans up as Ctrl-C does
    project = Project(pipeline)
    project.database.exists()  # a wrong database is refused before Prefect's slow start
    return project


def _present(summaries: Iterable[RunSummary], is_quiet: bool = False) -> list[RunSummary]:
    done = []
    for summary in summaries:
        done.append(summary)
        if not is_quiet:
            say(f"{summary.job}{': failed' if summary.problems else ''}")
            _print_lines(summary.results)
        for line in summary.warnings:
            note(f"  {line}")
        for line in summary.problems:
            note(f"  Error: {line}")
    return done


def _next_runs(job: Job) -> list[datetime]:
    return job.next_runs(datetime.now(UTC), _NEXT_RUNS)


def _next_runs_in_words(job: Job) -> str:
    return ", ".join(f"{moment:%a %Y-%m-%d %H:%M %Z}" for moment in _next_runs(job))


def _print_status(job: JobStatus, configured: Job) -> None:
    say(f"{job.job} ({job.schedule}){f', current {job.current}' if job.current else ''}")
    if configured.schedule is not None:
        say(f"  Under `serve` it runs next at {_next_runs_in_words(configured)}.")
    if job.last_run is None:
        say("  It has not run yet.")
    else:
        say(f"  Last run {'succeeded' if job.has_succeeded else 'FAILED'} at {job.last_run} UTC:")
        listed_below = tuple(job.failed.values())
        _print_lines([f"  {line}" for line in job.summary if not line.startswith(listed_below)])
    sections = {
        f"{counted(len(job.waiting), 'file')} waiting": list(map(shown, job.waiting)),
        f"{counted(len(job.failed), 'file')} failed": list(job.failed.values()),
        f"{counted(len(job.taken_out), 'file')} taken out by hand": list(map(shown, job.taken_out)),
        "Drift in the latest files": [
            f"{shown(path)}: " + ", ".join(f"{column} (PSI {psi:.2f})" for column, psi in moved.items())
            for path, moved in job.drift.items()
        ],
    }
    for title, lines in sections.items():
        if lines:
            say(f"  {title}:")
            _print_lines([f"  {line}" for line in lines])


def _print_lines(lines: list[str]) -> None:
    for line in lines[:_MOST_LISTED]:
        say(f"  {line}")
    if len(lines) > _MOST_LISTED:
        say(f"  ... and {len(lines) - _MOST_LISTED:,} more.")
