"""Every kind of column, in the order in which a model lists them."""

from .kind import ColumnKind
from .kinds import category, date, hashed, identifier, number, text, unused

COLUMN_KINDS: dict[str, ColumnKind] = {
    kind.name: kind
    for kind in (
        category.CATEGORY,
        hashed.HASHED,
        number.NUMBER,
        text.TEXT,
        identifier.IDENTIFIER,
        date.DATE,
        unused.EMPTY,
        unused.NESTED,
        unused.IGNORED,
    )
}
