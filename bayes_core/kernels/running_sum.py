"""Adding up a stream of tallies in bounded memory and linear time."""

from collections.abc import Callable, Sequence
from typing import Generic, Protocol, TypeVar


class Sized(Protocol):
    @property
    def size(self) -> int: ...


T = TypeVar("T", bound=Sized)

_WORTH_A_MERGE = 1_000_000
_MOST_WAITING = 64


class RunningSum(Generic[T]):
    """A merge costs as much as the total is large, so parts wait until they are half as large."""

    def __init__(self, add_up: Callable[[Sequence[T]], T]) -> None:
        self._add_up = add_up
        self._waiting: list[T] = []
        self._waiting_size = 0
        self.merged: T | None = None  # lags behind by the parts that wait

    def add(self, part: T) -> None:
        self._waiting.append(part)
        self._waiting_size += part.size
        merged_size = 0 if self.merged is None else self.merged.size
        is_large = self._waiting_size > max(merged_size // 2, _WORTH_A_MERGE)
        # An early total lets the counting skip what a sum would drop.
        is_early = self.merged is None and len(self._waiting) == 2
        if is_early or is_large or len(self._waiting) > max(_MOST_WAITING, merged_size // 10_000):
            self.total()

    def as_part(self) -> T:
        """The total, where it will be added to another: a lone part need not be merged first."""
        return self._waiting[0] if self.merged is None and len(self._waiting) == 1 else self.total()

    def total(self) -> T:
        if self._waiting or self.merged is None:
            self.merged = self._add_up(
                self._waiting if self.merged is None else [self.merged, *self._waiting]
            )
            self._waiting, self._waiting_size = [], 0
        return self.merged
