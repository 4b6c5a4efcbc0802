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

    def was_rewritten_as(self, source: Source) -> bool:
        """Whether the source, which is at its location, is known to have been written since."""
        return self.knows_when_written and self.written != source.written

    @property
    def knows_when_written(self) -> bool:
        """Not if it was counted under format 0001, or its folder has moved since."""
        return self.written is not None and self.written.startswith(f"{self.location}@")

    @property
    def bare_name(self) -> str:
        """What stays of its name when it is compressed, converted or rotated."""
        return self.location.rpartition("/")[2].partition(".")[0]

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
