"""How a kind of model counts rows under one layout. A counter is sent to other processes, so it stays small."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar, Generic, Protocol, TypeVar

import numpy as np
import pyarrow as pa

from ...bayes_core.cells.block import Block
from ...bayes_core.cells.values import coded, keys_of
from ...bayes_core.kernels.arrays import Hashes
from ...bayes_core.kernels.hashing import GOLDEN, hash_strings, mix
from ...storage.formats.reader import ColumnRequest

_ORDER_BITS = 24  # of each row's mark, so that their sum fits the database's integers


class ColumnsToRead(Protocol):
    """What every kind's layout says."""

    @property
    def required(self) -> list[str]: ...

    @property
    def read(self) -> list[str]: ...

    @property
    def case_sensitive(self) -> bool: ...


class AnyTally(Protocol):
    """What every kind's tally says. It is a dataclass."""

    __dataclass_fields__: ClassVar[dict[str, Any]]

    @property
    def rows(self) -> int: ...

    @property
    def skipped(self) -> int: ...

    @property
    def size(self) -> int: ...


TallyT = TypeVar("TallyT", bound=AnyTally)


class TallyCounter(ABC, Generic[TallyT]):
    request: ColumnRequest
    required: list[str]  # the columns that no file may lack
    outcome_column: str
    meaning: Any  # all that a tally depends on besides its file, as JSON

    @abstractmethod
    def count(self, block: Block, so_far: TallyT | None) -> TallyT:
        """`so_far`, a tally that this one will be added to, may only save work."""

    @abstractmethod
    def sum(self, parts: Sequence[TallyT]) -> TallyT: ...

    @abstractmethod
    def fingerprint(self, tally: TallyT) -> object:
        """Equal for tallies of the same rows, however their files spelled them."""

    @abstractmethod
    def spellings(self, tally: TallyT) -> dict[str, pa.Array]:
        """Those seen in each column that is matched by spelling."""

    def check_file(self, tally: TallyT) -> None:
        """Raise what no other file could put right."""

    def order_marks(self, block: Block) -> Hashes:
        """For each row, bits that depend on its outcome and its place. Their sum is a checksum of the order."""
        column = coded(block.cells[self.outcome_column])
        outcomes = hash_strings(keys_of(column.spellings))[column.codes]
        places = np.arange(block.first_row, block.first_row + len(block.cells), dtype=np.uint64)
        return mix(outcomes + places * GOLDEN) >> np.uint64(64 - _ORDER_BITS)
