"""The last step of a model's job: deleting the versions that it need not keep."""

from ...bayes_core.messages import counted
from ...configs.pipeline import TrainingJob
from ..versions.stored import has_model
from ..versions.upkeep import delete_old_versions
from .job_run import JobRun, RunLog


def retire_old_versions(run: JobRun[TrainingJob]) -> RunLog:
    """The run holds the model's lock. The storage is not rewritten: later versions reuse the space."""
    keep = run.job.keep_versions
    if keep is None or not has_model(run.database, run.name):
        return RunLog()
    deleted = delete_old_versions(run.database, run.name, keep)
    if not deleted:
        return RunLog()
    return RunLog(results=[f"Deleted {counted(len(deleted), 'old version')} of {run.name}."])
