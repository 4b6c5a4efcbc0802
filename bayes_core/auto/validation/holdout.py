"""The held-out rows of all splits together, and how well evidence about them does."""

from dataclasses import dataclass

import numpy as np

from ...analysis.metrics import Metrics, MetricSums, metrics_of
from ...kernels.arrays import Floats, Ints
from ...kernels.softmax import softmax
from ...model.classifier import Classifier
from ...model.predictions import rule_for
from ..rows.distinct import DistinctRows
from ..rows.splits import Split
from ..solvers.log_loss import losses_and_probabilities

_LARGEST_LOSS = -np.log(1e-15)  # so that one row given no chance leaves the mean finite


@dataclass(frozen=True)
class Holdout:
    """Arrays are (rows,) unless stated. Evidence is (classes, rows), and is added to the base rate."""

    labels: Ints
    counts: Ints  # of observations
    weights: Floats  # in a fit
    shares: Floats  # of all rows, which undoes the sampling
    groups: Ints | None
    log_prior: Floats  # (classes,) goes with `shares`
    weighted_log_prior: Floats  # (classes,) goes with `weights`

    @staticmethod
    def of(rows: DistinctRows, splits: list[Split], class_shares: Floats) -> "Holdout":
        places = np.concatenate([split.held_out.places for split in splits])
        counts = np.concatenate([split.held_out.counts for split in splits])
        labels = rows.labels[places]
        weights = counts * rows.weights[places]
        represented = weights / rows.sampling_rates[labels]
        return Holdout(
            labels=labels,
            counts=counts,
            weights=weights,
            shares=represented / represented.sum(),
            groups=None if rows.groups is None else rows.groups[places],
            log_prior=np.log(class_shares),
            weighted_log_prior=rows.weighted_log_prior,
        )

    def __len__(self) -> int:
        return len(self.labels)

    def mean(self, values: np.ndarray) -> float:
        return float(values @ self.shares)

    def standard_error(self, values: Floats) -> float:
        """Of the mean of a value for each row. A group's rows count as one draw."""
        deviations = (values - self.mean(values)) * self.shares
        if self.groups is None:
            return float(np.sqrt(np.sum(deviations**2 / self.counts)))
        return float(np.linalg.norm(np.bincount(self.groups, deviations)))

    def losses(self, evidence: np.ndarray) -> Floats:
        losses, _ = losses_and_probabilities(self._scores(evidence), self.labels)
        return losses.clip(max=_LARGEST_LOSS)

    def log_loss(self, evidence: np.ndarray) -> float:
        return self.mean(self.losses(evidence))

    def accuracy(self, evidence: np.ndarray) -> float:
        return self.mean(self._scores(evidence).argmax(axis=0) == self.labels)

    def metrics(self, evidence: np.ndarray, classifier: Classifier) -> Metrics:
        """As `evaluate` would give them. Weights undo the sampling, so the confusion matrix is an estimate."""
        # Rounding the running total gives whole counts that still add up.
        running_total = np.rint(np.cumsum(self.shares) * self.counts.sum()).astype(np.int64)
        whole_counts = np.diff(running_total, prepend=0)
        probabilities = softmax(self._scores(evidence))
        sums = MetricSums.of(probabilities, self.labels, whole_counts, rule_for(classifier, None, None))
        return metrics_of(sums, classifier.class_names, np.exp(self.log_prior))

    def _scores(self, evidence: np.ndarray) -> Floats:
        return evidence + self.log_prior[:, None]
