"""Running a pipeline's jobs on their schedules."""

import asyncio
import hashlib
import os
import platform
import signal
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import TypeVar
from uuid import UUID

from prefect.client.orchestration import SyncPrefectClient, get_client
from prefect.client.schemas.filters import (
    DeploymentFilter,
    DeploymentFilterTags,
    FlowRunFilter,
    FlowRunFilterDeploymentId,
    FlowRunFilterState,
    FlowRunFilterStateType,
)
from prefect.client.schemas.objects import (
    ConcurrencyLimitConfig,
    ConcurrencyLimitStrategy,
    FlowRun,
    StateType,
)
from prefect.client.schemas.responses import DeploymentResponse
from prefect.client.schemas.sorting import DeploymentSort, FlowRunSort
from prefect.deployments.runner import RunnerDeployment
from prefect.exceptions import ObjectNotFound
from prefect.runner import Runner
from prefect.schedules import Cron, Interval
from prefect.states import Crashed
from prefect.types.entrypoint import EntrypointType

from ....configs.cron import prefect_schedules
from ....configs.pipeline import Job
from ..project import Project
from .flows import score_inputs, train_model

_UNDER_WAY = [StateType.PENDING, StateType.RUNNING, StateType.CANCELLING]
_LONGEST_POLL = 5.0

Listed = TypeVar("Listed", FlowRun, DeploymentResponse)


def serve_jobs(project: Project) -> None:
    """Returns on Ctrl-C or SIGTERM."""
    jobs = {key: job for key, job in project.pipeline.jobs.items() if job.is_scheduled}
    _clear_leftovers(project)
    poll = min(_LONGEST_POLL, *(job.every_seconds or _LONGEST_POLL for job in jobs.values()))
    runner = Runner(
        name=project.title,
        query_seconds=poll,
        prefetch_seconds=0,
        limit=len(jobs) + 1,
        pause_on_shutdown=True,
    )
    for key, job in jobs.items():
        runner.add_deployment(_deployment(project, key, job))
    _shield_runs_from_ctrl_c()
    asyncio.run(runner.start())


def _shield_runs_from_ctrl_c() -> None:
    """A terminal sends it to every process, and a run would die with a traceback, or be left as Running.

    Runs inherit this thread's blocked signals. Another thread takes ours, and it becomes an orderly SIGTERM.
    """
    if hasattr(signal, "pthread_sigmask"):
        signal.signal(signal.SIGINT, lambda *_: os.kill(os.getpid(), signal.SIGTERM))
        threading.Thread(target=threading.Event().wait, daemon=True).start()
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])


def _tag(project: Project) -> str:
    """Tells this pipeline's deployments from others' on a shared server."""
    return "tallyflow-" + hashlib.sha256(f"{platform.node()}:{project.path}".encode()).hexdigest()[:8]


def _deployment_name(project: Project, key: str) -> str:
    title = "".join(character for character in project.title if character not in "/%&><")
    return f"{key.partition('.')[2]} ({title} {_tag(project)[-4:]})"


def _deployment(project: Project, key: str, job: Job) -> RunnerDeployment:
    section, _, name = key.partition(".")
    if job.every_seconds is None:
        schedules = [Cron(part, timezone=job.timezone) for part in prefect_schedules(str(job.schedule))]
    else:
        schedules = [Interval(timedelta(seconds=job.every_seconds))]
    deployment = (train_model if section == "models" else score_inputs).to_deployment(
        _deployment_name(project, key),
        schedules=[*schedules],
        parameters={"pipeline": str(project.path), "name": name},
        tags=[_tag(project)],
        # A run that would overlap the last is dropped: the next one finds the same work.
        concurrency_limit=ConcurrencyLimitConfig(
            limit=1, collision_strategy=ConcurrencyLimitStrategy.CANCEL_NEW
        ),
        entrypoint_type=EntrypointType.MODULE_PATH,
    )
    assert isinstance(deployment, RunnerDeployment)
    return deployment


def _clear_leftovers(project: Project) -> None:
    """After a kill, dead runs would hold their slots for good, and missed ones would all start at once."""
    wanted = {
        _deployment_name(project, key) for key, job in project.pipeline.jobs.items() if job.is_scheduled
    }
    with get_client(sync_client=True) as client:
        ours = DeploymentFilter(tags=DeploymentFilterTags(all_=[_tag(project)]))
        listing = partial(client.read_deployments, deployment_filter=ours, sort=DeploymentSort.ID_DESC)
        for deployment in _all_pages(listing):
            _clear_runs(client, deployment.id)
            if deployment.name not in wanted:
                client.delete_deployment(deployment.id)


def _clear_runs(client: SyncPrefectClient, deployment_id: UUID) -> None:
    unfinished = FlowRunFilter(
        deployment_id=FlowRunFilterDeploymentId(any_=[deployment_id]),
        state=FlowRunFilterState(type=FlowRunFilterStateType(any_=[*_UNDER_WAY, StateType.SCHEDULED])),
    )
    for run in _all_pages(
        partial(client.read_flow_runs, flow_run_filter=unfinished, sort=FlowRunSort.ID_DESC)
    ):
        with suppress(ObjectNotFound):  # the server, or a person, was quicker
            if run.state_type in _UNDER_WAY:
                client.set_flow_run_state(run.id, Crashed(message="Its process was stopped."), force=True)
            elif run.expected_start_time is None or run.expected_start_time < datetime.now(UTC):
                client.delete_flow_run(run.id)


def _all_pages(read_page: Callable[..., Sequence[Listed]]) -> list[Listed]:
    """A page's size is the server's choice. All are read before any change, which would shift the offsets."""
    listed: list[Listed] = []
    while page := read_page(offset=len(listed)):
        listed += page
    return listed
