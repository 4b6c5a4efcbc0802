"""Columns that tell whom a row is about. They are left out, and a holdout never splits one's rows."""

import re

import pyarrow as pa

from ...cells.profile import Profile, profile_cells
from ..kind import Claim, ColumnKind, ColumnTally, CountedColumn, LabelledRows, Strength
from ..personal import why_personal

_FEWEST_VALUES = 100  # a small table's distinct values are not yet identifiers
_MOST_ROWS_FOR_A_NAMED_ID = 100  # with more for each value, it can carry evidence as a category
_SELDOM_REPEATS = 1.1  # rows for each value
_NEVER_REPEATS = 1.001
_TELLING_COLLISIONS = 10  # chance would give none of so many once in 20,000 times

_ID_NAME = re.compile(r"(^|[\W_])(?i:id|uuid|guid|key)$|[a-z](Id|ID)$|^(?i:id[\W_]|(user|customer|order)id$)")
# These name an id only in a column of many values: `user` or `account number`, but not a count of `users`.
_ENTITY_NAME = re.compile(
    r"(account|acct|card|case|client|customer|cust|employee|invoice|member|order|patient|policy|serial|session"
    r"|student|subscriber|ticket|transaction|user)[\W_]*(no|nr|num|number|code|ref|name|id)?[\W_]*",
    re.IGNORECASE,
)
# As pandas and R write row numbers.
_INDEX_NAME = re.compile(r"unnamed(_1|: 0)|__index_level_\d+__", re.IGNORECASE)


class IdentifierKind(ColumnKind):
    name = "identifier"
    setting = "identifier"

    def claim(self, name: str, profile: Profile) -> Claim | None:
        has_many_values = profile.distinct >= _FEWEST_VALUES
        if _INDEX_NAME.fullmatch(name) and profile.words == 0 and profile.all_whole:
            return Claim(Strength.NAME_AND_VALUES, "row numbers")
        if is_named_as_id(name) and has_many_values and _could_be_ids(profile):
            return Claim(Strength.NAME_AND_VALUES, "named as an id")
        seldom_repeats = has_many_values and profile.rows_per_value < _SELDOM_REPEATS
        if seldom_repeats and (reason := why_personal(name, profile)):
            return Claim(Strength.NAME_AND_VALUES, reason)
        if _are_serial_numbers(profile):
            return Claim(Strength.PATTERN, "whole numbers, no repeats")
        if seldom_repeats:
            return Claim(Strength.UNIQUENESS, "values seldom repeat")
        return None

    def count(
        self, name: str, cells: pa.Array, rows: LabelledRows, so_far: ColumnTally | None
    ) -> CountedColumn:
        profile, hashes = profile_cells(cells, rows.weights)
        return CountedColumn(ColumnTally(None, profile), identities=hashes)


def ends_in_id(name: str) -> bool:
    """As `store_id` and `userId` do. One that starts with `id_` counts too."""
    return bool(_ID_NAME.search(name))


def is_named_as_index(name: str) -> bool:
    return bool(_INDEX_NAME.fullmatch(name))


def is_named_as_id(name: str) -> bool:
    return ends_in_id(name) or bool(_ENTITY_NAME.fullmatch(name))


def _could_be_ids(profile: Profile) -> bool:
    if profile.is_measured or profile.has_sentences:
        return False
    return profile.rows_per_value < _MOST_ROWS_FOR_A_NAMED_ID


def _are_serial_numbers(profile: Profile) -> bool:
    """Measurements would collide by chance, at least as often as draws from a uniform range."""
    if not (profile.has_only_numbers and profile.all_whole):
        return False
    if profile.numbers < _FEWEST_VALUES or profile.rows_per_value >= _NEVER_REPEATS:
        return False
    span = profile.high - profile.low + 1
    collisions_in_sketch = profile.numbers * len(profile.counts) / (2 * span)
    return collisions_in_sketch >= _TELLING_COLLISIONS


IDENTIFIER = IdentifierKind()
