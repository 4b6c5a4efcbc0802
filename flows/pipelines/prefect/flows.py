"""The Prefect tasks and flows. They add names, logs, retries and artifacts to plain steps."""

import re
import sys
from dataclasses import dataclass
from typing import Any

from prefect import flow, get_run_logger, task
from prefect.artifacts import create_markdown_artifact
from prefect.cache_policies import NO_CACHE
from prefect.client.schemas.objects import State
from prefect.runtime import deployment, task_run
from prefect.states import Completed, Failed
from prefect.utilities.annotations import quote

from ....bayes_core.messages import printable
from ....storage.database.database import now
from ....storage.sources.source import FileError, Source
from ...execution.lifeline import exit_with_supervisor
from ...train.fit import Fit
from ...train.ingest import Draft
from ..job_run import IDLE, JobRun, culprit, may_pass
from ..project import Project
from ..scoring_run import ScoringRun
from ..training_run import TrainingRun

_MOST_LOGGED = 200


@dataclass(frozen=True)
class Report:
    job: str
    results: list[str]
    warnings: list[str]
    problems: list[str]


def _is_worth_retrying(_task: Any, _run: Any, state: State[Any]) -> bool:
    return isinstance(state.data, BaseException) and may_pass(state.data)


def _step_name() -> str:
    given = task_run.get_parameters()
    subject = given["source"].path.name if "source" in given else given["run"].name
    return f"{task_run.get_task_name()} {printable(subject)}"


STEP: dict[str, Any] = {
    "cache_policy": NO_CACHE,  # only our own database can say what is done
    "persist_result": False,
    "retries": 2,
    "retry_delay_seconds": [2, 10],
    "retry_condition_fn": _is_worth_retrying,
}
_NAMED_STEP: dict[str, Any] = STEP | {"task_run_name": _step_name}


@task(**_NAMED_STEP)
def ingest(run: TrainingRun) -> Draft | None:
    return run.ingest()


@task(**_NAMED_STEP)
def train(run: TrainingRun, draft: Draft) -> Fit:
    return run.train(draft)


@task(**_NAMED_STEP)
def persist(run: TrainingRun, draft: Draft, fitted: Fit) -> None:
    run.persist(draft, fitted)


@task(name="report", **_NAMED_STEP)
def write_report(run: TrainingRun) -> None:
    run.report()


@task(name="find inputs", **_NAMED_STEP)
def find_inputs(run: ScoringRun) -> list[Source]:
    return run.pending()


@task(**_NAMED_STEP)
def score(run: ScoringRun, source: Source) -> None:
    run.score(source)


@flow(name="tallyflow-train", flow_run_name="train {name}", persist_result=False)
def train_model(pipeline: str, name: str) -> State[Any]:
    """Bring one model of a pipeline file up to date with its files."""
    exit_with_supervisor()
    run = TrainingRun(Project(pipeline), name)
    with run.running():
        if (draft := ingest(run)) is not None:
            unwalked: Any = quote(draft)  # or Prefect searches every count for futures
            persist(run, unwalked, quote(train(run, unwalked)))  # type: ignore[arg-type]
        if run.needs_report():
            write_report(run)
    return _conclude(run)


@flow(name="tallyflow-score", flow_run_name="score {name}", persist_result=False)
def score_inputs(pipeline: str, name: str, rescore: bool = False) -> State[Any]:
    """Score the new inputs of one job of a pipeline file."""
    exit_with_supervisor()
    run = ScoringRun(Project(pipeline), name, rescore)
    with run.running():
        for source in find_inputs(run):
            try:
                score(run, source)
            except (FileError, OSError) as error:
                if culprit(error, [source]) is None:
                    raise
                run.set_aside(source, error)
    return _conclude(run)


def _conclude(run: JobRun) -> State[Any]:
    logger = get_run_logger()
    for log, lines in (
        (logger.info, run.results),
        (logger.warning, run.warnings),
        (logger.error, run.problems),
    ):
        for line in lines[:_MOST_LOGGED]:
            log("%s", printable(line))
    create_markdown_artifact(
        _as_markdown(run), re.sub("[^a-z0-9]+", "-", f"{run.project.title}-{run.key}".lower())
    )
    if deployment.get_id() is not None:
        _echo(run)
    report = Report(run.key, run.results, run.warnings, run.problems)
    if run.problems:
        return Failed(message=printable(run.problems[0]), data=report)
    return Completed(message=printable((run.warnings + run.results + [""])[0]), data=report)


def _echo(run: JobRun) -> None:
    """A scheduled run's output is that of `serve`, and so a service's journal. An idle run says nothing."""
    news = [line for line in run.results if not line.startswith(IDLE)]
    lines = news + run.warnings + [f"Error: {line}" for line in run.problems]
    start = f"{now():%Y-%m-%d %H:%M:%S} UTC {run.key}"
    text = "".join(f"{start}: {printable(line)}\n" for line in lines[:_MOST_LOGGED])
    sys.stdout.buffer.write(text.encode(errors="backslashreplace"))  # no locale may fail a finished run
    sys.stdout.flush()


def _as_markdown(run: JobRun) -> str:
    """Every line is in a code block, so that users' values are never read as markup."""
    sections = {"Problems": run.problems, "Warnings": run.warnings, "Results": run.results}
    return "\n\n".join(
        f"### {title}\n\n" + "\n".join(f"    {printable(line)}" for line in lines[:_MOST_LOGGED])
        for title, lines in sections.items()
        if lines
    )
