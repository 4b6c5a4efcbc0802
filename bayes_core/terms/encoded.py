"""Rows in a model's own encoding, which is what terms look up."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ..kernels.arrays import Floats, Ints


@dataclass(frozen=True)
class EncodedBlock:
    """Each column as its kind encodes it: codes for a category, floats for a number, `Words` for a text."""

    rows: int
    columns: dict[str, Any]
    # For a number column, the edges of all its tables together, and each row's bin among them.
    bins: dict[str, tuple[Floats, Ints]] = field(default_factory=dict)

    def __getitem__(self, column: str) -> Any:
        return self.columns[column]


class Marginal(NamedTuple):
    """How one column's training cells were distributed, over all classes."""

    values: Any  # each distinct value, encoded
    counts: Ints

    def as_block(self, column: str) -> EncodedBlock:
        return EncodedBlock(len(self.counts), {column: self.values})
