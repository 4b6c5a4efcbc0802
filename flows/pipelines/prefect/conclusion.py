"""Ending a flow run: its logs, its artifact and its final state."""

import re
import sys
from itertools import chain
from typing import Any

from prefect import get_run_logger
from prefect.artifacts import create_markdown_artifact
from prefect.client.schemas.objects import State
from prefect.runtime import deployment
from prefect.states import Completed, Failed

from ....bayes_core.messages import printable
from ....configs.pipeline import Job
from ....storage.database.database import now
from ..job_run import IDLE, JobRun, RunLog, RunSummary

_MOST_LINES = 200  # of each sort


def conclude(run: JobRun[Job], log: RunLog) -> State[Any]:
    """The state's data is the run's summary."""
    summary = RunSummary.of(run.key, log)
    _log(summary)
    artifact_key = re.sub("[^a-z0-9]+", "-", f"{run.project.title}-{run.key}".lower())
    create_markdown_artifact(_as_markdown(summary), artifact_key)
    is_scheduled = deployment.get_id() is not None
    if is_scheduled:
        _echo(summary)
    if summary.problems:
        return Failed(message=printable(summary.problems[0]), data=summary)
    headline = next(chain(summary.warnings, summary.results), "")
    return Completed(message=printable(headline), data=summary)


def _log(summary: RunSummary) -> None:
    logger = get_run_logger()
    levels = (
        (logger.info, summary.results),
        (logger.warning, summary.warnings),
        (logger.error, summary.problems),
    )
    for write, lines in levels:
        for line in lines[:_MOST_LINES]:
            write("%s", printable(line))


def _echo(summary: RunSummary) -> None:
    """A scheduled run's output is that of `serve`, and so a service's journal. An idle run says nothing."""
    news = [line for line in summary.results if not line.startswith(IDLE)]
    lines = news + summary.warnings + [f"Error: {line}" for line in summary.problems]
    start = f"{now():%Y-%m-%d %H:%M:%S} UTC {summary.job}"
    text = "".join(f"{start}: {printable(line)}\n" for line in lines[:_MOST_LINES])
    sys.stdout.buffer.write(text.encode(errors="backslashreplace"))  # no locale may fail a finished run
    sys.stdout.flush()


def _as_markdown(summary: RunSummary) -> str:
    """Every line is in a code block, so that users' values are never read as markup."""
    sections = {"Problems": summary.problems, "Warnings": summary.warnings, "Results": summary.results}
    return "\n\n".join(
        f"### {title}\n\n" + "\n".join(f"    {printable(line)}" for line in lines[:_MOST_LINES])
        for title, lines in sections.items()
        if lines
    )
