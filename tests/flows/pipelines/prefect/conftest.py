import os
from pathlib import Path
from unittest import mock

import pytest

from support import write
from tallyflow.flows.pipelines.prefect.server import prefect_api
from tallyflow.flows.pipelines.project import Project
from tallyflow.storage.sources import arrivals


@pytest.fixture(scope="module")
def prefect_server(tmp_path_factory):
    """A real server, started as `tallyflow run` starts it."""
    folder = tmp_path_factory.mktemp("server")
    pipeline = write(folder / "pipeline.toml", '[scoring.s]\nmodel = "m"\ninput = "in"\noutput = "o.csv"')
    with mock.patch.dict(os.environ, PREFECT_HOME=str(folder)), prefect_api(Project(pipeline)) as server:
        yield server


@pytest.fixture
def run(tf, prefect_server, monkeypatch):
    """Runs pipeline.toml as flows, and returns all that the reports say."""
    from tallyflow.flows.pipelines.prefect.running import run_jobs

    monkeypatch.setattr(arrivals, "SETTLE_SECONDS", 0)

    def run(succeeds=True, **options):
        reports = list(run_jobs(Project(Path("pipeline.toml")), **options))
        said = "\n".join(
            line for report in reports for line in report.problems + report.warnings + report.results
        )
        assert succeeds == (not any(report.problems for report in reports)), said
        return said

    return run
