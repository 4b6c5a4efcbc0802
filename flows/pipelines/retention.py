"""The last step of a model's job: deleting the versions that it need not keep."""

from ...configs.pipeline import TrainingJob
from .job_run import JobRun, RunLog


def retire_old_versions(run: JobRun[TrainingJob]) -> RunLog:
    """The run holds the model's lock."""
    raise NotImplementedError
