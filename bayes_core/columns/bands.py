"""How the classes' shares change with a column's values."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..kernels.arrays import Floats, Ints


@dataclass(frozen=True)
class Band:
    label: str
    count: int
    shares: Floats  # (classes,)


def bands_of(labels: Sequence[str], counts: Ints) -> list[Band]:
    """One for each row of (labels, classes) counts that is not empty."""
    return [
        Band(label, int(row.sum()), row / row.sum())
        for label, row in zip(labels, counts, strict=True)
        if row.any()
    ]
