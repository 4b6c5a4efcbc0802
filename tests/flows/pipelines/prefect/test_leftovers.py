"""What `serve` clears from a server before it starts."""

from datetime import UTC, datetime, timedelta

import pytest

from support import write
from tallyflow.flows.pipelines.project import Project

pytestmark = pytest.mark.slow

PIPELINE = '[scoring.s]\nmodel = "m"\ninput = "in"\noutput = "o.csv"\nschedule = "0 2 */10 * *"'


def test_missed_runs_past_one_page_are_all_dropped(tf, prefect_server):
    from prefect.client.orchestration import get_client
    from prefect.states import Completed, Running, Scheduled

    from tallyflow.flows.pipelines.prefect import schedules

    project = Project(write("shop v1.2.toml", PIPELINE))
    ours = schedules._deployment(project, "scoring.s", project.pipeline.scoring["s"]).apply()
    other = Project(write("other.toml", PIPELINE))
    theirs = schedules._deployment(other, "scoring.s", other.pipeline.scoring["s"]).apply()
    missed = Scheduled(scheduled_time=datetime.now(UTC) - timedelta(hours=1))
    with get_client(sync_client=True) as client:
        for _ in range(230):
            client.create_flow_run_from_deployment(ours, state=missed)
        client.create_flow_run_from_deployment(ours, state=Running())
        client.create_flow_run_from_deployment(ours, state=Completed())
        client.create_flow_run_from_deployment(theirs, state=missed)

        schedules._clear_leftovers(project)
        left = [run for run in client.read_flow_runs() if run.expected_start_time < datetime.now(UTC)]
        deployment = client.read_deployment(ours)
    assert deployment.name.startswith("s (shop v1.2 ")
    assert {own.schedule.cron for own in deployment.schedules} == {"0 2 1,11,21 * *", "0 2 31 * *"}
    assert sorted((run.deployment_id == ours, run.state_type.value) for run in left) == [
        (False, "SCHEDULED"),
        (True, "COMPLETED"),
        (True, "CRASHED"),
    ]
