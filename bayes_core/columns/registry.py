"""Every kind of column, in the order in which a model lists them."""

from .kind import ColumnKind
from .kinds import category, date, identifier, number, text, unused

COLUMN_KINDS: dict[str, ColumnKind] = {
    kind.name: kind
    for kind in (
        category.CATEGORY,
        number.NUMBER,
        text.TEXT,
        identifier.IDENTIFIER,
        date.DATE,
        unused.EMPTY,
        unused.NESTED,
        unused.IGNORED,
    )
}
