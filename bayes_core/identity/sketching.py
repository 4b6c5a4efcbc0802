"""From a block of whole rows to its sketch."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from zlib import crc32

import numpy as np

from ..cells.values import Coded, as_text, fold
from ..columns.kinds.identifier import is_named_as_id
from ..kernels.arrays import Hashes, Ints, firsts
from ..kernels.hashing import mix
from .order import opening_of
from .row_hashes import Cells, HashedColumn, hashed_columns, summed_hashes
from .sketch import EDGE_ROWS, NO_ROWS, RowSketch, RowTraits

_PROBED_ROWS = 3  # to tell dates and row numbers by
_DATE = re.compile(r"\s*(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](\d\d){1,2})($|[ Tt])")
_PERSON = re.compile(
    r"account|acct|client|cust|device|e-?mail|employee|member|name|patient|person|player|student|subscriber|user"
    r"|visitor",
    re.IGNORECASE,
)
_UNIQUE_SHARE = 0.95  # of the first rows, that have a key of their own. An export may hold a few rows twice


@dataclass(frozen=True)
class RowRoles:
    """What a model knows of the columns that say what a row is about."""

    ids: Collection[str] = ()  # besides those that are named as ids
    groups: Collection[str] = ()  # in a table that may have one row for each group


def hash_rows(columns: Mapping[str, Cells], rows: int) -> Hashes:
    return mix(summed_hashes(hashed_columns(columns).values(), rows))


def sketch_rows(columns: Mapping[str, Cells], positions: Ints, roles: RowRoles) -> RowSketch:
    """`columns` hold the counted rows of a block, and `positions` say where those are in their table."""
    rows = len(positions)
    if rows == 0:
        return NO_ROWS
    hashed = hashed_columns(columns)
    ids = [name for name in columns if name in roles.ids or is_named_as_id(name)]
    key = ids or [name for name in columns if name in roles.groups]
    first = {name: column.first(EDGE_ROWS) for name, column in hashed.items()}
    traits = _traits(columns, first, positions, key, is_of_groups=not ids)
    keys = mix(summed_hashes([hashed[name] for name in key], rows)) if traits.has_key else None
    return RowSketch.of(mix(summed_hashes(hashed.values(), rows)), keys, traits)


def _traits(
    columns: Mapping[str, Cells],
    first: Mapping[str, HashedColumn],
    positions: Ints,
    key: list[str],
    is_of_groups: bool,
) -> RowTraits:
    rows = min(len(positions), EDGE_ROWS)
    first_cells = {name: _first_cells(cells) for name, cells in columns.items()}
    numbered = [name for name, cells in first_cells.items() if _are_row_numbers(cells, positions)]
    has_key = (
        bool(key) and _distinct(summed_hashes([first[name] for name in key], rows)) >= _UNIQUE_SHARE * rows
    )

    # A list of machines or users is the same every day, so neither it nor row numbers show that rows are the same.
    listing = {*numbered, *key} if has_key else set(numbered)
    details = summed_hashes([column for name, column in first.items() if name not in listing], rows)
    return RowTraits(
        columns=sum(crc32(fold(name).encode()) for name in columns),
        opening=opening_of(details),
        is_dated=any(
            isinstance(cell, str) and _DATE.match(cell) for cells in first_cells.values() for cell in cells
        ),
        has_key=has_key,
        has_details=2 * _distinct(details) > rows,
        names_regulars=bool(numbered) or (has_key and (is_of_groups or all(map(_PERSON.search, key)))),
    )


def _first_cells(cells: Cells) -> list[str | float | None]:
    if isinstance(cells, np.ndarray):
        return cells[:_PROBED_ROWS].tolist()
    if isinstance(cells, Coded):
        return [cells.spellings[code].as_py() for code in cells.codes[:_PROBED_ROWS].tolist()]
    return as_text(cells[:_PROBED_ROWS]).to_pylist()


def _are_row_numbers(cells: list[str | float | None], positions: Ints) -> bool:
    """From 0 or from 1."""
    if len(cells) < _PROBED_ROWS:
        return False
    try:
        offsets = {
            float(cell or 0) - place
            for cell, place in zip(cells, positions[:_PROBED_ROWS].tolist(), strict=True)
        }
    except ValueError:
        return False
    return offsets in ({0}, {1})


def _distinct(hashes: Hashes) -> int:
    return int(np.count_nonzero(firsts(np.sort(hashes))))
