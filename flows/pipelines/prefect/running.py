"""Running a pipeline's jobs once, now."""

from collections.abc import Collection, Iterator

from ..project import Project
from .flows import Report, score_inputs, train_model


def run_jobs(
    project: Project, only: Collection[str] | None = None, rescore: bool = False
) -> Iterator[Report]:
    """Models first, then scoring. `only` holds keys such as `models.churn`. One failure stops no other job."""
    path, pipeline = str(project.path), project.pipeline
    jobs = [(f"models.{name}", train_model, (path, name)) for name in pipeline.models]
    jobs += [(f"scoring.{name}", score_inputs, (path, name, rescore)) for name in pipeline.scoring]
    for key, job, arguments in jobs:
        if only is None or key in only:
            state = job(*arguments, return_state=True)
            report = state.result(raise_on_failure=False)
            yield report if isinstance(report, Report) else Report(key, [], [], [str(state.message)])
