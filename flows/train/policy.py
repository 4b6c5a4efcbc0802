"""What the user has said about files whose meaning is open, and the refusals that ask them to say it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from ...storage.sources.errors import SourceError

Duplicates = Literal["skip", "count"] | None
Rewritten = Literal["replace", "add"] | None


@dataclass(frozen=True)
class Policy:
    duplicates: Duplicates = None
    rewritten: Rewritten = None
    accumulates: bool = (
        False  # new content at a known location adds to the old, unless it may be the old grown
    )
    is_unattended: bool = False  # a pipeline never puts back what a person took out
    restore: bool = False  # even erased rows may be counted again

    @property
    def adds_rewritten(self) -> bool:
        return self.rewritten == "add" or (self.rewritten is None and self.accumulates)


class RewrittenError(SourceError):
    """A known location has other content, and nothing says what that means."""


class OverlapError(SourceError):
    """A source has rows that are counted already, or were erased."""

    others: Sequence["OverlapError"] = ()  # about other sources, found in the same look


def raise_together(refusals: Sequence[OverlapError]) -> None:
    if refusals:
        first, *first.others = refusals
        raise first
