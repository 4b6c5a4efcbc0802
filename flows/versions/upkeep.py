"""Looking after a model's versions: promoting, comparing, pruning."""

from dataclasses import dataclass
from typing import Any

from ...bayes_core.columns.layout import MODELLED
from ...bayes_core.errors import TallyflowError
from ...bayes_core.fitting import FittedClassifier
from ...configs.names import check_alias
from ...storage.database.choices import record_choice
from ...storage.database.database import Database
from ...storage.database.removal import delete_model, delete_versions
from ...storage.database.saving import set_alias
from ...storage.database.versions import (
    CURRENT,
    CountedFile,
    Version,
    aliases_of,
    files_of,
    find_version,
    history,
)
from .stored import StoredModel, load_model, locked

_MOST_LISTED_GROUPS = 1000
_EVIDENCE, _NOTABLE_BITS = "evidence of", 0.005


def promote(database: Database, reference: str, alias: str = CURRENT) -> tuple[Version, int | None]:
    """The version that now has the alias, and the number of the one that had it."""
    check_alias(alias)
    database.require()
    name = reference.partition("@")[0]
    with locked(database, name), database.writing() as connection:
        version, current = find_version(connection, reference), find_version(connection, name)
        before = aliases_of(connection, version.model_id).get(alias)
        set_alias(connection, version, alias)
        if alias == CURRENT:
            old, new = files_of(connection, current), files_of(connection, version)
            record_choice(connection, version.model_id, old, new, pins=version.number < current.number)
    return version, before


def prune(database: Database, name: str, keep: int) -> list[int]:
    """Erase all but the aliased versions and the `keep` latest. Returns the numbers erased."""
    if keep < 0 or "@" in name:
        raise TallyflowError("`prune` takes a model's name, and --keep from 0 up.")
    database.require()
    with locked(database, name):
        with database.writing() as connection:
            model_id = find_version(connection, name).model_id
            numbers = [version.number for version in history(connection, name)]
            aliased = set(aliases_of(connection, model_id).values())
            doomed = [number for number in numbers[: max(len(numbers) - keep, 0)] if number not in aliased]
            delete_versions(connection, model_id, doomed)
        if doomed:
            database.scrub()
    return doomed


def drop(database: Database, name: str) -> int:
    """Erase a model with all its versions. Returns how many there were."""
    if "@" in name:
        raise TallyflowError(
            "`drop` erases a whole model, so it takes a name without @. See `prune` for versions."
        )
    database.require()
    with locked(database, name):
        with database.writing() as connection:
            model_id, count = find_version(connection, name).model_id, len(history(connection, name))
            delete_model(connection, model_id)
        database.scrub()
    return count


@dataclass(frozen=True)
class Change:
    subject: str
    before: Any
    after: Any

    @property
    def matters(self) -> bool:
        """Every refit moves each column's evidence a little."""
        if self.subject.startswith(_EVIDENCE):
            return abs((self.after or 0) - (self.before or 0)) >= _NOTABLE_BITS
        return self.before != self.after


@dataclass(frozen=True)
class Difference:
    before: Version
    after: Version
    files_added: list[CountedFile]
    files_removed: list[CountedFile]
    changes: list[Change]


def difference(database: Database, first: str, second: str | None = None) -> Difference:
    """With one reference: that version against the one before it."""
    after = load_model(database, second or first)
    with database.reading() as connection:
        earlier = [v for v in history(connection, after.version.model) if v.number < after.version.number]
    if second is None:
        if not earlier:
            raise TallyflowError(f"There is no version before {after.version} to compare it with.")
        first = str(next((v for v in earlier if v.number == after.version.parent), earlier[-1]))
    before = load_model(database, first)
    with database.reading() as connection:
        old, new = ({(f.path, f.sha256): f for f in files_of(connection, m.version)} for m in (before, after))
    was, now = _facts(before), _facts(after)
    changes = [c for key in now | was if (c := Change(key, was.get(key), now.get(key))).matters]
    added, removed = [new[key] for key in new if key not in old], [old[key] for key in old if key not in new]
    return Difference(before.version, after.version, added, removed, changes)


def _facts(model: StoredModel) -> dict[str, Any]:
    facts: dict[str, Any] = {"rows": model.version.rows}
    facts |= {
        f"setting {name}": value for name, value in model.version.settings.model_dump(mode="json").items()
    }
    fitted = model.fitted
    if not isinstance(fitted, FittedClassifier):
        facts |= {"prior": fitted.prior.description, "groups": len(fitted)}
        listed = range(len(fitted) if len(fitted) <= _MOST_LISTED_GROUPS else 0)
        return facts | {
            f"rate of {fitted.label(index)}": round(float(fitted.mean[index]), 6) for index in listed
        }
    classifier = fitted.classifier
    if fitted.assessment is not None and fitted.assessment.log_loss is not None:
        facts["held-out log loss"] = round(fitted.assessment.log_loss, 4)
    facts |= {
        f"rows of class {name}": int(n)
        for name, n in zip(classifier.class_names, fitted.class_totals, strict=True)
    }
    facts |= {f"kind of {name}": str(kind) for name, kind in classifier.layout.kinds.items()}
    facts |= {f"values of {name}": len(vocabulary) for name, vocabulary in classifier.vocabularies.items()}
    bits = fitted.column_bits
    return facts | {
        f"{_EVIDENCE} {name}": round(bits.get(name, 0.0), 4) for name in classifier.layout.names(*MODELLED)
    }
