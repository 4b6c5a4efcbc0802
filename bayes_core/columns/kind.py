"""What a kind of column must be able to do, at each stage from a file to a score.

claim -> count -> sum -> fold      in training
encode -> observe                  in scoring
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum, auto
from functools import cached_property
from typing import Any, NamedTuple, Protocol

import numpy as np
import pyarrow as pa

from ..cells.block import Block
from ..cells.profile import Profile, profile_cells
from ..cells.vocabulary import Vocabulary
from ..errors import TallyflowError
from ..kernels.arrays import Hashes, Ints
from ..terms.sql import SqlWriter
from .folded import Baseline, FoldedColumn
from .sampled import SampledColumn


class Strength(IntEnum):
    """How good a kind's claim to a column is. The strongest wins, and of equals the first in the registry."""

    FALLBACK = auto()
    SPARSENESS = auto()  # it has many values, with few rows each
    UNIQUENESS = auto()  # its values seldom repeat
    CELLS = auto()  # its cells are numbers, say, or sentences
    PATTERN = auto()  # they follow a pattern that says more, as dates do
    NAME = auto()
    PERSONAL = auto()  # it identifies people
    NAME_AND_VALUES = auto()


class Claim(NamedTuple):
    strength: Strength
    reason: str  # shown to the user


@dataclass(frozen=True)
class LabelledRows:
    """What counting a column needs to know about the rows of its block."""

    labels: Ints  # each row's class
    classes: int
    weights: Ints | None  # how many observations each row stands for; None for one each
    case_sensitive: bool
    peers: Mapping[str, int]  # how many columns the model has of each kind

    @cached_property
    def by_class(self) -> tuple[Ints, Ints]:
        """The rows in order of class, and where each class starts among them, and last where they end."""
        narrow = np.uint8 if self.classes <= 1 << 8 else np.int16  # which NumPy sorts in linear time
        rows = self.labels.astype(narrow).argsort(kind="stable")
        return rows, np.searchsorted(self.labels, np.arange(self.classes + 1), sorter=rows)

    def weights_at(self, rows: Ints) -> Ints | None:
        return None if self.weights is None else self.weights[rows]


class CountsByClass(Protocol):
    @property
    def size(self) -> int:
        """Roughly how many numbers it holds."""
        ...

    @property
    def listed_values(self) -> int:
        """How many values it will list when it is folded."""
        ...

    def checksum(self) -> object:
        """Equal for the same rows."""
        ...


@dataclass(frozen=True, eq=False)
class ColumnTally:
    """All that one column leaves behind."""

    counts: Any  # `CountsByClass`, in the form that its kind chose; None if it is left out of the model
    profile: Profile | None  # None where the counts say it all

    @property
    def size(self) -> int:
        return 0 if self.counts is None else self.counts.size


class CountedColumn(NamedTuple):
    """One column of one block."""

    tally: ColumnTally
    parsed: Any = None  # its cells, for `ModelledKind.sampled`
    identities: Hashes | None = None  # whom each row is about, so that a holdout does not split them


class ColumnKind:
    """A kind that is left out of the model, but watched: more rows may show that it is something else."""

    name: str  # as users, and the database, see it
    setting: str | None = None  # the setting that declares a column to be of this kind
    is_read = True
    has_few_values = False  # then a reader does well to decode each value once
    is_split_into_words = False  # which takes much more memory than the cells do
    disguises_values = False  # then what it parses cannot stand in for its cells

    def claim(self, name: str, profile: Profile) -> Claim | None:
        """Why a column with some values is of this kind, if it seems to be."""
        return None

    def count(
        self, name: str, cells: pa.Array, rows: LabelledRows, so_far: ColumnTally | None
    ) -> CountedColumn:
        """`so_far`, a tally that this one will be added to, may only save work."""
        profile, _ = profile_cells(cells, rows.weights)
        return CountedColumn(ColumnTally(None, profile))

    def sum_counts(
        self, name: str, parts: Sequence[tuple[Any, Ints]], classes: int, peers: int
    ) -> CountsByClass | None:
        """Each part comes with the place of its classes among the `classes` of the sum.

        `peers` is how many columns of this kind share the model's memory.
        """
        return None

    def profile(self, tally: ColumnTally) -> Profile:
        assert tally.profile is not None
        return tally.profile

    def spellings(self, tally: ColumnTally) -> pa.Array | None:
        """Every spelling that was seen, if the kind matches cells by their spelling."""
        return None


class ModelledKind(ColumnKind, ABC):
    """A kind that gives evidence."""

    @abstractmethod
    def sampled(self, parsed: Sequence[Any], case_sensitive: bool) -> Sequence[SampledColumn]:
        """All of a block's columns of this kind, ready for the sample of rows."""

    @abstractmethod
    def fold(self, name: str, tally: ColumnTally, class_totals: Ints, case_sensitive: bool) -> FoldedColumn:
        """The sum of all tallies, ready for a fit."""

    @abstractmethod
    def encode(self, name: str, block: Block, vocabulary: Vocabulary | None, case_sensitive: bool) -> Any:
        """New cells, as its terms look them up. `vocabulary` is that of the folded column."""

    @abstractmethod
    def observe(self, encoded: Any, baseline: Baseline, vocabulary: Vocabulary | None, sizes: Ints) -> Ints:
        """(files, cells): the counts in the baseline's cells, where a block holds `sizes` rows of each file."""

    def as_sql(self, name: str, sql: SqlWriter) -> str:
        """`encode`, in SQL."""
        raise TallyflowError(f"SQL cannot read the {self.name} column {name!r}. Use `score`.")
