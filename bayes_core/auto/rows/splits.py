"""Cross-validation splits: stratified by class, or by whole groups where rows have them."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...kernels.arrays import Floats, Ints, count_by
from ...kernels.hashing import GOLDEN, mix
from ..solvers.thinning import thin
from .distinct import DistinctRows

_FEWEST_TO_HOLD_OUT = 30  # observations, or groups of them: an estimate from fewer is noise
_MOST_SHUFFLED_PER_FOLD = (
    20  # a row with more observations is divided evenly, which spares shuffling millions
)


class FoldPlan(NamedTuple):
    under_rows: float
    folds: int
    held_out_folds: int  # each gets a fold model of its own


# Few rows need every fold for a steady estimate, and are cheap to fit again. Many rows need one.
_FOLD_PLANS = (
    FoldPlan(under_rows=1_500, folds=5, held_out_folds=5),
    FoldPlan(under_rows=6_000, folds=6, held_out_folds=3),
    FoldPlan(under_rows=30_000, folds=12, held_out_folds=2),
    FoldPlan(under_rows=np.inf, folds=10, held_out_folds=1),
)


@dataclass(frozen=True)
class RowSubset:
    """Some of the observations. Those of one distinct row may be divided among several subsets."""

    places: Ints  # in `DistinctRows`
    counts: Ints  # of the observations at each place
    labels: Ints
    weights: Floats  # of those observations together

    def __len__(self) -> int:
        return len(self.places)

    @staticmethod
    def of(rows: DistinctRows, counts: Ints) -> "RowSubset":
        """`counts` says how many observations to take of each distinct row."""
        places = np.flatnonzero(counts)
        return RowSubset(places, counts[places], rows.labels[places], (counts * rows.weights)[places])

    def thinned(self, most: int) -> "RowSubset":
        """About `most` places, weighted to stand for all."""
        kept, factors = thin(self.weights, most)
        return RowSubset(
            self.places[kept], self.counts[kept], self.labels[kept], self.weights[kept] * factors
        )


@dataclass(frozen=True)
class Split:
    training: RowSubset
    held_out: RowSubset

    @staticmethod
    def holding_out(rows: DistinctRows, counts: Ints) -> "Split":
        return Split(RowSubset.of(rows, rows.counts - counts), RowSubset.of(rows, counts))


def split_rows(rows: DistinctRows) -> list[Split]:
    """One split for each fold model. Too few rows give a single split that holds none out."""
    independent = rows.counts.sum() if rows.groups is None else len(np.unique(rows.groups))
    if independent < _FEWEST_TO_HOLD_OUT:
        return [Split.holding_out(rows, np.zeros_like(rows.counts))]
    plan = next(plan for plan in _FOLD_PLANS if len(rows) < plan.under_rows)
    if rows.groups is None:
        folds = _stratified_folds(rows, plan.folds)
    else:
        folds = _grouped_folds(rows.counts, rows.groups, plan.folds)
    return [Split.holding_out(rows, counts) for counts in folds[: plan.held_out_folds]]


def _stratified_folds(rows: DistinctRows, folds: int) -> Ints:
    """(folds, rows) observations. Each class is shuffled and dealt round the folds like cards."""
    is_large = rows.counts > _MOST_SHUFFLED_PER_FOLD * folds
    to_deal = np.where(is_large, rows.counts % folds, rows.counts)
    in_every_fold = (rows.counts - to_deal) // folds

    places = np.repeat(np.arange(len(rows)), to_deal)
    random_keys = mix(np.arange(1, len(places) + 1, dtype=np.uint64) * GOLDEN)
    places = places[np.argsort(random_keys)]
    labels = rows.labels[places].astype(np.int16)  # NumPy sorts 16 bits in linear time
    places = places[np.argsort(labels, kind="stable")]
    dealt = np.array([count_by(places[fold::folds], len(rows)) for fold in range(folds)])
    return in_every_fold + dealt


def _grouped_folds(counts: Ints, groups: Ints, folds: int) -> Ints:
    """(folds, rows) observations. Groups are hashes, so their order is as good as shuffled."""
    _, group_ranks = np.unique(groups, return_inverse=True)
    is_in_fold = group_ranks % folds == np.arange(folds)[:, None]
    return np.where(is_in_fold, counts, 0)
