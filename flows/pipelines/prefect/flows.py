"""The Prefect flows: each passes values from one plain step to the next."""

from typing import Any

from prefect import flow
from prefect.client.schemas.objects import State

from ....storage.sources.errors import SourceError
from ...execution.lifeline import exit_with_supervisor
from ...train.fit import fit
from ..inputs import culprit, set_aside
from ..job_run import JobRun, RunLog, recorded
from ..project import Project
from ..promotion_gate import judge
from ..retention import retire_old_versions
from ..scoring_steps import find_pending, score_source
from ..survey import survey
from ..training_steps import ingest_changes, needs_report, report_current, store_version
from .conclusion import conclude
from .steps import as_task

survey_task = as_task("survey", survey)
ingest_task = as_task("ingest", ingest_changes)
fit_task = as_task("train", fit, subject="draft")
gate_task = as_task("gate", judge)
persist_task = as_task("persist", store_version)
retire_task = as_task("prune", retire_old_versions)
report_task = as_task("report", report_current)
find_inputs_task = as_task("find inputs", find_pending)
score_task = as_task("score", score_source, subject="source")


@flow(name="tallyflow-train", flow_run_name="train {name}", persist_result=False)
def train_model(pipeline: str, name: str) -> State[Any]:
    """Bring one model of a pipeline file up to date with its files."""
    exit_with_supervisor()
    project = Project(pipeline)
    run = JobRun(project, f"models.{name}", project.pipeline.models[name])
    with recorded(run) as logs:
        found = survey_task(run)
        logs.append(found.log)
        ingested = ingest_task(run, found)
        logs.append(ingested.log)
        if ingested.draft is not None:
            fitted = fit_task(ingested.draft)
            verdict = gate_task(run, found, fitted) if found.holdout else None
            logs.append(persist_task(run, found.edits, ingested.draft, fitted, verdict))
        if run.job.keep_versions is not None:
            logs.append(retire_task(run))
        if needs_report(run):
            logs.append(report_task(run))
    return conclude(run, RunLog.sum(logs))


@flow(name="tallyflow-score", flow_run_name="score {name}", persist_result=False)
def score_inputs(pipeline: str, name: str, rescore: bool = False) -> State[Any]:
    """Score the new inputs of one job of a pipeline file."""
    exit_with_supervisor()
    project = Project(pipeline)
    run = JobRun(project, f"scoring.{name}", project.pipeline.scoring[name])
    with recorded(run) as logs:
        pending = find_inputs_task(run, rescore)
        logs.append(pending.log)
        for source in pending.sources:
            try:
                logs.append(score_task(run, pending, source))
            except (SourceError, OSError) as error:
                if culprit(error, [source]) is None:
                    raise
                logs.append(set_aside(run, source, error, pending.circumstances))
    return conclude(run, RunLog.sum(logs))
