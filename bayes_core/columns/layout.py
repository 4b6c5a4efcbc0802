"""Which columns a classifier reads, and as what."""

from dataclasses import dataclass
from enum import StrEnum


class Kind(StrEnum):
    CATEGORY = "category"
    NUMBER = "number"
    TEXT = "text"
    IDENTIFIER = "identifier"
    DATE = "date"
    EMPTY = "empty"
    NESTED = "nested"
    IGNORED = "ignored"


MODELLED = (Kind.CATEGORY, Kind.NUMBER, Kind.TEXT)
UNREAD = (Kind.NESTED, Kind.IGNORED)


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    kind: str
    reason: str = "declared"


@dataclass(frozen=True, eq=False)
class Layout:
    """All that decides what a file's tally holds."""

    target: str
    columns: tuple[Column, ...]
    count_column: str | None = None  # how many observations each row stands for
    case_sensitive: bool = False
    sampled: bool = False  # only the `auto` method needs a sample of rows

    def names(self, *kinds: Kind) -> list[str]:
        return [column.name for column in self.columns if column.kind in kinds]

    @property
    def kinds(self) -> dict[str, str]:
        return {column.name: column.kind for column in self.columns}

    @property
    def required(self) -> list[str]:
        return [self.target] if self.count_column is None else [self.target, self.count_column]

    @property
    def read(self) -> list[str]:
        return self.required + [column.name for column in self.columns if column.kind not in UNREAD]
