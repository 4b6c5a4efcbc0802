"""An input of any kind, as it was when it was found.

Outside storage, a source is known only by these:

    location        its key in every ledger
    shown           how a message names it
    name, stem      its last part, with and without an extension
    partition       the columns that its location gives to all its rows
    stamp           changes whenever the content may have
    content_key     an opaque digest of the content; reads the source if need be
    identity        location and content key together; reads the source if need be
    known_identity  the same, or None if it would take a read
    learn(identity) take over an identity that another process worked out
    being_read()    wraps a pass over the rows: identifies the source meanwhile, and checks that it held still
    has_changed()   since it was found

`identity.py` compares sources with what was counted or scored before, and `finding.py` finds them. A new kind of
source is a subclass, and a line in `finding.py`.
"""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from .errors import SourceChangingError
from .locations import Partition, shown

if TYPE_CHECKING:
    from ...configs.reading import ReadOptions
    from ..formats.protocols import FormatReader


class Identity(NamedTuple):
    """One content at one location."""

    location: str
    content_key: str


class Source(ABC):
    """Two are equal if they were found at one location with one stamp. It can be sent to another process."""

    def __init__(self, location: str, size: int, stamp: str) -> None:
        self.location = location
        self.stamp = stamp
        # For storage alone. Known without reading, equal for equal contents, and larger once rows are appended.
        self.size = size
        self.is_remembered = False  # whether the database already has the content key for this stamp
        self._content_key: str | None = None

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.location!r})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Source) and (self.location, self.stamp) == (other.location, other.stamp)

    def __hash__(self) -> int:
        return hash(self.location)

    @classmethod
    @abstractmethod
    def claims(cls, pattern: str) -> bool:
        """Whether a pattern or a location is written as this kind's are."""

    @classmethod
    @abstractmethod
    def find(cls, pattern: str, base: Path, may_be_none: bool) -> list["Source"]:
        """Those that a pattern stands for, in a fixed order. A relative one starts at `base`."""

    @classmethod
    @abstractmethod
    def exists_at(cls, location: str) -> bool: ...

    @classmethod
    @abstractmethod
    def found_at(cls, location: str) -> "Source | None":
        """The one at exactly this location, which is no pattern."""

    @property
    @abstractmethod
    def name(self) -> str: ...

    @property
    def stem(self) -> str:
        return self.name

    @property
    def shown(self) -> str:
        return shown(self.location)

    @property
    def partition(self) -> Partition:
        return {}

    @property
    def written(self) -> str:
        """Where and when its content was written, as `location@time`. A change of owner or mode leaves it alone."""
        return f"{self.location}@{self.stamp}"

    @property
    def real_location(self) -> str:
        """The same through every link to it."""
        return self.location

    @property
    def local_file(self) -> Path | None:
        """The file on this machine that another process could be writing it into."""
        return None

    @property
    def content_key(self) -> str:
        if self._content_key is None:
            self._content_key = self.key_of_first(self.size)
        return self._content_key

    @property
    def identity(self) -> Identity:
        return Identity(self.location, self.content_key)

    @property
    def known_identity(self) -> Identity | None:
        return None if self._content_key is None else self.identity

    def learn(self, identity: Identity) -> None:
        assert identity.location == self.location
        self._content_key = identity.content_key

    @abstractmethod
    def open_reader(self, wanted: Collection[str], options: "ReadOptions") -> "FormatReader":
        """For `TableReader`. `wanted` names columns that help to find the header."""

    @abstractmethod
    def key_of_first(self, size: int) -> str:
        """The content key that it had at that size, if it has only been appended to since."""

    @abstractmethod
    def has_changed(self) -> bool:
        """Whether its stamp is another by now, or it is gone."""

    @contextmanager
    def being_read(self) -> Iterator[None]:
        """Afterwards the identity is known, and is that of the rows which the caller read."""
        with self._identifying():
            yield
        if self.has_changed():
            problem = "it changed while it was being read. Try again once it is complete."
            raise SourceChangingError(self.location, problem)

    @contextmanager
    def _identifying(self) -> Iterator[None]:
        yield
        self.learn(self.identity)
