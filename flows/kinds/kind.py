"""The interface that a kind of model fills in, in the order of the stages.

layout, count     `ModelKind`, and the `TallyCounter` that it gives
fit, store        its `Fitter`, and the `Fit` that comes of it
score, describe   its `StoredModel`, and the `Scorer` that it gives
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, Protocol, TypeVar

from sqlalchemy import Connection

from ...bayes_core.messages import Note
from ...bayes_core.settings.base import ModelSettings
from ...configs.reading import ReadOptions
from ...storage.database.database import Database
from ...storage.database.versions import Version
from ...storage.formats.reader import TableReader
from ..train.file_tallies import FileTallies, Summed
from ..versions.stored import StoredModel
from .counter import AnyTally, ColumnsToRead, TallyCounter

SettingsT = TypeVar("SettingsT", bound=ModelSettings)
LayoutT = TypeVar("LayoutT", bound=ColumnsToRead)
TallyT = TypeVar("TallyT", bound=AnyTally)


class Fit(Protocol):
    """A fitted model, before it is a version."""

    @property
    def model(self) -> Any: ...

    @property
    def notes(self) -> Sequence[Note]: ...

    def add_rows(self, connection: Connection, version_id: int) -> None:
        """Store what the views show of it."""
        ...


# A pure function of the summed tally. Whatever else it needs was looked up when it was made.
Fitter = Callable[[TallyT], Fit]


@dataclass(frozen=True)
class FitSurroundings:
    """Where a kind may look things up before a fit."""

    database: Database
    name: str
    reading: ReadOptions
    folder: Path  # that the settings' files are relative to
    inherited: StoredModel[Any] | None  # the version whose settings are kept as they were, if they are


class ModelKind(ABC, Generic[SettingsT, LayoutT, TallyT]):
    fitting_only: frozenset[
        str
    ]  # the settings that act on the summed tally, so that changing them needs no file

    @abstractmethod
    def named_columns(self, settings: SettingsT) -> list[str]:
        """Those that the settings name, which help to find a file's header."""

    @abstractmethod
    def count_afresh(
        self,
        settings: SettingsT,
        tables: Sequence[TableReader],
        tallies: FileTallies,
        earlier: Version | None,
    ) -> tuple[LayoutT, Summed[TallyT]]:
        """Settle a layout for these tables, and count them. `earlier` is the model's latest version."""

    @abstractmethod
    def require_columns(self, layout: LayoutT, table: TableReader) -> None:
        """Refuse a table that cannot be added to a model of this layout."""

    @abstractmethod
    def counter(self, layout: LayoutT) -> TallyCounter[TallyT]: ...

    @abstractmethod
    def fitter(
        self, layout: LayoutT, settings: SettingsT, surroundings: FitSurroundings
    ) -> Fitter[TallyT]: ...

    @abstractmethod
    def stored(self, version: Version, fitted: Any) -> StoredModel[Any]: ...

    def column_notes(self, layout: LayoutT, table: TableReader) -> list[Note]:
        """What to say of a table's header."""
        return []

    def review_revision(
        self, parent: StoredModel[Any], summed: Summed[TallyT], tallies: FileTallies, keeps_files: bool
    ) -> list[Note]:
        """Refuse or remark on what new files bring to a version. `keeps_files` is false if all its own go."""
        return []

    def files_named_by(self, settings: SettingsT) -> list[str]:
        """Files other than the data that a fit depends on."""
        return []
