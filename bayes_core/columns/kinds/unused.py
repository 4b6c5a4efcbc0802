"""Columns that have nothing to give."""

from ..kind import ColumnKind


class EmptyKind(ColumnKind):
    """No values so far. A column whose kind is still to be inferred is also of this kind."""

    name = "empty"


class NestedKind(ColumnKind):
    """Lists or records, where a model needs single values."""

    name = "nested"
    is_read = False


class IgnoredKind(ColumnKind):
    name = "ignored"
    setting = "ignore"
    is_read = False


EMPTY = EmptyKind()
NESTED = NestedKind()
IGNORED = IgnoredKind()
