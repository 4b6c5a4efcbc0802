"""What differs between a classifier and a coin while files are counted."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any, Protocol

from ..bayes_core.coin.tally import CoinLayout, CoinTally, count_flips
from ..bayes_core.counting import count_block
from ..bayes_core.layout import Block, Layout
from ..bayes_core.tally import Tally
from ..storage.tables.table import Request

AnyLayout = Layout | CoinLayout
AnyTally = Tally | CoinTally


class Recipe(Protocol):
    request: Request
    identity: Any  # all that a tally depends on besides its file, as JSON

    def count(self, block: Block, so_far: Any) -> Any: ...

    def sum(self, parts: Sequence[Any]) -> Any: ...

    def check_file(self, tally: Any) -> None:
        """Raise what no other file could put right."""


class ClassifierRecipe(Recipe):
    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self.request = Request.of(layout, layout.read)
        self.identity = asdict(layout) | {"columns": sorted(layout.kinds.items())}

    def count(self, block: Block, so_far: Tally | None) -> Tally:
        return count_block(block, self._layout, so_far)

    def sum(self, parts: Sequence[Tally]) -> Tally:
        return Tally.sum(parts, self._layout)


class CoinRecipe(Recipe):
    def __init__(self, layout: CoinLayout) -> None:
        self._layout = layout
        self.request = Request(layout.read, {*layout.by, layout.outcome or ""})
        self.identity = asdict(layout)

    def count(self, block: Block, so_far: CoinTally | None) -> CoinTally:
        return count_flips(block, self._layout)

    def sum(self, parts: Sequence[CoinTally]) -> CoinTally:
        return CoinTally.sum(parts, self._layout)

    def check_file(self, tally: CoinTally) -> None:
        tally.check_file(self._layout)


def recipe_for(layout: AnyLayout) -> Recipe:
    return ClassifierRecipe(layout) if isinstance(layout, Layout) else CoinRecipe(layout)


def digest(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()
