"""A job's inputs: which can be used now, and which are set aside as bad."""

from collections.abc import Sequence
from typing import NamedTuple

from ...bayes_core.kernels.hashing import digest
from ...configs.pipeline import Job
from ...storage.database.database import now
from ...storage.database.runs import failures_of
from ...storage.sources.arrivals import unfinished
from ...storage.sources.errors import SourceChangingError, SourceError, location_at_fault
from ...storage.sources.source import Source
from ..execution.inputs import hash_on
from ..train.policy import OverlapError
from .job_run import FailedFile, JobRun, RunLog


class Usable(NamedTuple):
    sources: list[Source]
    log: RunLog


def usable(run: JobRun[Job], sources: Sequence[Source], circumstances: str) -> Usable:
    """Those that are finished, and have not failed as they are now under the same circumstances."""
    earlier = {}
    if run.database.exists():
        with run.database.reading() as connection:
            earlier = failures_of(connection, run.key)
    still_failed = []
    untried = []
    for source in sources:
        failure = earlier.get(source.location)
        if failure is not None and failure.attempt == _attempt(source, circumstances):
            still_failed.append(failure)
        else:
            untried.append(source)
    waiting = dict.fromkeys(unfinished(untried))
    finished = [source for source in untried if source not in waiting]
    hash_on(run.job.scheduler, finished)
    log = RunLog(
        warnings=[_left_for_later(source) for source in waiting],
        problems=[f"{failure.reason} (It is tried again when it changes.)" for failure in still_failed],
        failed_files=[FailedFile(f.path, f.attempt, f.reason, f.failed_at) for f in still_failed],
    )
    return Usable(finished, log)


def culprit(error: BaseException, sources: Sequence[Source]) -> Source | None:
    """The one source that an error is about, if it is about one and will not pass."""
    location = location_at_fault(error)
    return next((source for source in sources if source.location == location), None)


def set_aside(run: JobRun[Job], source: Source, error: SourceError | OSError, circumstances: str) -> RunLog:
    if isinstance(error, SourceChangingError) or source.has_changed():
        return RunLog(warnings=[_left_for_later(source)])
    reason = run.problem(
        error.message if isinstance(error, SourceError) else f"{source.shown}: {error.strerror}."
    )
    # A copy is no longer one when its original goes, nor is a permission part of a file. Each run tries again.
    attempt = "" if isinstance(error, OverlapError | OSError) else _attempt(source, circumstances)
    return RunLog(problems=[reason], failed_files=[FailedFile(source.location, attempt, reason, now())])


def _attempt(source: Source, circumstances: str) -> str:
    return digest(source.stamp, circumstances)


def _left_for_later(source: Source) -> str:
    return f"{source.shown} is still being written, and is left for the next run."
