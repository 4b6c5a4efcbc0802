"""A place of any kind to which scored rows go.

They get there in steps, so that a crash at any point neither loses nor doubles them:

    1. drafting   the rows are written where no reader looks. A draft that is not sealed is removed
    2. seal       the draft is made durable, under a location of its own
       (the caller records the run, with that location, or else discards the draft)
    3. publish    the rows take their place. Called again after a crash, it finishes what is left

A new kind of destination is a subclass, and a line in `naming.py`.
"""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from ..formats.protocols import WriterOpener
from ..sources.locations import shown
from ..sources.source import Identity, Source
from .fingerprints import Fingerprint


class SealedDraft(NamedTuple):
    location: str
    size: int | None  # that a source at the destination will have, until somebody edits it
    fingerprints: Mapping[str, Fingerprint]  # of its files, by their coming locations


class OutputDraft(ABC):
    parts: Sequence[WriterOpener]  # in the order of their rows. Each may be written by another process

    @abstractmethod
    def seal(self) -> SealedDraft:
        """Call it once every part's writer is closed."""


class Destination(ABC):
    """Two are equal if they have one location."""

    def __init__(self, location: str) -> None:
        self.location = location  # its key in the ledger of runs

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.location!r})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Destination) and self.location == other.location

    def __hash__(self) -> int:
        return hash(self.location)

    @classmethod
    @abstractmethod
    def claims(cls, name: str) -> bool:
        """Whether a name or a location is written as this kind's are."""

    @classmethod
    @abstractmethod
    def check_name(cls, name: str) -> None:
        """Refuses a name that cannot be written to, whatever fills its placeholders. Touches nothing."""

    @classmethod
    @abstractmethod
    def named(cls, name: str, base: Path) -> "Destination":
        """A relative name starts at `base`."""

    @property
    def shown(self) -> str:
        return shown(self.location)

    @property
    @abstractmethod
    def has_typed_cells(self) -> bool:
        """Or else every cell becomes text."""

    @property
    @abstractmethod
    def area(self) -> str:
        """The location of what holds it, its drafts and its alternatives, such as a file's folder."""

    @property
    def replaced_file(self) -> Path | None:
        """The file or folder that publishing would take the place of, whether or not it exists."""
        return None

    @abstractmethod
    def drafting(self, parts: int, job: str | None = None) -> AbstractContextManager[OutputDraft]: ...

    @abstractmethod
    def discard(self, draft_location: str) -> None:
        """Remove a sealed draft that is not to be published."""

    @abstractmethod
    def publish(self, draft_location: str) -> None:
        """Does nothing if that sealed draft is already published."""

    @abstractmethod
    def has_draft(self, draft_location: str) -> bool:
        """Whether that sealed draft is still to be published."""

    @abstractmethod
    def is_abandoned(self, draft_location: str) -> bool:
        """Whether it is, and the process that wrote it is dead."""

    @abstractmethod
    def sweep(self, job: str | None, recorded: Collection[str]) -> None:
        """Remove the drafts that killed processes left in its area, except the recorded and other jobs' sealed ones."""

    @abstractmethod
    def is_free(self, source: Source, owners: Mapping[str, Identity]) -> bool:
        """Whether the source's scores would displace nothing. `owners` are the inputs of earlier outputs."""

    @abstractmethod
    def alternatives(self) -> Iterator["Destination"]:
        """Where to go instead if it is not free, best first."""

    def or_next_free(self, source: Source, owners: Mapping[str, Identity]) -> "Destination":
        candidates = chain([self], self.alternatives())
        return next(candidate for candidate in candidates if candidate.is_free(source, owners))
