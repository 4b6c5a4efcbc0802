"""Reading and counting a coin's columns."""

from collections.abc import Sequence
from dataclasses import asdict

import pyarrow as pa

from ....bayes_core.cells.block import Block, KeptRows
from ....bayes_core.coin.tally import CoinLayout, CoinTally, count_flipped_rows
from ....bayes_core.columns.spelling_tally import weighted_checksum
from ....bayes_core.identity.sketching import RowRoles
from ....storage.formats.reader import ColumnRequest
from ..counter import TallyCounter


class CoinCounter(TallyCounter[CoinTally]):
    def __init__(self, layout: CoinLayout) -> None:
        self._layout = layout
        self.request = ColumnRequest(layout.read, coded={*layout.by, layout.outcome or ""})
        self.required = layout.required
        outcomes = [name for name in layout.read if name not in layout.by]
        self.roles = RowRoles(outcomes, groups=layout.by, are_counts=layout.outcome is None)
        self.meaning = asdict(layout)

    def count(self, block: Block, so_far: CoinTally | None) -> tuple[CoinTally, KeptRows]:
        return count_flipped_rows(block, self._layout)

    def sum(self, parts: Sequence[CoinTally]) -> CoinTally:
        return CoinTally.sum(parts, self._layout)

    def fingerprint(self, tally: CoinTally) -> object:
        figures = (tally.successes, tally.trials)
        totals = [int(figure.sum()) for figure in figures]
        by_group = [
            weighted_checksum(column, slice(None), figure) for column in tally.spellings for figure in figures
        ]
        return totals, by_group

    def outcome_totals(self, tally: CoinTally) -> Sequence[int]:
        totals = [int(tally.successes.sum()), int(tally.undecided.sum())]
        return [*totals, int(tally.trials.sum()) - sum(totals)]

    def spellings(self, tally: CoinTally) -> dict[str, pa.Array]:
        return dict(zip(self._layout.by, tally.spellings, strict=True))

    def check_file(self, tally: CoinTally) -> None:
        tally.check_file(self._layout)
