"""Mistakes in one source, which leave the others usable."""

from pathlib import Path

from ...bayes_core.errors import TallyflowError
from ...bayes_core.messages import Message, Note
from .locations import shown


class SourceError(TallyflowError):
    """The source at `location` cannot be used. `where` is the place in it, such as "line 4"."""

    def __init__(self, location: str | Path, problem: Note, where: str = "") -> None:
        self.args = (location, problem, where)
        self.location = str(location)
        self.problem = problem
        self.where = where

    @property
    def message(self) -> Message:
        place = f"{shown(self.location)}, {self.where}" if self.where else shown(self.location)
        return Message(f"{place}: ", self.problem)


class SourceChangingError(SourceError):
    """Something is still writing the source."""


def location_at_fault(error: BaseException) -> str | None:
    """The location of the one source that an error is about, if it is about one and will not pass."""
    if isinstance(error, SourceError):
        return error.location
    if isinstance(error, PermissionError | FileNotFoundError) and error.filename:
        return str(error.filename)
    return None
