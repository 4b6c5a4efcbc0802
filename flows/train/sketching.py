"""Reading a table's whole rows, modelled or not, to sketch those that count."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pyarrow as pa

from ...bayes_core.cells.block import Block, KeptRows
from ...bayes_core.cells.values import Coded
from ...bayes_core.columns.kinds.identifier import is_named_as_index
from ...bayes_core.identity.row_hashes import Cells
from ...bayes_core.identity.sketch import RowSketch
from ...bayes_core.identity.sketching import RowRoles, hash_rows, sketch_rows
from ...bayes_core.kernels.arrays import Hashes
from ...storage.formats.reader import ColumnRequest, TableReader


class RowSketcher:
    """For one pass over one table. Pass its `request` to the table's `map`."""

    def __init__(self, table: TableReader, request: ColumnRequest, roles: RowRoles) -> None:
        self._table = table
        self._roles = roles
        self._values = [name for name in request.values if table.find(name) and not is_named_as_index(name)]
        taken = {table.find(name) for name in request.values}
        others = [
            field.name for field in table.schema if field.name not in taken and _tells_rows_apart(field)
        ]
        stored_coded = others if table.has_typed_cells else []  # such a format knows which of them repeat
        self.request = replace(request, passed=others, coded={*request.coded, *stored_coded})

    def sketch(self, block: Block, passed: pa.RecordBatch, rows: KeptRows) -> RowSketch:
        return sketch_rows(self._columns(block, passed, rows), block.first_row + rows.kept, self._roles)

    def hashes(self, block: Block, passed: pa.RecordBatch, rows: KeptRows) -> Hashes:
        return hash_rows(self._columns(block, passed, rows), len(rows.kept))

    def _columns(self, block: Block, passed: pa.RecordBatch, rows: KeptRows) -> Mapping[str, Cells]:
        unparsed = {name: block.cells[name] for name in self._values}
        unparsed |= {name: self._table.plain(name, passed[name]) for name in passed.schema.names}
        columns = {}
        for name, cells in unparsed.items():
            parsed = rows.parsed.get(name)
            if isinstance(parsed, Coded | np.ndarray):
                columns[name] = parsed
            else:
                columns[name] = cells if len(rows.kept) == len(cells) else cells.take(rows.kept)
        return columns


def _tells_rows_apart(field: pa.Field) -> bool:
    """A data frame's index is renumbered on saving, and lists and records have no spelling in CSV."""
    stored = field.type.storage_type if isinstance(field.type, pa.BaseExtensionType) else field.type
    return not (is_named_as_index(field.name) or pa.types.is_nested(stored))
