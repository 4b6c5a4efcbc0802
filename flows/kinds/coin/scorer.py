"""The columns that a coin adds to a block of rows."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from ....bayes_core.analysis.drift import Drift
from ....bayes_core.cells.block import Block
from ....bayes_core.kernels.arrays import Ints
from ....bayes_core.kernels.segments import count_true_in_segments
from ....storage.formats.reader import ColumnRequest
from ...score.scorer import Scores

if TYPE_CHECKING:
    from ....bayes_core.coin.model import Coin

RATE_COLUMNS = ("rate", "rate_lower", "rate_upper")


class CoinScorer:
    def __init__(self, coin: "Coin") -> None:
        self._coin = coin
        self.request = ColumnRequest(coin.layout.by, coded=coin.layout.by)
        self.number_columns: list[str] = []
        self.fields = [pa.field(name, pa.float64()) for name in RATE_COLUMNS]

    def score(self, block: Block, sizes: Ints | None = None) -> Scores:
        groups = self._coin.groups_of(block)
        columns = [pa.array(figures) for figures in self._coin.estimates_at(groups)]
        if sizes is None:
            return Scores(columns, [])
        is_unseen = groups == len(self._coin)
        return Scores(columns, [count_true_in_segments(is_unseen, sizes)])

    def drift(self, sums: Sequence[np.ndarray], rows: Ints) -> list[list[Drift]]:
        """A file to score need not mix the groups as training did, so only new groups are counted."""
        if not self._coin.layout.by:
            return [[] for _ in rows]
        columns = " / ".join(self._coin.layout.by)
        return [
            [
                Drift(
                    columns,
                    None,
                    False,
                    missing=0,
                    unseen=unseen,
                    missing_share=0.0,
                    unseen_share=unseen / total,
                )
            ]
            for unseen, total in zip(sums[0].tolist(), rows.tolist(), strict=True)
        ]
