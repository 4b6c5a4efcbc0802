"""Refusing the cells that no model can take."""

import pyarrow as pa

from ...bayes_core.errors import CellError
from ...bayes_core.kernels.arrays import mask, pc
from ...bayes_core.limits import MAX_CELL_BYTES
from ...bayes_core.messages import Setting

_VARIABLE_LENGTH_TYPES = (pa.string(), pa.large_string(), pa.binary())


def check_cell_sizes(cells: pa.Array, name: str, first_row: int) -> None:
    """Raises at the first cell of a column that is too long. `first_row` is the number of rows before them."""
    if cells.get_total_buffer_size() <= MAX_CELL_BYTES:
        return
    texts = cells.dictionary if pa.types.is_dictionary(cells.type) else cells
    if texts.type not in _VARIABLE_LENGTH_TYPES or texts.get_total_buffer_size() <= MAX_CELL_BYTES:
        return
    longest = pc.max(pc.binary_length(texts)).as_py() or 0
    if longest <= MAX_CELL_BYTES:
        return
    # A dictionary may hold a value that none of these rows has.
    too_long = mask(pc.greater(pc.binary_length(cells.cast(texts.type)), MAX_CELL_BYTES))
    if too_long.any():
        raise CellError(
            name,
            first_row + int(too_long.argmax()),
            f"the cell is over {MAX_CELL_BYTES >> 20} MB, the limit. Leave the column out with ",
            Setting("ignore"),
            ".",
        )
