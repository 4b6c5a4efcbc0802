"""Mistakes in one source, which leave the others usable, and faults of the store that holds it."""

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

    @classmethod
    def during_read(cls, location: str) -> "SourceChangingError":
        return cls(location, "it changed while it was being read. Try again once it is complete.")


class StoreError(TallyflowError):
    """A remote store failed or refused a request. That says nothing of any file's content."""

    def __init__(self, location: str, reason: str, may_pass: bool) -> None:
        self.args = (location, reason, may_pass)
        self.location = location
        self.reason = reason
        self.may_pass = may_pass

    @property
    def message(self) -> Message:
        advice = "Check the address and the login."
        if self.may_pass:
            advice = (
                "Several tries failed. Try again later, and if it lasts, check the address and the login."
            )
        return Message(f"Cannot reach {self.location}: {self.reason}. {advice}")


def location_at_fault(error: BaseException) -> str | None:
    """The location of the one source that an error is about, if it is about one and will not pass."""
    if isinstance(error, SourceError):
        return error.location
    if isinstance(error, PermissionError | FileNotFoundError) and error.filename:
        return str(error.filename)
    return None
