"""A stored version, loaded and ready to use. Each kind of model has a subclass."""

from abc import ABC, abstractmethod
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Generic, NamedTuple, TypeVar

from ...bayes_core.errors import TallyflowError
from ...bayes_core.messages import MessagePart, Note
from ...configs.reading import ReadOptions
from ...configs.scoring import ScoreSettings
from ...storage.database.database import Database
from ...storage.database.versions import Version, files_of, find_model, find_version, load_fitted
from ...storage.sources.counted_file import CountedFile
from ..kinds.registry import kind_named

if TYPE_CHECKING:
    from ..present.sql_query import ScoringQuery
    from ..score.scorer import Scorer

FittedT = TypeVar("FittedT")
StoredT = TypeVar("StoredT", bound="StoredModel[Any]")


class Fact(NamedTuple):
    """Something to compare between versions."""

    value: Any
    least_change: float = 0  # that is worth a mention


@dataclass(frozen=True)
class StoredModel(ABC, Generic[FittedT]):
    version: Version
    fitted: FittedT

    kind: ClassVar[str]

    @property
    @abstractmethod
    def layout(self) -> Any: ...

    @abstractmethod
    def scorer(self, settings: ScoreSettings) -> "Scorer": ...

    @abstractmethod
    def summary(self) -> dict[str, Any]:
        """As plain data, starting with `version_facts`."""

    @abstractmethod
    def scoring_facts(self) -> dict[str, Any]:
        """What it takes to score a row, beyond the summary."""

    @abstractmethod
    def scoring_sql(self, query: "ScoringQuery", tally: Any) -> dict[str, str]:
        """Add its steps to the query, and give the columns of the result. `tally` is its summed tally."""

    @abstractmethod
    def results_in_words(self) -> list[Note]:
        """For the log of the run that made it."""

    @abstractmethod
    def comparable_facts(self) -> dict[str, Fact]: ...

    @abstractmethod
    def report_facts(self, database: Database, lower_is_better: bool) -> dict[str, Any]:
        """For the template of its kind's name."""

    def warnings(self) -> list[Note]:
        return []

    def version_facts(self) -> dict[str, Any]:
        version = self.version
        return {
            "model": version.model,
            "version": version.number,
            "kind": version.kind,
            "created_at": f"{version.created_at.isoformat()}Z",
            "rows": version.rows,
            "skipped_rows": version.skipped_rows,
            "settings": version.settings.model_dump(mode="json"),
        }

    def reading_with(self, options: ReadOptions) -> ReadOptions:
        return options.after(self.version.reading)

    def require(self, wanted: type[StoredT], purpose: MessagePart) -> StoredT:
        """Itself, for a purpose that only one kind serves."""
        if not isinstance(self, wanted):
            raise self.wrong_kind(purpose, wanted.kind)
        return self

    def wrong_kind(self, purpose: MessagePart, wanted: str) -> TallyflowError:
        return TallyflowError(
            f"{self.version.model!r} is a {self.kind}, and ", purpose, f" is for {wanted}s."
        )


def load_model(database: Database, reference: str) -> StoredModel[Any]:
    with database.reading() as connection:
        version = find_version(connection, reference)
        return kind_named(version.kind).stored(version, load_fitted(connection, version))


def load_current(database: Database, name: str) -> tuple[StoredModel[Any], list[CountedFile]]:
    """The version that changes build on, and its files."""
    if "@" in name:
        raise TallyflowError(f"Changes build on the current version. Run `tallyflow promote {name}` first.")
    model = load_model(database, name)
    with database.reading() as connection:
        return model, files_of(connection, model.version)


def has_model(database: Database, name: str) -> bool:
    if not database.exists():
        return False
    with database.reading() as connection:
        return find_model(connection, name) is not None


def locked(database: Database, name: str) -> AbstractContextManager[None]:
    """Changes to one model take turns, so that each builds on the last."""
    return database.lock(f"models.{name}")
