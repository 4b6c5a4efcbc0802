"""Which columns a classifier reads, and as what."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

from .kind import ColumnKind, ModelledKind
from .registry import COLUMN_KINDS


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    kind: str  # a key of COLUMN_KINDS
    reason: str = "declared"

    @property
    def is_modelled(self) -> bool:
        return isinstance(COLUMN_KINDS[self.kind], ModelledKind)

    @property
    def is_inferred(self) -> bool:
        """Whether its cells decided its kind, and not a person or its type."""
        return COLUMN_KINDS[self.kind].is_read and not self.reason.startswith(("declared", "ignored"))


@dataclass(frozen=True, eq=False)
class Layout:
    """All that decides what a file's tally holds."""

    target: str
    columns: tuple[Column, ...]
    count_column: str | None = None  # how many observations each row stands for
    case_sensitive: bool = False
    sampled: bool = False  # only the `auto` method needs a sample of rows

    @property
    def kinds(self) -> dict[str, str]:
        return {column.name: column.kind for column in self.columns}

    @cached_property
    def counted(self) -> dict[str, ColumnKind]:
        """The columns that a tally holds."""
        kinds = {column.name: COLUMN_KINDS[column.kind] for column in self.columns}
        return {name: kind for name, kind in kinds.items() if kind.is_read}

    @cached_property
    def modelled(self) -> dict[str, ModelledKind]:
        """The columns that give evidence."""
        return {name: kind for name, kind in self.counted.items() if isinstance(kind, ModelledKind)}

    @cached_property
    def peers(self) -> Counter[str]:
        """How many columns there are of each kind."""
        return Counter(column.kind for column in self.columns)

    @property
    def required(self) -> list[str]:
        """The columns that no training file may lack."""
        return [self.target] if self.count_column is None else [self.target, self.count_column]

    @property
    def read(self) -> list[str]:
        return [*self.required, *self.counted]

    def names(self, kind: ColumnKind) -> list[str]:
        return [column.name for column in self.columns if column.kind == kind.name]

    def with_columns(self, changed: Iterable[Column]) -> "Layout":
        """With these in place of its columns of the same names."""
        by_name = {column.name: column for column in changed}
        return replace(self, columns=tuple(by_name.get(column.name, column) for column in self.columns))
