"""What every run of a job shares: its lock, its bad and unfinished files, and its record."""

import errno
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from ...bayes_core.errors import TallyflowError
from ...bayes_core.messages import counted
from ...storage.database.database import DatabaseUnavailableError
from ...storage.database.hashes import recall_hashes, remember_hashes
from ...storage.database.runs import failures_of, output_sizes, record_job
from ...storage.sources.arrivals import unfinished
from ...storage.sources.locations import shown
from ...storage.sources.source import FileChangingError, FileError, Source, find_sources
from ..execution.inputs import hash_on
from ..kinds.kind import digest
from ..train.changes import DuplicateError
from .project import Project

IDLE = "Nothing new"  # how the result of a run with no work begins

_PASSING_ERRNOS = (
    errno.EIO,
    errno.ENOSPC,
    errno.EDQUOT,
    errno.ESTALE,
    errno.EAGAIN,
    errno.ETIMEDOUT,
    errno.EBUSY,
)


def may_pass(error: BaseException) -> bool:
    """Whether trying again could help. It never does for a bad file or a bad setting."""
    return isinstance(error, DatabaseUnavailableError) or (
        isinstance(error, OSError) and error.errno in _PASSING_ERRNOS
    )


class JobRun:
    def __init__(self, project: Project, key: str) -> None:
        self.project, self.database, self.key = project, project.database, key
        self.results: list[str] = []
        self.warnings: list[str] = []
        self.problems: list[str] = []  # with any, the run is no success
        self._sources: list[Source] = []
        self._failures: dict[str, dict[str, str]] | None = None
        self._circumstances = ""

    @contextmanager
    def running(self) -> Iterator[None]:
        """Runs of one job take turns. A mistake ends the run and becomes one of its problems."""
        try:
            with self.database.lock(self.key):
                try:
                    yield
                except (TallyflowError, OSError) as error:
                    self.problems.append(self._in_its_terms(str(error)))
                except Exception as error:
                    self.problems.append(f"An unexpected error: {error!r}")
                    raise
                finally:
                    self._record()
        except (TallyflowError, OSError) as error:
            self.problems += [str(error)] if str(error) not in self.problems else []

    def find(self, patterns: Sequence[str]) -> list[Source]:
        """The files that match, less scored files. Nothing is read."""
        outputs = {}
        if self.database.exists():
            with self.database.reading() as connection:
                outputs = output_sizes(connection)
        found = find_sources(patterns, self.project.folder, may_be_none=True)
        self._sources = [
            source for source in found if outputs.get(str(source.path), -1) not in (None, source.size)
        ]
        recall_hashes(self.database, self._sources)
        return self._sources

    def usable(self, sources: Sequence[Source], *circumstances: object) -> list[Source]:
        """Those that are finished, and have not failed as they are now under the same circumstances."""
        self._circumstances, self._failures, earlier = digest(*circumstances), {}, {}
        if self.database.exists():
            with self.database.reading() as connection:
                earlier = failures_of(connection, self.key)
        untried = []
        for source in sources:
            failure = earlier.get(str(source.path))
            if failure is not None and failure.attempt == self._attempt(source):
                self._failures[failure.path] = failure._asdict()
                self.problems.append(f"{failure.reason} (It is tried again when it changes.)")
            else:
                untried.append(source)
        waiting = {source.path for source in unfinished(untried)}
        for path in waiting:
            self._leave(path)
        finished = [source for source in untried if source.path not in waiting]
        hash_on(self.project.pipeline.jobs[self.key].scheduler, finished)
        return finished

    def set_aside(self, source: Source, error: FileError | OSError) -> None:
        if isinstance(error, FileChangingError) or source.has_changed():
            self._leave(source.path)
            return
        reason = str(error) if isinstance(error, FileError) else f"{shown(source.path)}: {error.strerror}."
        reason = self._in_its_terms(reason)
        self.problems.append(reason)
        is_about_it_alone = not isinstance(error, DuplicateError)
        attempt = self._attempt(source) if is_about_it_alone else ""
        self._failures = (self._failures or {}) | {
            str(source.path): {"path": str(source.path), "attempt": attempt, "reason": reason}
        }

    def leave_no_trace_of(self, sources: Sequence[Source]) -> None:
        """Their hashes are not remembered, since they may have been erased."""
        self._sources = [source for source in self._sources if source not in sources]

    def _in_its_terms(self, message: str) -> str:
        """Messages name flags, which `run` does not take."""
        keys = (flag.replace("-", "_") for flag in re.findall(r"--([a-z][a-z-]+)", message))
        known = type(self.project.pipeline.jobs[self.key]).model_fields
        named = " or ".join(f"`{key}`" for key in dict.fromkeys(keys) if key in known)
        return (
            f"{message.rstrip('.')}. In the pipeline file, set {named} under [{self.key}]."
            if named
            else message
        )

    def _leave(self, path: Path) -> None:
        self.warnings.append(f"{shown(path)} is still being written, and is left for the next run.")

    def _attempt(self, source: Source) -> str:
        return digest(source.stamp, self._circumstances)

    def _record(self) -> None:
        lines = self.problems + self.warnings + self.results
        summary = "\n".join(
            lines[:20] + ([f"... and {counted(len(lines) - 20, 'more line')}."] if lines[20:] else [])
        )
        failures = None if self._failures is None else self._failures.values()
        with self.database.writing() as connection:
            record_job(connection, self.key, not self.problems, summary, failures)
            remember_hashes(
                connection, [s for s in self._sources if not s.is_remembered and not s.has_changed()]
            )


def culprit(error: Exception, sources: Sequence[Source]) -> Source | None:
    """The one file that an error is about, if it is about one and will not pass."""
    if isinstance(error, FileError):
        path = error.path
    elif isinstance(error, PermissionError | FileNotFoundError) and error.filename:
        path = Path(error.filename)
    else:
        return None
    return next((source for source in sources if source.path == path), None)
