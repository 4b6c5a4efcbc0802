from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pytest

from tallyflow.bayes_core.analysis.assessment import Assessment
from tallyflow.bayes_core.auto.features.space import FeatureSpace
from tallyflow.bayes_core.auto.fit import fit_auto
from tallyflow.bayes_core.auto.rows.distinct import DistinctRows, distinct_rows
from tallyflow.bayes_core.auto.rows.splits import Split, split_rows
from tallyflow.bayes_core.cells.block import Block
from tallyflow.bayes_core.columns.layout import Column, Layout
from tallyflow.bayes_core.model.classifier import Classifier
from tallyflow.bayes_core.tally import sample
from tallyflow.bayes_core.tally.folding import FoldedTally, fold_tally
from tallyflow.bayes_core.tally.in_memory import count_table
from tallyflow.bayes_core.tally.tally import Tally


@dataclass
class Fitted:
    model: Classifier
    assessment: Assessment
    tally: Tally

    def read(self, columns):
        return self.model.encode(Block(pa.record_batch(columns)))

    def probabilities(self, columns):
        return self.model.probabilities(Block(pa.record_batch(columns)))

    def log_loss(self, columns):
        labels = np.searchsorted(self.tally.classes, columns["y"])
        return -np.log(self.probabilities(columns)[labels, np.arange(len(labels))]).mean()


@dataclass
class Prepared:
    """All that comes before the stages."""

    folded: FoldedTally
    rows: DistinctRows
    features: FeatureSpace
    splits: list[Split]

    def table_rows(self, subset, name, values):
        """Where a subset's rows are in the table, told by a number column of distinct `values`."""
        order = np.argsort(values)
        return order[np.searchsorted(values[order], self.rows.cells[name].to_numpy()[subset.places])]


def count(columns, *, files=1, block_rows=1 << 16, count_column=None, **kinds):
    """The target is `y`. Floats are numbers, and the rest categories unless `kinds` says otherwise."""
    table = pa.table(columns)
    usual = {f.name: "number" if pa.types.is_floating(f.type) else "category" for f in table.schema}
    declared = tuple(Column(n, kind) for n, kind in (usual | kinds).items() if n not in ("y", count_column))
    layout = Layout("y", declared, count_column, sampled=True)
    parts = [table.take(rows) for rows in np.array_split(np.arange(len(table)), files)]
    return Tally.sum([count_table(part, layout, block_rows) for part in parts], layout), layout


@pytest.fixture
def fit():
    def fit(columns, **options):
        tally, layout = count(columns, **options)
        return Fitted(*fit_auto(fold_tally(tally, layout)), tally)

    return fit


@pytest.fixture
def prepare():
    def prepare(columns, **options):
        folded = fold_tally(*count(columns, **options))
        rows = distinct_rows(folded, folded.sample)
        return Prepared(folded, rows, FeatureSpace.of(folded, rows), split_rows(rows))

    return prepare


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.fixture
def draw(random):
    """Classes "no" and "yes" with these log odds."""
    return lambda log_odds: np.where(random.logistic(size=len(log_odds)) < log_odds, "yes", "no")


@pytest.fixture
def small_sample(monkeypatch):
    """A sample of about 2,000 rows."""
    monkeypatch.setattr(sample, "MOST_CELLS", 2_000 * sample.NARROWEST)
