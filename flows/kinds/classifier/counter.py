"""Reading and counting a classifier's columns."""

from collections.abc import Sequence
from dataclasses import asdict

import pyarrow as pa

from ....bayes_core.cells.block import Block, KeptRows
from ....bayes_core.columns.kinds.hashed import HASHED
from ....bayes_core.columns.kinds.identifier import IDENTIFIER
from ....bayes_core.columns.layout import Layout
from ....bayes_core.identity.sketching import RowRoles
from ....bayes_core.tally.counting import count_rows
from ....bayes_core.tally.tally import Tally
from ....storage.formats.reader import ColumnRequest
from ..counter import TallyCounter


class ClassifierCounter(TallyCounter[Tally]):
    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self.request = request_for(layout, layout.read)
        self.required = layout.required
        self.roles = roles_in(layout)
        self.meaning = asdict(layout) | {"columns": sorted(layout.kinds.items())}

    def count(self, block: Block, so_far: Tally | None) -> tuple[Tally, KeptRows]:
        return count_rows(block, self._layout, so_far)

    def sum(self, parts: Sequence[Tally]) -> Tally:
        return Tally.sum(parts, self._layout)

    def fingerprint(self, tally: Tally) -> object:
        return tally.checksums()

    def outcome_totals(self, tally: Tally) -> Sequence[int]:
        return tally.class_totals.tolist()

    def spellings(self, tally: Tally) -> dict[str, pa.Array]:
        return {self._layout.target: tally.labels.spellings} | tally.spellings(self._layout)


def roles_in(layout: Layout) -> RowRoles:
    if layout.count_column is not None:
        return RowRoles([layout.count_column], are_counts=True)
    return RowRoles([layout.target], ids=[*layout.names(IDENTIFIER), *layout.names(HASHED)])


def request_for(
    layout: Layout, names: Sequence[str], most_rows: int = ColumnRequest.most_rows
) -> ColumnRequest:
    """Some of a classifier's columns."""
    few_values = {name for name, kind in layout.counted.items() if kind.has_few_values} | {layout.target}
    texts = [name for name, kind in layout.counted.items() if kind.is_split_into_words]
    return ColumnRequest(names, few_values.intersection(names), texts=texts, most_rows=most_rows)
