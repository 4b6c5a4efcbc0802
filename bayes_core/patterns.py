"""How the classes' shares change with a column's values, from the training counts."""

from dataclasses import dataclass

import numpy as np

from .arrays import Floats, Ints
from .counts import Counts
from .drift import deciles
from .terms import Axis
from .wording import conditions

_MOST_VALUES = 10


@dataclass(frozen=True)
class Band:
    label: str
    count: int
    shares: Floats  # of each class


def bands_of(name: str, counts: Counts) -> list[Band]:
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
    totals = column.counts.sum(axis=1)
    chosen = np.argsort(
        -(totals if name in counts.categories else _information(column.counts)), kind="stable"
    )
    shown, rest = chosen[:_MOST_VALUES], column.counts[chosen[_MOST_VALUES:]].sum(axis=0)
    labels = column.vocabulary.spellings.take(shown).to_pylist()
    if name in counts.texts:
        return _bands(labels, column.counts[shown])
    others = f"{len(chosen) - len(shown):,} others"
    return _bands([*labels, others, "missing"], np.vstack([column.counts[shown], rest, column.missing]))


def _bands(labels: list[str], table: Ints) -> list[Band]:
    return [
        Band(label, int(row.sum()), row / row.sum())
        for label, row in zip(labels, table, strict=True)
        if row.any()
    ]


def _information(table: Ints) -> Floats:
    expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / max(table.sum(), 1)
    return (table * np.log(table.clip(min=1) / expected.clip(min=1e-300))).sum(axis=1)
