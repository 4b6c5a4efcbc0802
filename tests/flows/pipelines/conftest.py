from pathlib import Path

import pytest

from tallyflow.flows.pipelines.job_run import JobRun, RunLog, RunSummary, recorded
from tallyflow.flows.pipelines.project import Project
from tallyflow.flows.pipelines.scoring_steps import find_pending, score_source
from tallyflow.storage.sources import arrivals


@pytest.fixture
def run_scoring(tf, monkeypatch):
    """Runs the job `s` of a folder's pipeline.toml without Prefect, and returns all that it says."""
    monkeypatch.setattr(arrivals, "SETTLE_SECONDS", 0)

    def run_scoring(folder=".", rescore=False):
        project = Project(Path(folder, "pipeline.toml"))
        run = JobRun(project, "scoring.s", project.pipeline.scoring["s"])
        with recorded(run) as logs:
            pending = find_pending(run, rescore)
            logs.append(pending.log)
            logs.extend(score_source(run, pending, source) for source in pending.sources)
        summary = RunSummary.of(run.key, RunLog.sum(logs))
        assert not summary.problems
        return "\n".join(summary.warnings + summary.results)

    return run_scoring
