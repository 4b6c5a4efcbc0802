"""What changed from one version to another."""

from dataclasses import dataclass
from typing import Any

from ...bayes_core.errors import TallyflowError
from ...storage.database.database import Database
from ...storage.database.versions import Version, files_of, history
from ...storage.sources.counted_file import CountedFile
from .stored import Fact, StoredModel, load_model

_ABSENT = Fact(None)


@dataclass(frozen=True)
class ChangedFact:
    subject: str
    before: Any
    after: Any


@dataclass(frozen=True)
class Difference:
    before: Version
    after: Version
    files_added: list[CountedFile]
    files_removed: list[CountedFile]
    changes: list[ChangedFact]


def difference(database: Database, first: str, second: str | None = None) -> Difference:
    """With one reference: that version against the one before it."""
    after = load_model(database, second or first)
    before = load_model(database, first if second is not None else str(_predecessor(database, after.version)))
    with database.reading() as connection:
        old = {file.identity: file for file in files_of(connection, before.version)}
        new = {file.identity: file for file in files_of(connection, after.version)}
    added = [file for identity, file in new.items() if identity not in old]
    removed = [file for identity, file in old.items() if identity not in new]
    return Difference(before.version, after.version, added, removed, _changes(_facts(before), _facts(after)))


def _predecessor(database: Database, version: Version) -> Version:
    """Its parent, if that is still stored, or else the last before it."""
    with database.reading() as connection:
        earlier = [other for other in history(connection, version.model) if other.number < version.number]
    if not earlier:
        raise TallyflowError(f"There is no version before {version} to compare it with.")
    return next((other for other in earlier if other.number == version.parent), earlier[-1])


def _facts(model: StoredModel[Any]) -> dict[str, Fact]:
    settings = model.version.settings.model_dump(mode="json")
    facts = {"rows": Fact(model.version.rows)}
    facts |= {f"setting {name}": Fact(value) for name, value in settings.items()}
    return facts | model.comparable_facts()


def _changes(old: dict[str, Fact], new: dict[str, Fact]) -> list[ChangedFact]:
    changes = []
    for subject, fact in (new | old).items():
        before = old.get(subject, _ABSENT).value
        after = new.get(subject, _ABSENT).value
        matters = (
            abs((after or 0) - (before or 0)) >= fact.least_change if fact.least_change else before != after
        )
        if matters:
            changes.append(ChangedFact(subject, before, after))
    return changes
