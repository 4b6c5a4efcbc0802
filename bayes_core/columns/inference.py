"""Inferring a column's kind from its profile."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import replace

import numpy as np
import pyarrow as pa

from ..cells.block import Block
from ..cells.profile import Profile, profile_cells, profile_coded
from ..cells.values import coded
from .kinds.hashed import HASHED
from .kinds.unused import EMPTY
from .layout import Column, Layout
from .registry import COLUMN_KINDS

_ROWS_TO_GUESS_FROM = 2000


def infer(name: str, profile: Profile) -> Column:
    """The kind with the strongest claim, and its reason."""
    if profile.filled == 0:
        return Column(name, EMPTY.name, "no values")
    claims = {kind.name: claim for kind in COLUMN_KINDS.values() if (claim := kind.claim(name, profile))}
    strongest = max(claims, key=lambda kind: claims[kind].strength)
    return Column(name, strongest, claims[strongest].reason)


def guess_kinds(
    layout: Layout, undeclared: Collection[str], blocks: Iterable[Block], all_rows: int
) -> Layout:
    """A first guess from the first of about `all_rows`. A wrong one costs a second pass, never a wrong result."""
    profiles = defaultdict(list)
    rows = 0
    for block in blocks:
        for name in undeclared:
            profiles[name].append(_quick_profile(block.cells[name]))
        rows += len(block.cells)
        if rows >= _ROWS_TO_GUESS_FROM:
            break
    return layout.with_columns(
        _guess(name, Profile.sum(parts), all_rows / max(rows, 1)) for name, parts in profiles.items()
    )


def _guess(name: str, profile: Profile, times_the_rows: float) -> Column:
    """Any column of many labels has few rows for each at its start, as one of people has throughout."""
    column = infer(name, profile)
    if column.kind != HASHED.name:
        return column
    # The values yet to come, by the Chao1 estimator.
    seen_once = np.count_nonzero(profile.counts == 1)
    seen_twice = np.count_nonzero(profile.counts == 2)
    unseen = seen_once * (seen_once - 1) / (2 * (seen_twice + 1))
    share_seen = len(profile.counts) / (len(profile.counts) + unseen)
    factor = max(round(times_the_rows * share_seen), 1)
    totals = {field: factor * getattr(profile, field) for field in ("numbers", "words", "codes", "counts")}
    return infer(name, replace(profile, **totals))


def _quick_profile(cells: pa.Array) -> Profile:
    """Of each distinct value once, where values are likely to repeat."""
    if pa.types.is_floating(cells.type):
        return profile_cells(cells)[0]
    return profile_coded(coded(cells))
