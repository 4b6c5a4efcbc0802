"""The held-out rows of all members together, and how well evidence about them does."""

from dataclasses import dataclass

import numpy as np

from ..analysis.metrics import Metrics, MetricSums, metrics_of
from ..kernels.arrays import Floats, Ints, Mask
from ..kernels.softmax import softmax
from ..model.classifier import Classifier
from ..model.predictions import rule_for
from .rows import Rows, Split, thin
from .weighing import Floats32, losses_and_probabilities, weigh

_LARGEST_LOSS = -np.log(1e-15)
_WEIGHT_PRECISION, _BIAS_PRECISION, _LOSS_SCALE = 1.0, 20.0, 3.0
_MOST_BLEND_CELLS, _FEWEST_BLEND_ROWS = 1_500_000, 1_000


@dataclass(frozen=True)
class Holdout:
    places: Ints
    labels: Ints
    counts: Ints
    weights: Floats  # in a fit
    shares: Floats  # of all rows, which undoes the sampling
    groups: Ints | None
    log_prior: Floats
    base: Floats

    @staticmethod
    def of(rows: Rows, splits: list[Split], class_totals: Ints, base: Floats) -> "Holdout":
        places = np.concatenate([split.held_out.places for split in splits])
        counts = np.concatenate([split.held_out.counts for split in splits])
        labels, weights = rows.labels[places], counts * rows.weights[places]
        shares = weights / rows.rates[labels]
        groups = None if rows.groups is None else rows.groups[places]
        log_prior = np.log(class_totals / class_totals.sum())
        return Holdout(places, labels, counts, weights, shares / shares.sum(), groups, log_prior, base)

    def losses(self, evidence: np.ndarray) -> Floats:
        """Of each row, where (classes, rows) evidence is added to the base rate."""
        losses, _ = losses_and_probabilities(evidence + self.log_prior[:, None], self.labels)
        return losses.clip(max=_LARGEST_LOSS)

    def mean(self, values: np.ndarray) -> float:
        return float(values @ self.shares)

    def accuracy(self, evidence: np.ndarray) -> float:
        return self.mean((evidence + self.log_prior[:, None]).argmax(axis=0) == self.labels)

    def metrics(self, evidence: np.ndarray, model: Classifier) -> Metrics:
        """As `evaluate` would give them. Weights undo the sampling, so the confusion matrix is an estimate."""
        running_total = np.rint(np.cumsum(self.shares) * self.counts.sum()).astype(np.int64)
        probabilities = softmax(evidence + self.log_prior[:, None])
        outcomes = MetricSums.of(
            probabilities, self.labels, np.diff(running_total, prepend=0), rule_for(model, None, None)
        )
        return metrics_of(outcomes, model.class_names, np.exp(self.log_prior))

    def standard_error(self, values: Floats) -> float:
        """Of the mean of a value for each row. A group's rows count as one draw."""
        deviations = (values - values @ self.shares) * self.shares
        if self.groups is None:
            return float(np.sqrt(np.sum(deviations**2 / self.counts)))
        return float(np.linalg.norm(np.bincount(self.groups, deviations)))

    def blend(self, stages: list[Floats32], among: Mask | None = None) -> tuple[Floats, Floats]:
        """The best weight for each stage's (classes, rows) evidence, and a bias."""
        places = np.arange(len(self.labels)) if among is None else np.flatnonzero(among)
        affordable = _MOST_BLEND_CELLS // (len(stages) * len(self.base))
        kept, factors = thin(self.weights[places], max(_FEWEST_BLEND_ROWS, affordable))
        places = places[kept]
        labels, weights = self.labels[places], self.weights[places] * factors
        evidence = np.array([stage.take(places, axis=1) for stage in stages])
        # Few rows cannot settle many weights, so the prior favours the stages that do well alone.
        alone = [
            losses_and_probabilities(stage + self.base[:, None], labels)[0] @ weights for stage in evidence
        ]
        expected = np.exp((np.min(alone) - np.array(alone)) / _LOSS_SCALE)
        return weigh(
            evidence,
            self.base,
            labels,
            weights,
            expected / expected.sum(),
            _WEIGHT_PRECISION,
            _BIAS_PRECISION,
        )

    def blended_apart(self, stages: list[Floats32]) -> Floats:
        """The blend's evidence for each third of the rows, with weights fitted on the other two."""
        thirds = (np.arange(len(self.labels)) if self.groups is None else self.groups) % 3
        blended = np.empty(stages[0].shape)
        for third in (thirds == 0, thirds == 1, thirds == 2):
            weights, bias = self.blend(stages, ~third)
            weighted = (weight * stage[:, third] for weight, stage in zip(weights, stages, strict=True))
            blended[:, third] = sum(weighted, bias[:, None])
        return blended
