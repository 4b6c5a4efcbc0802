"""A stored version, loaded and ready to use."""

from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ...bayes_core.errors import TallyflowError
from ...bayes_core.fitting import FittedClassifier
from ...configs.reading import ReadOptions
from ...storage.database.database import Database
from ...storage.database.versions import CountedFile, Version, files_of, find_model, find_version, load_fitted
from ..kinds.kind import AnyLayout

if TYPE_CHECKING:
    from ...bayes_core.coin.model import Coin


@dataclass(frozen=True)
class StoredModel:
    version: Version
    fitted: "FittedClassifier | Coin"

    @property
    def layout(self) -> AnyLayout:
        return (
            self.fitted.classifier.layout if isinstance(self.fitted, FittedClassifier) else self.fitted.layout
        )

    def as_classifier(self, purpose: str) -> FittedClassifier:
        if not isinstance(self.fitted, FittedClassifier):
            raise TallyflowError(f"{self.version.model!r} is a coin, and {purpose} is for classifiers.")
        return self.fitted

    def as_coin(self, purpose: str) -> "Coin":
        if isinstance(self.fitted, FittedClassifier):
            raise TallyflowError(f"{self.version.model!r} is a classifier, and {purpose} is for coins.")
        return self.fitted

    def reading_with(self, options: ReadOptions) -> ReadOptions:
        return options.after(self.version.reading)


def load_model(database: Database, reference: str) -> StoredModel:
    with database.reading() as connection:
        version = find_version(connection, reference)
        return StoredModel(version, load_fitted(connection, version))


def load_current(database: Database, name: str) -> tuple[StoredModel, list[CountedFile]]:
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
