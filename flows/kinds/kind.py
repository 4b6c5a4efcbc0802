"""What differs between a classifier and a coin while files are counted."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any, Protocol

import numpy as np
import pyarrow as pa

from ...bayes_core.cells.block import Block
from ...bayes_core.cells.values import coded, keys_of
from ...bayes_core.coin.tally import CoinLayout, CoinTally, count_flips
from ...bayes_core.columns.layout import Kind, Layout
from ...bayes_core.kernels.arrays import Hashes, Ints
from ...bayes_core.kernels.hashing import GOLDEN, hash_strings, mix
from ...bayes_core.tally.counting import count_block
from ...bayes_core.tally.tally import Tally
from ...storage.formats.reader import ColumnRequest

AnyLayout = Layout | CoinLayout
AnyTally = Tally | CoinTally


class Recipe(Protocol):
    layout: Any
    request: ColumnRequest
    identity: Any  # all that a tally depends on besides its file, as JSON

    def count(self, block: Block, so_far: Any) -> Any: ...

    def sum(self, parts: Sequence[Any]) -> Any: ...

    def fingerprint(self, tally: Any) -> Any:
        """Equal for tallies of the same rows, however their files spelled them."""
        ...

    def check_file(self, tally: Any) -> None:
        """Raise what no other file could put right."""


class ClassifierRecipe(Recipe):
    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self.request = request_for(layout, layout.read)
        self.identity = asdict(layout) | {"columns": sorted(layout.kinds.items())}

    def count(self, block: Block, so_far: Tally | None) -> Tally:
        return count_block(block, self.layout, so_far)

    def sum(self, parts: Sequence[Tally]) -> Tally:
        return Tally.sum(parts, self.layout)

    def fingerprint(self, tally: Tally) -> Any:
        tables = {self.layout.target: tally.labels} | tally.values | tally.words
        values = {
            n: _checksum(t.spellings, t.spelling_codes, t.counts * (t.class_codes + 1))
            for n, t in tables.items()
        }
        return values, {name: (n.buckets.tobytes(), n.counts.tobytes()) for name, n in tally.numbers.items()}


class CoinRecipe(Recipe):
    def __init__(self, layout: CoinLayout) -> None:
        self.layout = layout
        self.request = ColumnRequest(layout.read, {*layout.by, layout.outcome or ""})
        self.identity = asdict(layout)

    def count(self, block: Block, so_far: CoinTally | None) -> CoinTally:
        return count_flips(block, self.layout)

    def sum(self, parts: Sequence[CoinTally]) -> CoinTally:
        return CoinTally.sum(parts, self.layout)

    def fingerprint(self, tally: CoinTally) -> Any:
        figures = (tally.successes, tally.trials)
        return [int(f.sum()) for f in figures], [
            _checksum(s, slice(None), f) for s in tally.spellings for f in figures
        ]

    def check_file(self, tally: CoinTally) -> None:
        tally.check_file(self.layout)


def recipe_for(layout: AnyLayout) -> Recipe:
    return ClassifierRecipe(layout) if isinstance(layout, Layout) else CoinRecipe(layout)


def digest(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


def order_marks(block: Block, layout: AnyLayout) -> Hashes:
    """For each row, 24 bits that depend on its outcome and its place. Their sum is a checksum of the order."""
    column = coded(
        block.cells[layout.target if isinstance(layout, Layout) else layout.outcome or layout.successes]
    )
    places = np.arange(block.first_row, block.first_row + len(block.cells), dtype=np.uint64)
    return mix(hash_strings(keys_of(column.spellings))[column.codes] + places * GOLDEN) >> np.uint64(40)


def _checksum(spellings: pa.Array, codes: Ints | slice, counts: Ints) -> int:
    return int((hash_strings(keys_of(spellings))[codes] * counts.astype(np.uint64)).sum())


def request_for(
    layout: Layout, names: Sequence[str], most_rows: int = ColumnRequest.most_rows
) -> ColumnRequest:
    """Some of a classifier's columns."""
    coded = {layout.target, *layout.names(Kind.CATEGORY)}.intersection(names)
    return ColumnRequest(names, coded, texts=layout.names(Kind.TEXT), most_rows=most_rows)
