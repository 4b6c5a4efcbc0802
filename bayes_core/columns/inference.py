"""Inferring what each column is. The verdict rests on all rows, never on where a value sits."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from dataclasses import replace

import numpy as np
import pyarrow as pa

from ..cells.block import Block
from ..cells.profile import AMOUNT_SHAPE, DATE_SHAPE, NUMBER_SHAPE, Profile, profile_cells
from ..cells.values import coded
from ..errors import NotANumberError, TallyflowError, TooManyValuesError
from ..tally.tally import Tally
from .layout import Column, Kind, Layout

FEWEST_IDENTIFIERS = 100  # a small table's distinct values are not yet identifiers
_ROWS_TO_GUESS_FROM = 2000
_ID_NAME = re.compile(r"(^|[\W_])(?i:id|uuid|guid|key)$|[a-z](Id|ID)$|^(?i:id[\W_]|(user|customer|order)id$)")
# These name an id only in a column of many values: `user` or `account number`, but not a count of `users`.
_ENTITY_NAME = re.compile(
    r"(account|acct|card|case|client|customer|cust|employee|invoice|member|order|patient|policy|serial|session"
    r"|student|subscriber|ticket|transaction|user)[\W_]*(no|nr|num|number|code|ref|name|id)?[\W_]*",
    re.IGNORECASE,
)
# As pandas and R write row numbers.
_INDEX_NAME = re.compile(r"unnamed(_1|: 0)|__index_level_\d+__", re.IGNORECASE)


def is_named_as_id(name: str) -> bool:
    return bool(_ID_NAME.search(name) or _ENTITY_NAME.fullmatch(name))


def as_declared(field: pa.Field, kind: str | None, is_sampled: bool) -> Column:
    """A column before any of it is read. One whose kind is still to be inferred is `empty`."""
    if pa.types.is_nested(field.type) and kind in (None, Kind.IGNORED):
        return Column(field.name, Kind.NESTED, "lists or records")
    if kind == Kind.IGNORED and is_sampled and is_named_as_id(field.name):
        return Column(field.name, Kind.IDENTIFIER, "ignored, named as an id")  # so a holdout heeds it
    return Column(field.name, kind or Kind.EMPTY)


def infer(name: str, profile: Profile) -> Column:
    """The kind of a column, with the reason that is shown to the user."""
    if profile.filled == 0:
        return Column(name, Kind.EMPTY, "no values")
    rows_per_value = profile.counts.mean() if len(profile.counts) else 1.0
    is_measured = profile.numbers > 0 and not profile.all_whole and profile.codes == 0
    is_many = profile.distinct >= FEWEST_IDENTIFIERS
    if _INDEX_NAME.fullmatch(name) and profile.words == 0 and profile.all_whole:
        return Column(name, Kind.IDENTIFIER, "row numbers")
    if (
        is_named_as_id(name)
        and not is_measured
        and is_many
        and rows_per_value < 100
        and _mean_words(profile) < 3
    ):
        return Column(name, Kind.IDENTIFIER, "named as an id")
    if _ID_NAME.search(name) and not is_measured:
        return Column(name, Kind.CATEGORY, "an id with many rows each")
    if profile.words == 0 and profile.codes == 0:
        return _infer_numbers(name, profile)

    is_word = profile.shapes != NUMBER_SHAPE
    if profile.counts[profile.shapes == DATE_SHAPE].sum() >= 0.9 * profile.counts.sum():
        return Column(name, Kind.DATE, "dates")
    distinct_numbers = np.count_nonzero(~is_word) / profile.sketched_share
    few_words = profile.numbers >= (profile.words if np.count_nonzero(is_word) <= 3 else 19 * profile.words)
    has_strays = profile.codes == 0 and few_words
    has_units = profile.distinct > 20 and np.mean(profile.shapes == AMOUNT_SHAPE) >= 0.9
    if has_units or (has_strays and distinct_numbers > (100 if profile.all_whole else 20)):
        # As a category it would be ruined in silence. As a number, counting names the stray word.
        return Column(name, Kind.NUMBER, "numbers")
    if _mean_words(profile) >= 3 and (
        rows_per_value < 2 or (profile.distinct > 1000 and rows_per_value < 100)
    ):
        return Column(name, Kind.TEXT, "several words a cell")
    if is_many and rows_per_value < 1.1:
        return Column(name, Kind.IDENTIFIER, "values seldom repeat")
    if profile.words == 0:
        return Column(name, Kind.CATEGORY, "leading zeros or 16+ digits")
    return Column(name, Kind.CATEGORY, "words among numbers" if profile.numbers else "labels")


def _mean_words(profile: Profile) -> float:
    return float(profile.shapes.clip(min=1) @ profile.counts / max(profile.counts.sum(), 1))


def _infer_numbers(name: str, profile: Profile) -> Column:
    if profile.all_whole and profile.low >= 0 and profile.high <= 1:
        return Column(name, Kind.CATEGORY, "only 0 and 1")
    if profile.all_whole and profile.numbers >= FEWEST_IDENTIFIERS and profile.counts.mean() < 1.001:
        # Measurements would collide by chance, at least as often as draws from a uniform range.
        sketched_collisions = profile.numbers * len(profile.counts) / (2 * (profile.high - profile.low + 1))
        if sketched_collisions >= 10:
            return Column(name, Kind.IDENTIFIER, "whole numbers, no repeats")
    return Column(name, Kind.NUMBER, "numbers")


def guess_kinds(layout: Layout, undeclared: Collection[str], blocks: Iterable[Block]) -> Layout:
    """A first guess from the first rows. A wrong one costs a second pass, never a wrong result."""
    profiles, rows = defaultdict(list), 0
    for block in blocks:
        for name in undeclared:
            profiles[name].append(_quick_profile(block.cells[name]))
        if (rows := rows + len(block.cells)) >= _ROWS_TO_GUESS_FROM:
            break
    return _with_inferred(layout, {name: Profile.sum(parts) for name, parts in profiles.items()})


def _quick_profile(cells: pa.Array) -> Profile:
    if pa.types.is_floating(cells.type):
        return profile_cells(cells)[0]
    column = coded(cells)
    counts = np.bincount(column.codes, minlength=len(column.spellings))
    return profile_cells(column.spellings.filter(counts > 0), counts[counts > 0])[0]


def settle_kinds(
    guess: Layout, undeclared: Collection[str], count: Callable[[Layout], Tally]
) -> tuple[Layout, Tally]:
    """Count under the guess, and again if all the rows together say otherwise."""

    def verdict(tally: Tally) -> Layout:
        if tally.rows == 0:
            return guess
        return _with_inferred(guess, {name: tally.profile(name) for name in undeclared})

    try:
        layout, tally = guess, count(guess)
    except TallyflowError as error:
        cause = error.__cause__ or error
        if not isinstance(cause, NotANumberError | TooManyValuesError) or cause.column not in undeclared:
            raise
        surveyed = tuple(Column(c.name, Kind.EMPTY) if c.name in undeclared else c for c in guess.columns)
        layout = verdict(count(replace(guess, columns=surveyed, sampled=False)))
        tally = count(layout)
    # Counted as a number, a column is not fully profiled, so one verdict can lead to another.
    for _ in range(2):
        settled = verdict(tally)
        if settled.kinds == layout.kinds:
            return settled, tally
        layout, tally = settled, count(settled)
    return layout, tally


def _with_inferred(layout: Layout, profiles: dict[str, Profile]) -> Layout:
    columns = (infer(c.name, profiles[c.name]) if c.name in profiles else c for c in layout.columns)
    return replace(layout, columns=tuple(columns))
