"""A source as a model counted it. The source itself may be gone or changed since.

Like a `Source`, it has a `location`, `shown`, `partition`, `content_key` and `identity`.
"""

from dataclasses import dataclass, replace

from .locations import Partition, partition_of, shown
from .source import Identity, Source

IN_MEMORY = "(in memory)"  # the location of rows that were fitted in Python


@dataclass(frozen=True)
class CountedFile:
    # These three are named for their columns in the database, and are for storage alone.
    path: str
    sha256: str
    size: int

    tally_key: str
    row_count: int
    skipped_rows: int
    written: str | None = None  # as `Source.written` was then

    @classmethod
    def of(cls, source: Source, tally_key: str, row_count: int, skipped_rows: int) -> "CountedFile":
        return cls(
            source.location,
            source.content_key,
            source.size,
            tally_key,
            row_count,
            skipped_rows,
            source.written,
        )

    @classmethod
    def in_memory(cls, tally_key: str, row_count: int, skipped_rows: int) -> "CountedFile":
        """Rows that were never in a source. The key of their tally stands for their content."""
        return cls(IN_MEMORY, tally_key, 0, tally_key, row_count, skipped_rows)

    def found_again_as(self, source: Source) -> "CountedFile":
        """The same counts, for a source that has this content at its own location."""
        return replace(self, path=source.location, written=source.written)

    @property
    def location(self) -> str:
        return self.path

    @property
    def content_key(self) -> str:
        return self.sha256

    @property
    def identity(self) -> Identity:
        return Identity(self.location, self.content_key)

    @property
    def shown(self) -> str:
        return shown(self.location)

    @property
    def partition(self) -> Partition:
        return partition_of(self.location)
