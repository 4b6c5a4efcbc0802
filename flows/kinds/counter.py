"""How a kind of model counts rows under one layout. A counter is sent to other processes, so it stays small."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar, Generic, Protocol, TypeVar

import pyarrow as pa

from ...bayes_core.cells.block import Block, KeptRows
from ...bayes_core.identity.sketching import RowRoles
from ...storage.formats.reader import ColumnRequest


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
    roles: RowRoles
    meaning: Any  # all that a tally depends on besides its file, as JSON

    @abstractmethod
    def count(self, block: Block, so_far: TallyT | None) -> tuple[TallyT, KeptRows]:
        """`so_far`, a tally that this one will be added to, may only save work."""

    @abstractmethod
    def sum(self, parts: Sequence[TallyT]) -> TallyT: ...

    @abstractmethod
    def fingerprint(self, tally: TallyT) -> object:
        """Equal for tallies of the same rows, however their files spelled them."""

    @abstractmethod
    def outcome_totals(self, tally: TallyT) -> Sequence[int]:
        """How often each outcome was seen."""

    @abstractmethod
    def spellings(self, tally: TallyT) -> dict[str, pa.Array]:
        """Those seen in each column that is matched by spelling."""

    def check_file(self, tally: TallyT) -> None:
        """Raise what no other file could put right."""
