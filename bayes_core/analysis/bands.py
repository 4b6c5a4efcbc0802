"""How the classes' shares change with a column's values, from the training counts."""

from dataclasses import dataclass

import numpy as np

from ..kernels.arrays import Floats, Ints
from ..tally.folding import FoldedTally
from ..terms.axes import conditions
from ..terms.table import Axis
from .drift import deciles

_MOST_VALUES, _MOST_WORDS = 10, 16


@dataclass(frozen=True)
class Band:
    label: str
    count: int
    shares: Floats  # of each class


def bands_of(name: str, counts: FoldedTally) -> list[Band]:
    """A number's deciles, a category's commonest values, or a text's most telling words."""
    if (numbers := counts.numbers.get(name)) is not None:
        edges = deciles(numbers)
        table = np.zeros((len(edges) + 2, len(counts.classes)), np.int64)
        np.add.at(table, np.searchsorted(edges, numbers.lower_edges, side="right"), numbers.counts)
        table[-1] = counts.class_totals - numbers.totals
        labels = conditions(Axis("", len(table), edges), {}).to_pylist()
        return _bands(
            [label.replace(" <=  < ", " to ").replace(" is ", "").strip() for label in labels], table
        )
    column = (counts.categories | counts.texts)[name]
    if name in counts.texts:
        shown = np.argsort(-_how_telling(column.counts), kind="stable")[:_MOST_WORDS]
        return _bands(column.vocabulary.spellings.take(shown).to_pylist(), column.counts[shown])
    chosen = np.argsort(-column.counts.sum(axis=1), kind="stable")
    shown, rest = chosen[:_MOST_VALUES], column.counts[chosen[_MOST_VALUES:]].sum(axis=0)
    labels = column.vocabulary.spellings.take(shown).to_pylist()
    others = f"{len(chosen) - len(shown):,} others"
    return _bands([*labels, others, "missing"], np.vstack([column.counts[shown], rest, column.missing]))


def _bands(labels: list[str], table: Ints) -> list[Band]:
    return [
        Band(label, int(row.sum()), row / row.sum())
        for label, row in zip(labels, table, strict=True)
        if row.any()
    ]


def _how_telling(table: Ints) -> Floats:
    """Each word's information, scaled down where it is spread over many classes and so points to none."""
    uses = table.sum(axis=1)
    expected = np.outer(uses, table.sum(axis=0)) / max(table.sum(), 1)
    information = (table * np.log(table.clip(min=1) / expected.clip(min=1e-300))).sum(axis=1)
    return information * np.square(table.max(axis=1) / uses.clip(min=1))
