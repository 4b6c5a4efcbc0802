"""From settings and a table's header to a layout, before any row is read."""

from collections.abc import Sequence

import pyarrow as pa

from ..cells.values import fold
from ..errors import TallyflowError
from ..messages import Message, suggestion
from ..settings.classifier import ClassifierSettings
from ..settings.roles import require_one_role_each
from .kind import ColumnKind
from .kinds.identifier import IDENTIFIER, is_named_as_id
from .kinds.unused import EMPTY, IGNORED, NESTED
from .layout import Column, Layout
from .registry import COLUMN_KINDS


class UnknownColumnError(TallyflowError):
    """A setting names a column that the table lacks."""

    def __init__(self, column: str, hint: str) -> None:
        self.args = (column, hint)
        self.column = column
        self.hint = hint

    @property
    def message(self) -> Message:
        return Message(f"There is no column {self.column!r}. {self.hint}")


def declarations(settings: ClassifierSettings) -> list[tuple[str, ColumnKind]]:
    """Each column that the settings give a kind, with that kind."""
    return [
        (name, kind)
        for kind in COLUMN_KINDS.values()
        if kind.setting is not None
        for name in dict.fromkeys(getattr(settings, kind.setting))
    ]


def named_columns(settings: ClassifierSettings) -> list[str]:
    return settings.required + [name for name, _ in declarations(settings)]


def declared_layout(settings: ClassifierSettings, fields: Sequence[pa.Field]) -> Layout:
    """Columns are spelled as in `fields`. Those whose kinds are still to be inferred are `empty`."""
    by_fold = {fold(field.name): field for field in fields}
    for name in named_columns(settings):
        if fold(name) not in by_fold:
            raise UnknownColumnError(name, suggestion(name, [field.name for field in fields]))
    require_one_role_each(named_columns(settings))

    target = by_fold.pop(fold(settings.target)).name
    count_column = None if settings.count_column is None else by_fold.pop(fold(settings.count_column)).name
    is_sampled = settings.method == "auto"
    declared = {fold(name): kind for name, kind in declarations(settings)}
    columns = [_column(field, declared.get(key, EMPTY), is_sampled) for key, field in by_fold.items()]
    return Layout(target, tuple(columns), count_column, settings.case_sensitive, is_sampled)


def _column(field: pa.Field, kind: ColumnKind, is_sampled: bool) -> Column:
    if pa.types.is_nested(field.type) and kind in (EMPTY, IGNORED):
        return Column(field.name, NESTED.name, "lists or records")
    if kind is IGNORED and is_sampled and is_named_as_id(field.name):
        return Column(field.name, IDENTIFIER.name, "ignored, named as an id")  # so that a holdout heeds it
    return Column(field.name, kind.name)
