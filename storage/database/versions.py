"""Reading stored versions."""

from dataclasses import dataclass, fields
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, and_, func, select

from ...bayes_core.errors import TallyflowError
from ...bayes_core.messages import suggestion
from ...bayes_core.settings.base import ModelSettings
from ...bayes_core.settings.classifier import ClassifierSettings
from ...bayes_core.settings.coin import CoinSettings
from ...configs.reading import ReadOptions
from ..sources.counted_file import CountedFile
from . import schema
from .codec import from_bytes

CURRENT = "current"

_SETTINGS_OF_KIND = {settings.model_kind: settings for settings in (ClassifierSettings, CoinSettings)}
_MOST_DIGITS = 9  # in a version's number, so that it fits an integer column
# A message lists all of a few versions, or else the first and the latest.
_FEW_VERSIONS = 8
_LATEST_LISTED = 6


@dataclass(frozen=True)
class Version:
    id: int
    model_id: int
    model: str
    kind: str
    number: int
    parent: int | None
    created_at: datetime
    action: str
    settings: ModelSettings
    reading: ReadOptions
    rows: int
    skipped_rows: int

    def __str__(self) -> str:
        return f"{self.model}@{self.number}"


def find_model(connection: Connection, name: str) -> Row[Any] | None:
    return connection.execute(select(schema.model).where(schema.model.c.name == name)).first()


def model_names(connection: Connection) -> list[str]:
    return sorted(connection.scalars(select(schema.model.c.name)))


def find_version(connection: Connection, reference: str) -> Version:
    """`reference` is NAME, NAME@3 or NAME@staging."""
    name, _, which = reference.partition("@")
    model = find_model(connection, name)
    if model is None:
        raise TallyflowError(f"There is no model {name!r}. {suggestion(name, model_names(connection))}")
    aliases = aliases_of(connection, model.id)
    is_number = which.isdecimal() and len(which) <= _MOST_DIGITS
    number = int(which) if is_number else aliases.get(which or CURRENT)
    if found := _versions(connection, model, schema.version.c.number == number):
        return found[0]
    numbers = [str(version.number) for version in history(connection, name)]
    if len(numbers) > _FEW_VERSIONS:
        numbers = [numbers[0], "...", *numbers[-_LATEST_LISTED:]]
    known = ", ".join([*aliases, *numbers])
    raise TallyflowError(f"Model {name!r} has no version {which!r}. It has: {known}.")


def history(connection: Connection, name: str, last: int | None = None) -> list[Version]:
    """Oldest first. Empty if there is no such model."""
    model = find_model(connection, name)
    return [] if model is None else _versions(connection, model, last=last)


def aliases_of(connection: Connection, model_id: int) -> dict[str, int]:
    alias = schema.alias.c
    query = select(alias.name, alias.number).where(alias.model_id == model_id)
    return {row.name: row.number for row in connection.execute(query)}


def in_version(model_id: int, number: Any) -> ColumnElement[bool]:
    """Whether a row of the file table belongs to the version. `number` may be a column."""
    file = schema.file.c
    return and_(
        file.model_id == model_id,
        file.added_in <= number,
        func.coalesce(file.removed_in, number + 1) > number,
    )


def files_of(connection: Connection, version: Version) -> list[CountedFile]:
    return _files(connection, in_version(version.model_id, version.number))


def all_files(connection: Connection, model_id: int) -> list[CountedFile]:
    """Those of any version."""
    return _files(connection, schema.file.c.model_id == model_id)


def counted_paths(connection: Connection) -> set[str]:
    """Those of any model."""
    return set(connection.scalars(select(schema.file.c.path)))


def class_labels(connection: Connection, name: str) -> list[str]:
    """The classes of all a model's versions."""
    query = select(schema.label.c.label).select_from(schema.model.join(schema.version).join(schema.label))
    return sorted(connection.scalars(query.where(schema.model.c.name == name).distinct()))


def load_fitted(connection: Connection, version: Version) -> Any:
    return _load(connection, version, "fitted")


def load_summed_tally(connection: Connection, version: Version) -> Any | None:
    """None if it is not kept."""
    return _load(connection, version, "tally")


def load_file_tally(connection: Connection, model_id: int, key: str) -> Any:
    tally = schema.tally.c
    query = select(tally.data).where(tally.model_id == model_id, tally.key == key)
    return from_bytes(connection.execute(query).scalar_one())


def _files(connection: Connection, where: ColumnElement[bool]) -> list[CountedFile]:
    columns = [schema.file.c[field.name] for field in fields(CountedFile)]
    return [
        CountedFile(*row)
        for row in connection.execute(select(*columns).where(where).order_by(schema.file.c.id))
    ]


def _load(connection: Connection, version: Version, part: str) -> Any:
    data = schema.version_data.c
    stored = connection.execute(select(data[part]).where(data.version_id == version.id)).scalar_one()
    return None if stored is None else from_bytes(stored)


def _versions(
    connection: Connection, model: Row[Any], *where: ColumnElement[bool], last: int | None = None
) -> list[Version]:
    version = schema.version.c
    query = select(schema.version).where(version.model_id == model.id, *where)
    newest_first = connection.execute(query.order_by(version.number.desc()).limit(last)).all()
    settings = _SETTINGS_OF_KIND[model.kind]
    return [
        Version(
            id=row.id,
            model_id=model.id,
            model=model.name,
            kind=model.kind,
            number=row.number,
            parent=row.parent,
            created_at=row.created_at,
            action=row.action,
            settings=settings.model_validate_json(row.settings),
            reading=ReadOptions.model_validate_json(row.reading),
            rows=row.row_count,
            skipped_rows=row.skipped_rows,
        )
        for row in reversed(newest_first)
    ]
