"""Running a pipeline's jobs once, now."""

from collections.abc import Collection, Iterator

from ..job_run import RunSummary
from ..project import Project
from .flows import score_inputs, train_model


def run_jobs(
    project: Project, only: Collection[str] | None = None, rescore: bool = False
) -> Iterator[RunSummary]:
    """Models first, then scoring. `only` holds keys such as `models.churn`. One failure stops no other job."""
    path = str(project.path)
    pipeline = project.pipeline
    jobs = [(f"models.{name}", train_model, (path, name)) for name in pipeline.models]
    jobs += [(f"scoring.{name}", score_inputs, (path, name, rescore)) for name in pipeline.scoring]
    for key, job, arguments in jobs:
        if only is None or key in only:
            state = job(*arguments, return_state=True)
            summary = state.result(raise_on_failure=False)
            yield (
                summary if isinstance(summary, RunSummary) else RunSummary(key, [], [], [str(state.message)])
            )
