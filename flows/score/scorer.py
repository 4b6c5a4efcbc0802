"""What a kind of model must do to add its columns to a block of rows."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np
import pyarrow as pa

from ...bayes_core.analysis.drift import Drift
from ...bayes_core.cells.block import Block
from ...bayes_core.kernels.arrays import Floats, Ints
from ...storage.formats.reader import ColumnRequest


@dataclass(frozen=True)
class Scores:
    columns: list[pa.Array]
    sums: list[np.ndarray]  # each with a row for each file; added up over its blocks, then given to `drift`
    numbers: dict[str, Floats] = field(default_factory=dict)  # the model's number columns, as they were read


class Scorer(Protocol):
    request: ColumnRequest
    fields: list[pa.Field]
    number_columns: list[str]

    def score(self, block: Block, sizes: Ints | None = None) -> Scores:
        """`sizes` are the rows of each file in the block. Without them there are no sums."""
        ...

    def drift(self, sums: Sequence[np.ndarray], rows: Ints) -> list[list[Drift]]:
        """For each file. None is empty."""
        ...
