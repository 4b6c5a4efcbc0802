"""A classifier's layout before any file is counted: the files' headers, the settings, and a guess at the rest."""

from collections.abc import Sequence
from functools import partial

import pyarrow as pa

from ....bayes_core.cells.values import fold
from ....bayes_core.columns.declaring import UnknownColumnError, declared_layout
from ....bayes_core.columns.inference import guess_kinds
from ....bayes_core.columns.kinds.unused import EMPTY
from ....bayes_core.columns.layout import Layout
from ....bayes_core.errors import TallyflowError
from ....bayes_core.limits import MAX_COLUMNS
from ....bayes_core.settings.classifier import ClassifierSettings
from ....storage.formats.reader import ColumnRequest, TableReader
from ....storage.sources.identity import largest_first
from ...execution.cluster import map_on

_FILES_TO_GUESS_FROM = 50
_ROWS_A_BYTE = 0.03  # roughly, in a compressed file, whose format cannot tell


def layout_of_headers(settings: ClassifierSettings, tables: Sequence[TableReader]) -> Layout:
    """The columns of all the files together."""
    fields: dict[str, pa.Field] = {}
    for table in tables:
        table.require(settings.required)
        for column in table.schema:
            if fold(column.name) not in fields or pa.types.is_nested(column.type):
                fields[fold(column.name)] = column
    if len(fields) > MAX_COLUMNS:
        raise TallyflowError(
            f"The files have {len(fields):,} columns between them; the limit is {MAX_COLUMNS:,}."
        )
    try:
        return declared_layout(settings, list(fields.values()))
    except UnknownColumnError as error:
        raise tables[0].error(f"there is no column {error.column!r}. {error.hint}") from None


def with_guesses(declared: Layout, tables: Sequence[TableReader], earlier: Layout | None) -> Layout:
    """The last version's kinds are the guess under which its files' tallies can be used again."""
    undeclared = declared.names(EMPTY)
    known = {} if earlier is None else {c.name: c for c in earlier.columns if c.name in earlier.counted}
    layout = declared.with_columns(known[name] for name in undeclared if name in known)
    unknown = [name for name in undeclared if name not in known]
    if not unknown:
        return layout
    by_source = {table.source: table for table in tables}
    largest = [by_source[source] for source in largest_first(by_source)[:_FILES_TO_GUESS_FROM]]
    all_rows = sum(table.estimated_rows or _ROWS_A_BYTE * table.source.size for table in tables)
    work = partial(_guess, layout=layout, unknown=unknown, all_rows=int(all_rows))
    (guess,) = map_on(tables[0].options.scheduler, work, [largest])
    return guess


def _guess(tables: Sequence[TableReader], layout: Layout, unknown: list[str], all_rows: int) -> Layout:
    heads = (table.head(ColumnRequest(unknown)) for table in tables)
    return guess_kinds(layout, unknown, filter(None, heads), all_rows)
