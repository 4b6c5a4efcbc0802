"""From a block of whole rows to its sketch."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from zlib import crc32

import numpy as np

from ..cells.values import Coded, as_text, fold
from ..columns.kinds.identifier import is_named_as_id
from ..kernels.arrays import Hashes, Ints, firsts
from ..kernels.hashing import GOLDEN, mix
from .order import arrangement_bits, opening_of
from .row_hashes import Cells, HashedColumn, hashed_columns, summed_hashes
from .sketch import EDGE_ROWS, NO_ROWS, HashSample, RowSketch, RowTraits, keyed

_PROBED_ROWS = 3  # to tell dates and row numbers by
_DATE = re.compile(r"\s*(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](\d\d){1,2})($|[ Tt])")
_EVENT = re.compile(
    r"booking|event|invoice|order|payment|request|reservation|session|transaction", re.IGNORECASE
)
_UNIQUE_SHARE = 0.95  # of the first rows, that have a key of their own. An export may hold a few rows twice


@dataclass(frozen=True)
class RowRoles:
    """What a model knows of the columns."""

    outcomes: Collection[str] = ()  # what happened: the target, or counts
    ids: Collection[str] = ()  # besides those that are named as ids
    groups: Collection[str] = ()  # in a table that may have one row for each group
    are_counts: bool = False  # then all other columns say what a row is about


def hash_rows(columns: Mapping[str, Cells], rows: int) -> Hashes:
    return mix(summed_hashes(hashed_columns(columns).values(), rows))


def sketch_rows(columns: Mapping[str, Cells], positions: Ints, roles: RowRoles) -> RowSketch:
    """`columns` hold the counted rows of a block, and `positions` say where those are in their table."""
    rows = len(positions)
    if rows == 0:
        return NO_ROWS
    hashed = hashed_columns(columns)
    first = {name: column.first(EDGE_ROWS) for name, column in hashed.items()}
    key = _key_among(first, roles, min(rows, EDGE_ROWS))
    traits = _traits(columns, first, positions, key, roles)

    hashes = mix(summed_hashes(hashed.values(), rows))
    if not key:
        return RowSketch.of(hashes, None, traits)
    keys = mix(summed_hashes([hashed[name] for name in key], rows))
    outcomes = summed_hashes([hashed[name] for name in roles.outcomes if name in hashed], rows)
    return RowSketch.of(hashes, keyed(keys, outcomes * GOLDEN, hashes), traits)


def _key_among(first: Mapping[str, HashedColumn], roles: RowRoles, rows: int) -> list[str]:
    """The columns that say what a row is about, if there is one row for each of their values."""
    ids = [name for name in first if name in roles.ids or is_named_as_id(name)]
    if roles.are_counts:
        choices = [[name for name in first if name not in roles.outcomes]]
    else:
        events = [name for name in ids if _EVENT.search(name)]
        named = [name for name in ids if is_named_as_id(name)]  # whatever the layout is
        choices = [events, named, ids, [name for name in first if name in roles.groups]]
    for key in filter(None, choices):
        if _distinct(summed_hashes([first[name] for name in key], rows)) >= _UNIQUE_SHARE * rows:
            return key
    return []


def _traits(
    columns: Mapping[str, Cells],
    first: Mapping[str, HashedColumn],
    positions: Ints,
    key: list[str],
    roles: RowRoles,
) -> RowTraits:
    rows = min(len(positions), EDGE_ROWS)
    first_cells = {name: _first_cells(cells) for name, cells in columns.items()}
    numbered = [name for name, cells in first_cells.items() if _are_row_numbers(cells, positions)]
    # A list of machines or users is the same every day, so neither it nor row numbers show that rows are the same.
    details = summed_hashes([column for name, column in first.items() if name not in (*key, *numbered)], rows)
    outcomes = summed_hashes([first[name] for name in roles.outcomes if name in first], rows)
    outcome_totals = HashSample.of(outcomes).counts
    texts = [cell for cells in first_cells.values() for cell in cells if isinstance(cell, str)]
    return RowTraits(
        columns=sum(crc32(fold(name).encode()) for name in columns),
        opening=opening_of(details),
        outcome_bits=arrangement_bits(outcome_totals.tolist()),
        outcomes_differ=1 - float(np.square(outcome_totals / rows).sum()),
        is_dated=any(map(_DATE.match, texts)),
        has_details=2 * _distinct(details) > rows,
        is_numbered=bool(numbered),
        is_of_events=not roles.are_counts and bool(key) and all(map(_EVENT.search, key)),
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
